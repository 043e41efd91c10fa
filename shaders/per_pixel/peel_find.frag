// Finds the farthest layer that is still to be blended. The blend keeps the least output: where that layer ends.

#include "per_pixel/slab.glsl"
#include "include/material.glsl"

out vec4 o_layer_end;

void main() {
    bool wanted = in_slab();
    float tolerance = depth_tolerance();
    Surface s = read_surface();
    if (!wanted || !s.visible || s.alpha == 0.0) discard;
    o_layer_end = vec4(fragment_depth() + tolerance);
}

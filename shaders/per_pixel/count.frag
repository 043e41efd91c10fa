// Adds one for each fragment that has to be blended.

#include "per_pixel/slab.glsl"
#include "include/material.glsl"

out vec4 o_count;

void main() {
    bool wanted = in_slab();
    Surface s = read_surface();
    if (!wanted || !s.visible || s.alpha == 0.0) discard;
    o_count = vec4(1.0);
}

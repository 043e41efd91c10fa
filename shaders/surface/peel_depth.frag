// Leaves in the depth buffer the farthest fragment that is still to be drawn.

#include "include/depth.glsl"
#include "include/material.glsl"
#include "include/peel.glsl"

void main() {
    write_depth();
    bool wanted = still_to_draw();
    Surface s = read_surface();
    if (!wanted || !s.visible || s.alpha == 0.0) discard;
}

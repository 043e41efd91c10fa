// Which part is here, and how far along the view direction.

#define LEAST_COVERAGE 0.1  // in place of dithering, so that a distant fence can be clicked anywhere
#include "include/depth.glsl"
#include "include/material.glsl"

uniform vec3 u_forward;
out vec4 o_found;

void main() {
    write_depth();
    Surface s = read_surface();
    if (!s.visible || s.alpha < 0.02) discard;
    o_found = vec4(v_part + 1.0, dot(v_position, u_forward), 0.0, 0.0);
}

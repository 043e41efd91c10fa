// What ambient occlusion needs to know of the nearest surface that hides what is behind it.

#define LEAST_COVERAGE 0.4
#include "include/depth.glsl"
#include "include/material.glsl"

uniform vec3 u_forward;
layout(location = 0) out vec4 o_surface;
layout(location = 1) out float o_depth;

void main() {
    write_depth();
    Surface s = read_surface();
    if (!s.visible || s.alpha < 0.9 || s.transmission > 0.1) discard;
    o_depth = dot(v_position, u_forward);
    o_surface = vec4(s.face_normal, o_depth);
}

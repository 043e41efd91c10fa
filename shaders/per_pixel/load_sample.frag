// Starts a canvas from one sample of the opaque scene.

#include "include/frame.glsl"

uniform FRAME_SAMPLER u_light;
uniform FRAME_SAMPLER u_opaque_depth;
uniform int u_sample;

layout(location = 0) out vec4 o_light;
layout(location = 1) out vec4 o_behind;  // see slab.glsl

void main() {
    o_light = frame_sample(u_light, u_sample);
    o_behind = vec4(frame_sample(u_opaque_depth, u_sample).r, 0.0, 0.0, 0.0);
}

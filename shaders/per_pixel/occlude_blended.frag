// Makes the depth test throw out what is on the canvas already, and what the opaque scene hides.

#include "per_pixel/occluder.glsl"

uniform sampler2D u_behind;  // see slab.glsl

void main() {
    vec2 behind = texelFetch(u_behind, ivec2(gl_FragCoord.xy), 0).rg;
    float room_for_decals = fwidth(behind.r) / 64.0;
    gl_FragDepth = occluder_depth(max(behind.r - room_for_decals, behind.g));
}

// Which transparent fragments are to be blended next. Depth is reversed, so nearer is greater.
//
// Fragments are blended from far to near, one slab of depth at a time. The depth test throws out most of those that
// are hidden or done with before they are shaded, but it is only a rough filter. The exact test is here.

#include "include/depth.glsl"

uniform sampler2D u_behind;  // red: the opaque scene's depth; green: the depth up to which fragments are blended
uniform float u_slab_near;
uniform vec3 u_tolerance;  // for each unit of slope, for each unit of depth, and fixed

// Faces in one plane get slightly different depths, so fragments that are this close count as level with each other.
float depth_tolerance() {
    float depth = fragment_depth();
    float slope = max(abs(dFdx(depth)), abs(dFdy(depth)));  // as polygon offset measures it
    return dot(u_tolerance, vec3(slope, depth, 1.0));
}

// It takes derivatives, so call it before any discard.
bool in_slab() {
    vec2 behind = texelFetch(u_behind, ivec2(gl_FragCoord.xy), 0).rg;
    float depth = fragment_depth();
    bool over_opaque = depth + depth_tolerance() > behind.r;  // a decal counts as in front of the face that it lies in
    return over_opaque && depth > behind.g && depth <= u_slab_near;
}

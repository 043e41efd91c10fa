// Makes the depth test throw out what lies beyond a depth, at the pixels where no light gets through from there.

#include "per_pixel/occluder.glsl"

uniform sampler2D u_picture;  // the transmittance of some fragments, none of which is farther than u_depth_reached
uniform float u_depth_reached;
uniform float u_least_transmittance;

void main() {
    if (texelFetch(u_picture, ivec2(gl_FragCoord.xy), 0).r > u_least_transmittance) discard;
    gl_FragDepth = occluder_depth(u_depth_reached);
}

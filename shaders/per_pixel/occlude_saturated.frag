// Makes the depth test throw out what lies beyond a depth, at the pixels where no light gets through from there.

#include "include/color.glsl"
#include "per_pixel/occluder.glsl"

uniform sampler2D u_picture;  // the transmittance of some fragments, none of which is farther than u_depth_reached
uniform float u_depth_reached;
uniform sampler2D u_opaque_light;
uniform float u_brightest_layer;
uniform float u_least_light;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    float transmittance = texelFetch(u_picture, pixel, 0).r;
    float brightest_behind = max(peak(texelFetch(u_opaque_light, pixel, 0).rgb), u_brightest_layer);
    if (transmittance * brightest_behind > u_least_light) discard;
    gl_FragDepth = occluder_depth(u_depth_reached);
}

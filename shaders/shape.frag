// What the scene hides is drawn faintly, so that a tree can be read through it and still has depth.

#include "frame.glsl"

uniform FRAME_SAMPLER u_depth;
uniform float u_hidden_opacity;

flat in vec4 v_color;
flat in float v_half_width;
noperspective in float v_across;
out vec4 o_color;

void main() {
    // Boxes touch what they hold and planes contain faces, so lean towards visible.
    float depth = gl_FragCoord.z * (LINES ? 1.002 : 1.0001) + fwidth(gl_FragCoord.z);
    float opacity = depth < frame_sample(u_depth, 0).r ? u_hidden_opacity : 1.0;
    o_color = vec4(v_color.rgb, v_color.a * opacity * clamp(v_half_width + 0.5 - abs(v_across), 0.0, 1.0));
}

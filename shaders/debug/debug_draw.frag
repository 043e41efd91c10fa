// What the scene hides is drawn faintly, so that a tree can be read through it and still has depth.

#include "include/depth.glsl"
#include "include/frame.glsl"

uniform FRAME_SAMPLER u_depth;
uniform float u_hidden_opacity;
uniform bool u_on_light;  // colours are chosen for a dark background

flat in vec4 v_color;
flat in float v_half_width;
noperspective in vec2 v_across;
in float v_kept;
out vec4 o_color;

// Greys turn dark. Colours turn pure and lose some green, so that yellow becomes amber, where darkening gives olive.
// Vector figures use its twin in hud/colormaps.py.
vec3 for_light_background(vec3 color) {
    float white = min(min(color.r, color.g), color.b);
    float chroma = max(max(color.r, color.g), color.b) - white;
    vec3 dark = (color - 0.85 * white) * 0.95;
    vec3 hue = (color - white) / max(chroma, 1e-6);
    vec3 pure = hue * vec3(0.92, 0.72, 0.92 - 0.35 * hue.g);  // teal loses blue too, or it would pass for blue
    return mix(dark, pure, clamp((chroma - 0.12) / 0.18, 0.0, 1.0));
}

void main() {
    // Boxes touch what they hold and planes contain faces, so lean towards visible.
    float depth = fragment_depth() * (LINES ? 1.002 : 1.0001) + fwidth(fragment_depth());
    float opacity = depth < frame_sample(u_depth, 0).r ? u_hidden_opacity : 1.0;
    opacity *= step(0.0, v_kept) * clamp(v_half_width + 0.5 - length(v_across), 0.0, 1.0);
    o_color = vec4(u_on_light ? for_light_background(v_color.rgb) : v_color.rgb, v_color.a * opacity);
}

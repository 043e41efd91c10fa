// From linear light to the screen: resolve, tone-map and encode, once.

#include "include/color.glsl"
#include "include/frame.glsl"

uniform FRAME_SAMPLER u_light;
uniform float u_dimming;  // how far the scene steps back, for an overlay to stand out
uniform float u_dimmed_floor;  // the darkest grey that it fades to
out vec4 o_color;

// Khronos PBR Neutral: base colours come through unchanged, and only highlights are compressed.
vec3 neutral(vec3 light) {
    const float REFLECTED = 0.04, KNEE = 0.8 - REFLECTED, HEADROOM = 1.0 - KNEE, BLEACH = 0.15;
    float least = min(min(light.r, light.g), min(light.b, 2.0 * REFLECTED));
    light -= least - least * least / (4.0 * REFLECTED);
    float highest = max(peak(light), KNEE);
    float compressed = 1.0 - HEADROOM * HEADROOM / (highest + HEADROOM - KNEE);
    return mix(vec3(compressed), light * (compressed / highest), 1.0 / (BLEACH * (highest - compressed) + 1.0));
}

void main() {
    vec4 light = frame_sample(u_light, 0);
    if (SAMPLES > 1) {
        float total = 0.0;
        light = vec4(0.0);
        for (int number = 0; number < SAMPLES; number++) {
            vec4 one = frame_sample(u_light, number);
            float weight = 1.0 / max(peak(one.rgb), 1.0);  // or one bright sample would undo the anti-aliasing
            light += one * weight;
            total += weight;
        }
        light /= total;
    }
    vec3 shown = TONE_MAP ? mix(neutral(light.rgb), light.rgb, light.a) : light.rgb;
    shown = mix(shown, vec3(u_dimmed_floor + 0.3 * dot(shown, vec3(0.25, 0.6, 0.15))), u_dimming * (1.0 - light.a));
    o_color = vec4(to_srgb(clamp(shown, 0.0, 1.0)), 1.0);
}

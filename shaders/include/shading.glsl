// The colour of a surface: lit, or as one of its channels.

#include "include/material.glsl"
#include "include/lighting.glsl"
#include "include/blend.glsl"

uniform float u_exposure;

vec3 channel_view(Surface s) {
    if (CHANNEL == CHANNEL_NORMALS) return from_srgb(s.normal * 0.5 + 0.5);
    if (CHANNEL == CHANNEL_ROUGHNESS) return from_srgb(vec3(s.roughness));
    if (CHANNEL == CHANNEL_METAL) return from_srgb(vec3(s.metallic));
    if (CHANNEL == CHANNEL_UV) return from_srgb(vec3(fract(v_uv01.xy), 0.0));
    // Points and lines without normals still glow. An unlit material has no emission.
    return CHANNEL == CHANNEL_SHADED ? s.base_color + s.emissive : s.base_color;
}

// `roughness` is from `filtered_roughness`, which takes derivatives and so has to be called before any discard.
Blend surface_blend(Surface s, float roughness) {
    if (CHANNEL != CHANNEL_SHADED || ALL_UNLIT || (SOME_UNLIT && s.unlit)) {
        return blend_of(channel_view(s), 1.0, vec3(0.0), s.alpha);
    }
    Shading shading = shade(s, roughness);
    return blend_of(shading.light * u_exposure, 0.0, shading.transmittance, s.alpha);
}

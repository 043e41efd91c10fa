// What a fragment does to the frame: `frame = added + frame * transmittance`, which tints exactly.
//
// The frame's alpha is the share of a pixel that skips the tone map: background, unlit surfaces and data views.

struct Blend {
    vec4 added;
    vec4 transmittance;
};

// `as_is` is 1 for light that must skip the tone map. `coverage` is the surface's alpha.
Blend blend_of(vec3 light, float as_is, vec3 transmittance, float coverage) {
    const float LARGEST_HALF = 6e4;
    float mean_transmittance = dot(transmittance, vec3(1.0 / 3.0));
    vec4 added = vec4(min(max(light, 0.0), LARGEST_HALF), as_is) * coverage;
    return Blend(added, mix(vec4(1.0), vec4(transmittance, mean_transmittance), coverage));
}

#ifndef NO_BLEND_OUTPUT
// Dual-source blending takes the two terms as two outputs.
layout(location = 0, index = 0) out vec4 o_added;
layout(location = 0, index = 1) out vec4 o_transmittance;

void emit(Blend blend) {
    o_added = blend.added;
    o_transmittance = blend.transmittance;
}
#endif

// Two outputs, for a blend of `frame = added + frame * transmittance`, which tints exactly.
//
// The frame's alpha is the share of a pixel that skips the tone map: background, unlit surfaces and data views.

layout(location = 0, index = 0) out vec4 o_added;
layout(location = 0, index = 1) out vec4 o_transmittance;

void emit(vec3 light, float as_is, vec3 transmittance, float coverage) {
    float mean_transmittance = dot(transmittance, vec3(1.0 / 3.0));
    o_added = vec4(min(max(light, 0.0), 6e4), as_is) * coverage;  // half floats end at 65504
    o_transmittance = mix(vec4(1.0), vec4(transmittance, mean_transmittance), coverage);
}

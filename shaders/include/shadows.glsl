// How shadows and ambient occlusion dim a surface's light. With both off, all of this compiles away.

#if SHADOW_CELLS > 0
#include "include/shadow_map.glsl"

uniform vec2 u_cells_of_light[1 + SHADOWED_LIGHTS];  // the key light's, and then those of the file's first lights
uniform vec3 u_key_direction;  // towards the brightest part of the environment
uniform vec3 u_key_irradiance;  // what that gives a surface that faces it, divided by pi
#endif

// The share of the environment's key light that reaches this fragment.
float key_visibility(vec3 face_normal) {
#if SHADOW_CELLS > 0
    return light_visibility(ivec2(u_cells_of_light[0]), v_position, face_normal);
#else
    return 1.0;
#endif
}

// Likewise for one of the file's lights.
float punctual_visibility(int light, vec3 arriving, vec3 face_normal) {
#if SHADOW_CELLS > 0 && SHADOWED_LIGHTS > 0
    if (light < SHADOWED_LIGHTS && peak(arriving) > 0.0) {
        return light_visibility(ivec2(u_cells_of_light[1 + light]), v_position, face_normal);
    }
#endif
    return 1.0;
}

// The key light is part of the environment, so its shadow is made by taking its part away again.
vec3 shadowed_irradiance(vec3 whole, vec3 normal, float key_visible) {
#if SHADOW_CELLS > 0
    const float LEAST_LEFT = 0.12;  // `whole` is only a fit, and may be less than the key light's part
    vec3 key = u_key_irradiance * ENVIRONMENT_STRENGTH * max(dot(normal, u_key_direction), 0.0);
    return whole - min(key, (1.0 - LEAST_LEFT) * whole) * (1.0 - key_visible);
#else
    return whole;
#endif
}

// The share of a reflection that is left. The key light's highlight is taken as a spherical Gaussian.
float reflection_left(vec3 view, vec3 normal, float roughness, float key_visible) {
#if SHADOW_CELLS > 0
    float alpha = roughness * roughness;
    float sharpness = 1.0 / min(0.05 + 2.0 * alpha * alpha, 0.5);
    float alignment = dot(reflect(-view, normal), u_key_direction);
    float highlight = peak(u_key_irradiance) * 0.5 * sharpness * exp(sharpness * (alignment - 1.0));
    float surroundings = max(peak(u_irradiance[0]), 1e-6);
    return 1.0 - highlight / (highlight + surroundings) * (1.0 - key_visible);
#else
    return 1.0;
#endif
}

#if AMBIENT_OCCLUSION
uniform sampler2D u_ambient_occlusion;  // the share of ambient light that arrives, and the depth that it was found for
uniform vec3 u_occlusion_forward;
uniform vec2 u_pixel_width;  // in the world: a fixed part, and a part for each unit of depth
#endif

// The share of ambient light that reaches this fragment.
float ambient_visibility(vec3 face_normal, vec3 view) {
#if AMBIENT_OCCLUSION
    // The pixel's centre may show another surface: at an edge with MSAA, or behind glass. So use the pixels round it
    // whose depth agrees with the fragment's, and no occlusion if there are none.
    float depth = dot(v_position, u_occlusion_forward);
    float pixel_width = u_pixel_width.x + u_pixel_width.y * depth;
    float tolerance = 4.0 * pixel_width / max(abs(dot(face_normal, view)), 0.05);
    ivec2 last = textureSize(u_ambient_occlusion, 0) - 1;
    vec2 sum = vec2(1e-3);
    for (int tap = 0; tap < 9; tap++) {
        ivec2 offset = ivec2(tap % 3, tap / 3) - 1;
        vec2 found = texelFetch(u_ambient_occlusion, clamp(ivec2(gl_FragCoord.xy) + offset, ivec2(0), last), 0).rg;
        float weight = max(1.0 - abs(found.g - depth) / tolerance, 0.0);
        sum += weight * vec2(found.r, 1.0);
    }
    return sum.x / sum.y;
#else
    return 1.0;
#endif
}

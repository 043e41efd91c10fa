// Replaces the opaque picture behind thick or rough glass with a bent, blurred copy. The ordered pass then tints it.

#include "include/depth.glsl"
#include "include/material.glsl"
#include "include/blend.glsl"

uniform sampler2D u_backdrop;
uniform mat4 u_projection;

// What is seen through the surface by light with one index of refraction.
vec4 refracted(Surface s, float ior, float blur) {
    vec2 size = vec2(textureSize(u_backdrop, 0));
    vec4 leaving = u_projection * vec4(v_position + path_through(s, ior), 1.0);
    vec2 uv = s.thickness > 0.0 && leaving.w > 0.0 ? leaving.xy / leaving.w * 0.5 + 0.5 : gl_FragCoord.xy / size;
    float radius = 0.12 * blur * blur * size.y;  // in pixels
    vec4 seen = vec4(0.0);
    for (int tap = 0; tap < 4; tap++) {  // a turned square of taps hides the blocks of a coarse mip level
        vec2 offset = mat2(0.9, 0.4, -0.4, 0.9) * (vec2(tap & 1, tap >> 1) - 0.5) * radius;
        seen += 0.25 * textureLod(u_backdrop, uv + offset / size, log2(max(radius, 1.0)));
    }
    return seen;
}

void main() {
    write_depth();
    Surface s = read_surface();
    float blur = s.roughness * clamp(2.0 * s.ior - 2.0, 0.0, 1.0);
    if (!s.visible || s.transmission == 0.0 || (blur == 0.0 && s.thickness == 0.0)) discard;
    vec4 seen = refracted(s, s.ior, blur);
    if (HAS_DISPERSION) {
        // The Abbe number is 20 / dispersion, and from red to blue the index grows by (ior - 1) over that number.
        float half_spread = 0.5 * (s.ior - 1.0) * s.dispersion / 20.0;
        seen.r = refracted(s, max(s.ior - half_spread, 1.0), blur).r;
        seen.b = refracted(s, s.ior + half_spread, blur).b;
    }
    seen = mix(texelFetch(u_backdrop, ivec2(gl_FragCoord.xy), 0), seen, s.alpha);
    emit(blend_of(seen.rgb, seen.a, vec3(0.0), 1.0));
}

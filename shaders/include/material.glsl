// Reads a glTF material at this fragment. Everything that needs derivatives happens here, before any discard.

#define VARYING in
#include "include/varyings.glsl"
#include "include/color.glsl"
#include "include/material_table.glsl"
#include "include/mask.glsl"

#ifdef EYE_AT_ORIGIN
const vec4 u_viewpoint = vec4(0.0, 0.0, 0.0, 1.0);
#else
uniform vec4 u_viewpoint;  // the origin, or for an orthographic camera the direction towards it
#endif

struct Surface {
    bool visible, unlit;
    vec3 view, normal, coat_normal;
    vec3 face_normal;  // of the triangle itself, on the side of the eye
    vec3 base_color, emissive, specular_color, sheen_color, absorption;
    float coverage;  // the share of the pixel that the alpha mask keeps
    float alpha, metallic, roughness, occlusion, ior, specular;
    float coat, coat_roughness, sheen_roughness, transmission, thickness;
    float dispersion;
    float diffuse_transmission;
    vec3 diffuse_transmission_color;
    float anisotropy;
    vec3 anisotropy_direction;  // along the surface; the highlight is stretched this way
    float iridescence, film_ior, film_thickness;
};

// Tangent, bitangent and normal. Without tangents in the mesh they come from how the UVs run across the screen.
mat3 tangent_frame(vec3 normal, vec2 uv) {
    vec3 across = dFdx(v_position), up = dFdy(v_position);
    float size = max(length(across) + length(up), 1e-30);
    vec2 uv_across = dFdx(uv) / size, uv_up = dFdy(uv) / size;
    float flip = uv_across.x * uv_up.y < uv_up.x * uv_across.y ? -1.0 : 1.0;
    vec3 along_u = (across * uv_up.y - up * uv_across.y) * flip, along_v = (up * uv_across.x - across * uv_up.x) * flip;
    bool given = v_tangent.w != 0.0;
    vec3 tangent = given ? v_tangent.xyz : along_u;
    tangent = unit_or_zero(tangent - normal * dot(normal, tangent));
    vec3 bitangent = cross(normal, tangent);
    float handedness = given ? v_tangent.w : -dot(bitangent, along_v);  // v runs down a normal map, and green up
    return mat3(tangent, handedness < 0.0 ? -bitangent : bitangent, normal);
}

vec3 mapped_normal(vec3 normal, int slot, int units, float scale) {
    if (units == 0) return normal;
    vec3 tilt = (slot_texel(slot, units).xyz * 2.0 - 1.0) * vec3(scale, scale, 1.0);
    vec3 mapped = unit_or_zero(tangent_frame(normal, slot_uv(slot)) * tilt);
    return slot_unit(slot) < 0 ? normal : mapped;
}

// A highlight narrower than a pixel would sparkle, so widen it by how fast the normal turns.
float filtered_roughness(float roughness, vec3 normal) {
    vec3 across = dFdx(normal), up = dFdy(normal);
    float alpha = roughness * roughness;
    return min(sqrt(sqrt(alpha * alpha + min(0.15 * (dot(across, across) + dot(up, up)), 0.02))), 1.0);
}

// How far the coverage texture takes over from the alpha test: 0 while texels are larger than pixels, and soon after, 1.
float minification() {
    mat2 gradients = slot_gradients(SLOT_COVERAGE);
    vec2 size = field(FIELD_MASK).xy;  // zero where the material has no coverage texture
    float texels_per_pixel = max(length(gradients[0] * size), length(gradients[1] * size));
    return clamp(4.0 * (texels_per_pixel - 1.0), 0.0, 1.0);
}

// KHR_materials_anisotropy. `normal` is the mesh's own, since the direction is given in its tangent frame.
void read_anisotropy(inout Surface s, vec3 normal) {
    vec4 given = field(FIELD_ANISOTROPY);  // the cosine and sine of the rotation, and the strength
    bool textured = UNITS_ANISOTROPY != 0 && slot_unit(SLOT_ANISOTROPY) >= 0;
    vec3 texel = TEXEL(ANISOTROPY).rgb;
    vec2 unturned = textured ? texel.rg * 2.0 - 1.0 : vec2(1.0, 0.0);
    vec2 turned = mat2(given.x, given.y, -given.y, given.x) * unturned;
    vec3 direction = tangent_frame(normal, textured ? slot_uv(SLOT_ANISOTROPY) : v_uv01.xy) * vec3(turned, 0.0);
    s.anisotropy_direction = unit_or_zero(direction - s.normal * dot(s.normal, direction));
    bool has_direction = dot(s.anisotropy_direction, s.anisotropy_direction) > 0.5;
    s.anisotropy = has_direction ? clamp(given.z * texel.b, 0.0, 1.0) : 0.0;
}

Surface read_surface() {
    Surface s;
    vec4 finish = field(FIELD_FINISH), coverage = field(FIELD_COVERAGE), emissive = field(FIELD_EMISSIVE);
    vec4 specular = field(FIELD_SPECULAR), coat = field(FIELD_COAT), sheen = field(FIELD_SHEEN);
    vec4 volume = field(FIELD_VOLUME);

    vec4 factor = field(FIELD_BASE_COLOR) * v_color, base = factor * TEXEL(BASE_COLOR);
    float cutoff = coverage.x, blends = coverage.y, double_sided = coverage.z;
    s.coverage = MASKED ? step(cutoff, base.a) : 1.0;
#if HAS_COVERAGE
    // Testing an average of alphas makes a distant mask vanish or close up, so average the results of the test instead.
    vec4 kept = TEXEL(COVERAGE);  // premultiplied
    float minified = minification();
    s.coverage = mix(s.coverage, kept.a * step(cutoff, factor.a), minified);
    if (kept.a > 0.0) base.rgb = mix(base.rgb, factor.rgb * min(kept.rgb / kept.a, 1.0), minified);
#endif
    s.base_color = max(base.rgb, 0.0) * TEXEL(LIGHTMAP).rgb;
    s.alpha = blends > 0.0 ? clamp(base.a, 0.0, 1.0) : 1.0;
    s.visible = apply_mask(s.coverage) && !(MIXED_SIDES && !gl_FrontFacing && double_sided == 0.0);
    s.unlit = ALL_UNLIT || coverage.w > 0.0;
    s.view = u_viewpoint.w == 0.0 ? u_viewpoint.xyz : unit_or_zero(-v_position);

    float side = gl_FrontFacing ? 1.0 : -1.0;
    vec3 normal = unit_or_zero(v_normal);
    s.face_normal = unit_or_zero(cross(unit_or_zero(dFdx(v_position)), unit_or_zero(dFdy(v_position))));
    if (FLAT_NORMALS) normal = dot(v_normal, v_normal) > 0.0 ? normal : s.face_normal * side;
    s.normal = mapped_normal(normal, SLOT_NORMAL, UNITS_NORMAL, finish.z) * side;
    s.coat_normal = mapped_normal(normal, SLOT_CLEARCOAT_NORMAL, UNITS_CLEARCOAT_NORMAL, coat.z) * side;

    vec4 metal_rough = TEXEL(METAL_ROUGH), specular_gloss = TEXEL(SPECULAR_GLOSS);
    s.metallic = clamp(finish.x * metal_rough.b, 0.0, 1.0);
    s.roughness = clamp(1.0 - (1.0 - finish.y * metal_rough.g) * specular_gloss.a, 0.0, 1.0);
    s.occlusion = mix(1.0, TEXEL(OCCLUSION).r, finish.w);
    s.emissive = emissive.rgb * TEXEL(EMISSIVE).rgb;
    s.ior = emissive.w;
    s.specular_color = specular.rgb * specular_gloss.rgb * TEXEL(SPECULAR_COLOR).rgb;
    s.specular = specular.a * TEXEL(SPECULAR).a;
    s.coat = coat.x * TEXEL(CLEARCOAT).r;
    s.coat_roughness = filtered_roughness(coat.y * TEXEL(CLEARCOAT_ROUGHNESS).g, s.coat_normal);
    s.sheen_color = sheen.rgb * TEXEL(SHEEN_COLOR).rgb;
    s.sheen_roughness = clamp(sheen.a * TEXEL(SHEEN_ROUGHNESS).a, 0.07, 1.0);
    s.transmission = HAS_TRANSMISSION ? clamp(coat.w * TEXEL(TRANSMISSION).r, 0.0, 1.0) : 0.0;
    // Thickness is in the mesh's units. A slab grows by the node's stretch along its normal, whatever happens sideways.
    s.thickness = HAS_VOLUME ? volume.w * TEXEL(THICKNESS).g * length(normal * v_axes) : 0.0;
    s.absorption = volume.rgb;
    s.dispersion = HAS_DISPERSION ? field(FIELD_ANISOTROPY).w : 0.0;

    vec4 scattered = field(FIELD_DIFFUSE_TRANSMISSION);
    s.diffuse_transmission = HAS_DIFFUSE_TRANSMISSION ? clamp(scattered.a * TEXEL(DIFFUSE_TRANSMISSION).a, 0.0, 1.0) : 0.0;
    s.diffuse_transmission_color = scattered.rgb * TEXEL(DIFFUSE_TRANSMISSION_COLOR).rgb;

    vec4 film = field(FIELD_IRIDESCENCE);
    s.film_ior = film.y;
    s.film_thickness = mix(film.z, film.w, TEXEL(IRIDESCENCE_THICKNESS).g);
    s.iridescence = s.film_thickness > 0.0 ? clamp(film.x * TEXEL(IRIDESCENCE).r, 0.0, 1.0) : 0.0;

    s.anisotropy = 0.0;
    s.anisotropy_direction = vec3(0.0);
    if (HAS_ANISOTROPY) read_anisotropy(s, normal);
    return s;
}

// From where the view ray enters a volume to where it leaves.
vec3 path_through(Surface s, float ior) {
    vec3 direction = refract(-s.view, s.normal, 1.0 / ior);
    return direction * s.thickness;
}

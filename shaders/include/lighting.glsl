// The glTF material model (the specification's Appendix B, and its extensions) under an environment and lights.

const float PI = 3.14159265;

uniform sampler2D u_environment;  // latitude and longitude; each mip level is blurred for a greater roughness
#ifdef FIXED_IRRADIANCE
const vec3 u_irradiance[9] = vec3[](FIXED_IRRADIANCE);
const float u_environment_turn = 0.0;
#else
uniform vec3 u_irradiance[9];  // a quadratic in the normal
uniform float u_environment_turn;  // in whole turns; the irradiance is turned already
#endif

#include "include/shadows.glsl"

struct Light {
    vec4 position;  // w: 0 for a directional light
    vec4 direction;  // w: 1 / range
    vec4 color;
    vec4 cone;  // scale and offset of the cosine
};
#if LIGHT_COUNT > 0
layout(std140) uniform Lights { Light u_lights[LIGHT_COUNT]; };
#endif

struct Shading {
    vec3 light;  // leaving the surface towards the eye
    vec3 transmittance;  // the share of what lies behind that shows through
};

vec3 irradiance(vec3 n) {
    vec3 sum = u_irradiance[0] + u_irradiance[1] * n.x + u_irradiance[2] * n.y + u_irradiance[3] * n.z
        + u_irradiance[4] * (n.x * n.y) + u_irradiance[5] * (n.y * n.z) + u_irradiance[6] * (n.z * n.x)
        + u_irradiance[7] * (n.x * n.x) + u_irradiance[8] * (n.y * n.y);
    return max(sum, 0.0) * ENVIRONMENT_STRENGTH;
}

// atan(y, x) in half turns, to a hundredth of a texel. The built-in one is slower, for digits that no texture has.
float half_turns(float y, float x) {
    float t = (abs(y) - abs(x)) / max(abs(y) + abs(x), 1e-30), t2 = t * t;  // the tangent of the angle less 45 degrees
    float angle = 0.25 + t * (0.318060 + t2 * (-0.102235 + t2 * (0.046562 + t2 * -0.012413)));
    angle = x < 0.0 ? 1.0 - angle : angle;
    return y < 0.0 ? -angle : angle;
}

vec3 reflection(vec3 view, vec3 normal, float roughness) {
    vec3 way = mix(reflect(-view, normal), normal, roughness * roughness * roughness);  // rough lobes lean inwards
    vec2 uv = vec2(0.5 * half_turns(way.x, -way.z) + (0.5 + u_environment_turn), half_turns(length(way.xz), way.y));
    return textureLod(u_environment, uv, roughness * float(ENVIRONMENT_LEVELS - 1)).rgb * ENVIRONMENT_STRENGTH;
}

// The weights of F0 and F90 in the light that GGX reflects, by Karis's fit ("Physically Based Shading on Mobile").
vec2 env_brdf(float n_v, float roughness) {
    vec4 r = roughness * vec4(-1.0, -0.0275, -0.572, 0.022) + vec4(1.0, 0.0425, 1.04, -0.04);
    float grazing = min(r.x * r.x, exp2(-9.28 * n_v)) * r.x + r.y;
    return max(vec2(-1.04, 1.04) * grazing + r.zw, 0.0);
}

float schlick(float cosine) {
    float c = 1.0 - cosine;
    return c * c * c * c * c;
}

#if HAS_IRIDESCENCE
#include "include/iridescence.glsl"
#endif

// The GGX distribution with Smith's height-correlated visibility, times the cosine of the light.
float ggx(vec3 normal, vec3 view, vec3 to_light, float roughness) {
    float alpha = max(roughness * roughness, 0.002);
    float a2 = alpha * alpha;
    float n_l = max(dot(normal, to_light), 0.0);
    float n_v = max(dot(normal, view), 1e-4);
    float n_h = dot(normal, unit_or_zero(view + to_light));
    float spread = n_h * n_h * (a2 - 1.0) + 1.0;
    float shadowing = n_l * sqrt(a2 + (1.0 - a2) * n_v * n_v) + n_v * sqrt(a2 + (1.0 - a2) * n_l * n_l);
    return a2 / (PI * spread * spread) * 0.5 / shadowing * n_l;
}

// The same for a surface that is rougher in one direction. Vectors are taken into its frame: along, across and normal.
float anisotropic_ggx(Surface s, vec3 to_light, float roughness) {
    float across = max(roughness * roughness, 0.002);
    vec3 alphas = vec3(mix(across, 1.0, s.anisotropy * s.anisotropy), across, 1.0);
    mat3 frame = mat3(s.anisotropy_direction, cross(s.normal, s.anisotropy_direction), s.normal);
    vec3 light = to_light * frame;
    vec3 view = s.view * frame;
    light.z = max(light.z, 0.0);
    view.z = max(view.z, 1e-4);
    vec3 stretched = unit_or_zero(s.view + to_light) * frame / alphas;
    float spread = max(dot(stretched, stretched), 1e-4);
    float shadowing = light.z * length(view * alphas) + view.z * length(light * alphas);
    return 0.5 * light.z / max(PI * alphas.x * alphas.y * spread * spread * shadowing, 1e-12);
}

// A prefiltered environment has only round lobes. Bending the normal towards that of a cylinder along the grooves
// smears the reflection across them instead (McAuley, "Rendering the World of Far Cry 4", 2015).
vec3 bent_normal(Surface s, float roughness) {
    vec3 groove = cross(s.normal, s.anisotropy_direction);
    vec3 of_cylinder = unit_or_zero(s.view - groove * dot(groove, s.view));
    float straightness = 1.0 - s.anisotropy * (1.0 - roughness);
    return unit_or_zero(mix(of_cylinder, s.normal, pow(straightness, 4.0)));
}

// Conty and Kulla's distribution with Ashikhmin's visibility, as KHR_materials_sheen suggests.
float sheen_lobe(Surface s, vec3 to_light, float n_v) {
    float n_l = max(dot(s.normal, to_light), 0.0), n_h = dot(s.normal, unit_or_zero(s.view + to_light));
    float sharpness = 1.0 / (s.sheen_roughness * s.sheen_roughness);
    float fibres = (2.0 + sharpness) * pow(max(1.0 - n_h * n_h, 1e-6), 0.5 * sharpness) / (2.0 * PI);
    return fibres / (4.0 * (n_l + n_v - n_l * n_v)) * n_l;
}

// Roughly that lobe's integral: a rim at low roughness, spreading over the whole surface as roughness grows.
float sheen_share(float n_v, float roughness) {
    return mix(0.16 * roughness * roughness, 0.75, pow(1.0 - n_v, 1.0 + 1.5 / roughness));
}

vec3 arriving_light(Light light, out vec3 to_light) {
    vec3 offset = light.position.w == 0.0 ? -light.direction.xyz : light.position.xyz - v_position;
    float squared = max(dot(offset, offset), 1e-30), reach = squared * light.direction.w * light.direction.w;
    to_light = offset * inversesqrt(squared);
    float cone = clamp(dot(light.direction.xyz, -to_light) * light.cone.x + light.cone.y, 0.0, 1.0);
    return light.color.rgb * (cone * cone * max(1.0 - reach * reach, 0.0) / squared);
}

Shading shade(Surface s, float roughness) {
    float n_v = clamp(abs(dot(s.normal, s.view)), 1e-4, 1.0);
    float head_on = (s.ior - 1.0) / (s.ior + 1.0);
    vec3 dielectric_f0 = min(head_on * head_on * s.specular_color, 1.0) * s.specular;
    vec3 f0 = mix(dielectric_f0, s.base_color, s.metallic);
    float f90 = mix(s.specular, 1.0, s.metallic);

    // A thin film replaces the Fresnel term, which is then taken at the angle of the view for all light.
#if HAS_IRIDESCENCE
    float film = s.iridescence;
    vec3 film_fresnel = thin_film_fresnel(f0, s.film_ior, s.film_thickness, n_v);
#else
    const float film = 0.0;
    const vec3 film_fresnel = vec3(0.0);
#endif

    // What the surface does not reflect at once enters it. That light is scattered back, scattered through, or let through.
    vec3 body = s.base_color * (1.0 - s.metallic);
    vec3 scattered_back = body * (1.0 - s.diffuse_transmission) * (1.0 - s.transmission);
    vec3 scattered_through = vec3(0.0);
    if (HAS_DIFFUSE_TRANSMISSION) {
        float share = s.diffuse_transmission * (1.0 - s.metallic) * (1.0 - s.transmission);
        scattered_through = s.diffuse_transmission_color * share * exp(-s.absorption * s.thickness);
    }

    // The environment.
    vec2 brdf = env_brdf(n_v, roughness);
    vec3 multiscatter = 1.0 + min(f0, 1.0) * (1.0 / (brdf.x + brdf.y) - 1.0);  // light that meets several microfacets
    vec3 reflected = mix(f0 * brdf.x + f90 * brdf.y, film_fresnel * (brdf.x + brdf.y), film) * multiscatter;
    float entering = max(1.0 - mix(peak(dielectric_f0 * brdf.x + s.specular * brdf.y), peak(film_fresnel), film), 0.0);
    // A baked occlusion texture already holds much of what the screen shows, so only the darker of the two counts.
    if (AMBIENT_OCCLUSION != 0) s.occlusion = min(s.occlusion, ambient_visibility(s.face_normal, s.view));
    float key_visible = key_visibility(s.face_normal);
    vec3 ambient = shadowed_irradiance(irradiance(s.normal), s.normal, key_visible) * s.occlusion;
    vec3 mirror_normal = HAS_ANISOTROPY ? bent_normal(s, roughness) : s.normal;
    vec3 base = reflection(s.view, mirror_normal, roughness) * reflected * s.occlusion;
    base *= reflection_left(s.view, mirror_normal, roughness, key_visible);
    base += ambient * scattered_back * entering;
    if (HAS_DIFFUSE_TRANSMISSION) {
        vec3 from_behind = shadowed_irradiance(irradiance(-s.normal), -s.normal, key_visible);
        base += from_behind * s.occlusion * scattered_through * entering;
    }
    float sheen_albedo = sheen_share(n_v, s.sheen_roughness);
    vec3 sheen = ambient * sheen_albedo;
    vec3 coat = HAS_CLEARCOAT ? reflection(s.view, s.coat_normal, s.coat_roughness) * s.occlusion : vec3(0.0);
    coat *= reflection_left(s.view, s.coat_normal, s.coat_roughness, key_visible);

#if LIGHT_COUNT > 0
    for (int i = 0; i < LIGHT_COUNT; i++) {
        vec3 to_light;
        vec3 light = arriving_light(u_lights[i], to_light);
        light *= punctual_visibility(i, light, s.face_normal);
        float n_l = dot(s.normal, to_light);
        // Light from behind enters at the angle of its mirror image.
        vec3 from_front = HAS_DIFFUSE_TRANSMISSION ? to_light - 2.0 * min(n_l, 0.0) * s.normal : to_light;
        float grazing = schlick(abs(dot(s.view, unit_or_zero(s.view + from_front))));
        vec3 fresnel = mix(mix(f0, vec3(f90), grazing), film_fresnel, film);
        float entered = 1.0 - mix(peak(mix(dielectric_f0, vec3(s.specular), grazing)), peak(film_fresnel), film);
        bool stretched = HAS_ANISOTROPY && s.anisotropy > 0.0;
        float lobe = stretched ? anisotropic_ggx(s, to_light, roughness) : ggx(s.normal, s.view, to_light, roughness);
        vec3 diffuse = scattered_back * max(n_l, 0.0) + scattered_through * max(-n_l, 0.0);
        base += light * (diffuse * (entered / PI) + fresnel * lobe);
        if (HAS_SHEEN) sheen += light * sheen_lobe(s, to_light, n_v);
        if (HAS_CLEARCOAT) coat += light * ggx(s.coat_normal, s.view, to_light, s.coat_roughness);
    }
#endif

    vec3 transmittance = body * entering * s.transmission;
    if (HAS_VOLUME) transmittance *= exp(-s.absorption * length(path_through(s, s.ior)));
    if (HAS_SHEEN) {
        float kept = 1.0 - peak(s.sheen_color) * sheen_albedo;
        base = base * kept + s.sheen_color * sheen;
        transmittance *= kept;
    }
    base += s.emissive;
    if (HAS_CLEARCOAT) {
        float weight = s.coat * mix(0.04, 1.0, schlick(min(abs(dot(s.coat_normal, s.view)), 1.0)));
        base = mix(base, coat, weight);
        transmittance *= 1.0 - weight;
    }
    return Shading(base, transmittance);
}

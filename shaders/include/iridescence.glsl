// The Fresnel reflectance of a surface under a thin film, for KHR_materials_iridescence.
//
// Light that the top of the film reflects interferes with light that has been down to the base and back. Airy's formula
// gives the sum of all those bounces at one wavelength, and the wavelengths are then added up as the eye would see them.
// As in the specification, polarisation is ignored and each interface follows Schlick's approximation.

// The reflected amplitude at an interface. It is negative, a shift of half a wave, on the way into a denser medium.
vec3 reflected_amplitude(vec3 from_ior, vec3 into_ior, float cosine) {
    vec3 head_on = (from_ior - into_ior) / (from_ior + into_ior);
    vec3 reflectance = mix(head_on * head_on, vec3(1.0), schlick(cosine));
    return sqrt(reflectance) * (2.0 * step(0.0, head_on) - 1.0);
}

vec3 airy_reflectance(vec3 top, vec3 bottom, float phase) {
    vec3 interference = 2.0 * top * bottom * cos(phase);
    return (top * top + bottom * bottom + interference) / max(1.0 + top * top * bottom * bottom + interference, 1e-6);
}

// `thickness` is in nanometres.
vec3 thin_film_fresnel(vec3 base_f0, float film_ior, float thickness, float cosine) {
    vec3 root_f0 = sqrt(clamp(base_f0, 0.0, 0.9999));
    vec3 base_ior = (1.0 + root_f0) / (1.0 - root_f0);
    float cosine_in_film = sqrt(1.0 - (1.0 - cosine * cosine) / (film_ior * film_ior));  // Snell's law
    vec3 top = reflected_amplitude(vec3(1.0), vec3(film_ior), cosine);
    vec3 bottom = reflected_amplitude(vec3(film_ior), base_ior, cosine_in_film);
    float path_difference = 2.0 * film_ior * thickness * cosine_in_film;

    vec3 sum = vec3(0.0);
#define ADD_WAVELENGTH(LENGTH, WEIGHT) sum += WEIGHT * airy_reflectance(top, bottom, 2.0 * PI * path_difference / LENGTH);
    EACH_WAVELENGTH(ADD_WAVELENGTH)

    // A thick film's fringes are too fine for the eye, and for these few wavelengths. They fade to their mean.
    vec3 both = top * top * bottom * bottom;
    vec3 incoherent = (top * top + bottom * bottom - 2.0 * both) / max(1.0 - both, 1e-6);
    return clamp(mix(sum, incoherent, smoothstep(3000.0, 5000.0, path_difference)), 0.0, 1.0);
}

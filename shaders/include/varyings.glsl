// What the surface vertex shader hands to the fragment shaders. The linker drops whatever goes unused.

VARYING vec3 v_position;
VARYING vec3 v_normal;  // zero where the mesh has none
VARYING vec4 v_tangent;  // likewise
VARYING vec4 v_color;
VARYING vec4 v_uv01, v_uv23;  // at the pixel's centre, as derivatives need
// With MSAA that centre can lie outside the triangle, where a UV may reach into the next cell of an atlas.
centroid VARYING vec4 v_centroid_uv01, v_centroid_uv23;
// llvmpipe corrects centroid values with the perspective of the pixel's centre. Dividing by this 1 undoes that.
centroid VARYING float v_centroid_one;
flat VARYING mat3 v_axes;  // the mesh's axes in the world, with their scales
flat VARYING float v_dither_shift;
flat VARYING float v_part;
flat VARYING int v_material;
flat VARYING vec4 v_base_color;  // the field that differs most often, so it is fetched for each vertex

vec3 unit_or_zero(vec3 v) {
    return v * inversesqrt(max(dot(v, v), 1e-36));
}

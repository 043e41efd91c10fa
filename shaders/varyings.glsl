// What the surface vertex shader hands to the fragment shaders. The linker drops whatever goes unused.

VARYING vec3 v_position;
VARYING vec3 v_normal;  // zero where the mesh has none
VARYING vec4 v_tangent;  // likewise
VARYING vec4 v_color;
VARYING vec4 v_uv01, v_uv23;
flat VARYING vec3 v_scale;
flat VARYING float v_part;
flat VARYING int v_material;
flat VARYING vec4 v_base_color;  // the field that differs most often, so it is fetched for each vertex

vec3 unit_or_zero(vec3 v) {
    return v * inversesqrt(max(dot(v, v), 1e-36));
}

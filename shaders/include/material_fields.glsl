// One draw can hold many materials. Each is a row of fields in a table; see viewer/rendering/gpu/material_table.py.

#if VARIED_FIELDS != 0
uniform sampler2D u_materials;

vec4 stored_field(int material, int number) {
    ivec2 at = ivec2(material % MATERIALS_PER_ROW * FIELD_COUNT + number, material / MATERIALS_PER_ROW);
    return texelFetch(u_materials, at, 0);
}
#else
vec4 stored_field(int material, int number) {  // the materials all agree, so there is no table
    return vec4(0.0);
}
#endif

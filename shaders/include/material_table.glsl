// A fragment's material: its fields and its textures.

#include "include/material_fields.glsl"

uniform vec4 u_material[FIELD_COUNT];  // the fields on which all of the draw's materials agree

#define RETURN_IF_FIXED(NUMBER, VALUE) if (number == NUMBER) return VALUE;

vec4 field(int number) {
    EACH_FIXED_FIELD(RETURN_IF_FIXED)
    int group = number < FIRST_SLOT_FIELD ? number : (number + FIRST_SLOT_FIELD) / 2;
    if ((VARIED_FIELDS >> min(group, LAST_BIT) & 1) == 0) return u_material[number];
    return number == FIELD_BASE_COLOR ? v_base_color : stored_field(v_material, number);
}

// Where a direction meets a cube whose six faces lie side by side in one texture.
vec2 cube_uv(vec3 d) {
    vec3 size = abs(d);
    float major = max(size.x, max(size.y, size.z));
    vec3 on_face;  // to the right, upwards, and the face's number
    if (size.x == major) on_face = d.x > 0.0 ? vec3(d.z, d.y, 0.0) : vec3(-d.z, d.y, 1.0);
    else if (size.z == major) on_face = d.z < 0.0 ? vec3(d.x, d.y, 2.0) : vec3(-d.x, d.y, 3.0);
    else on_face = d.y > 0.0 ? vec3(d.z, -d.x, 4.0) : vec3(d.z, d.x, 5.0);
    // Staying half a texel inside the face keeps the filter off its neighbour.
    vec2 st = on_face.xy / major * (0.5 - 0.5 / float(CUBE_FACE_SIDE));
    return vec2((on_face.z + 0.5 + st.x) / 6.0, 0.5 - st.y);
}

// A texture slot has two fields: the rows of its UV transform, with its UV set and its texture unit in w.
vec2 transformed_uv(int slot, vec4 uv01, vec4 uv23) {
    vec4 u_row = field(FIRST_SLOT_FIELD + 2 * slot), v_row = field(FIRST_SLOT_FIELD + 2 * slot + 1);
    vec4 pair = u_row.w < 1.5 ? uv01 : uv23;
    vec3 uv = vec3(u_row.w == 0.0 || u_row.w == 2.0 ? pair.xy : pair.zw, 1.0);
    if (HAS_TILES && u_row.w == 5.0) uv.xy = fract(uv01.xy);
    if (HAS_SKY && u_row.w == 4.0) uv.xy = vec2(atan(-v_position.z, v_position.x), v_position.y / length(v_position.xz));
    if (HAS_SKY_BOX && u_row.w == 6.0) uv.xy = cube_uv(v_position);
    return vec2(dot(u_row.xyz, uv), dot(v_row.xyz, uv));
}

vec2 slot_uv(int slot) {
    return transformed_uv(slot, v_uv01, v_uv23);
}

vec2 slot_centroid_uv(int slot) {
    return transformed_uv(slot, v_centroid_uv01 / v_centroid_one, v_centroid_uv23 / v_centroid_one);
}

// How far the UV moves to the next pixel across, and to the next one up.
mat2 slot_gradients(int slot) {
    if (!HAS_TILES) return mat2(dFdx(slot_uv(slot)), dFdy(slot_uv(slot)));
    // The wrap is no jump, and a mipmap coarser than the tile would mix it with its neighbours.
    vec2 tile = vec2(field(FIRST_SLOT_FIELD + 2 * slot).x, field(FIRST_SLOT_FIELD + 2 * slot + 1).y);
    float most = 0.5 * min(tile.x, tile.y);
    return mat2(clamp(dFdx(v_uv01.xy) * tile, -most, most), clamp(dFdy(v_uv01.xy) * tile, -most, most));
}

int slot_unit(int slot) {
    return int(field(FIRST_SLOT_FIELD + 2 * slot + 1).w);  // -1 where the material has no such texture
}

// GLSL 330 cannot index samplers. `units` is a constant mask of those that the slot uses, so the rest compile away.
// EACH_UNIT lists only the textures of this draw, since some drivers count every sampler that is declared.
#define DECLARE(N) uniform sampler2D u_texture##N;
#define SAMPLE_IF_ONLY(N) if (units == 1 << N) texel = texture(u_texture##N, uv);
#define SAMPLE_IF_CHOSEN(N) if ((units >> N & 1) != 0 && unit == N) texel = textureGrad(u_texture##N, uv, du, dv);
EACH_UNIT(DECLARE)

vec4 slot_texel(int slot, int units) {
    vec4 texel = vec4(1.0);
    if (units == 0) return texel;
    vec2 uv = SAMPLES > 1 ? slot_centroid_uv(slot) : slot_uv(slot);
    int unit = slot_unit(slot);
    bool one_unit = (units & units - 1) == 0;
    if (one_unit && SAMPLES == 1 && !HAS_TILES) {  // the implicit gradients are right, and are quicker
        EACH_UNIT(SAMPLE_IF_ONLY)
        return unit < 0 ? vec4(1.0) : texel;
    }
    mat2 gradients = slot_gradients(slot);
    vec2 du = gradients[0], dv = gradients[1];
    EACH_UNIT(SAMPLE_IF_CHOSEN)
    return texel;
}

#define TEXEL(NAME) slot_texel(SLOT_##NAME, UNITS_##NAME)

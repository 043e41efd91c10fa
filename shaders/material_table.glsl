// A fragment's material: its fields and its textures.

#include "material_fields.glsl"

uniform vec4 u_material[FIELD_COUNT];  // the fields on which all of the draw's materials agree

vec4 field(int number) {
    int group = number < FIRST_SLOT_FIELD ? number : (number + FIRST_SLOT_FIELD) / 2;
    if ((VARIED_FIELDS >> group & 1) == 0) return u_material[number];
    return number == FIELD_BASE_COLOR ? v_base_color : stored_field(v_material, number);
}

// A texture slot has two fields: the rows of its UV transform, with its UV set and its texture unit in w.
vec2 slot_uv(int slot) {
    vec4 u_row = field(FIRST_SLOT_FIELD + 2 * slot), v_row = field(FIRST_SLOT_FIELD + 2 * slot + 1);
    vec4 pair = u_row.w < 1.5 ? v_uv01 : v_uv23;
    vec3 uv = vec3(u_row.w == 0.0 || u_row.w == 2.0 ? pair.xy : pair.zw, 1.0);
    if (HAS_TILES && u_row.w == 5.0) uv.xy = fract(v_uv01.xy);
    if (HAS_SKY && u_row.w == 4.0) uv.xy = vec2(atan(-v_position.z, v_position.x), v_position.y / length(v_position.xz));
    return vec2(dot(u_row.xyz, uv), dot(v_row.xyz, uv));
}

int slot_unit(int slot) {
    return int(field(FIRST_SLOT_FIELD + 2 * slot + 1).w);  // -1 where the material has no such texture
}

// GLSL 330 cannot index samplers. `units` is a constant mask of those that the slot uses, so the rest compile away.
#define EACH_UNIT(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13)
#define DECLARE(N) uniform sampler2D u_texture##N;
#define SAMPLE_IF_ONLY(N) if (units == 1 << N) texel = texture(u_texture##N, uv);
#define SAMPLE_IF_CHOSEN(N) if ((units >> N & 1) != 0 && unit == N) texel = textureGrad(u_texture##N, uv, du, dv);
EACH_UNIT(DECLARE)

vec4 slot_texel(int slot, int units) {
    vec4 texel = vec4(1.0);
    if (units == 0) return texel;
    vec2 uv = slot_uv(slot), du = dFdx(uv), dv = dFdy(uv);
    int unit = slot_unit(slot);
    if (HAS_TILES) {  // the wrap is no jump, and a mipmap coarser than the tile would mix it with its neighbours
        vec2 tile = vec2(field(FIRST_SLOT_FIELD + 2 * slot).x, field(FIRST_SLOT_FIELD + 2 * slot + 1).y);
        float most = 0.5 * min(tile.x, tile.y);
        du = clamp(dFdx(v_uv01.xy) * tile, -most, most);
        dv = clamp(dFdy(v_uv01.xy) * tile, -most, most);
    } else if ((units & units - 1) == 0) {
        EACH_UNIT(SAMPLE_IF_ONLY)
        return unit < 0 ? vec4(1.0) : texel;
    }
    EACH_UNIT(SAMPLE_IF_CHOSEN)
    return texel;
}

#define TEXEL(NAME) slot_texel(SLOT_##NAME, UNITS_##NAME)

// Places a vertex with its part's matrix. The space is the world's with the eye at the origin.

uniform mat4 u_projection;
uniform vec4 u_section;  // what lies behind this plane is cut away
uniform sampler2D u_transforms;  // three texels a part: the rows of a 3 x 4 matrix

in vec3 in_position;
in vec3 in_normal;
in vec4 in_tangent;
in vec4 in_color_0;
in vec2 in_texcoord_0, in_texcoord_1, in_texcoord_2, in_texcoord_3;
in float in_part;  // for each vertex where meshes are merged, for each instance where one is repeated
in float in_material;

#define VARYING out
#include "include/varyings.glsl"
#include "include/material_fields.glsl"
#include "include/depth.glsl"

void main() {
    int part = int(in_part);
    ivec2 at = ivec2(part % PARTS_PER_ROW * 3, part / PARTS_PER_ROW);
    mat3x4 rows = mat3x4(
        texelFetch(u_transforms, at, 0),
        texelFetch(u_transforms, at + ivec2(1, 0), 0),
        texelFetch(u_transforms, at + ivec2(2, 0), 0));
    v_position = vec4(in_position, 1.0) * rows;
    set_position(u_projection * vec4(v_position, 1.0));
#if SECTIONED
    gl_ClipDistance[0] = dot(u_section, vec4(v_position, 1.0));
#endif
    v_part = in_part;

    mat3 axes = transpose(mat3(rows));
    v_axes = axes;
    vec3 scale = vec3(length(axes[0]), length(axes[1]), length(axes[2]));
    axes /= max(max(scale.x, scale.y), max(scale.z, 1e-30));  // keeps the products below in range at any scale
    mat3 cofactors = mat3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    float handedness = dot(axes[0], cofactors[0]) < 0.0 ? -1.0 : 1.0;

    v_normal = HAS_NORMAL ? unit_or_zero(cofactors * in_normal) * handedness : vec3(0.0);
    v_tangent = HAS_TANGENT ? vec4(unit_or_zero(axes * in_tangent.xyz), in_tangent.w * handedness) : vec4(0.0);
    v_color = HAS_COLOR_0 ? clamp(in_color_0, 0.0, 1.0) : vec4(1.0);
    v_uv01 = vec4(HAS_TEXCOORD_0 ? in_texcoord_0 : vec2(0.0), HAS_TEXCOORD_1 ? in_texcoord_1 : vec2(0.0));
    v_uv23 = vec4(HAS_TEXCOORD_2 ? in_texcoord_2 : vec2(0.0), HAS_TEXCOORD_3 ? in_texcoord_3 : vec2(0.0));
    v_centroid_uv01 = v_uv01;
    v_centroid_uv23 = v_uv23;
    v_centroid_one = step(0.0, in_part);  // the linker would fold a constant away
    v_material = HAS_MATERIAL ? int(in_material) : 0;
    v_base_color = (VARIED_FIELDS >> FIELD_BASE_COLOR & 1) != 0 ? stored_field(v_material, FIELD_BASE_COLOR) : vec4(0.0);
    float seed = dot(in_position, vec3(12.9898, 78.233, 37.719)) + in_part;
    v_dither_shift = fract(sin(seed) * 437.585);
}

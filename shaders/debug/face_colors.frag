// A colour for each triangle, with just enough shading to keep shapes readable.

#include "include/depth.glsl"
#include "include/color.glsl"

uniform sampler2D u_face_colors;
uniform vec3 u_to_light;

in vec3 v_position;
out vec4 o_color;

vec3 direction_of(vec3 v) {
    return v / max(max(abs(v.x), abs(v.y)), max(abs(v.z), 1e-37));
}

void main() {
    write_depth();
    vec3 facet = cross(direction_of(dFdx(v_position)), direction_of(dFdy(v_position)));
    vec4 paint = texelFetch(u_face_colors, ivec2(gl_PrimitiveID % FACES_PER_ROW, gl_PrimitiveID / FACES_PER_ROW), 0);
    if (paint.a == 0.0) discard;
    float facing = abs(dot(facet, u_to_light)) / max(length(facet), 1e-20);
    o_color = vec4(from_srgb(paint.rgb) * (0.35 + 0.65 * facing), 1.0);
}

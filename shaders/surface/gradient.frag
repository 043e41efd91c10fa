// Colours triangles by their place in the draw.

#define VARYING in
#include "include/varyings.glsl"
#include "include/depth.glsl"
#include "include/blend.glsl"

uniform vec4 u_paint, u_last_paint;
uniform float u_per_face;

void main() {
    write_depth();
    vec4 paint = mix(sqrt(u_paint), sqrt(u_last_paint), float(gl_PrimitiveID) * u_per_face);  // roughly as sRGB does
    paint *= paint;
    vec3 facet = unit_or_zero(cross(unit_or_zero(dFdx(v_position)), unit_or_zero(dFdy(v_position))));
    float shading = 0.55 + 0.45 * abs(dot(facet, vec3(0.36, 0.8, 0.48)));  // enough to keep shapes readable
    emit(blend_of(paint.rgb * shading, 1.0, vec3(0.0), paint.a));
}

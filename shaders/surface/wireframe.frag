// A triangle's edges, at any width and with smooth sides: core OpenGL has no wide lines.

#include "include/depth.glsl"
#include "include/blend.glsl"

uniform vec4 u_paint;
uniform float u_half_width;  // in pixels; the neighbour draws the other half

in vec3 g_weights;

void main() {
    write_depth();
    vec3 across = dFdx(g_weights), up = dFdy(g_weights);
    vec3 pixels = g_weights * inversesqrt(max(across * across + up * up, 1e-20));
    float covered = clamp(u_half_width + 0.5 - min(min(pixels.x, pixels.y), pixels.z), 0.0, 1.0);
    emit(blend_of(u_paint.rgb, 1.0, vec3(0.0), u_paint.a * covered));
}

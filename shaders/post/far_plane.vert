// Fills the viewport at the far plane, so that the depth test can pick the pixels that show a surface.

#include "include/depth.glsl"

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    set_position(vec4(2.0 * corner - 1.0, 0.0, 1.0));
}

// One colour over a surface, for the selection.

#include "blend.glsl"

uniform vec4 u_paint;

void main() {
    emit(u_paint.rgb, 1.0, vec3(0.0), u_paint.a);
}

// One colour over a surface, for the selection.

#include "include/depth.glsl"
#include "include/blend.glsl"

uniform vec4 u_paint;

void main() {
    write_depth();
    emit(blend_of(u_paint.rgb, 1.0, vec3(0.0), u_paint.a));
}

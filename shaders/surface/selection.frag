// Tints a selected surface, except where its texture cuts it away.

#include "include/depth.glsl"
#include "include/blend.glsl"
#include "include/material.glsl"

uniform vec4 u_paint;

void main() {
    const float CLEAR_TEXEL = 1.0 / 64.0;
    write_depth();
    Surface s = read_surface();
    // Only the texture's part of the alpha counts, so that the faintest glass can still be seen to be selected.
    float untextured_alpha = field(FIELD_BASE_COLOR).a * v_color.a;
    if (!s.visible || s.alpha < CLEAR_TEXEL * untextured_alpha) discard;
    emit(blend_of(u_paint.rgb, 1.0, vec3(0.0), u_paint.a));
}

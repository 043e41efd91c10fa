// A depth pre-pass for the texels that hide everything behind them, which in hair and foliage are most.

#include "include/material.glsl"

void main() {
    const float OPAQUE = 0.9999;  // interpolating an alpha of 1 does not always give 1
    Surface s = read_surface();
    if (!s.visible || s.alpha < OPAQUE || s.transmission > 0.0) discard;
}

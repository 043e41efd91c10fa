// The most light that a fragment can let through. Multiplying these up needs no order.

#include "include/material.glsl"

out vec4 o_transmittance;

void main() {
    Surface s = read_surface();
    if (!s.visible || s.transmission > 0.0) discard;
    o_transmittance = vec4(1.0 - s.alpha);
}

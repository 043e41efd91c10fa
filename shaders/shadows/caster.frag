// Draws a surface into a shadow map, whose channels include/shadow_map.glsl describes.

#define LEAST_COVERAGE 0.4  // a plain cut-out, since dithering would show as grain in the shadow
#include "include/depth.glsl"
#include "include/material.glsl"

uniform vec3 u_forward;
uniform float u_map_depth;
uniform bool u_translucent;  // which of the two passes this is
out vec4 o_caster;

void main() {
    const float OPAQUE = 0.02;  // the most light that an opaque surface lets through
    const float GLASS_REFLECTS = 0.1;
    write_depth();
    Surface s = read_surface();
    float clearness = s.transmission * (1.0 - s.metallic) * (1.0 - GLASS_REFLECTS) * dot(s.base_color, vec3(1.0 / 3.0));
    float passing = mix(1.0, clearness, s.alpha);
    // A light with a position is often modelled inside its glowing bulb or shade, which must not put it out.
    bool is_lamp = u_viewpoint.w != 0.0 && peak(s.emissive) > 0.0;
    if (!s.visible || is_lamp || passing > 1.0 - OPAQUE || (passing > OPAQUE) != u_translucent) discard;

    float nearness = 1.0 - dot(v_position, u_forward) / u_map_depth;
    o_caster = u_translucent ? vec4(0.0, nearness, 0.0, passing) : vec4(nearness, 0.0, 0.0, 1.0);
}

// The environment as the background.

#include "include/view_ray.glsl"

uniform sampler2D u_picture;  // a panorama; each mip level is more blurred
uniform float u_level;
uniform float u_environment_turn;  // in whole turns
uniform float u_exposure;
out vec4 o_light;

// A cubic B-spline from four bilinear taps (Sigg and Hadwiger, 2005). Bilinear alone would show the texels as stars.
vec3 bicubic(vec2 uv, float level) {
    vec2 size = vec2(textureSize(u_picture, 0)) / exp2(level);
    vec2 texel = uv * size - 0.5;
    vec2 t = fract(texel);
    vec2 s = 1.0 - t;
    vec2 first = s * s * s / 6.0;
    vec2 second = 2.0 / 3.0 - t * t * (1.0 - 0.5 * t);
    vec2 last = t * t * t / 6.0;
    vec2 high_weight = 1.0 - first - second;
    vec2 low = (floor(texel) - 0.5 + second / (first + second)) / size;
    vec2 high = (floor(texel) + 1.5 + last / high_weight) / size;
    vec3 low_row = mix(
        textureLod(u_picture, low, level).rgb, textureLod(u_picture, vec2(high.x, low.y), level).rgb, high_weight.x);
    vec3 high_row = mix(
        textureLod(u_picture, vec2(low.x, high.y), level).rgb, textureLod(u_picture, high, level).rgb, high_weight.x);
    return mix(low_row, high_row, high_weight.y);
}

void main() {
    const float PI = 3.14159265;
    const float LARGEST_HALF = 6e4;
    vec3 way = point_at(gl_FragCoord.xy, 1.0);
    vec2 uv = vec2(atan(way.x, -way.z) / (2.0 * PI) + 0.5 + u_environment_turn, atan(length(way.xz), way.y) / PI);
    vec3 light = mix(bicubic(uv, floor(u_level)), bicubic(uv, ceil(u_level)), fract(u_level));
    o_light = vec4(min(light * u_exposure, LARGEST_HALF), 0.0);  // with no alpha it is tone-mapped, as reflections are
}

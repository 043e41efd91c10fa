// Horizon-based ambient occlusion, after Bavoil, Sainz and Dimitrov (2008).
//
// From each pixel's surface, a few lines run outwards along its plane. The highest thing seen along a line is its
// horizon, and ambient light arrives from above the horizons. The 16 pixels of a block each take other lines, and
// occlusion_blur.frag averages them.

#include "include/view_ray.glsl"

uniform sampler2D u_picture;  // normals and depths; the normal is zero where there is no surface
uniform float u_radius;  // how far away a surface can still occlude
out vec2 o_occlusion;

const int LINES = 6;
const int STEPS = 10;
const float LARGEST_RADIUS = 0.3;  // as a share of the view's height
const int BAYER[16] = int[](0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5);

// The sine of the horizon's angle above the surface, along a line. Far occluders count for less.
float horizon(vec3 point, vec3 normal, vec3 along, float radius, float jitter) {
    const float LOWEST = 0.08;  // so that the facets of a smooth hollow do not show
    float highest = 0.0;
    for (int number = 0; number < STEPS; number++) {
        float share = (float(number) + jitter) / float(STEPS);
        vec3 probe = point + along * radius * share * share;
        vec2 pixel = floor(pixel_of(probe));
        bool behind_eye = !u_orthographic && dot(probe, u_forward) <= 0.0;
        if (behind_eye || any(lessThan(pixel, vec2(0.0))) || any(greaterThanEqual(pixel, u_viewport))) break;
        vec4 seen = texelFetch(u_picture, ivec2(pixel), 0);
        if (seen.xyz == vec3(0.0)) continue;
        vec3 offset = (point_at(pixel + 0.5, seen.w) - point) / radius;
        float reach = length(offset);
        float sine = (dot(offset, normal) / max(reach, 1e-3) - LOWEST) / (1.0 - LOWEST);
        highest = max(highest, sine * (1.0 - smoothstep(0.4, 1.4, reach)));
    }
    return highest;
}

void main() {
    const float NO_DEPTH = 1e30;
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 surface = texelFetch(u_picture, pixel, 0);
    vec3 normal = surface.xyz;
    if (normal == vec3(0.0)) {
        o_occlusion = vec2(1.0, NO_DEPTH);
        return;
    }
    vec3 point = point_at(gl_FragCoord.xy, surface.w);
    float radius = min(u_radius, LARGEST_RADIUS * view_height(surface.w));
    vec3 tangent = normalize(cross(normal, abs(normal.y) < 0.9 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0)));
    vec3 bitangent = cross(normal, tangent);

    float turn = (float(BAYER[pixel.x % 4 + 4 * (pixel.y % 4)]) + 0.5) / 16.0;
    float hidden = 0.0;
    for (int line = 0; line < LINES; line++) {
        float angle = 6.2831853 * (float(line) + turn) / float(LINES);
        float jitter = fract(7.0 * turn + 0.381966 * float(line));
        // The sine is the share of the hemisphere that lies below the horizon.
        hidden += horizon(point, normal, tangent * cos(angle) + bitangent * sin(angle), radius, jitter);
    }
    o_occlusion = vec2(1.0 - hidden / float(LINES), surface.w);
}

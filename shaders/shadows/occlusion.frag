// Horizon-based ambient occlusion, after Bavoil, Sainz and Dimitrov (2008).
//
// From each pixel's surface, a few lines run outwards along its plane. The highest thing seen along a line is its
// horizon, and ambient light arrives from above the horizons. The 16 pixels of a block each take other lines, and
// occlusion_blur.frag averages them.

#include "include/view_ray.glsl"

uniform sampler2D u_picture;  // normals and depths
uniform sampler2D u_opaque_depth;  // the depths alone, which are quicker to fetch, or NO_DEPTH where there is no surface
uniform float u_radius;  // how far away a surface can still occlude
out vec2 o_occlusion;

const int LINES = 6;
const int STEPS = 10;
const float LARGEST_RADIUS = 0.3;  // as a share of the view's height
const int BAYER[16] = int[](0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5);

// The sine of the horizon's angle above the surface, along a line. Far occluders count for less.
float horizon(vec3 point, vec3 normal, vec3 along, float radius, float jitter) {
    const float LOWEST = 0.08;  // so that the facets of a smooth hollow do not show
    vec3 start = homogeneous_pixel(point);
    vec3 span = homogeneous_pixel(point + along * radius) - start;
    float per_radius = 1.0 / radius;
    float highest = 0.0;
    for (int number = 0; number < STEPS; number++) {
        float share = (float(number) + jitter) / float(STEPS);
        vec3 probe = start + span * (share * share);
        vec2 pixel = floor(probe.xy * (1.0 / probe.z));
        vec2 clamped = clamp(pixel, vec2(0.0), u_viewport - 1.0);
        float depth = texelFetch(u_opaque_depth, ivec2(clamped), 0).r;
        bool shows_surface = probe.z > 0.0 && pixel == clamped && depth != NO_DEPTH;
        vec3 offset = (point_at(pixel + 0.5, depth) - point) * per_radius;
        float reach = length(offset);
        float sine = (dot(offset, normal) / max(reach, 1e-3) - LOWEST) / (1.0 - LOWEST);
        if (shows_surface) highest = max(highest, sine * (1.0 - smoothstep(0.4, 1.4, reach)));
    }
    return highest;
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 surface = texelFetch(u_picture, pixel, 0);
    vec3 normal = surface.xyz;
    if (normal == vec3(0.0)) normal = -u_forward;  // a face may be too small to have one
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

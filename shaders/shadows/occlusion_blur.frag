// Averages ambient occlusion over a block of 4 x 4 pixels, using only those on the same surface.

#include "include/view_ray.glsl"

uniform sampler2D u_picture;  // normals and depths
uniform sampler2D u_ambient_occlusion;
out vec2 o_occlusion;

void main() {
    // The screen shows only some of the occluders, so what is found is deepened.
    const float CONTRAST = 1.5;
    ivec2 centre = ivec2(gl_FragCoord.xy);
    vec2 own = texelFetch(u_ambient_occlusion, centre, 0).rg;
    vec4 surface = texelFetch(u_picture, centre, 0);
    vec3 point = point_at(gl_FragCoord.xy, surface.w);
    float tolerance = max(3.0 * view_height(surface.w) / u_viewport.y, 1e-30);

    vec2 sum = 1e-3 * vec2(own.r, 1.0);
    for (int tap = 0; tap < 25; tap++) {
        ivec2 offset = ivec2(tap % 5, tap / 5) - 2;
        ivec2 pixel = clamp(centre + offset, ivec2(0), ivec2(u_viewport) - 1);
        vec4 other = texelFetch(u_picture, pixel, 0);
        float off_plane = abs(dot(point_at(vec2(pixel) + 0.5, other.w) - point, surface.xyz));
        float weight = max(1.0 - off_plane / tolerance, 0.0) * max(dot(other.xyz, surface.xyz), 0.0);
        // The outer rows and columns repeat each other's place in the block, so each counts for half.
        weight *= (abs(offset.x) == 2 ? 0.5 : 1.0) * (abs(offset.y) == 2 ? 0.5 : 1.0);
        sum += weight * vec2(texelFetch(u_ambient_occlusion, pixel, 0).r, 1.0);
    }
    o_occlusion = vec2(pow(max(sum.x / sum.y, 0.0), CONTRAST), own.g);
}

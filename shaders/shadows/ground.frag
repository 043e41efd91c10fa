// Darkens the background where the scene shades the ground, which is itself invisible.

#include "include/view_ray.glsl"
#include "include/shadow_map.glsl"
#include "include/blend.glsl"

uniform sampler2D u_picture;  // how much of the sky the scene hides from each point of the ground
uniform vec4 u_ground;  // the middle of that picture, and half its width
uniform vec2 u_cells_of_light[1];
uniform float u_key_share;  // of the light that falls on the ground

void main() {
    vec3 start = point_at(gl_FragCoord.xy, 0.0);
    vec3 ray = point_at(gl_FragCoord.xy, 1.0) - start;
    if (u_orthographic) ray = u_forward;
    float depth = (u_ground.y - start.y) / min(ray.y, -1e-9);
    bool meets_ground = ray.y < 0.0 && (depth >= 0.0 || u_orthographic);  // there is no ground from below

    vec3 point = start + ray * depth;
    vec2 place = (point.xz - u_ground.xz) / u_ground.w;
    // A low light's shadow would run on to the horizon, so it fades out.
    float fade = 1.0 - smoothstep(1.5, 3.0, length(place));
    bool shows = meets_ground && fade > 0.0;
    // llvmpipe goes on through a shader after a discard, so the costly part is put in a branch.
    float key = shows ? light_visibility(ivec2(u_cells_of_light[0]), point, vec3(0.0, 1.0, 0.0)) : 1.0;
    if (!shows) discard;
    float sky = 1.0 - textureLod(u_picture, 0.5 + 0.5 * place, 0.0).r;
    float left = sky * (1.0 - u_key_share * (1.0 - key) * fade);
    emit(Blend(vec4(0.0), vec4(vec3(left), 1.0)));
}

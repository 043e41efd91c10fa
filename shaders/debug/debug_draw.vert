// Overlay polygons, and lines as strips of four vertices: core OpenGL has no wide lines.

#include "include/depth.glsl"

uniform mat4 u_projection;
uniform vec3 u_origin;  // of the shapes, from the eye
uniform vec2 u_size;
uniform float u_scale;
uniform vec4 u_section;

in vec3 in_start, in_end;
in vec4 in_color;
in float in_width;

flat out vec4 v_color;
flat out float v_half_width;
noperspective out vec2 v_across;  // pixels from the middle of the line, or of the dot
out float v_kept;  // negative where the section cuts it away

vec4 in_front_of_near_plane(vec4 point, vec4 other) {
    vec4 clip = u_projection * point, other_clip = u_projection * other;
    float outside = clip.z - clip.w;
    return outside > 0.0 ? mix(point, other, outside / (outside - (other_clip.z - other_clip.w))) : point;
}

void main() {
    vec4 start = vec4(in_start + u_origin, 1.0), start_clip = u_projection * start;
    v_color = in_color;
    set_position(start_clip);
    v_half_width = 1.0;
    v_across = vec2(0.0);
    v_kept = dot(u_section, start);
    if (!LINES) return;

    vec4 end = vec4(in_end + u_origin, 1.0), end_clip = u_projection * end;
    if (start_clip.z > start_clip.w && end_clip.z > end_clip.w) return;
    vec4 first = in_front_of_near_plane(start, end), last = in_front_of_near_plane(end, start);
    vec4 from = u_projection * first, to = u_projection * last;
    vec2 run = (to.xy / to.w - from.xy / from.w) * u_size;
    bool is_dot = in_start == in_end;
    vec2 along = is_dot ? vec2(1.0, 0.0) : run / max(length(run), 1e-9);
    v_half_width = 0.5 * in_width * u_scale;
    v_across = (v_half_width + 0.5) * vec2((gl_VertexID & 1) * 2 - 1, is_dot ? (gl_VertexID & 2) - 1 : 0);
    v_kept = dot(u_section, gl_VertexID < 2 ? first : last);
    vec4 corner = gl_VertexID < 2 ? from : to;
    corner.xy += mat2(-along.y, along.x, along) * v_across * 2.0 / u_size * corner.w;
    set_position(corner);
}

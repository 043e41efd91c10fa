// Overlay polygons, and lines as strips of four vertices: core OpenGL has no wide lines.

uniform mat4 u_projection;
uniform vec3 u_origin;  // of the shapes, from the eye
uniform vec2 u_size;
uniform float u_scale;

in vec3 in_start, in_end;
in vec4 in_color;
in float in_width;

flat out vec4 v_color;
flat out float v_half_width;
noperspective out float v_across;  // pixels from the middle of the line

vec4 in_front_of_near_plane(vec4 point, vec4 other) {
    float outside = point.z - point.w;
    return outside > 0.0 ? mix(point, other, outside / (outside - (other.z - other.w))) : point;
}

void main() {
    vec4 start = u_projection * vec4(in_start + u_origin, 1.0);
    v_color = in_color;
    gl_Position = start;
    v_half_width = 1.0;
    v_across = 0.0;
    if (!LINES) return;

    vec4 end = u_projection * vec4(in_end + u_origin, 1.0);
    if (start.z > start.w && end.z > end.w) return;
    vec4 from = in_front_of_near_plane(start, end), to = in_front_of_near_plane(end, start);
    vec2 run = (to.xy / to.w - from.xy / from.w) * u_size;
    v_half_width = 0.5 * in_width * u_scale;
    v_across = (v_half_width + 0.5) * ((gl_VertexID & 1) == 0 ? -1.0 : 1.0);
    gl_Position = gl_VertexID < 2 ? from : to;
    gl_Position.xy += vec2(-run.y, run.x) / max(length(run), 1e-9) * v_across * 2.0 / u_size * gl_Position.w;
}

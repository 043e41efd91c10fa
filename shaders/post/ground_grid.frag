// A grid on a level plane. Each pixel's ray is intersected with the plane, so the clip planes do not cut the grid.
// Positions are measured from the eye.

uniform mat4 u_projection;
uniform vec3 u_right, u_up;  // from the middle of the picture to its edges: a unit ahead, or anywhere if orthographic
uniform vec3 u_forward;
uniform vec2 u_lens_shift;   // where the view direction shows, from -1 to 1
uniform bool u_orthographic;
uniform float u_height;      // of the plane
uniform float u_spacing;     // between the thin lines
uniform vec2 u_crossing;     // the x and z of a crossing of two thick lines near the eye
uniform vec2 u_origin;       // the x and z of the world's origin
uniform vec2 u_centre;       // the x and z from which the grid fades out
uniform float u_radius;
uniform float u_line_width;  // in pixels
uniform vec3 u_line_color, u_x_color, u_z_color;

in vec2 v_uv;
out vec4 o_color;

// How much of a pixel is covered by a line that passes so many pixels from its centre.
vec2 coverage(vec2 pixels_away) {
    return clamp(0.5 * u_line_width + 0.5 - pixels_away, 0.0, 1.0);
}

// Lines fade out before they come so close together that they would make moire patterns.
float lines(vec2 position, vec2 pixel_size, float spacing) {
    vec2 to_nearest = abs(fract(position / spacing + 0.5) - 0.5) * spacing;
    vec2 covered = coverage(to_nearest / pixel_size) * smoothstep(2.0, 10.0, spacing / pixel_size / u_line_width);
    return max(covered.x, covered.y);
}

void main() {
    vec2 screen = vec2(2.0 * v_uv.x - 1.0, 1.0 - 2.0 * v_uv.y) - u_lens_shift;
    vec3 sideways = screen.x * u_right + screen.y * u_up;
    vec3 origin = u_orthographic ? sideways : vec3(0.0);
    vec3 direction = u_orthographic ? u_forward : u_forward + sideways;
    float along_ray = (u_height - origin.y) / direction.y;
    vec3 point = origin + along_ray * direction;

    // The grid is pushed back by a pixel's worth of depth, so that a floor in the same plane hides it cleanly.
    vec4 clip = u_projection * vec4(point, 1.0);
    float depth = clip.z / clip.w;
    gl_FragDepth = clamp(0.9999 * depth - fwidth(depth), 0.0, 1.0);

    vec2 pixel_size = max(fwidth(point.xz), 1e-9 * u_spacing);
    float thin = lines(point.xz - u_crossing, pixel_size, u_spacing);
    float thick = lines(point.xz - u_crossing, pixel_size, 10.0 * u_spacing);
    vec2 on_axis = coverage(abs(point.xz - u_origin) / pixel_size);  // where x is zero runs the z axis
    float axis = max(on_axis.x, on_axis.y);
    vec3 color = mix(u_line_color, on_axis.x > on_axis.y ? u_z_color : u_x_color, axis);
    float opacity = max(max(0.16 * thin, 0.5 * thick), axis);
    opacity *= 1.0 - smoothstep(0.2, 1.0, length((point.xz - u_centre) / u_radius));

    bool hits_plane = abs(direction.y) > 1e-6 && (u_orthographic || along_ray > 0.0);
    if (!hits_plane || !(opacity > 0.0)) discard;
    o_color = vec4(color, opacity);
}

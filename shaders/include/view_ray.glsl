// The camera's rays, for passes that fill the viewport. The space is the world's with the eye at the origin.

uniform vec3 u_half_width, u_half_height;  // of the view: at a depth of 1, or at every depth if it is orthographic
uniform vec3 u_forward;
uniform bool u_orthographic;
uniform vec2 u_viewport;  // in pixels
uniform vec2 u_lens_shift;  // where the view direction shows, from -1 to 1 each way

// The point that shows at a position in pixels, and lies at a depth along the view direction.
vec3 point_at(vec2 pixel, float depth) {
    vec2 screen = 2.0 * pixel / u_viewport - 1.0 - u_lens_shift;
    vec3 offset = screen.x * u_half_width + screen.y * u_half_height;
    return offset * (u_orthographic ? 1.0 : depth) + u_forward * depth;
}

// The position in pixels at which a point shows is xy / z of this, which is linear in the point. Behind the eye, z < 0.
vec3 homogeneous_pixel(vec3 point) {
    vec2 screen = vec2(
        dot(point, u_half_width) / dot(u_half_width, u_half_width),
        dot(point, u_half_height) / dot(u_half_height, u_half_height));
    float w = u_orthographic ? 1.0 : dot(point, u_forward);
    return vec3(0.5 * (screen + (u_lens_shift + 1.0) * w) * u_viewport, w);
}

// The height of the view at a depth.
float view_height(float depth) {
    return 2.0 * length(u_half_height) * (u_orthographic ? 1.0 : depth);
}

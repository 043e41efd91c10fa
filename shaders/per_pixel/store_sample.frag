// Copies a region of the canvas back into the scene, pixel for pixel.

uniform sampler2D u_picture;
uniform ivec4 u_region;  // left, bottom, width and height
out vec4 o_color;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    // On a multisampled target, Mesa's scissor test lets through some samples of the neighbouring pixels.
    if (any(lessThan(pixel, u_region.xy)) || any(greaterThanEqual(pixel, u_region.xy + u_region.zw))) {
        discard;
    }
    o_color = texelFetch(u_picture, pixel, 0);
}

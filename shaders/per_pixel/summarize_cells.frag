// The least, the greatest and the sum of a texture's values in each square cell of pixels.

uniform sampler2D u_picture;
out vec4 o_summary;

void main() {
    ivec2 first = ivec2(gl_FragCoord.xy) * CELL_SIZE;
    ivec2 size = textureSize(u_picture, 0);
    float least = 3e38;
    float greatest = 0.0;
    float sum = 0.0;
    for (int y = 0; y < CELL_SIZE; y++) {
        for (int x = 0; x < CELL_SIZE; x++) {
            ivec2 pixel = first + ivec2(x, y);
            float value = texelFetch(u_picture, min(pixel, size - 1), 0).r;
            least = min(least, value);
            greatest = max(greatest, value);
            sum += all(lessThan(pixel, size)) ? value : 0.0;
        }
    }
    o_summary = vec4(least, greatest, sum, 0.0);
}

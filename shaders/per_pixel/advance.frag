// Records the depth up to which fragments are blended. The blend keeps the greater value; see slab.glsl.

uniform sampler2D u_picture;
out vec4 o_behind;

void main() {
    o_behind = vec4(0.0, texelFetch(u_picture, ivec2(gl_FragCoord.xy), 0).r, 0.0, 0.0);
}

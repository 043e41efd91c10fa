// Tells each fragment where in its triangle it lies.

layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;

#include "include/depth.glsl"

out vec3 g_weights;

void main() {
    for (int corner = 0; corner < 3; corner++) {
        copy_position(corner);
#if SECTIONED
        gl_ClipDistance[0] = gl_in[corner].gl_ClipDistance[0];
#endif
        g_weights = vec3(equal(ivec3(corner), ivec3(0, 1, 2)));
        EmitVertex();
    }
}

#include "include/depth.glsl"

uniform mat4 u_projection;
uniform vec3 u_origin;  // of the mesh, from the eye
uniform vec4 u_section;

in vec3 in_position;
out vec3 v_position;

void main() {
    v_position = in_position + u_origin;
    set_position(u_projection * vec4(v_position, 1.0));
    gl_ClipDistance[0] = dot(u_section, vec4(v_position, 1.0));
}

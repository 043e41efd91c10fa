// Shades a fragment and pushes it on to its pixel's list.

#define NO_BLEND_OUTPUT
#include "per_pixel/slab.glsl"
#include "include/shading.glsl"
#include "per_pixel/fragment_list.glsl"

layout(early_fragment_tests) in;  // a shader that writes to buffers would otherwise run before the depth test

uniform int u_first_primitive;
uniform uint u_capacity;

void main() {
    bool wanted = in_slab();
    float tolerance = depth_tolerance();
    Surface s = read_surface();
    float roughness = filtered_roughness(s.roughness, s.normal);
    if (!wanted || !s.visible || s.alpha == 0.0) discard;

    uint node = atomicAdd(nodes_used, 1u) + 1u;
    if (node >= u_capacity) discard;  // tiles are chosen to fit, so this only keeps the writes in bounds
    uint next = atomicExchange(heads[pixel_in_tile()], node);
    nodes[node] = Node(fragment_depth(), tolerance, uint(u_first_primitive + gl_PrimitiveID), next);
    blends[node] = pack_blend(surface_blend(s, roughness));
}

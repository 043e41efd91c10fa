// Blends the layer that peel_find.frag found. Faces in one plane share a layer, and so are blended in file order.

#include "per_pixel/slab.glsl"
#include "include/shading.glsl"

uniform sampler2D u_layer_end;

void main() {
    bool wanted = in_slab();
    Surface s = read_surface();
    float roughness = filtered_roughness(s.roughness, s.normal);
    bool in_layer = fragment_depth() <= texelFetch(u_layer_end, ivec2(gl_FragCoord.xy), 0).r;
    if (!wanted || !in_layer || !s.visible) discard;
    emit(surface_blend(s, roughness));
}

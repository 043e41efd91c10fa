// A surface as it is seen: opaque, or blended over what is there.

#include "include/depth.glsl"
#include "include/shading.glsl"

void main() {
    write_depth();
    Surface s = read_surface();
    float roughness = filtered_roughness(s.roughness, s.normal);
    if (!s.visible) discard;
    emit(surface_blend(s, roughness));
}

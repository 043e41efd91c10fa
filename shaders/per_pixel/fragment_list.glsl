// A linked list of fragments for each pixel of a tile. Node 0 is never used, so a link of 0 ends a list.

const uint END = 0u;

struct Node {
    float depth;
    float tolerance;
    uint primitive;  // its place in the file
    uint next;
};

layout(std430, binding = 0) buffer Allocator { uint nodes_used; };
layout(std430, binding = 1) buffer Heads { uint heads[]; };
layout(std430, binding = 2) buffer Nodes { Node nodes[]; };
layout(std430, binding = 3) buffer Blends { uvec4 blends[]; };  // one for each node

uniform ivec4 u_tile;  // left, bottom, width and height

int pixel_in_tile() {
    ivec2 pixel = ivec2(gl_FragCoord.xy) - u_tile.xy;
    return pixel.y * u_tile.z + pixel.x;
}

// Transmittance is multiplied up over many layers, and near 1 a half float would be too coarse for that.
uvec4 pack_blend(Blend blend) {
    return uvec4(
        packHalf2x16(blend.added.rg), packHalf2x16(blend.added.ba),
        packUnorm2x16(blend.transmittance.rg), packUnorm2x16(blend.transmittance.ba));
}

Blend unpack_blend(uvec4 words) {
    return Blend(
        vec4(unpackHalf2x16(words.x), unpackHalf2x16(words.y)),
        vec4(unpackUnorm2x16(words.z), unpackUnorm2x16(words.w)));
}

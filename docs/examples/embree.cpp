// Builds an 8-wide BVH with Embree's rtcBuildBVH, and saves it for Sapwood. The last lines of main are the recipe.
#if __has_include(<embree4/rtcore.h>)
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

#include <algorithm>
#include <atomic>
#include <new>
#include <random>
#include <vector>

#include "sapwood.h"

struct Node {
    unsigned child_count = 0, triangle_count = 0;
    Node *children[8];
    RTCBounds boxes[8];
    uint32_t triangles[8];
};

static void describe(const void *, uint64_t handle, sapwood_node *out) {
    const Node *node = reinterpret_cast<const Node *>(handle);
    for (unsigned i = 0; i < node->child_count; i++)
        sapwood_child(out, uintptr_t(node->children[i]), &node->boxes[i].lower_x, &node->boxes[i].upper_x);
    out->items = node->triangles;
    out->count = node->triangle_count;
}

static std::atomic<uint64_t> bytes_used;

static Node *new_node(RTCThreadLocalAllocator allocator) {
    bytes_used += sizeof(Node);
    return new (rtcThreadLocalAlloc(allocator, sizeof(Node), alignof(Node))) Node;
}

int main() {
    // The scene is a cloud of small triangles.
    const unsigned count = 2000;
    std::mt19937 random(1);
    std::uniform_real_distribution<float> uniform;
    std::vector<float> corners(9 * count);
    std::vector<RTCBuildPrimitive> primitives;
    for (unsigned triangle = 0; triangle < count; triangle++) {
        float low[3], high[3];
        for (unsigned axis = 0; axis < 3; axis++) {
            float *p = &corners[9 * triangle + axis];
            float centre = 20 * uniform(random);
            for (unsigned corner = 0; corner < 3; corner++) p[3 * corner] = centre + uniform(random);
            low[axis] = std::min({p[0], p[3], p[6]});
            high[axis] = std::max({p[0], p[3], p[6]});
        }
        primitives.push_back({low[0], low[1], low[2], 0, high[0], high[1], high[2], triangle});
    }

    RTCBuildArguments build = rtcDefaultBuildArguments();
    build.bvh = rtcNewBVH(rtcNewDevice(nullptr));
    build.maxBranchingFactor = 8;
    build.maxLeafSize = 8;
    build.primitives = primitives.data();
    build.primitiveCount = build.primitiveArrayCapacity = count;
    build.createNode = [](RTCThreadLocalAllocator allocator, unsigned, void *) -> void * { return new_node(allocator); };
    build.setNodeChildren = [](void *parent, void **children, unsigned n, void *) {
        Node *node = static_cast<Node *>(parent);
        node->child_count = n;
        for (unsigned i = 0; i < n; i++) node->children[i] = static_cast<Node *>(children[i]);
    };
    build.setNodeBounds = [](void *parent, const RTCBounds **boxes, unsigned n, void *) {
        for (unsigned i = 0; i < n; i++) static_cast<Node *>(parent)->boxes[i] = *boxes[i];
    };
    build.createLeaf = [](RTCThreadLocalAllocator allocator, const RTCBuildPrimitive *held, size_t n, void *) -> void * {
        Node *leaf = new_node(allocator);
        for (size_t i = 0; i < n; i++) leaf->triangles[leaf->triangle_count++] = held[i].primID;
        return leaf;
    };
    void *root = rtcBuildBVH(&build);

    sapwood_dump *dump = sapwood_begin();
    sapwood_add_mesh(dump, {corners.data(), 3 * count, 3 * sizeof(float), nullptr, count});
    sapwood_add_linked_nodes(dump, SAPWOOD_BOXES, uintptr_t(root), describe, nullptr);
    sapwood_set_memory(dump, bytes_used);
    return sapwood_save(dump, "embree.sapwood") ? 1 : 0;
}

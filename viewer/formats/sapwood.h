/* sapwood.h: saves a ray tracer's trees, meshes, instances and rays for Sapwood to inspect.
 *
 * It is C99 and also compiles as C++. There is nothing to link, and any number of files may include it.
 *
 *     sapwood_mesh mesh = {vertices, vertex_count, sizeof *vertices, indices, triangle_count};
 *     sapwood_save_bvh32("mine.sapwood", mesh, nodes, node_count, items, item_count);
 *
 * Then run `sapwood mine.sapwood`. For anything else, call sapwood_begin, the sapwood_add functions and sapwood_save.
 * Every call copies what it is given. A dump has no lock, so only one thread may use it at a time.
 */
#ifndef SAPWOOD_H
#define SAPWOOD_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct sapwood_dump sapwood_dump;

typedef struct sapwood_mesh {
    const void *vertices; /* each starts with three floats */
    size_t vertex_count;
    size_t stride;           /* the bytes from one vertex to the next */
    const uint32_t *indices; /* three for each triangle, or NULL if every three vertices make one */
    size_t triangle_count;
} sapwood_mesh;

/* Where the fields of a binary BVH's node are, as offsetof gives them. A node is a leaf if its count is not zero. */
#define SAPWOOD_NEXT SIZE_MAX
typedef struct sapwood_layout {
    size_t stride;
    size_t low, high;   /* three floats each */
    size_t left;        /* 32 bits, or SAPWOOD_NEXT if the left child follows its parent */
    size_t right;       /* 32 bits, or SAPWOOD_NEXT if the right child follows the left one */
    size_t first;       /* 32 bits: the start of a leaf's slice of the items */
    size_t count;       /* the length of that slice */
    size_t count_bytes; /* 1, 2 or 4 */
} sapwood_layout;

/* What a callback says about one node. It starts as an empty leaf; sapwood_child gives it children. */
#define SAPWOOD_MAX_CHILDREN 64
#define SAPWOOD_NO_CHILD UINT64_MAX
typedef enum sapwood_kind { SAPWOOD_BOXES, SAPWOOD_KD, SAPWOOD_BSP } sapwood_kind;
typedef struct sapwood_node {
    float low[3], high[3]; /* SAPWOOD_BOXES: leave them alone if the parent holds the box */
    int32_t axis;          /* SAPWOOD_KD: the children are below the split, then above it */
    float split;
    float plane[4];        /* SAPWOOD_BSP: n.x + w = 0, and the children are behind it, then in front */
    uint32_t first, count; /* a slice of the items... */
    const uint32_t *items; /* ...or the node's own list of `count` triangles. A tree uses one way or the other. */
    uint32_t child_count;
    struct sapwood_link {
        uint64_t handle;
        int has_box;
        float box[6];
    } children[SAPWOOD_MAX_CHILDREN];
} sapwood_node;
typedef void (*sapwood_describe)(const void *context, uint64_t handle, sapwood_node *node);

/* Start with sapwood_make_ray, and then set whichever fields your tracer knows. */
typedef struct sapwood_ray {
    float origin[3], direction[3], tmin, tmax;
    int32_t any_hit;  /* 1 for a shadow ray */
    int32_t pixel[2]; /* x and y, from the top left */
    int32_t triangle; /* the hit's number in its own mesh, or -1 for a miss */
    int32_t instance;
    float t, cost;
} sapwood_ray;

/* Returns NULL if there is no memory. The other calls accept that, and sapwood_save then reports it. */
static inline sapwood_dump *sapwood_begin(void);
/* Starts a tree over a mesh; the nodes and items that follow belong to it. Returns the mesh's number. */
static inline uint32_t sapwood_add_mesh(sapwood_dump *dump, sapwood_mesh mesh);
/* Starts the tree over the instances, whose items are instance numbers. */
static inline void sapwood_add_top(sapwood_dump *dump);
/* The triangle numbers that the leaves take slices of. Leave it out if the triangles are in leaf order. */
static inline void sapwood_add_items(sapwood_dump *dump, const uint32_t *items, size_t count);
/* Nodes of {float low[3]; uint32_t left_or_first; float high[3]; uint32_t count;}, with siblings side by side. */
static inline void sapwood_add_bvh32(sapwood_dump *dump, const void *nodes, size_t count);
/* Binary nodes of any other layout. */
static inline void sapwood_add_bvh(sapwood_dump *dump, const void *nodes, size_t count, sapwood_layout layout);
/* An array of any nodes. A handle is an index into it, the root's is 0, and Sapwood shows the same numbers. */
static inline void sapwood_add_nodes(sapwood_dump *dump, sapwood_kind kind, size_t count, sapwood_describe describe,
                                     const void *context);
/* Nodes that are found from the root. A handle is any value that names one node, such as a pointer. */
static inline void sapwood_add_linked_nodes(sapwood_dump *dump, sapwood_kind kind, uint64_t root,
                                            sapwood_describe describe, const void *context);
/* For a callback. Give the child's box if this node holds it, as wide nodes do, or else NULL twice. */
static inline void sapwood_child(sapwood_node *node, uint64_t handle, const float *low, const float *high);
/* The matrix is three rows of four, from the mesh to the world, with the translation last. The name may be NULL. */
static inline void sapwood_add_instance(sapwood_dump *dump, uint32_t mesh, const float *matrix, const char *name);
static inline sapwood_ray sapwood_make_ray(const float *origin, const float *direction, float tmin, float tmax);
static inline void sapwood_add_ray(sapwood_dump *dump, const sapwood_ray *ray);
/* The size of all your nodes and items. It is needed only with callbacks, which do not show it. */
static inline void sapwood_set_memory(sapwood_dump *dump, uint64_t bytes);
/* Writes the file, whole or not at all, and frees the dump. Returns 0, or prints why not and returns -1. */
static inline int sapwood_save(sapwood_dump *dump, const char *path);

/* The common case in one call. `items` may be NULL. */
static inline int sapwood_save_bvh32(const char *path, sapwood_mesh mesh, const void *nodes, size_t node_count,
                                     const uint32_t *items, size_t item_count) {
    sapwood_dump *dump = sapwood_begin();
    sapwood_add_mesh(dump, mesh);
    sapwood_add_bvh32(dump, nodes, node_count);
    sapwood_add_items(dump, items, item_count);
    return sapwood_save(dump, path);
}

/* ---- The rest is the implementation. Names that end in an underscore are private. ----
 *
 * The file is "SAPWOOD\0", and then 64-bit words: the version, the memory size (0 if unknown), and the length in bytes
 * of each table. The tables follow in the order below. Numbers are little-endian.
 */

#ifdef __cplusplus
#define SAPWOOD_AS_(type, value) static_cast<type>(value)
#define SAPWOOD_NULL_ nullptr
#else
#define SAPWOOD_AS_(type, value) ((type)(value))
#define SAPWOOD_NULL_ NULL
#endif

enum {
    SAPWOOD_TREES_, SAPWOOD_VERTICES_, SAPWOOD_FACES_, SAPWOOD_NODES_, SAPWOOD_LINKS_, SAPWOOD_ITEMS_,
    SAPWOOD_INSTANCES_, SAPWOOD_NAMES_, SAPWOOD_RAYS_, SAPWOOD_TABLES_
};

typedef struct sapwood_table_ {
    unsigned char *bytes;
    size_t size, capacity;
} sapwood_table_;

/* How many rows of each table belong to one tree. Its indices count from its own first rows. */
typedef struct sapwood_tree_ {
    uint32_t is_top, kind, vertices, faces, nodes, items;
} sapwood_tree_;

typedef struct sapwood_row_ {
    float box[6];
    float plane[4]; /* a kd-tree's split is in the last */
    int32_t axis;
    uint32_t first, count, child_count;
} sapwood_row_;

struct sapwood_dump {
    sapwood_table_ tables[SAPWOOD_TABLES_];
    uint32_t meshes;
    uint64_t counted_bytes, stated_bytes;
    int has_callbacks;
    const char *error;
};

/* Makes room at the end of a table. Returns NULL once anything has gone wrong. */
static inline void *sapwood_grow_(sapwood_dump *dump, sapwood_table_ *table, size_t size) {
    if (dump->error) return SAPWOOD_NULL_;
    if (size >= table->capacity - table->size) {
        size_t capacity = 2 * table->size + size + 64;
        void *bytes = realloc(table->bytes, capacity);
        if (!bytes) {
            dump->error = "there is not enough memory";
            return SAPWOOD_NULL_;
        }
        table->bytes = SAPWOOD_AS_(unsigned char *, bytes);
        table->capacity = capacity;
    }
    table->size += size;
    return table->bytes + table->size - size;
}

static inline void sapwood_append_(sapwood_dump *dump, int table, const void *data, size_t size) {
    void *room = dump && size ? sapwood_grow_(dump, &dump->tables[table], size) : SAPWOOD_NULL_;
    if (room) memcpy(room, data, size);
}

/* The tree that was started last. */
static inline sapwood_tree_ *sapwood_current_(sapwood_dump *dump) {
    if (!dump || dump->error) return SAPWOOD_NULL_;
    sapwood_table_ *trees = &dump->tables[SAPWOOD_TREES_];
    if (!trees->size) {
        dump->error = "call sapwood_add_mesh before adding nodes or items";
        return SAPWOOD_NULL_;
    }
    void *last = trees->bytes + trees->size - sizeof(sapwood_tree_);
    return SAPWOOD_AS_(sapwood_tree_ *, last);
}

static inline sapwood_dump *sapwood_begin(void) {
    return SAPWOOD_AS_(sapwood_dump *, calloc(1, sizeof(sapwood_dump)));
}

static inline uint32_t sapwood_add_mesh(sapwood_dump *dump, sapwood_mesh mesh) {
    if (!dump) return 0;
    sapwood_tree_ tree = {0, 0, SAPWOOD_AS_(uint32_t, mesh.vertex_count), SAPWOOD_AS_(uint32_t, mesh.triangle_count), 0, 0};
    sapwood_append_(dump, SAPWOOD_TREES_, &tree, sizeof tree);
    for (size_t i = 0; i < mesh.vertex_count; i++)
        sapwood_append_(dump, SAPWOOD_VERTICES_, SAPWOOD_AS_(const char *, mesh.vertices) + i * mesh.stride, 12);
    for (size_t i = 0; i < 3 * mesh.triangle_count; i++) {
        uint32_t vertex = mesh.indices ? mesh.indices[i] : SAPWOOD_AS_(uint32_t, i);
        sapwood_append_(dump, SAPWOOD_FACES_, &vertex, 4);
    }
    return dump->meshes++;
}

static inline void sapwood_add_top(sapwood_dump *dump) {
    sapwood_tree_ tree = {1, 0, 0, 0, 0, 0};
    sapwood_append_(dump, SAPWOOD_TREES_, &tree, sizeof tree);
}

static inline void sapwood_add_items(sapwood_dump *dump, const uint32_t *items, size_t count) {
    sapwood_tree_ *tree = sapwood_current_(dump);
    if (!tree || !items) return;
    sapwood_append_(dump, SAPWOOD_ITEMS_, items, 4 * count);
    tree->items += SAPWOOD_AS_(uint32_t, count);
    dump->counted_bytes += 4 * count;
}

static inline void sapwood_child(sapwood_node *node, uint64_t handle, const float *low, const float *high) {
    uint32_t slot = node->child_count++;
    if (slot >= SAPWOOD_MAX_CHILDREN) return; /* reported when the node is stored */
    node->children[slot].handle = handle;
    node->children[slot].has_box = low && high;
    if (low && high) {
        memcpy(node->children[slot].box, low, 12);
        memcpy(node->children[slot].box + 3, high, 12);
    }
}

/* Adds rows for the current tree. Their bits are all set, which marks a box that nobody has given yet. */
static inline void sapwood_new_rows_(sapwood_dump *dump, sapwood_tree_ *tree, size_t count) {
    void *rows = sapwood_grow_(dump, &dump->tables[SAPWOOD_NODES_], count * sizeof(sapwood_row_));
    if (!rows) return;
    memset(rows, 0xFF, count * sizeof(sapwood_row_));
    tree->nodes += SAPWOOD_AS_(uint32_t, count);
}

static inline sapwood_row_ *sapwood_row_at_(sapwood_dump *dump, const sapwood_tree_ *tree, uint32_t number) {
    sapwood_table_ *rows = &dump->tables[SAPWOOD_NODES_];
    void *row = rows->bytes + rows->size - (tree->nodes - number) * sizeof(sapwood_row_);
    return SAPWOOD_AS_(sapwood_row_ *, row);
}

/* Numbers handles in the order in which they are met, so that a cycle ends and shows as a fault. */
typedef struct sapwood_numbering_ {
    sapwood_table_ handles;
    uint32_t *slots; /* an open-addressed hash table of node numbers plus one */
    size_t slot_count;
} sapwood_numbering_;

static inline uint64_t sapwood_handle_(const sapwood_numbering_ *numbering, size_t number) {
    uint64_t handle;
    memcpy(&handle, numbering->handles.bytes + 8 * number, 8);
    return handle;
}

static inline uint32_t *sapwood_slot_(const sapwood_numbering_ *numbering, uint64_t handle) {
    size_t at = ((handle * UINT64_C(0x9E3779B97F4A7C15)) >> 32) % numbering->slot_count;
    while (numbering->slots[at] && sapwood_handle_(numbering, numbering->slots[at] - 1) != handle)
        at = (at + 1) % numbering->slot_count;
    return &numbering->slots[at];
}

static inline uint32_t sapwood_number_(sapwood_dump *dump, sapwood_tree_ *tree, sapwood_numbering_ *numbering,
                                       uint64_t handle) {
    if (tree->nodes >= numbering->slot_count / 2) {
        free(numbering->slots);
        numbering->slot_count = 4 * numbering->slot_count + 1024;
        numbering->slots = SAPWOOD_AS_(uint32_t *, calloc(numbering->slot_count, 4));
        if (!numbering->slots) dump->error = "there is not enough memory";
        for (uint32_t i = 0; i < tree->nodes && !dump->error; i++)
            *sapwood_slot_(numbering, sapwood_handle_(numbering, i)) = i + 1;
    }
    if (dump->error) return 0;
    uint32_t *slot = sapwood_slot_(numbering, handle);
    if (!*slot) {
        void *room = sapwood_grow_(dump, &numbering->handles, 8);
        if (room) memcpy(room, &handle, 8);
        sapwood_new_rows_(dump, tree, 1);
        *slot = tree->nodes;
    }
    return *slot - 1;
}

/* Asks the callback about every node. Without a numbering, the handles are the numbers. */
static inline void sapwood_describe_all_(sapwood_dump *dump, sapwood_tree_ *tree, sapwood_numbering_ *numbering,
                                         sapwood_describe describe, const void *context) {
    for (uint32_t number = 0; number < tree->nodes && !dump->error; number++) {
        sapwood_row_ *row = sapwood_row_at_(dump, tree, number);
        sapwood_node node;
        memset(&node, 0, offsetof(sapwood_node, children));
        memcpy(node.low, row->box, 12);
        memcpy(node.high, row->box + 3, 12);
        describe(context, numbering ? sapwood_handle_(numbering, number) : number, &node);
        if (node.child_count > SAPWOOD_MAX_CHILDREN) dump->error = "a node has more than 64 children";

        memcpy(row->box, node.low, 12);
        memcpy(row->box + 3, node.high, 12);
        memcpy(row->plane, node.plane, 16);
        if (tree->kind == SAPWOOD_KD) row->plane[3] = node.split;
        row->axis = node.axis;
        row->first = node.items ? tree->items : node.first;
        row->count = node.count;
        row->child_count = node.child_count;
        sapwood_add_items(dump, node.items, node.count);

        for (uint32_t i = 0; i < node.child_count && !dump->error; i++) {
            uint64_t handle = node.children[i].handle;
            uint32_t child = SAPWOOD_AS_(uint32_t, handle);
            if (numbering && handle != SAPWOOD_NO_CHILD) child = sapwood_number_(dump, tree, numbering, handle);
            sapwood_append_(dump, SAPWOOD_LINKS_, &child, 4);
            if (node.children[i].has_box && child < tree->nodes)
                memcpy(sapwood_row_at_(dump, tree, child)->box, node.children[i].box, 24);
        }
    }
}

/* The current tree, if it has no nodes yet. */
static inline sapwood_tree_ *sapwood_start_nodes_(sapwood_dump *dump, sapwood_kind kind) {
    sapwood_tree_ *tree = sapwood_current_(dump);
    if (!tree) return SAPWOOD_NULL_;
    if (tree->nodes) {
        dump->error = "each mesh takes its nodes in one call";
        return SAPWOOD_NULL_;
    }
    tree->kind = SAPWOOD_AS_(uint32_t, kind);
    return tree;
}

static inline void sapwood_add_nodes(sapwood_dump *dump, sapwood_kind kind, size_t count, sapwood_describe describe,
                                     const void *context) {
    sapwood_tree_ *tree = sapwood_start_nodes_(dump, kind);
    if (!tree) return;
    dump->has_callbacks = 1;
    sapwood_new_rows_(dump, tree, count);
    sapwood_describe_all_(dump, tree, SAPWOOD_NULL_, describe, context);
}

static inline void sapwood_add_linked_nodes(sapwood_dump *dump, sapwood_kind kind, uint64_t root,
                                            sapwood_describe describe, const void *context) {
    sapwood_numbering_ numbering = {{SAPWOOD_NULL_, 0, 0}, SAPWOOD_NULL_, 0};
    sapwood_tree_ *tree = sapwood_start_nodes_(dump, kind);
    if (!tree) return;
    dump->has_callbacks = 1;
    sapwood_number_(dump, tree, &numbering, root);
    sapwood_describe_all_(dump, tree, &numbering, describe, context);
    free(numbering.handles.bytes);
    free(numbering.slots);
}

typedef struct sapwood_array_ {
    const char *nodes;
    sapwood_layout layout;
} sapwood_array_;

static inline void sapwood_describe_binary_(const void *context, uint64_t handle, sapwood_node *node) {
    const sapwood_array_ *array = SAPWOOD_AS_(const sapwood_array_ *, context);
    const sapwood_layout *layout = &array->layout;
    const char *bytes = array->nodes + handle * layout->stride;
    memcpy(node->low, bytes + layout->low, 12);
    memcpy(node->high, bytes + layout->high, 12);
    memcpy(&node->count, bytes + layout->count, layout->count_bytes);
    if (node->count) {
        memcpy(&node->first, bytes + layout->first, 4);
        return;
    }
    uint32_t left = SAPWOOD_AS_(uint32_t, handle) + 1;
    if (layout->left != SAPWOOD_NEXT) memcpy(&left, bytes + layout->left, 4);
    uint32_t right = left == UINT32_MAX ? left : left + 1;
    if (layout->right != SAPWOOD_NEXT) memcpy(&right, bytes + layout->right, 4);
    sapwood_child(node, left, SAPWOOD_NULL_, SAPWOOD_NULL_);
    sapwood_child(node, right, SAPWOOD_NULL_, SAPWOOD_NULL_);
}

static inline void sapwood_add_bvh(sapwood_dump *dump, const void *nodes, size_t count, sapwood_layout layout) {
    sapwood_array_ array = {SAPWOOD_AS_(const char *, nodes), layout};
    sapwood_tree_ *tree = sapwood_start_nodes_(dump, SAPWOOD_BOXES);
    if (!tree) return;
    if (layout.count_bytes < 1 || layout.count_bytes > 4) dump->error = "count_bytes must be 1, 2 or 4";
    dump->counted_bytes += count * layout.stride;
    sapwood_new_rows_(dump, tree, count);
    sapwood_describe_all_(dump, tree, SAPWOOD_NULL_, sapwood_describe_binary_, &array);
}

static inline void sapwood_add_bvh32(sapwood_dump *dump, const void *nodes, size_t count) {
    sapwood_layout layout = {32, 0, 16, 12, SAPWOOD_NEXT, 12, 28, 4};
    sapwood_add_bvh(dump, nodes, count, layout);
}

static inline void sapwood_add_instance(sapwood_dump *dump, uint32_t mesh, const float *matrix, const char *name) {
    sapwood_append_(dump, SAPWOOD_INSTANCES_, &mesh, 4);
    sapwood_append_(dump, SAPWOOD_INSTANCES_, matrix, 48);
    sapwood_append_(dump, SAPWOOD_NAMES_, name ? name : "", name ? strlen(name) + 1 : 1);
}

static inline sapwood_ray sapwood_make_ray(const float *origin, const float *direction, float tmin, float tmax) {
    sapwood_ray ray;
    memset(&ray, 0xFF, sizeof ray); /* -1 and NaN mark the fields that are not set */
    memcpy(ray.origin, origin, 12);
    memcpy(ray.direction, direction, 12);
    ray.tmin = tmin;
    ray.tmax = tmax;
    ray.any_hit = 0;
    ray.triangle = INT32_MIN; /* since -1 is a miss */
    return ray;
}

static inline void sapwood_add_ray(sapwood_dump *dump, const sapwood_ray *ray) {
    sapwood_append_(dump, SAPWOOD_RAYS_, ray, sizeof *ray);
}

static inline void sapwood_set_memory(sapwood_dump *dump, uint64_t bytes) {
    if (dump) dump->stated_bytes = bytes;
}

#ifdef _WIN32
/* On Windows, rename does not replace a file. This spares the including program all of windows.h. */
#ifdef __cplusplus
extern "C"
#endif
__declspec(dllimport) int __stdcall MoveFileExA(const char *, const char *, unsigned long);
#define SAPWOOD_REPLACE_(draft, path) (MoveFileExA(draft, path, 1) != 0)
#else
#define SAPWOOD_REPLACE_(draft, path) (rename(draft, path) == 0)
#endif

static inline int sapwood_write_(const sapwood_dump *dump, const char *path) {
    uint64_t counted = dump->has_callbacks ? 0 : dump->counted_bytes;
    uint64_t head[2 + SAPWOOD_TABLES_] = {1, dump->stated_bytes ? dump->stated_bytes : counted};
    for (int i = 0; i < SAPWOOD_TABLES_; i++) head[2 + i] = dump->tables[i].size;
#ifdef _MSC_VER
#pragma warning(suppress : 4996)
#endif
    FILE *file = fopen(path, "wb");
    if (!file) return 0;
    int written = fwrite("SAPWOOD", 8, 1, file) && fwrite(head, sizeof head, 1, file);
    for (int i = 0; i < SAPWOOD_TABLES_ && written; i++)
        written = !dump->tables[i].size || fwrite(dump->tables[i].bytes, dump->tables[i].size, 1, file);
    return fclose(file) == 0 && written;
}

static inline int sapwood_save(sapwood_dump *dump, const char *path) {
    size_t length = strlen(path) + 64;
    char *draft = SAPWOOD_AS_(char *, malloc(length));
    const char *error = dump && draft ? dump->error : "there is not enough memory";
    if (!error) {
        /* A window that watches the file must never see half of it, so it is written under another name first. */
        snprintf(draft, length, "%s.%p-%lx.part", path, SAPWOOD_AS_(void *, dump), SAPWOOD_AS_(unsigned long, clock()));
        if (!sapwood_write_(dump, draft) || !SAPWOOD_REPLACE_(draft, path)) {
            error = "the file cannot be written";
            remove(draft);
        }
    }
    if (error) fprintf(stderr, "sapwood.h: %s: %s\n", path, error);
    for (int i = 0; dump && i < SAPWOOD_TABLES_; i++) free(dump->tables[i].bytes);
    free(dump);
    free(draft);
    return error ? -1 : 0;
}

#endif

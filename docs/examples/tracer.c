/* A small ray tracer that saves its tree and its rays for Sapwood. It is C99, and also compiles as C++.
 *
 *     tracer bvh|kd|instances [box|split|transform|stack]
 *
 * The first word chooses the tree. The second plants a bug; search for BUG to see them.
 */
#include <float.h>
#include <math.h>

#include "sapwood.h"

enum { RINGS = 64, SIDES = 24, TRIANGLES = 2 * RINGS * SIDES, INSTANCES = 6, LEAF_SIZE = 4, KD_DEPTH = 12 };
enum { WIDTH = 160, HEIGHT = 120, STACK_SIZE = 64 };

typedef struct { float low[3], high[3]; } Box;
typedef struct { float low[3]; uint32_t left_or_first; float high[3]; uint32_t count; } Node;
typedef struct { Node nodes[2 * TRIANGLES]; uint32_t items[TRIANGLES], used; } Bvh;
typedef struct { int axis; float split; uint32_t below, first, count; } KdNode; /* a leaf's axis is -1 */
typedef struct { float origin[3], direction[3], t; int triangle, instance, cost; } Ray;

static const char *bug = "";
static float vertices[RINGS * SIDES][3];
static uint32_t indices[3 * TRIANGLES];
static Box triangle_boxes[TRIANGLES];
static Bvh bottom, top;
static float matrices[INSTANCES][12];
static KdNode kd_nodes[2 << KD_DEPTH];
static uint32_t kd_items[64 * TRIANGLES], kd_used = 1, kd_items_used;

static int planted(const char *name) { return strcmp(bug, name) == 0; }

/* ---- Geometry ---- */

static float dot(const float *a, const float *b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

static void cross(const float *a, const float *b, float *out) {
    for (int i = 0; i < 3; i++) out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

static Box empty_box(void) {
    Box box = {{FLT_MAX, FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX, -FLT_MAX}};
    return box;
}

static void grow(Box *box, const float *point) {
    for (int i = 0; i < 3; i++) {
        box->low[i] = fminf(box->low[i], point[i]);
        box->high[i] = fmaxf(box->high[i], point[i]);
    }
}

static int longest_axis(Box box) {
    int axis = 0;
    for (int i = 1; i < 3; i++)
        if (box.high[i] - box.low[i] > box.high[axis] - box.low[axis]) axis = i;
    return axis;
}

/* The scene is a wavy ring. */
static void make_mesh(void) {
    for (uint32_t i = 0; i < RINGS * SIDES; i++) {
        uint32_t ring = i / SIDES, side = i % SIDES;
        float around = 6.2831853f * (float)ring / (float)RINGS, across = 6.2831853f * (float)side / (float)SIDES;
        vertices[i][0] = (1 + 0.3f * cosf(across)) * cosf(around);
        vertices[i][1] = 0.3f * sinf(across) + 0.25f * sinf(3 * around);
        vertices[i][2] = (1 + 0.3f * cosf(across)) * sinf(around);
        uint32_t beside = ring * SIDES + (side + 1) % SIDES;
        uint32_t ahead = (i + SIDES) % (RINGS * SIDES), diagonal = (beside + SIDES) % (RINGS * SIDES);
        uint32_t quad[6] = {i, beside, diagonal, i, diagonal, ahead};
        memcpy(&indices[6 * i], quad, sizeof quad);
    }
    for (int i = 0; i < TRIANGLES; i++) {
        triangle_boxes[i] = empty_box();
        for (int corner = 0; corner < 3; corner++) grow(&triangle_boxes[i], vertices[indices[3 * i + corner]]);
    }
}

/* The test of Moller and Trumbore. */
static void hit_triangle(Ray *ray, uint32_t triangle) {
    const uint32_t *corners = &indices[3 * triangle];
    float edge1[3], edge2[3], offset[3], p[3], q[3];
    for (int i = 0; i < 3; i++) {
        edge1[i] = vertices[corners[1]][i] - vertices[corners[0]][i];
        edge2[i] = vertices[corners[2]][i] - vertices[corners[0]][i];
        offset[i] = ray->origin[i] - vertices[corners[0]][i];
    }
    cross(ray->direction, edge2, p);
    cross(offset, edge1, q);
    float scale = 1 / dot(edge1, p);
    float u = dot(offset, p) * scale, v = dot(ray->direction, q) * scale, t = dot(edge2, q) * scale;
    ray->cost++;
    if (u >= 0 && v >= 0 && u + v <= 1 && t > 0 && t < ray->t) {
        ray->t = t;
        ray->triangle = (int)triangle;
    }
}

static int hits_box(const Ray *ray, const Node *node) {
    float enter = 0, leave = ray->t;
    for (int i = 0; i < 3; i++) {
        float to_low = (node->low[i] - ray->origin[i]) / ray->direction[i];
        float to_high = (node->high[i] - ray->origin[i]) / ray->direction[i];
        enter = fmaxf(enter, fminf(to_low, to_high));
        leave = fminf(leave, fmaxf(to_low, to_high));
    }
    return enter <= leave * 1.000001f;
}

/* ---- A BVH, split in the middle ---- */

static void subdivide(Bvh *bvh, const Box *boxes, uint32_t number, uint32_t first, uint32_t count) {
    Box box = empty_box();
    for (uint32_t i = first; i < first + count; i++) {
        grow(&box, boxes[bvh->items[i]].low);
        grow(&box, boxes[bvh->items[i]].high);
    }
    Node *node = &bvh->nodes[number];
    memcpy(node->low, box.low, sizeof box.low);
    memcpy(node->high, box.high, sizeof box.high);
    node->left_or_first = first;
    node->count = count;
    if (count <= LEAF_SIZE) {
        if (planted("box")) node->high[2] -= 0.3f * (box.high[2] - box.low[2]); /* BUG: leaves are short at +z */
        return;
    }

    int axis = longest_axis(box);
    uint32_t middle = first;
    for (uint32_t i = first; i < first + count; i++) {
        uint32_t item = bvh->items[i];
        if (boxes[item].low[axis] + boxes[item].high[axis] < box.low[axis] + box.high[axis]) {
            bvh->items[i] = bvh->items[middle];
            bvh->items[middle++] = item;
        }
    }
    if (middle == first || middle == first + count) middle = first + count / 2;
    node->left_or_first = bvh->used;
    node->count = 0;
    bvh->used += 2;
    subdivide(bvh, boxes, node->left_or_first, first, middle - first);
    subdivide(bvh, boxes, node->left_or_first + 1, middle, first + count - middle);
}

static void build_bvh(Bvh *bvh, const Box *boxes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) bvh->items[i] = i;
    bvh->used = 1;
    subdivide(bvh, boxes, 0, 0, count);
}

static void trace_bvh(const Bvh *bvh, Ray *ray, void (*hit_item)(Ray *, uint32_t)) {
    int capacity = planted("stack") ? 6 : STACK_SIZE; /* BUG: what does not fit on the stack is dropped */
    uint32_t stack[STACK_SIZE] = {0};
    int size = 1;
    while (size) {
        const Node *node = &bvh->nodes[stack[--size]];
        ray->cost++;
        if (!hits_box(ray, node)) continue;
        for (uint32_t i = 0; i < node->count; i++) hit_item(ray, bvh->items[node->left_or_first + i]);
        if (node->count) continue;
        for (uint32_t i = 0; i < 2 && size < capacity; i++) stack[size++] = node->left_or_first + i;
    }
}

/* ---- Instances, each turned about the x axis and moved ---- */

static void build_instances(void) {
    Box boxes[INSTANCES];
    for (int i = 0; i < INSTANCES; i++) {
        float angle = i % 2 ? 0.9f : -0.4f;
        float matrix[12] = {1, 0, 0, 1.6f * (float)i - 4, 0, cosf(angle), -sinf(angle), 0, 0, sinf(angle), cosf(angle), 0};
        boxes[i] = empty_box();
        for (int corner = 0; corner < 8; corner++) {
            float local[3], world[3];
            for (int k = 0; k < 3; k++) local[k] = corner >> k & 1 ? bottom.nodes[0].high[k] : bottom.nodes[0].low[k];
            for (int k = 0; k < 3; k++) world[k] = dot(&matrix[4 * k], local) + matrix[4 * k + 3];
            grow(&boxes[i], world);
        }
        if (planted("transform") && i == 3) matrix[7] += 1.5f; /* BUG: it moves after its box was taken */
        memcpy(matrices[i], matrix, sizeof matrix);
    }
    build_bvh(&top, boxes, INSTANCES);
}

static void hit_instance(Ray *ray, uint32_t instance) {
    const float *matrix = matrices[instance];
    Ray local = *ray;
    for (int i = 0; i < 3; i++) { /* the inverse of a rotation is its transpose */
        local.origin[i] = local.direction[i] = 0;
        for (int k = 0; k < 3; k++) {
            local.origin[i] += matrix[4 * k + i] * (ray->origin[k] - matrix[4 * k + 3]);
            local.direction[i] += matrix[4 * k + i] * ray->direction[k];
        }
    }
    trace_bvh(&bottom, &local, hit_triangle);
    if (local.t < ray->t) ray->instance = (int)instance;
    ray->t = local.t;
    ray->triangle = local.triangle;
    ray->cost = local.cost;
}

/* ---- A kd-tree, split in the middle ---- */

static void build_kd(uint32_t number, Box cell, const uint32_t *items, uint32_t count, int depth) {
    KdNode *node = &kd_nodes[number];
    if (count <= LEAF_SIZE || depth == KD_DEPTH) {
        node->axis = -1;
        node->first = kd_items_used;
        node->count = count;
        memcpy(&kd_items[kd_items_used], items, count * sizeof *items);
        kd_items_used += count;
        return;
    }
    int axis = node->axis = longest_axis(cell);
    float split = node->split = (cell.low[axis] + cell.high[axis]) / 2;
    if (planted("split") && number == 1) node->split += 0.2f; /* BUG: not the plane that sorts the triangles */
    node->below = kd_used;
    kd_used += 2;
    for (uint32_t above = 0; above < 2; above++) {
        uint32_t side[TRIANGLES], side_count = 0;
        for (uint32_t i = 0; i < count; i++) {
            Box box = triangle_boxes[items[i]];
            if (above ? box.high[axis] >= split : box.low[axis] <= split) side[side_count++] = items[i];
        }
        Box half = cell;
        (above ? half.low : half.high)[axis] = split;
        build_kd(node->below + above, half, side, side_count, depth + 1);
    }
}

static void trace_kd(uint32_t number, Ray *ray, float enter, float leave) {
    const KdNode *node = &kd_nodes[number];
    if (enter > leave || enter > ray->t) return;
    ray->cost++;
    for (uint32_t i = 0; i < node->count; i++) hit_triangle(ray, kd_items[node->first + i]);
    if (node->axis < 0) return;
    float t = (node->split - ray->origin[node->axis]) / ray->direction[node->axis];
    uint32_t starts_above = ray->direction[node->axis] < 0;
    trace_kd(node->below + starts_above, ray, enter, fminf(t, leave));
    trace_kd(node->below + 1 - starts_above, ray, fmaxf(t, enter), leave);
}

/* ---- All that is needed for Sapwood is below ---- */

static void describe_kd(const void *context, uint64_t handle, sapwood_node *out) {
    const KdNode *node = (const KdNode *)context + handle;
    out->axis = node->axis;
    out->split = node->split;
    out->first = node->first;
    out->count = node->count;
    if (node->axis < 0) return;
    sapwood_child(out, node->below, NULL, NULL);
    sapwood_child(out, node->below + 1, NULL, NULL);
}

static void add_ray(sapwood_dump *dump, const Ray *ray, int x, int y) {
    sapwood_ray saved = sapwood_make_ray(ray->origin, ray->direction, 0, FLT_MAX);
    saved.pixel[0] = x;
    saved.pixel[1] = y;
    saved.triangle = ray->triangle;
    saved.instance = ray->instance;
    saved.t = ray->t;
    saved.cost = (float)ray->cost;
    sapwood_add_ray(dump, &saved);
}

int main(int argc, char **argv) {
    int use_kd = argc > 1 && strcmp(argv[1], "kd") == 0;
    int use_instances = argc > 1 && strcmp(argv[1], "instances") == 0;
    if (argc > 2) bug = argv[2];
    make_mesh();
    build_bvh(&bottom, triangle_boxes, TRIANGLES);

    sapwood_dump *dump = sapwood_begin();
    sapwood_mesh mesh = {vertices, RINGS * SIDES, sizeof *vertices, indices, TRIANGLES};
    uint32_t ring = sapwood_add_mesh(dump, mesh);
    if (use_kd) {
        Box cell = empty_box();
        for (int i = 0; i < RINGS * SIDES; i++) grow(&cell, vertices[i]);
        build_kd(0, cell, bottom.items, TRIANGLES, 0);
        sapwood_add_nodes(dump, SAPWOOD_KD, kd_used, describe_kd, kd_nodes);
        sapwood_add_items(dump, kd_items, kd_items_used);
        sapwood_set_memory(dump, kd_used * sizeof *kd_nodes + kd_items_used * sizeof *kd_items);
    } else {
        sapwood_add_bvh32(dump, bottom.nodes, bottom.used);
        sapwood_add_items(dump, bottom.items, TRIANGLES);
    }
    if (use_instances) {
        build_instances();
        for (int i = 0; i < INSTANCES; i++) sapwood_add_instance(dump, ring, matrices[i], NULL);
        sapwood_add_top(dump);
        sapwood_add_bvh32(dump, top.nodes, top.used);
        sapwood_add_items(dump, top.items, INSTANCES);
    }

    float distance = use_instances ? 3.5f : 1;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            float right = ((float)x + 0.5f) / (float)WIDTH - 0.5f;
            float up = 0.375f - ((float)y + 0.5f) / (float)WIDTH;
            Ray ray = {{0, 2 * distance, 2.67f * distance}, {right, 0.8f * up - 0.6f, -0.6f * up - 0.8f}, FLT_MAX, -1, -1, 0};
            if (use_kd) trace_kd(0, &ray, 0, FLT_MAX);
            else if (use_instances) trace_bvh(&top, &ray, hit_instance);
            else trace_bvh(&bottom, &ray, hit_triangle);
            add_ray(dump, &ray, x, y);
        }
    return sapwood_save(dump, "tracer.sapwood") ? 1 : 0;
}

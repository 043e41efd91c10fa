"""The reference traversal of a tree of boxes: a BVH or an octree. It is ordered depth-first search with a stack.

After Pharr, Jakob and Humphreys, "Physically Based Rendering" (pbrt), the section on bounding volume hierarchies.

This code defines a ray's counts, and records the steps that the ray inspector shows. `traverse_single`,
`traverse_packet` and `traverse_stream` are the tuned versions, and tests hold their hits and counts equal to these.
"""

from typing import NamedTuple

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline, kernel, widen
from viewer.trees.boxtree.packed_nodes import OCTANTS
from viewer.trees.boxtree.slabs import SlabRay, enters_before, intersect_slabs, make_slab_ray, scaled_t
from viewer.trees.records import ROOT, Event, Hit
from viewer.trees.trace.intersect import Ray
from viewer.trees.trace.recording import RayInterval, StepLog, intersect_items, record_step


class BoxArrays(NamedTuple):
    """The arrays of a `BoxTree`, which describes them."""

    triangles: Array
    bounds: Array
    children: Array
    axis: Array
    first: Array
    item_count: Array
    items: Array
    by_distance: bool  # whether children are taken in the order in which the ray enters them, whatever `axis` says


class BoxTest(NamedTuple):
    """The result of testing a ray against a node's box."""

    is_hit: bool
    interval: RayInterval
    scaled_t_enter: float  # as the slab test computed it


@kernel
def traverse_boxes(tree: BoxArrays, ray: Ray, hit: Hit, any_hit: bool, log: StepLog) -> Hit:
    slab_ray = make_slab_ray(ray)
    root = intersect_box(tree, ROOT, slab_ray, hit, log)
    if not root.is_hit:
        return hit
    stack = [root]
    record_step(log, Event.PUSH, root.interval, hit)

    while stack and not (any_hit and hit.triangle >= 0):
        box = stack.pop()
        node = box.interval.node

        # A hit that was found while this box waited may lie in front of it.
        if is_behind_hit(box, slab_ray, hit):
            record_step(log, Event.SKIP, box.interval, hit)
            continue
        record_step(log, Event.POP, box.interval, hit)

        # Push the children that the ray meets. The nearest goes last, so it is popped first.
        if tree.by_distance:
            for child_box in children_by_distance(tree, node, slab_ray, hit, log):
                stack.append(child_box)
                record_step(log, Event.PUSH, child_box.interval, hit)
        else:
            for child in children_far_to_near(tree, node, slab_ray.octant):
                child_box = intersect_box(tree, child, slab_ray, hit, log)
                if child_box.is_hit:
                    stack.append(child_box)
                    record_step(log, Event.PUSH, child_box.interval, hit)

        # Test the node's own triangles. As a rule, only a leaf has any.
        first = tree.first[node]
        count = tree.item_count[node]
        hit = intersect_items(tree, first, count, box.interval, ray, hit, any_hit, log)
    return hit


@inline
def intersect_box(tree: BoxArrays, node: int, ray: SlabRay, hit: Hit, log: StepLog) -> BoxTest:
    """Test a node's box against the part of the ray in front of the hit, and record the test."""
    # The ray enters by the low side on an axis where it is positive, and by the high side where it is negative.
    x_side = ray.octant & 1
    y_side = ray.octant >> 1 & 1
    z_side = ray.octant >> 2 & 1
    near = tree.bounds[node, x_side, 0], tree.bounds[node, y_side, 1], tree.bounds[node, z_side, 2]
    far = tree.bounds[node, 1 - x_side, 0], tree.bounds[node, 1 - y_side, 1], tree.bounds[node, 1 - z_side, 2]

    t_enter, t_exit = intersect_slabs(ray, near, far, scaled_t(ray, hit.t))
    is_hit = enters_before(t_enter, t_exit)
    interval = RayInterval(node, t_enter * ray.t_scale, t_exit * ray.t_scale)
    record_step(log, Event.BOX_HIT if is_hit else Event.BOX_MISS, interval, hit)
    return BoxTest(is_hit, interval, t_enter)


@inline
def is_behind_hit(box: BoxTest, ray: SlabRay, hit: Hit) -> bool:
    return not enters_before(box.scaled_t_enter, scaled_t(ray, hit.t))


@helper
def children_by_distance(tree: BoxArrays, node: int, ray: SlabRay, hit: Hit, log: StepLog) -> list[BoxTest]:
    """Test every child's box. Returns those that the ray meets, from far to near; a tie goes to the earlier child."""
    met: list[BoxTest] = []
    for child in tree.children[node]:
        if child >= 0:
            box = intersect_box(tree, widen(child), ray, hit, log)
            if box.is_hit:
                place = 0
                while place < len(met) and met[place].scaled_t_enter > box.scaled_t_enter:
                    place += 1
                met.insert(place, box)
    return met


@helper
def children_far_to_near(tree: BoxArrays, node: int, octant: int) -> list[int]:
    """The order comes from the signs of the ray's direction alone, so no distances are sorted.

    Bit a of `octant` is set if the ray runs down axis a. The children of an octree's node are numbered likewise, with
    bit a set for the high half of axis a.
    """
    width = tree.children.shape[1]
    axis = tree.axis[node]
    children = []
    for rank in range(width):
        if axis == OCTANTS and width == 8:
            place = rank ^ octant ^ 7  # the child at `octant` is the nearest, and the opposite one the farthest
        elif 0 <= axis < 3 and octant >> axis & 1:
            place = rank  # the children rise along the axis, and the ray runs down it
        else:
            place = width - 1 - rank
        if tree.children[node, place] >= 0:
            children.append(widen(tree.children[node, place]))
    return children

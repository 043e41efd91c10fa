"""Finds a candidate hit for each ray of a picture whose rays share an origin, a tile at a time.

A tile walks the tree as one thin frustum, after Reshetov, Soupikov and Hurley, "Multi-Level Ray Tracing Algorithm"
(2005), and rasterises the leaves that it meets. Each ray keeps the triangle that may be the nearest, and a bound on how
near any other can be. `confirm` then tries to settle it.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.base.shuffles import counting_from, least_of_runs, push_sorted
from viewer.base.simd import WIDTH, bit_count, least, less_equal, load, lowest_bit, maximum, splat, store
from viewer.trees.boxtree.slabs import single
from viewer.trees.records import NO_TRIANGLE
from viewer.trees.trace.intersect import Vector
from viewer.trees.trace.ray_packet import aligned_record
from viewer.trees.uncounted.layout import (
    LEAF_LINES,
    NODE_LINES,
    ROOT_LINK,
    WideTree,
    child_link,
    first_row,
    prefetch_lines,
    triangle_count,
)
from viewer.trees.uncounted.rasterise import rasterise_leaf
from viewer.trees.uncounted.tile import (
    BOX_MARGIN,
    SIDE,
    TILE_RAYS,
    TILE_RAYS_RECORD,
    Tile,
    TileRays,
    children_in_tile,
    first_ray_of,
    load_directions,
    make_tile,
    patches_in_child,
)

#: In place of a triangle: the ray must be traced on its own.
UNSETTLED = -2
#: The search goes on to this share of a candidate's inverse depth, since the true one may be a little less.
SEARCHED_SHARE = single(0.998)

#: `child` is the link to a child's parent plus its lane there, from which both its box and its own link can be found.
_STACK_ENTRY = np.dtype([("child", np.uint32), ("depth", np.float32)])


def find_candidates(
    tree: WideTree, origin: Vector, directions: Array, row_length: int, triangle: Array, rival: Array
) -> None:
    """Write each ray's candidate, and as `rival` a 1 / t that no hit on another triangle can exceed.

    A ray that gets NO_TRIANGLE surely misses. One that is in no usable tile is UNSETTLED.
    """
    triangle[:] = UNSETTLED
    stack = np.empty(tree.stack_capacity, _STACK_ENTRY)
    rays = aligned_record(TILE_RAYS_RECORD)
    _trace(tree, origin, directions, row_length, rays, stack, triangle.view(np.float32), rival)


@kernel
def _trace(
    tree: WideTree,
    origin: Vector,
    directions: Array,
    row_length: int,
    rays: TileRays,
    stack: Array,
    triangle: Array,
    rival: Array,
) -> None:
    row_count = len(directions) // row_length
    if min(row_count, row_length) < SIDE:
        return
    triangle_numbers = rays.triangle.view(np.int32)
    for top in range(0, row_count, SIDE):
        for left in range(0, row_length, SIDE):
            # The last tile of a row or a column is moved back to fit, and traces some rays a second time.
            corner = min(top, row_count - SIDE) * row_length + min(left, row_length - SIDE)
            load_directions(rays, directions, corner, row_length)
            tile, is_usable = make_tile(rays, origin)
            if not is_usable:
                continue
            for ray in range(TILE_RAYS):
                triangle_numbers[ray] = NO_TRIANGLE
                rays.best[ray] = 0
                rays.runner_up[ray] = 0
            _traverse(tree, tile, rays, stack)
            _store_candidates(rays, corner, row_length, triangle, rival)


@inline
def _traverse(tree: WideTree, tile: Tile, rays: TileRays, stack: Array) -> None:
    # Whatever has less inverse depth than this is behind the candidates of all the rays of a patch, or of the tile.
    hidden = splat(0.0)
    hidden_in_tile = single(0)

    stack_size = _push_children(tree, ROOT_LINK, tile, hidden_in_tile, stack, 0)
    while stack_size:
        stack_size -= 1
        child = widen(stack[unsigned(stack_size)]["child"])
        lane = child % WIDTH
        parent = child - lane
        met, depths = patches_in_child(tile, tree.rows, first_row(parent), lane)
        if not met & less_equal(depths * hidden, 1.0):
            continue
        link = child_link(tree, parent, lane)
        if triangle_count(link):
            store(rays.hidden, 0, hidden)
            rasterise_leaf(tree, link, tile, rays)
            hidden = least_of_runs(rays.best) * SEARCHED_SHARE
            hidden_in_tile = least(hidden)
        else:
            stack_size = _push_children(tree, link, tile, hidden_in_tile, stack, stack_size)


@inline
def _push_children(tree: WideTree, node: int, tile: Tile, hidden: float, stack: Array, stack_size: int) -> int:
    """Push the children that the tile meets, with the nearest on top. Returns the new size of the stack."""
    met, depths = children_in_tile(tile, tree.rows, first_row(node))
    met &= less_equal(depths * hidden, 1.0)
    push_sorted(stack, stack_size, met, depths, counting_from(node))
    waiting = met
    while waiting:
        link = child_link(tree, node, lowest_bit(waiting))
        prefetch_lines(tree, link, 0, NODE_LINES)
        if triangle_count(link):
            prefetch_lines(tree, link, NODE_LINES, LEAF_LINES)
        waiting &= waiting - 1  # this clears the lowest bit
    return stack_size + bit_count(met)


@inline
def _store_candidates(rays: TileRays, corner: int, row_length: int, triangle: Array, rival: Array) -> None:
    for run in range(TILE_RAYS // WIDTH):
        first = unsigned(first_ray_of(run, corner, row_length))
        # What the search passed over may hold a rival too.
        inv_depth = maximum(load(rays.runner_up, run), load(rays.best, run) * SEARCHED_SHARE)
        store(rival[first:], 0, inv_depth * load(rays.major, run) * BOX_MARGIN)
        store(triangle[first:], 0, load(rays.triangle, run))

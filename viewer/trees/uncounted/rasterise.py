"""Tests a leaf's triangles against the rays of a tile, in float32. Every test errs towards a hit and towards the eye.

With a shared origin, a triangle's edge functions and its inverse depth are linear in a ray's slopes, as in Olano and
Greer, "Triangle Scan Conversion Using 2D Homogeneous Coordinates" (1997). So the work is a rasteriser's: set up the
triangles, find the patches that each may cover, and evaluate four linear functions at the rays of those.
"""

from typing import NamedTuple

from viewer.base.corner_lanes import least_of
from viewer.base.jit import inline, unsigned
from viewer.base.simd import (
    Lanes,
    blend,
    less_equal,
    less_than,
    lowest_bit,
    magnitude,
    maximum,
    minimum,
    multiply_add,
    splatter,
    store,
)
from viewer.trees.uncounted.layout import LEAF_SIZE, NUMBER_LINE, WideTree, first_line, load_line, triangle_count
from viewer.trees.uncounted.sheared_leaf import UNDERFLOW, Points, ShearedLeaf, shear_leaf
from viewer.trees.uncounted.tile import LEAST_NUDGE, PATCH_RAYS, Tile, TileRays, load_patch

#: A mask of *pairs* has a bit for each triangle of a leaf in each of this many patches.
_PATCHES_PER_MASK = 64 // LEAF_SIZE

_splat_patch = splatter(PATCH_RAYS)
_splat_leaf = splatter(LEAF_SIZE)


class _Linear(NamedTuple):
    """For each triangle of a leaf, a function of a ray's offsets: `per_x * x + per_y * y + at_centre`."""

    per_x: Lanes
    per_y: Lanes
    at_centre: Lanes


class _Coverage(NamedTuple):
    """For each triangle of a leaf, what the centre of a patch must satisfy if a ray of the patch can hit it."""

    least_offsets: tuple[Lanes, Lanes]
    greatest_offsets: tuple[Lanes, Lanes]
    edges: tuple[_Linear, _Linear, _Linear]  # none may be negative there
    inv_depth: _Linear  # it must reach the patch's `hidden`


@inline
def rasterise_leaf(tree: WideTree, leaf: int, tile: Tile, rays: TileRays) -> None:
    """Update the rays' candidates."""
    triangles = shear_leaf(tree, leaf, tile.centre)
    tolerance = multiply_add(_longest_edge(triangles, tile) + triangles.error, triangles.error, UNDERFLOW)
    inv_depth, side, tolerance = _inverse_depth(triangles, tile, tolerance)
    u = _edge_function(triangles.a, triangles.b, side, tolerance)
    v = _edge_function(triangles.b, triangles.c, side, tolerance)
    w = _edge_function(triangles.c, triangles.a, side, tolerance)
    _keep(rays, 0, u)
    _keep(rays, 1, v)
    _keep(rays, 2, w)
    _keep(rays, 3, inv_depth)
    store(rays.numbers, 0, load_line(tree.rows, first_line(leaf) + NUMBER_LINE))

    least_x, greatest_x = _offset_range(triangles, tile, 0)
    least_y, greatest_y = _offset_range(triangles, tile, 1)
    edges = _most_in_patch(u, tile), _most_in_patch(v, tile), _most_in_patch(w, tile)
    coverage = _Coverage((least_x, least_y), (greatest_x, greatest_y), edges, _most_in_patch(inv_depth, tile))
    occupied = (1 << triangle_count(leaf)) - 1
    upper_pairs = _find_pairs(coverage, occupied, rays, 0)
    lower_pairs = _find_pairs(coverage, occupied, rays, _PATCHES_PER_MASK)
    _rasterise_pairs(rays, upper_pairs, 0)
    _rasterise_pairs(rays, lower_pairs, _PATCHES_PER_MASK)


@inline
def _find_pairs(coverage: _Coverage, occupied: int, rays: TileRays, first_patch: int) -> int:
    """The mask of the pairs in which the triangle may show in the patch."""
    pairs = 0
    for place in range(_PATCHES_PER_MASK):
        patch = first_patch + place
        x = rays.patch_offset[0, patch]
        y = rays.patch_offset[1, patch]
        u, v, w = coverage.edges
        shows = less_equal(0.0, least_of(_at(u, x, y), _at(v, x, y), _at(w, x, y)))
        shows &= less_equal(rays.hidden[patch], _at(coverage.inv_depth, x, y))
        shows &= less_equal(coverage.least_offsets[0], x) & less_equal(x, coverage.greatest_offsets[0])
        shows &= less_equal(coverage.least_offsets[1], y) & less_equal(y, coverage.greatest_offsets[1])
        pairs |= (shows & occupied) << LEAF_SIZE * place
    return pairs


@inline
def _rasterise_pairs(rays: TileRays, pairs: int, first_patch: int) -> None:
    while pairs:
        place, lane = divmod(unsigned(lowest_bit(pairs)), unsigned(LEAF_SIZE))
        _rasterise_patch(rays, first_patch + place, lane)
        pairs &= pairs - 1  # this clears the lowest bit


@inline
def _rasterise_patch(rays: TileRays, patch: int, lane: int) -> None:
    """Test one triangle against the rays of one patch."""
    x = load_patch(rays.offset[0], patch)
    y = load_patch(rays.offset[1], patch)
    u = _evaluate(rays, 0, lane, x, y)
    v = _evaluate(rays, 1, lane, x, y)
    w = _evaluate(rays, 2, lane, x, y)
    is_inside = less_equal(0.0, least_of(u, v, w))
    found = blend(is_inside, _evaluate(rays, 3, lane, x, y), 0.0)

    best = load_patch(rays.best, patch)
    triangle = blend(less_than(best, found), _splat_patch(rays.numbers[lane]), load_patch(rays.triangle, patch))
    store(rays.runner_up, patch, maximum(minimum(found, best), load_patch(rays.runner_up, patch)))
    store(rays.best, patch, maximum(found, best))
    store(rays.triangle, patch, triangle)


@inline
def _offset_range(triangles: ShearedLeaf, tile: Tile, axis: int) -> tuple[Lanes, Lanes]:
    """The offsets on one axis between which the centre of a patch lies, if the patch meets a triangle's box."""
    inv_shallowest = 1.0 / maximum(triangles.low[2] - triangles.error, LEAST_NUDGE)
    inv_deepest = 1.0 / maximum(triangles.high[2] + triangles.error, LEAST_NUDGE)
    low = triangles.low[axis] - triangles.error
    high = triangles.high[axis] + triangles.error
    spread = tile.across[axis].patch_spread
    least_offset = minimum(low * inv_shallowest, low * inv_deepest)
    greatest_offset = maximum(high * inv_shallowest, high * inv_deepest)
    return least_offset - spread, greatest_offset + spread


@inline
def _longest_edge(triangles: ShearedLeaf, tile: Tile) -> Lanes:
    """A bound on the length of an edge as any ray of the tile sees it."""
    x, y, z = _difference(triangles.high, triangles.low)
    return multiply_add(z, tile.across[0].spread + tile.across[1].spread, x + y)


@inline
def _inverse_depth(triangles: ShearedLeaf, tile: Tile, tolerance: Lanes) -> tuple[_Linear, Lanes, Lanes]:
    """A bound on a hit's inverse depth, the sign of the edge functions inside the triangle, and their tolerance.

    The normal of a thin triangle may be far from true. So the triangle is bounded between two planes that have this
    normal, whatever it is, and the one that is nearer to the eye gives the bound.
    """
    a, b, c = triangles.a, triangles.b, triangles.c
    normal = _cross(_difference(b, a), _difference(c, a))
    side = blend(less_than(_dot(normal, a), 0.0), -1.0, _splat_leaf(1.0))
    normal = normal[0] * side, normal[1] * side, normal[2] * side
    size = magnitude(normal[0]) + magnitude(normal[1]) + magnitude(normal[2])
    slack = multiply_add(size, triangles.error * 2.0, UNDERFLOW)
    distance = least_of(_dot(normal, a), _dot(normal, b), _dot(normal, c)) - slack

    # If the eye is between the planes or close to them, the nearest vertex gives the bound, and the side is unsure.
    is_edge_on = less_equal(distance, slack)
    nearest_vertex = maximum(triangles.low[2] - triangles.error, LEAST_NUDGE)
    scale = 1.0 / blend(is_edge_on, nearest_vertex, distance)
    per_x = blend(is_edge_on, 0.0, normal[0] * scale)
    per_y = blend(is_edge_on, 0.0, normal[1] * scale)
    at_centre = blend(is_edge_on, scale, normal[2] * scale)

    # The edge functions add up to the normal's function, so none exceeds it where they all have one sign.
    largest_sum = _most_within(
        _Linear(normal[0], normal[1], magnitude(normal[2])), tile.across[0].spread, tile.across[1].spread
    )
    return _Linear(per_x, per_y, at_centre), side, tolerance + blend(is_edge_on, largest_sum, 0.0)


@inline
def _edge_function(start: Points, end: Points, side: Lanes, tolerance: Lanes) -> _Linear:
    """It is not negative at a ray that hits the triangle."""
    x, y, z = _cross(start, _difference(end, start))
    return _Linear(x * side, y * side, multiply_add(z, side, tolerance))


@inline
def _most_within(function: _Linear, x: float, y: float) -> Lanes:
    """A function's greatest value for offsets of up to x and y."""
    return multiply_add(magnitude(function.per_x), x, multiply_add(magnitude(function.per_y), y, function.at_centre))


@inline
def _most_in_patch(function: _Linear, tile: Tile) -> _Linear:
    """A function's greatest value in a patch, as a function of the patch's centre."""
    x, y = tile.across
    return _Linear(function.per_x, function.per_y, _most_within(function, x.patch_spread, y.patch_spread))


@inline
def _at(function: _Linear, x: float, y: float) -> Lanes:
    """Every triangle's function, at one point."""
    return multiply_add(function.per_x, x, multiply_add(function.per_y, y, function.at_centre))


@inline
def _keep(rays: TileRays, place: int, function: _Linear) -> None:
    store(rays.functions[place], 0, function.per_x)
    store(rays.functions[place], 1, function.per_y)
    store(rays.functions[place], 2, function.at_centre)


@inline
def _evaluate(rays: TileRays, place: int, lane: int, x: Lanes, y: Lanes) -> Lanes:
    """One triangle's function, as `_keep` stored it, for the rays of a patch."""
    function = rays.functions[place]
    return multiply_add(x, function[0, lane], multiply_add(y, function[1, lane], function[2, lane]))


@inline
def _difference(a: Points, b: Points) -> Points:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def _cross(a: Points, b: Points) -> Points:
    x = multiply_add(a[1], b[2], -(a[2] * b[1]))
    y = multiply_add(a[2], b[0], -(a[0] * b[2]))
    z = multiply_add(a[0], b[1], -(a[1] * b[0]))
    return x, y, z


@inline
def _dot(a: Points, b: Points) -> Lanes:
    return multiply_add(a[0], b[0], multiply_add(a[1], b[1], a[2] * b[2]))

"""A tile of 16 by 16 rays that share an origin, and the frustum round them. All its numbers are float32.

A tile has eight *patches*, each eight rays wide and four high, with a frustum of its own. *Depth* is the distance along
the tile's major axis, and a ray's *slopes* are how far it moves along the other two axes for each unit of depth.
"""

from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned, widen
from viewer.base.shuffles import RUN_LENGTH, greatest_of_runs, least_of_runs, load_vectors
from viewer.base.simd import (
    WIDTH,
    Lanes,
    blend,
    greatest,
    least,
    less_equal,
    less_than,
    load,
    loader,
    magnitude,
    maximum,
    minimum,
    prefetch,
    splat,
    store,
    to_float32,
)
from viewer.trees.boxtree.slabs import RELATIVE_NUDGE, single
from viewer.trees.trace.intersect import Vector, axes_ending_in, major_axis_of
from viewer.trees.uncounted.layout import HIGH_ROW, LEAF_SIZE
from viewer.trees.uncounted.sheared_leaf import Shear

SIDE = 16
PATCHES = WIDTH
PATCH_RAYS = RUN_LENGTH
PATCH_HEIGHT = PATCH_RAYS // WIDTH
TILE_RAYS = PATCHES * PATCH_RAYS

#: The error bounds hold while no ray's slope differs from that of the tile's centre by more than this.
MAX_SPREAD = 0.25
#: The major component of a direction must lie between this and its inverse, to keep its digits in float32.
SHORTEST_DIRECTION = 1e-9
#: Smaller slopes are replaced by this, so that no box test meets an infinity. The least nudge makes up for it.
LEAST_SLOPE = single(1e-28)
LEAST_NUDGE = single(1e-18)
#: More than the relative rounding error of a box test.
BOX_MARGIN = single(1 + 4e-6)

#: The rays of a tile, patch by patch, and what has been found for them.
TILE_RAYS_RECORD = np.dtype(
    [
        ("direction", np.float32, (3, TILE_RAYS)),
        ("major", np.float32, (TILE_RAYS,)),  # the size of the direction's component along the tile's major axis
        ("offset", np.float32, (2, TILE_RAYS)),  # the slopes, minus those of the tile's centre
        ("triangle", np.float32, (TILE_RAYS,)),  # the bits of an int32: the one that may be the nearest so far
        ("best", np.float32, (TILE_RAYS,)),  # the greatest inverse depth that a hit on it may have, or zero
        ("runner_up", np.float32, (TILE_RAYS,)),  # the same for any other triangle
        ("functions", np.float32, (4, 3, LEAF_SIZE)),  # room for `rasterise` to keep its linear functions
        ("numbers", np.float32, (LEAF_SIZE,)),  # and the bits of its triangles' numbers
        ("patch_offset", np.float32, (2, PATCHES)),  # the offset of each patch's centre
        ("hidden", np.float32, (PATCHES,)),  # what has less inverse depth than this is hidden from a whole patch
    ],
    align=True,
)
#: A NumPy record of the type above.
TileRays = Any

load_patch = loader(PATCH_RAYS)


class Wedge(NamedTuple):
    """The two sides of a frustum on one axis. There is a frustum in each lane."""

    inv_least_slope: Lanes
    inv_greatest_slope: Lanes
    straddles: int  # the mask of the lanes where the two slopes differ in sign


class Across(NamedTuple):
    """A tile's extent on one of the two axes across it."""

    spread: float  # the most by which a ray's slope differs from the centre's
    patch_spread: float  # the most by which a ray's slope differs from that of its patch's centre
    whole: Wedge  # the same in every lane
    patches: Wedge


class Tile(NamedTuple):
    centre: Shear
    across: tuple[Across, Across]
    #: The rows of a node that hold the low faces on x and y and the near face on z, and those of the opposite faces.
    face_rows: tuple[int, int, int, int, int, int]
    #: For each of those faces, the origin's coordinate, nudged so that the box seems larger.
    face_origins: tuple[float, float, float, float, float, float]


@inline
def first_ray_of(run: int, corner: int, row_length: int) -> int:
    """Where in the picture a run of eight rays of the tile starts. The patches go left, right, and then down."""
    patch, row = divmod(run, PATCH_HEIGHT)
    return corner + (patch // 2 * PATCH_HEIGHT + row) * row_length + patch % 2 * WIDTH


@inline
def load_directions(rays: TileRays, directions: Array, corner: int, row_length: int) -> None:
    for run in range(TILE_RAYS // WIDTH):
        first = first_ray_of(run, corner, row_length)
        components = load_vectors(directions, first)
        for axis in range(3):
            prefetch(directions, 3 * (first + SIDE) + WIDTH * axis)  # for the next tile
            store(rays.direction[axis], run, to_float32(components[axis]))


@inline
def make_tile(rays: TileRays, origin: Vector) -> tuple[Tile, bool]:
    """Find the slopes of the loaded directions, and the frusta. Also returns whether the rays suit the tests."""
    x, y, z = axes_ending_in(major_axis_of((rays.direction[0, 0], rays.direction[1, 0], rays.direction[2, 0])))
    z_sign = np.copysign(single(1), rays.direction[unsigned(z), 0])
    is_usable = _find_slopes(rays, x, y, z, z_sign)
    centre_x, across_x = _measure_across(rays.offset[0], rays.patch_offset[0])
    centre_y, across_y = _measure_across(rays.offset[1], rays.patch_offset[1])

    ox, oy, oz = single(origin[x]), single(origin[y]), single(origin[z])
    centre = Shear((x, y, z), (ox, oy, oz), z_sign, centre_x, centre_y, max(abs(ox), abs(oy), abs(oz)))
    runs_down = widen(z_sign < 0)
    rows = x, y, z + HIGH_ROW * runs_down, x + HIGH_ROW, y + HIGH_ROW, z + HIGH_ROW * (1 - runs_down)
    nudge_x, nudge_y, nudge_z = _nudge(ox), _nudge(oy), _nudge(oz) * z_sign
    origins = ox + nudge_x, oy + nudge_y, oz + nudge_z, ox - nudge_x, oy - nudge_y, oz - nudge_z
    is_narrow = max(across_x.spread, across_y.spread) <= MAX_SPREAD
    return Tile(centre, (across_x, across_y), rows, origins), is_usable and is_narrow


@inline
def _nudge(coordinate: float) -> float:
    return abs(coordinate) * RELATIVE_NUDGE + LEAST_NUDGE


@inline
def _find_slopes(rays: TileRays, x: int, y: int, z: int, z_sign: float) -> bool:
    """Put the slopes in `rays.offset`. Returns whether every direction is finite, and runs the same way along z."""
    all_rays = (1 << PATCH_RAYS) - 1
    usable = all_rays
    for patch in range(PATCHES):
        major = load_patch(rays.direction[unsigned(z)], patch) * z_sign
        inv_major = 1.0 / major
        store(rays.major, patch, major)
        usable &= less_than(SHORTEST_DIRECTION, minimum(major, inv_major))
        for side, axis in enumerate((x, y)):
            slopes = load_patch(rays.direction[unsigned(axis)], patch) * inv_major
            usable &= less_than(magnitude(slopes), 2.0)  # a NaN fails this
            store(rays.offset[side], patch, blend(less_than(magnitude(slopes), LEAST_SLOPE), LEAST_SLOPE, slopes))
    return usable == all_rays


@inline
def _measure_across(slopes: Array, patch_centres: Array) -> tuple[float, Across]:
    """Returns the slope of the tile's centre too, and subtracts it from every ray's and patch's."""
    lows = least_of_runs(slopes)
    highs = greatest_of_runs(slopes)
    low = least(lows)
    high = greatest(highs)
    centre = (low + high) * single(0.5)
    for patch in range(PATCHES):
        store(slopes, patch, load_patch(slopes, patch) - centre)

    low_offsets = lows - centre
    high_offsets = highs - centre
    patch_offsets = (low_offsets + high_offsets) * 0.5
    store(patch_centres, 0, patch_offsets)
    patch_spread = greatest(maximum(high_offsets - patch_offsets, patch_offsets - low_offsets))
    spread = max(high - centre, centre - low)
    return centre, Across(spread, patch_spread, _wedge(splat(low), splat(high)), _wedge(lows, highs))


@inline
def _wedge(least_slope: Lanes, greatest_slope: Lanes) -> Wedge:
    return Wedge(1.0 / least_slope, 1.0 / greatest_slope, less_than(least_slope, 0.0) & less_than(0.0, greatest_slope))


@inline
def children_in_tile(tile: Tile, node_rows: Array, row: int) -> tuple[int, Lanes]:
    """The mask of a node's children that the tile's frustum meets, and the depths at which it enters them."""
    faces = (
        load(node_rows, row + tile.face_rows[0]),
        load(node_rows, row + tile.face_rows[1]),
        load(node_rows, row + tile.face_rows[2]),
        load(node_rows, row + tile.face_rows[3]),
        load(node_rows, row + tile.face_rows[4]),
        load(node_rows, row + tile.face_rows[5]),
    )
    return _intersect_frusta(tile, faces, tile.across[0].whole, tile.across[1].whole)


@inline
def patches_in_child(tile: Tile, node_rows: Array, row: int, lane: int) -> tuple[int, Lanes]:
    """The mask of the patches whose frusta meet one child of a node, and the depths at which they enter it."""
    faces = (
        splat(node_rows[unsigned(row + tile.face_rows[0]), unsigned(lane)]),
        splat(node_rows[unsigned(row + tile.face_rows[1]), unsigned(lane)]),
        splat(node_rows[unsigned(row + tile.face_rows[2]), unsigned(lane)]),
        splat(node_rows[unsigned(row + tile.face_rows[3]), unsigned(lane)]),
        splat(node_rows[unsigned(row + tile.face_rows[4]), unsigned(lane)]),
        splat(node_rows[unsigned(row + tile.face_rows[5]), unsigned(lane)]),
    )
    return _intersect_frusta(tile, faces, tile.across[0].patches, tile.across[1].patches)


@inline
def _intersect_frusta(tile: Tile, faces: tuple[Lanes, ...], wedge_x: Wedge, wedge_y: Wedge) -> tuple[int, Lanes]:
    """The slab test of a frustum against a box, in each lane."""
    origins = tile.face_origins
    enter_x, leave_x = _intersect_wedge(wedge_x, faces[0] - origins[0], faces[3] - origins[3])
    enter_y, leave_y = _intersect_wedge(wedge_y, faces[1] - origins[1], faces[4] - origins[4])
    enter_z = maximum((faces[2] - origins[2]) * tile.centre.z_sign, 0.0)
    leave_z = (faces[5] - origins[5]) * tile.centre.z_sign
    enter = maximum(maximum(enter_x, enter_y), enter_z)
    leave = minimum(minimum(leave_x, leave_y), leave_z)
    return less_equal(enter, leave * BOX_MARGIN), enter


@inline
def _intersect_wedge(wedge: Wedge, low: Lanes, high: Lanes) -> tuple[Lanes, Lanes]:
    """The depths between which a wedge overlaps a slab. They are where its sides cross the opposite faces."""
    at_low = low * wedge.inv_greatest_slope
    at_high = high * wedge.inv_least_slope
    sooner = minimum(at_low, at_high)
    later = maximum(at_low, at_high)
    # A wedge that spreads both ways never leaves a slab that it has entered.
    return blend(wedge.straddles, later, sooner), blend(wedge.straddles, np.inf, later)

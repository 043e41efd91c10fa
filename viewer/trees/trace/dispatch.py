"""Turns the arguments of `Tree.intersect` into batches of rays, and shares the batches among the cores.

Nothing here imports Numba.
"""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.base.threads import CORES, parallel_map
from viewer.trees.records import NO_TRIANGLE, HitArrays, NodeWork
from viewer.trees.soup import Soup

MIN_RAYS_PER_TASK = 4096
MAX_RAYS_PER_TASK = 65_536
#: Work can be cancelled only between tasks, so where leaves are huge a task has fewer rays.
TESTS_PER_TASK = 1 << 24
#: Packets make their tests much more quickly.
PACKET_TESTS_PER_TASK = 1 << 28
#: The `row_length` of rays that are not coherent.
INCOHERENT = 0
#: Two rays are coherent if they differ by less than this, in radians plus a share of the scene's size.
COHERENCE_LIMIT = 0.02
#: A packet of coherent rays is a square tile of a picture, with this many pixels to a side.
TILE_SIDE = 8


class Rays(NamedTuple):
    """A batch of rays. Where `origins`, `directions` or `t_min` has a single row, it serves every ray.

    `make_rays` leaves them as they were given, in world space and perhaps in float32. A kernel needs `local_rays`.
    """

    origins: Array
    directions: Array
    any_hit: bool  # whether a ray stops at the first hit that it finds, as a shadow ray may
    row_length: int  # for coherent rays, the width of the picture that they form; otherwise INCOHERENT
    t_min: Array  # only hits beyond this count

    def part(self, which: slice | Array) -> "Rays":
        origins = rows_in(self.origins, which)
        directions = rows_in(self.directions, which)
        return Rays(origins, directions, self.any_hit, self.row_length, rows_in(self.t_min, which))


#: A tuned traversal. It searches each ray up to the `t` in the hits that it is given, replaces those that it can
#: better, and adds to their counts. If it is given a `NodeWork`, it also adds to each node's counts.
Trace = Callable[[Rays, HitArrays, NodeWork | None], None]


def make_rays(
    soup: Soup, origins: ArrayLike, directions: ArrayLike, any_hit: bool, tmin: ArrayLike = 0.0
) -> tuple[Rays, tuple[int, ...]]:
    """The rays as a flat batch, and the shape that they came in."""
    origins = _as_floats(origins)
    directions = _as_floats(directions)
    try:
        shape = np.broadcast_shapes(origins.shape, directions.shape)[:-1]
        origin_rows = _as_rows(origins, shape)
        direction_rows = _as_rows(directions, shape)
    except ValueError:
        raise SettingError(f"rays need matching shapes (..., 3), not {origins.shape} and {directions.shape}") from None

    row_length = INCOHERENT
    with np.errstate(all="ignore"):
        scene_size = float(np.linalg.norm(soup.box[1] - soup.box[0]))
        are_coherent = _are_coherent(origin_rows, direction_rows, scene_size)
        if are_coherent and len(shape) == 2 and min(shape) >= 2 * TILE_SIDE:
            row_length = shape[1]  # the rays came in the shape of their picture
        elif are_coherent:
            row_length = _guess_row_length(direction_rows if len(direction_rows) > 1 else origin_rows)
    return Rays(origin_rows, direction_rows, bool(any_hit), row_length, _make_t_min(tmin, shape)), shape


def local_rays(soup: Soup, rays: Rays) -> Rays:
    """The rays in float64, measured from the soup's origin."""
    origins = rays.origins - soup.origin if soup.origin.any() else np.asarray(rays.origins, float)
    return rays._replace(origins=origins, directions=np.asarray(rays.directions, float))


def make_t_max(reach: ArrayLike, shape: tuple[int, ...]) -> Array:
    """A flat array of the `t_max` of each ray, or of a single one that they all share."""
    t_max = np.asarray(reach, float)
    if not (t_max >= 0).all():
        raise SettingError("reach must be zero or more")
    return _per_ray("reach", t_max, shape)


def _make_t_min(tmin: ArrayLike, shape: tuple[int, ...]) -> Array:
    t_min = np.asarray(tmin, float)
    if not ((t_min >= 0) & (t_min < np.inf)).all():
        raise SettingError("tmin must be finite, and zero or more")
    return np.require(_per_ray("tmin", t_min, shape), float, ["C", "W"])


def _per_ray(name: str, values: Array, shape: tuple[int, ...]) -> Array:
    if values.size == 1:
        return values.ravel()
    try:
        return np.broadcast_to(values, shape).ravel()
    except ValueError:
        raise SettingError(f"{name} must be one number or fit the rays' shape {shape}, not {values.shape}") from None


def trace_all(
    trace: Trace, soup: Soup, rays: Rays, total: int, t_max: Array, work: NodeWork | None, largest_leaf: int
) -> HitArrays:
    """Trace `total` rays on all cores."""
    triangle, nodes, tests, boxes = (np.empty(total, np.int32) for _ in range(4))
    hits = HitArrays(triangle, np.empty(total), nodes, tests, boxes)
    work_by_thread: dict[int, NodeWork] = {}  # no two threads may add to the same number

    def task(span: slice) -> None:
        thread = threading.get_ident()
        if work and thread not in work_by_thread:
            node_count = len(work.visits)
            work_by_thread[thread] = NodeWork(np.zeros(node_count, np.int64), np.zeros(node_count, np.int64))

        task_rays = local_rays(soup, rays.part(span))
        task_hits = HitArrays(*(column[span] for column in hits))
        _trace_batch(trace, task_rays, rows_in(t_max, span), task_hits, work_by_thread.get(thread))

    parallel_map(task, task_spans(total, rays_per_task(total, rays.row_length, largest_leaf)))
    if work:
        for share in work_by_thread.values():
            work.visits[:] += share.visits
            work.tests[:] += share.tests
    return hits


def _trace_batch(trace: Trace, rays: Rays, t_max: Array, hits: HitArrays, work: NodeWork | None) -> None:
    hits.triangle[:] = NO_TRIANGLE
    hits.t[:] = t_max
    hits.nodes[:] = 0
    hits.tests[:] = 0
    hits.boxes[:] = 0
    trace(rays, hits, work)
    mark_misses(hits.triangle, hits.t, t_max)


def mark_misses(triangle: Array, t: Array, t_max: Array) -> None:
    """After a traversal, a ray that missed still holds its `t_max`. This makes its `t` infinite."""
    if (t_max < np.inf).any():
        t[triangle < 0] = np.inf


def rays_per_task(total: int, row_length: int, largest_leaf: int, tile_side: int = TILE_SIDE) -> int:
    """Enough for about four tasks a core, and if possible a whole number of rows of tiles."""
    size = max(total // (4 * CORES), MIN_RAYS_PER_TASK)
    tests = TESTS_PER_TASK if row_length == INCOHERENT else PACKET_TESTS_PER_TASK
    size = min(size, MAX_RAYS_PER_TASK, tests // (largest_leaf + 1) + 1)
    row_of_tiles = tile_side * (row_length or tile_side)
    return size - size % row_of_tiles if size >= row_of_tiles else size


def task_spans(total: int, task_size: int) -> list[slice]:
    return [slice(start, start + task_size) for start in range(0, total, task_size)]


def rows_in(rows: Array, which: slice | Array) -> Array:
    """Some rays' share of an array that has a row for each ray, or one row for all."""
    return rows if len(rows) == 1 else rows[which]


def _as_floats(vectors: ArrayLike) -> Array:
    """Float32 is kept, because each task can convert its own share more quickly."""
    vectors = np.asarray(vectors)
    return vectors if vectors.dtype == np.float32 else vectors.astype(float, copy=False)


def _as_rows(vectors: Array, shape: tuple[int, ...]) -> Array:
    """A row for each ray, or one row for all. It is contiguous and writable, the only kind that kernels compile for."""
    if vectors.shape[-1:] != (3,):
        raise ValueError
    if vectors.size != 3 and vectors.shape[:-1] != shape:
        vectors = np.broadcast_to(vectors, (*shape, 3))
    return np.require(vectors.reshape(-1, 3), requirements=["C", "W"])


def _are_coherent(origins: Array, directions: Array, scene_size: float) -> bool:
    """Whether most rays of a sample are much like the ray after them. A wrong answer affects only speed."""
    total = max(len(origins), len(directions))
    if total < TILE_SIDE * TILE_SIDE or len(origins) == 0 or len(directions) == 0:
        return False
    sample = np.linspace(0, total - 2, 61).astype(int)
    pairs = np.array([sample, sample + 1])
    origin, next_origin = origins.take(pairs, axis=0, mode="clip")
    direction, next_direction = directions.take(pairs, axis=0, mode="clip")
    moved = np.linalg.norm(next_origin - origin, axis=1) / scene_size
    turned = np.linalg.norm(next_direction - direction, axis=1) / np.linalg.norm(direction, axis=1)
    return bool(np.mean(moved + turned < COHERENCE_LIMIT) > 0.5)


def _guess_row_length(vectors: Array) -> int:
    """The width of the picture that the vectors cross row by row. A wrong answer affects only speed.

    The end of a row shows as a jump back, which is much longer than the step from one pixel to the next.
    """
    steps = np.abs(np.diff(vectors[:8192], axis=0)) @ np.ones(3)
    row_ends = np.flatnonzero(steps > 7 * steps[:1]) + 1
    if len(row_ends) > 1 and row_ends[0] > TILE_SIDE and row_ends[1] == 2 * row_ends[0]:
        return int(row_ends[0])
    return TILE_SIDE  # consecutive rays then fill a tile

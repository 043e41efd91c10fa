"""Sharing rays out among the cores, and collecting what a traversal records."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.base.threads import CORES, parallel_map
from viewer.trees.records import STEP, Hits, NodeWork
from viewer.trees.soup import Soup

FEWEST_RAYS, MOST_RAYS = 4096, 65_536  # to a task
#: Work is cancelled between tasks, so where leaves are huge a task has fewer rays.
TESTS_PER_TASK = 1 << 24
SCATTERED = 0
#: Rays are neighbours if they differ by less than this, in radians and as a share of the scene's size.
NEIGHBOURLY = 0.02


class Rays(NamedTuple):
    origins: Array  # measured from the soup's. Here and in `directions`, a single row serves every ray
    directions: Array
    any_hit: bool
    row_length: int  # rays this far apart are neighbours, as are those next to each other; or SCATTERED


class Log(NamedTuple):
    """Where a traversal records. Given None instead, it is compiled without the recording."""

    steps: Array  # filled as far as there is room
    length: Array  # one number: how many steps there were
    visits: Array  # empty if not wanted, as is `tests`
    tests: Array
    first_node: int = 0  # added to the nodes' numbers, for a tree that is part of another

    @classmethod
    def of(cls, steps: int = 0, nodes: int = 0) -> "Log":
        return cls(np.empty(steps, STEP), np.zeros(1, np.int64), np.zeros(nodes, np.int64), np.zeros(nodes, np.int64))


#: Improves on the hits that it is given, whose `t` bounds the search, and adds to their counts.
Trace = Callable[[Rays, Hits, Log | None], None]


def make_rays(soup: Soup, origins: ArrayLike, directions: ArrayLike, any_hit: bool) -> tuple[Rays, tuple[int, ...]]:
    """Also returns the shape that they came in."""
    starts, ways = np.asarray(origins, float), np.asarray(directions, float)
    try:
        shape = np.broadcast_shapes(starts.shape, ways.shape)[:-1]
        starts, ways = (_rows(each, shape) for each in (starts, ways))
    except ValueError:
        raise SettingError(f"rays need matching shapes (..., 3), not {starts.shape} and {ways.shape}") from None
    if soup.origin.any():
        starts = starts - soup.origin
    with np.errstate(all="ignore"):
        together = _neighbourly(starts, ways, float(np.linalg.norm(soup.box[1] - soup.box[0])))
        row_length = _row_length(ways if len(ways) > 1 else starts) if together else SCATTERED
    return Rays(starts, ways, bool(any_hit), row_length), shape


def trace_all(trace: Trace, rays: Rays, total: int, reach: float, work: NodeWork | None, largest_leaf: int) -> Hits:
    hits, band = _new_hits(total), 8 * (rays.row_length or 8)
    wanted = min(max(total // (4 * CORES), FEWEST_RAYS), MOST_RAYS, TESTS_PER_TASK // (largest_leaf + 1) + 1)
    size = wanted // band * band or wanted
    logs: dict[int, Log] = {}  # one a thread, so that no two add to the same number

    def task(start: int) -> None:
        span, thread = slice(start, start + size), threading.get_ident()
        if work and thread not in logs:
            logs[thread] = Log.of(nodes=len(work.visits))
        origins, directions = (each if len(each) == 1 else each[span] for each in rays[:2])
        some = Rays(origins, directions, rays.any_hit, rays.row_length)
        _trace_afresh(trace, some, Hits(*(column[span] for column in hits)), reach, logs.get(thread))

    parallel_map(task, range(0, total, size))
    if work:
        for log in logs.values():
            work.visits[:] += log.visits
            work.tests[:] += log.tests
    return hits


def trace_steps(trace: Trace, ray: Rays, reach: float) -> Array:
    """Once to count the steps, and again with room for them."""
    counted = Log.of()
    _trace_afresh(trace, ray, _new_hits(1), reach, counted)
    log = Log.of(steps=counted.length[0])
    _trace_afresh(trace, ray, _new_hits(1), reach, log)
    return log.steps


def _new_hits(total: int) -> Hits:
    return Hits(*(np.empty(total, dtype) for dtype in (np.int32, float, np.int32, np.int32)))


def _trace_afresh(trace: Trace, rays: Rays, hits: Hits, reach: float, log: Log | None) -> None:
    if not reach >= 0:
        raise SettingError("reach must be zero or more")
    hits.triangle[:], hits.t[:], hits.nodes[:], hits.tests[:] = -1, reach, 0, 0
    trace(rays, hits, log)
    if reach < np.inf:
        hits.t[hits.triangle < 0] = np.inf


def _rows(vectors: Array, shape: tuple[int, ...]) -> Array:
    """One row for each ray, or a single row that they all share, in the one layout that kernels are compiled for."""
    if vectors.shape[-1:] != (3,):
        raise ValueError
    spread = vectors if vectors.size == 3 or vectors.shape[:-1] == shape else np.broadcast_to(vectors, (*shape, 3))
    return np.require(spread.reshape(-1, 3), float, ["C", "W"])


def _neighbourly(origins: Array, directions: Array, size: float) -> bool:
    """Whether most of a sample of the rays are much like the next one. It affects only speed."""
    if (total := max(len(origins), len(directions))) < 64 or not len(origins) * len(directions):
        return False
    pairs = np.linspace(0, total - 2, 61).astype(int) + np.array([[0], [1]])
    starts, ways = (each.take(pairs, axis=0, mode="clip") for each in (origins, directions))
    moved, turned = (np.linalg.norm(pair[1] - pair[0], axis=1) for pair in (starts, ways))
    return bool(np.mean(moved / size + turned / np.linalg.norm(ways[0], axis=1) < NEIGHBOURLY) > 0.5)


def _row_length(vectors: Array) -> int:
    """The width of the picture, if these run across one row by row and then jump back. It affects only speed."""
    steps = np.abs(np.diff(vectors[:8192], axis=0)) @ np.ones(3)
    jumps = np.flatnonzero(steps > 7 * steps[:1])
    return int(jumps[0]) + 1 if len(jumps) > 1 and jumps[0] >= 8 and jumps[1] == 2 * jumps[0] + 1 else 8

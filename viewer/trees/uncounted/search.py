"""Chooses between the two uncounted traversals, and shares their work among the cores."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import kernel
from viewer.base.threads import parallel_map
from viewer.trees.records import NO_TRIANGLE
from viewer.trees.soup import Soup
from viewer.trees.trace.dispatch import INCOHERENT, Rays, local_rays, mark_misses, rays_per_task, rows_in, task_spans
from viewer.trees.uncounted.confirm import confirm_candidates
from viewer.trees.uncounted.interleaved import trace_interleaved
from viewer.trees.uncounted.layout import WideTree
from viewer.trees.uncounted.pack import LARGEST_SCENE
from viewer.trees.uncounted.tile import SIDE
from viewer.trees.uncounted.traverse_tiles import find_candidates


def with_shared_origin(rays: Rays) -> Rays:
    """The rays with a single row of origins, if all the rows are the same."""
    origins = rays.origins
    if len(origins) == 1 or (origins[0] != origins[-1]).any():
        return rays
    # Each row is compared with the next, so that the loop runs over two flat arrays.
    numbers = origins.ravel()
    spans = task_spans(len(numbers) - 3, 1 << 19)
    are_equal = parallel_map(lambda span: _are_equal(numbers[:-3][span], numbers[3:][span]), spans)
    return rays._replace(origins=origins[:1]) if all(are_equal) else rays


@kernel
def _are_equal(a: Array, b: Array) -> bool:
    differences = np.int32(0)
    for index in range(len(a)):
        differences |= np.int32(a[index] != b[index])
    return bool(differences == 0)


def can_search(rays: Rays) -> bool:
    """Coherent rays from many origins, as in an orthographic view, are left to the counting packets."""
    if rays.row_length == INCOHERENT:
        return True
    return len(rays.origins) == 1 and len(rays.directions) > 1 and rays.row_length >= SIDE


def search_all(
    tree: WideTree, soup: Soup, rays: Rays, total: int, t_max: Array, largest_leaf: int
) -> tuple[Array, Array, Rays]:
    """Each ray's nearest triangle and its t, and a copy of the rays. Copying them here brings them into the cache."""
    triangle = np.empty(total, np.int32)
    t = np.empty(total)
    kept = rays._replace(
        origins=np.empty_like(rays.origins), directions=np.empty_like(rays.directions), t_min=np.empty_like(rays.t_min)
    )

    def task(span: slice) -> None:
        given = rays.part(span)
        copied = kept.part(span)
        copied.origins[:] = given.origins
        copied.directions[:] = given.directions
        copied.t_min[:] = given.t_min
        _search(tree, soup, copied, rows_in(t_max, span), triangle[span], t[span])

    spans = task_spans(total, rays_per_task(total, rays.row_length, largest_leaf, SIDE))
    if len(spans) > 1 and total - spans[-1].start < SIDE * rays.row_length:
        spans[-2:] = [slice(spans[-2].start, total)]  # the last few rows would not fill a tile on their own
    parallel_map(task, spans)
    return triangle, t, kept


def _search(tree: WideTree, soup: Soup, rays: Rays, t_max: Array, triangle: Array, t: Array) -> None:
    """Write the nearest hit of each ray of one task."""
    origin = rays.origins[0] - soup.origin
    if rays.row_length == INCOHERENT or not np.abs(origin).max() <= LARGEST_SCENE:
        _search_singly(tree, soup, rays, t_max, triangle, t)
        return

    eye = tuple(origin.tolist())
    rival = np.empty(len(t), np.float32)
    find_candidates(tree, eye, rays.directions, rays.row_length, triangle, rival)
    unsettled = confirm_candidates(tree, eye, rays.directions, triangle, rival, t)

    # The tiles look for the nearest hit of all, so a ray must look again if that one comes too soon.
    if rays.t_min.any():
        unsettled = np.union1d(unsettled, np.flatnonzero(t <= rays.t_min))
    if t_max.min() < np.inf:
        is_too_far = t >= t_max
        triangle[is_too_far] = NO_TRIANGLE
        t[is_too_far] = np.inf

    their_triangle = np.empty(len(unsettled), np.int32)
    their_t = np.empty(len(unsettled))
    _search_singly(tree, soup, rays.part(unsettled), rows_in(t_max, unsettled), their_triangle, their_t)
    triangle[unsettled] = their_triangle
    t[unsettled] = their_t


def _search_singly(tree: WideTree, soup: Soup, rays: Rays, t_max: Array, triangle: Array, t: Array) -> None:
    t[:] = t_max
    trace_interleaved(tree, local_rays(soup, rays), triangle, t)
    mark_misses(triangle, t, t_max)

"""Tests rays against every triangle, with no tree. This is the truth that a tree's hits are compared with."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import kernel
from viewer.base.threads import parallel_map
from viewer.trees.placed import PlacedTriangles
from viewer.trees.records import NO_TRIANGLE, Hit
from viewer.trees.soup import Soup
from viewer.trees.trace.brute_force_placed import nearest_placed
from viewer.trees.trace.intersect import intersect_triangle, is_valid, load_ray

TESTS_PER_TASK = 1 << 22


def brute_force(
    soup: Soup, origins: Array, directions: Array, among: Array | None = None, tmin: Array | float = 0.0
) -> tuple[Array, Array]:
    """The nearest triangle and its t, for rays of shape (n, 3) in world space. `among` lists the triangles to test."""
    origins = np.array(origins - soup.origin, float)
    directions = np.array(directions, float)
    t_min = np.full(len(directions), tmin, float)
    if isinstance(soup.triangles, PlacedTriangles):
        if among is None:
            return nearest_placed(soup.triangles, origins, directions, t_min)
        listed = Soup(soup.triangles[among], np.zeros(3), np.arange(len(among), dtype=np.int32), soup.box)
        rows, distances = brute_force(listed, origins, directions, tmin=t_min)
        return np.append(among, NO_TRIANGLE)[rows], distances

    candidates = soup.usable if among is None else among.astype(np.int32)
    nearest = np.empty(len(directions), np.int32)
    distances = np.empty(len(directions))
    rays_per_task = max(TESTS_PER_TASK // max(len(candidates), 1), 1)

    def task(start: int) -> None:
        span = slice(start, start + rays_per_task)
        _find_nearest(
            soup.triangles, candidates, origins[span], directions[span], t_min[span], nearest[span], distances[span]
        )

    parallel_map(task, range(0, len(directions), rays_per_task))
    return nearest, distances


@kernel
def _find_nearest(
    triangles: Array,
    candidates: Array,
    origins: Array,
    directions: Array,
    t_min: Array,
    nearest: Array,
    distances: Array,
) -> None:
    for index in range(len(directions)):
        ray = load_ray(origins, directions, index, t_min[index])
        hit = Hit(NO_TRIANGLE, np.inf)
        if is_valid(ray):
            for triangle in candidates:
                hit = intersect_triangle(ray.sheared, triangles, triangle, hit)
        nearest[index] = hit.triangle
        distances[index] = hit.t

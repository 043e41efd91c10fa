"""Rays against every triangle, with no tree: the truth that a tree is held to."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import kernel
from viewer.base.threads import parallel_map
from viewer.trees.rays import Hit, is_sound, nearer_hit, ray_at
from viewer.trees.tree import Soup

TESTS_PER_TASK = 1 << 22


def brute_force(soup: Soup, origins: Array, directions: Array, among: Array | None = None) -> tuple[Array, Array]:
    """The nearest triangle and its t for rays (n, 3) in world space. `among` narrows the triangles."""
    starts, ways = np.array(origins - soup.origin, float), np.array(directions, float)
    numbers = soup.usable if among is None else among.astype(np.int32)
    triangles, ts = np.empty(len(ways), np.int32), np.empty(len(ways))
    step = max(TESTS_PER_TASK // max(len(numbers), 1), 1)
    parallel_map(
        lambda at: _nearest(soup.triangles, numbers, starts[at], ways[at], triangles[at], ts[at]),
        [slice(start, start + step) for start in range(0, len(ways), step)],
    )
    return triangles, ts


@kernel
def _nearest(triangles: Array, numbers: Array, origins: Array, directions: Array, struck: Array, ts: Array) -> None:
    for at in range(len(directions)):
        ray, best = ray_at(origins, directions, at), Hit(-1, np.inf)
        if is_sound(ray):
            for number in numbers:
                best = nearer_hit(ray.aim, triangles, number, best)
        struck[at], ts[at] = best

"""Brute force over instances. It uses neither tree, and tests the triangles in world space, as the picture has them."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.threads import parallel_map
from viewer.trees.placed import PlacedTriangles
from viewer.trees.records import NO_TRIANGLE, Hit
from viewer.trees.trace.intersect import intersect_aabb, intersect_triangle, is_valid, load_ray

#: An instance's box is widened by this share of its coordinates, far more than the rounding error of its transform.
BOX_MARGIN = 1e-9
RAYS_PER_TASK = 64


def nearest_placed(placed: PlacedTriangles, origins: Array, directions: Array, t_min: Array) -> tuple[Array, Array]:
    """Each ray's nearest triangle and its t. An instance is skipped only if the ray misses its box."""
    with np.errstate(all="ignore"):
        margins = BOX_MARGIN * np.abs(placed.boxes).max(axis=(1, 2), keepdims=True)
        boxes = placed.boxes + margins * [[-1], [1]]
    first_members = placed.mesh_starts[placed.mesh_of]
    instances = boxes, placed.matrices, placed.starts, first_members
    nearest = np.empty(len(directions), np.int32)
    distances = np.empty(len(directions))

    def task(start: int) -> None:
        span = slice(start, start + RAYS_PER_TASK)
        rays = origins[span], directions[span], t_min[span]
        _find_nearest(placed.stored, placed.members, *instances, *rays, nearest[span], distances[span])

    parallel_map(task, range(0, len(directions), RAYS_PER_TASK))
    return nearest, distances


@kernel
def _find_nearest(
    stored: Array,
    members: Array,
    boxes: Array,
    matrices: Array,
    starts: Array,
    first_members: Array,
    origins: Array,
    directions: Array,
    t_min: Array,
    nearest: Array,
    distances: Array,
) -> None:
    corners = np.empty((1, 3, 3))
    for index in range(len(directions)):
        ray = load_ray(origins, directions, index, t_min[index])
        hit = Hit(NO_TRIANGLE, np.inf)
        for instance in range(len(boxes) if is_valid(ray) else 0):
            t_enter, t_exit = intersect_aabb(ray, boxes[instance], hit.t)
            if t_enter > t_exit:
                continue
            for member in range(starts[instance + 1] - starts[instance]):
                _place(stored, members[first_members[instance] + member], matrices, instance, corners)
                t = intersect_triangle(ray.sheared, corners, 0, Hit(NO_TRIANGLE, hit.t)).t
                if t < hit.t:
                    hit = Hit(starts[instance] + member, t)
        nearest[index] = hit.triangle
        distances[index] = hit.t


@kernel
def exact_box(stored: Array, members: Array, matrix: Array) -> Array:
    """The AABB of a mesh's vertices after a matrix (4, 3). Those that are not finite are left out."""
    box = np.empty((2, 3))
    box[0] = np.inf
    box[1] = -np.inf
    corners = np.empty((1, 3, 3))
    matrices = matrix.reshape(1, 4, 3)
    for triangle in members:
        _place(stored, triangle, matrices, 0, corners)
        for vertex in range(3):
            for axis in range(3):
                value = corners[0, vertex, axis]
                if np.isfinite(value):
                    box[0, axis] = min(box[0, axis], value)
                    box[1, axis] = max(box[1, axis], value)
    return box


@inline
def _place(stored: Array, triangle: int, matrices: Array, instance: int, corners: Array) -> None:
    """Write an instance's copy of a stored triangle into `corners`."""
    for vertex in range(3):
        for axis in range(3):
            value = 0.0
            for source in range(3):
                value += stored[triangle, vertex, source] * matrices[instance, source, axis]
            corners[0, vertex, axis] = value + matrices[instance, 3, axis]

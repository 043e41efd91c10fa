"""A ray, and its intersection with one axis-aligned bounding box (AABB) and with one triangle.

The triangle test is from Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013). The box test is the
slab test of Kay and Kajiya, "Ray Tracing Complex Scenes" (1986).

As in pbrt, a point on a ray is `origin + t * direction`. A ray is searched from `t_min` up to `t_max`, which shrinks to
the nearest hit so far. It is inside a box or a cell from `t_enter` to `t_exit`. With `any_hit`, as for a shadow ray,
the search ends at the first hit that is found, whether or not that is the nearest.
"""

from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.trees.records import NO_TRIANGLE, Hit
from viewer.trees.trace.dispatch import Rays

Vector = tuple[float, float, float]
#: A vertex's coordinates in the order of a ray's axes. They may be SIMD lanes, for a different vertex in each.
Vertex = tuple[Any, Any, Any]

#: `t_exit` is multiplied by this, which is more than its rounding error, so no ray slips between two boxes that touch.
T_EXIT_MARGIN = 1 + 1e-12
#: A bound on the rounding error of a point's distance from a plane, relative to the size of the coordinates.
ROUNDING = 1e-14
#: A ray must start within this distance of the origin, so that its coordinates fit a float32.
MAX_ORIGIN = 1e38

_NEXT_AXIS = np.array([1, 2, 0, 1], np.uint8)


class ShearedRay(NamedTuple):
    """The transform that makes a ray start at (0, 0, 0) and run along +z, which reduces a triangle test to 2D.

    The numbers may be SIMD lanes, for eight rays with the same major axis (the direction's largest component).
    """

    axes: tuple[int, int, int]  # the axes that become x, y and z; the last is the major axis
    origin: tuple[Any, Any, Any]  # in the order of `axes`
    shear: tuple[Any, Any, Any]  # (dx / dz, dy / dz, 1 / dz), where d is the direction in the order of `axes`
    t_min: Any  # only hits beyond this count


class Ray(NamedTuple):
    origin: Vector
    direction: Vector
    inv_direction: Vector
    sheared: ShearedRay


class EdgeFunctions(NamedTuple):
    """A triangle in a ray's sheared space. The ray passes through it unless u, v and w differ in sign."""

    u: Any  # u, v and w are the barycentric coordinates of the ray, not yet divided by their sum
    v: Any
    w: Any
    depths: tuple[Any, Any, Any]  # the z of each vertex


@inline
def major_axis_of(direction: Vector) -> int:
    """The axis of a direction's largest component. It is found without a branch, which would often be mispredicted."""
    x, y, z = abs(direction[0]), abs(direction[1]), abs(direction[2])
    is_x = (x > y) & (x > z)
    is_y = y > z
    return widen((1 - is_x) * (2 - is_y))


@inline
def axes_ending_in(major_axis: int) -> tuple[int, int, int]:
    """The three axes, rotated so that the given one comes last. A table needs no branch."""
    return widen(_NEXT_AXIS[unsigned(major_axis)]), widen(_NEXT_AXIS[unsigned(major_axis + 1)]), major_axis


@inline
def ray_of(rays: Rays, index: int) -> Ray:
    """One ray of a batch."""
    t_min = rays.t_min[min(index, len(rays.t_min) - 1)]
    return load_ray(rays.origins, rays.directions, index, t_min)


@inline
def load_ray(origins: Array, directions: Array, index: int, t_min: float = 0.0) -> Ray:
    """The ray in a row of two arrays. An array with a single row serves every ray."""
    origin_row = min(index, len(origins) - 1)
    direction_row = min(index, len(directions) - 1)
    origin = origins[origin_row, 0], origins[origin_row, 1], origins[origin_row, 2]
    dx = directions[direction_row, 0]
    dy = directions[direction_row, 1]
    dz = directions[direction_row, 2]

    x, y, z = axes_ending_in(major_axis_of((dx, dy, dz)))
    inv_major = 1 / directions[direction_row, z]
    shear = directions[direction_row, x] * inv_major, directions[direction_row, y] * inv_major, inv_major
    permuted_origin = origins[origin_row, x], origins[origin_row, y], origins[origin_row, z]

    sheared = ShearedRay((x, y, z), permuted_origin, shear, np.float64(t_min))
    return Ray(origin, (dx, dy, dz), (1 / dx, 1 / dy, 1 / dz), sheared)


@inline
def is_valid(ray: Ray) -> bool:
    """Whether the ray is finite and has a direction. Any other ray misses without visiting a node."""
    x, y, z = ray.origin
    shear_x, shear_y, inv_major = ray.sheared.shear
    # A NaN or an infinity in any term carries over to the sum, and fails the comparison.
    is_finite = abs(x) + abs(y) + abs(z) + abs(shear_x + shear_y) <= MAX_ORIGIN
    return bool(is_finite and 0 < abs(inv_major) < np.inf)


@inline
def intersect_aabb(ray: Ray, box: Array, t_max: float) -> tuple[float, float]:
    """`t_enter` and `t_exit` for a box of shape (2, 3). The ray meets the box if `t_enter <= t_exit`."""
    t_enter = ray.sheared.t_min
    t_exit = t_max
    for axis in range(3):
        inv_direction = ray.inv_direction[axis]
        t_low = (box[0, axis] - ray.origin[axis]) * inv_direction
        t_high = (box[1, axis] - ray.origin[axis]) * inv_direction
        # The sign is taken from the inverse, where a direction of -0 has become minus infinity.
        t_near = t_high if inv_direction < 0 else t_low
        t_far = t_low if inv_direction < 0 else t_high
        # A ray that lies in a face of the box gives 0 × infinity, a NaN. It fails these comparisons and is ignored.
        t_enter = t_near if t_near > t_enter else t_enter
        t_exit = t_far if t_far < t_exit else t_exit
    return t_enter, t_exit * T_EXIT_MARGIN


@inline
def intersect_triangle(ray: ShearedRay, triangles: Array, triangle: int, hit: Hit) -> Hit:
    """The nearer of `hit` and the ray's hit on a triangle, if it has one."""
    edges = edge_functions(ray, triangles, triangle)
    lowest = min(edges.u, edges.v, edges.w)
    highest = max(edges.u, edges.v, edges.w)
    # This is `lowest < 0 and highest > 0` as a single branch, which is nearly always taken and so is well predicted.
    if min(-lowest, highest) > 0:
        return hit

    t = hit_distance(ray, edges)
    # A tie goes to the lower index, so that the result does not depend on the order of the tests.
    if t > ray.t_min and (t < hit.t or (t == hit.t and triangle < hit.triangle)):
        return Hit(widen(triangle), t)
    return hit


@inline
def intersect_leaf(tree: Any, first: int, count: int, ray: ShearedRay, hit: Hit, any_hit: bool) -> tuple[Hit, int]:
    """Test the `tree.triangles` that a run of `tree.items` lists. Returns the nearest hit and the number of tests."""
    for item in range(count):
        triangle = tree.items[unsigned(first + item)]
        hit = intersect_triangle(ray, tree.triangles, triangle, hit)
        if any_hit and hit.triangle >= 0:
            return hit, item + 1
    return hit, widen(count)


@inline
def edge_functions(ray: ShearedRay, triangles: Array, triangle: int) -> EdgeFunctions:
    a = _load_vertex(ray, triangles, triangle, 0)
    b = _load_vertex(ray, triangles, triangle, 1)
    c = _load_vertex(ray, triangles, triangle, 2)
    return edge_functions_of(ray, a, b, c)


@inline
def edge_functions_of(ray: ShearedRay, a: Vertex, b: Vertex, c: Vertex) -> EdgeFunctions:
    """Two triangles compute the same number for an edge that they share, so no ray can pass between them."""
    ax, ay, az = _shear_vertex(ray, a)
    bx, by, bz = _shear_vertex(ray, b)
    cx, cy, cz = _shear_vertex(ray, c)
    u = cx * by - cy * bx
    v = ax * cy - ay * cx
    w = bx * ay - by * ax
    return EdgeFunctions(u, v, w, (az, bz, cz))


@inline
def hit_distance(ray: ShearedRay, edges: EdgeFunctions) -> Any:
    """The t at which the ray meets the triangle's plane: the vertices' depths, interpolated."""
    u, v, w, depths = edges
    return (u * depths[0] + v * depths[1] + w * depths[2]) * ray.shear[2] / (u + v + w)


@inline
def _load_vertex(ray: ShearedRay, triangles: Array, triangle: int, vertex: int) -> Vertex:
    row = unsigned(triangle)
    x = triangles[row, vertex, unsigned(ray.axes[0])]
    y = triangles[row, vertex, unsigned(ray.axes[1])]
    z = triangles[row, vertex, unsigned(ray.axes[2])]
    return x, y, z


@inline
def _shear_vertex(ray: ShearedRay, vertex: Vertex) -> Vertex:
    x = vertex[0] - ray.origin[0]
    y = vertex[1] - ray.origin[1]
    z = vertex[2] - ray.origin[2]
    return x - ray.shear[0] * z, y - ray.shear[1] * z, z


@kernel
def intersect_every_triangle(origins: Array, directions: Array, points: Array, faces: Array) -> Array:
    """The t at which one ray meets each triangle of an indexed mesh, or infinity where it misses."""
    ray = load_ray(origins, directions, 0)
    distances = np.empty(len(faces))
    triangle = np.empty((1, 3, 3))
    for face in range(len(faces)):
        for vertex in range(3):
            for axis in range(3):
                triangle[0, vertex, axis] = points[faces[face, vertex], axis]
        distances[face] = intersect_triangle(ray.sheared, triangle, 0, Hit(NO_TRIANGLE, np.inf)).t
    return distances

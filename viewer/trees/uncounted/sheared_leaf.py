"""A leaf's triangles in the sheared space of a ray, in float32, with a bound on the rounding error.

The space is that of `trace.intersect`: the ray starts at (0, 0, 0) and runs along z. Here z is also mirrored if need
be, so that the ray runs up it, and a point's z is then its scaled t, as in `boxtree.slabs`.

Rounding moves each vertex by less than `error`. So if the ray truly hits a triangle, it passes within `error` of the
rounded one, and no edge function is on the wrong side of zero by more than `error` times the edge's length.
"""

from typing import NamedTuple

from viewer.base.corner_lanes import greatest_of, least_of
from viewer.base.jit import inline
from viewer.base.simd import Lanes, maximum, minimum, multiply_add
from viewer.trees.boxtree.slabs import single
from viewer.trees.trace.intersect import Vector
from viewer.trees.uncounted.layout import WideTree, first_line, load_line

#: The error as a share of the coordinates' size. One rounding is 6e-8 of it, and fewer than twenty add up in a result:
#: those of the vertex, the origin, the slopes, the shear and the products that follow.
RELATIVE_ERROR = single(1.25e-6)
#: Products that are smaller than this may have been rounded to zero.
UNDERFLOW = single(1e-36)

Points = tuple[Lanes, Lanes, Lanes]


class Shear(NamedTuple):
    """The transform to a ray's space. Its numbers are float32."""

    axes: tuple[int, int, int]  # the axes that become x, y and z
    origin: Vector  # in the order of `axes`
    z_sign: float  # of the direction
    slope_x: float  # the change in x for each unit of scaled t
    slope_y: float
    origin_size: float  # the largest magnitude of a coordinate of the origin


class ShearedLeaf(NamedTuple):
    a: Points
    b: Points
    c: Points
    low: Points  # this and `high` are the corners of each triangle's box
    high: Points
    error: Lanes


@inline
def shear_leaf(tree: WideTree, leaf: int, shear: Shear) -> ShearedLeaf:
    line = first_line(leaf)
    a = _shear_vertices(tree, line, shear)
    b = _shear_vertices(tree, line + 3, shear)
    c = _shear_vertices(tree, line + 6, shear)
    low = least_of(a[0], b[0], c[0]), least_of(a[1], b[1], c[1]), least_of(a[2], b[2], c[2])
    high = greatest_of(a[0], b[0], c[0]), greatest_of(a[1], b[1], c[1]), greatest_of(a[2], b[2], c[2])

    sideways = maximum(maximum(high[0], high[1]), -minimum(low[0], low[1]))
    along = maximum(high[2], -low[2])
    size = multiply_add(sideways, 2.0, along) + shear.origin_size
    return ShearedLeaf(a, b, c, low, high, multiply_add(size, RELATIVE_ERROR, UNDERFLOW))


@inline
def _shear_vertices(tree: WideTree, line: int, shear: Shear) -> Points:
    x = load_line(tree.rows, line + shear.axes[0]) - shear.origin[0]
    y = load_line(tree.rows, line + shear.axes[1]) - shear.origin[1]
    z = (load_line(tree.rows, line + shear.axes[2]) - shear.origin[2]) * shear.z_sign
    return multiply_add(z, -shear.slope_x, x), multiply_add(z, -shear.slope_y, y), z

"""The triangle soup that a builder is given: triangles with no shared vertices or other structure."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array, enclosing_box, far_off_origin
from viewer.base.errors import SettingError
from viewer.base.memory import aligned_empty
from viewer.base.threads import parallel_map
from viewer.trees.records import Objects

#: Larger coordinates, like those that are not finite, keep a triangle out of every tree.
MAX_COORDINATE = 1e37
#: Few enough triangles that those just copied are still in the cache when their box is found.
TRIANGLES_PER_TASK = 32_768


def as_triangles(given: ArrayLike) -> Array:
    """A float64 copy, checked for shape."""
    return np.array(_checked_shape(given), float, order="C")


def _checked_shape(given: ArrayLike) -> Array:
    """An array of floats is taken as it is, and anything else is converted."""
    is_float32 = isinstance(given, np.ndarray) and given.dtype == np.float32
    triangles = np.asarray(given, np.float32 if is_float32 else float)
    if triangles.shape[1:] != (3, 3):
        raise SettingError(f"triangles must have the shape (n, 3, 3), not {triangles.shape}")
    return triangles


def _copy_and_box(given: ArrayLike) -> tuple[Array, Array]:
    """What `as_triangles` gives, and its AABB, in one pass on all cores."""
    source = _checked_shape(given)
    triangles = aligned_empty(source.shape, float)

    def copy(start: int) -> Array:
        chunk = slice(start, start + TRIANGLES_PER_TASK)
        with np.errstate(invalid="ignore"):  # a file may hold signalling NaNs
            triangles[chunk] = source[chunk]
            return enclosing_box(source[chunk])

    boxes = parallel_map(copy, range(0, len(source), TRIANGLES_PER_TASK))
    return triangles, enclosing_box(np.array(boxes))


class Soup(NamedTuple):
    """Triangles made ready for a builder: float64, and measured from an origin that keeps their digits."""

    triangles: Array
    origin: Array
    usable: Array  # the numbers of the triangles whose coordinates are all within MAX_COORDINATE
    box: Array  # the AABB of the usable triangles
    objects: Objects | None = None  # without them, each triangle is a static object

    @classmethod
    def of(cls, given: ArrayLike, objects: Objects | None = None) -> "Soup":
        triangles, box = _copy_and_box(given)
        usable = np.arange(len(triangles), dtype=np.int32)
        if not (np.abs(box) < MAX_COORDINATE).all():
            usable = usable[(np.abs(triangles) < MAX_COORDINATE).all(axis=(1, 2))]
            box = enclosing_box(triangles[usable])
        origin = far_off_origin(box)
        if origin.any():
            triangles -= origin
        return cls(triangles, origin, usable, box - origin).grouped(objects)

    def grouped(self, objects: Objects | None) -> "Soup":
        return self._replace(objects=_checked(objects, len(self.triangles))) if objects else self

    def owners(self) -> Array:
        """The object of each usable triangle."""
        return self.objects.starts.searchsorted(self.usable, "right") - 1 if self.objects else self.usable


def _checked(objects: Objects, triangle_count: int) -> Objects:
    starts = np.asarray(objects.starts, np.int64)
    loose = np.asarray(objects.loose, bool)
    if loose.ndim != 1 or starts.shape != (len(loose) + 1,):
        raise SettingError("objects need one more start than they have `loose` flags")
    if starts[0] or starts[-1] != triangle_count or (np.diff(starts) < 0).any():
        raise SettingError(f"the objects' starts must rise from 0 to the number of triangles, {triangle_count:,}")
    return Objects(starts, loose)

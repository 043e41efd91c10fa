"""Joining vertices that lie in one place. glTF splits them wherever a normal or a texture coordinate jumps."""

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.base.tables import number_rows

#: A coordinate below this share of its mesh's size is taken for zero. Generators leave sin(2 pi) along their seams.
ROUNDING = 2.0**-22


def weld(triangles: ArrayLike) -> tuple[Array, Array]:
    """The distinct points (v, 3) of triangles (n, 3, 3), and the faces (n, 3) that refer to them."""
    given = np.asarray(triangles, float)
    if given.shape[1:] != (3, 3) or not np.isfinite(given).all():
        raise SettingError("triangles must be an (n, 3, 3) array of finite numbers")
    corners = given.reshape(-1, 3)
    numbers, firsts = number_places(corners, np.array([len(corners)]))
    return corners[firsts], numbers.reshape(-1, 3)


def number_places(points: Array, counts: Array) -> tuple[Array, Array]:
    """As `number_rows`, for the points of several meshes laid end to end. Different meshes share nothing."""
    counts = counts[counts > 0]
    starts = np.cumsum(counts) - counts
    extents = [np.maximum.reduceat(axis, starts) - np.minimum.reduceat(axis, starts) for axis in points.T]
    noise_level = np.repeat(ROUNDING * np.max(extents, axis=0), counts)

    # The fourth column is the mesh's number, which keeps the points of different meshes apart.
    rows = np.empty((len(points), 4), points.dtype)
    rows[:, :3] = np.where(np.abs(points) < noise_level[:, None], 0, points)
    rows[:, 3] = np.repeat(np.arange(len(counts)), counts)
    numbers, firsts = number_rows(rows)
    return numbers.view(np.uint32), firsts

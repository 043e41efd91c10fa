"""Checking the faces that a caller gives."""

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.base.errors import SettingError

MAX_VERTICES = 2**30


def checked_faces(faces: ArrayLike) -> Array:
    given = np.asarray(faces)
    is_integer_table = given.shape[1:] == (3,) and given.dtype.kind in "iu"
    if not is_integer_table or (given.dtype.kind == "i" and given.min(initial=0) < 0):
        raise SettingError("faces must be an (n, 3) array of vertex numbers")
    return given


def flat_indices(faces: ArrayLike) -> tuple[Array, int]:
    """The faces end to end, as kernels take them, and the number of vertices."""
    given = checked_faces(faces)
    highest = int(given.max(initial=0))
    if highest >= MAX_VERTICES:
        raise SettingError(f"vertex {highest:,} is past the limit of {MAX_VERTICES:,}")
    # Numba would compile each kernel a second time for a read-only array, so it must be writable.
    return np.require(given.ravel(), np.uint32, "W"), highest + 1


def proper_faces(faces: Array) -> Array:
    """For each face, whether its three vertices differ."""
    a, b, c = faces.T
    return np.asarray((a != b) & (b != c) & (c != a))

"""Normals computed from the faces."""

import numpy as np

from viewer.base.arrays import Array, unit


def area_normals(triangles: Array) -> Array:
    """The normals of triangles (..., 3, 3), each as long as twice its triangle's area."""
    return np.cross(triangles[..., 1, :] - triangles[..., 0, :], triangles[..., 2, :] - triangles[..., 0, :])


def face_normals(triangles: Array) -> Array:
    """Of triangles (n, 3, 3) that are counter-clockwise from the front. One with no area gets zero."""
    return unit(area_normals(triangles))


def smooth_normals(points: Array, faces: Array) -> Array:
    """For each point, the mean normal of its faces, weighted by angle so that the triangulation does not matter."""
    triangles = np.asarray(points, float).take(faces, axis=0)
    leaving = unit(np.roll(triangles, -1, axis=1) - triangles)  # along the side that starts at each corner
    arriving = np.roll(leaving, 1, axis=1)
    angles = np.arccos(-np.einsum("nci,nci->nc", leaving, arriving).clip(-1, 1))

    corners = faces.ravel().astype(np.intp)
    normals = face_normals(triangles)
    sums = [np.bincount(corners, (angles * normals[:, axis, None]).ravel(), len(points)) for axis in range(3)]
    total = np.stack(sums, axis=1)

    # Faces that lie back to back cancel, and what is left is only rounding noise.
    significant = np.abs(total).max(axis=1, keepdims=True) > 1e-6
    return unit(total * significant)

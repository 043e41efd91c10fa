"""Normals computed from the faces."""

import numpy as np

from viewer.base.arrays import Array, unit


def face_normals(triangles: Array) -> Array:
    """Of triangles (n, 3, 3) that are counter-clockwise from the front. One with no area gets zero."""
    return unit(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))


def smooth_normals(points: Array, faces: Array) -> Array:
    """For each point, the mean normal of its faces. They are weighted by angle, so triangulation makes no odds."""
    triangles = np.asarray(points, float).take(faces, axis=0)
    sides = unit(np.roll(triangles, -1, axis=1) - triangles)
    angles = np.arccos(-np.einsum("nci,nci->nc", sides, np.roll(sides, 1, axis=1)).clip(-1, 1))
    corners = faces.ravel().astype(np.intp)
    sums = [np.bincount(corners, (angles * axis[:, None]).ravel(), len(points)) for axis in face_normals(triangles).T]
    total = np.stack(sums, axis=1)
    return unit(total * (np.abs(total).max(axis=1, keepdims=True) > 1e-6))  # faces back to back leave only noise

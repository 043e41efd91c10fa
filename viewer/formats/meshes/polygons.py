"""Cutting the polygons of a mesh into triangles, which take each polygon's place in the order."""

import mapbox_earcut
import numpy as np

from viewer.base.arrays import Array, offsets, ranges
from viewer.mesh.normals import area_normals

_CORNERS_A_BLOCK = 1 << 15  # so that the arrays of a block fit in the cache
_ALONG_FIRST_DIAGONAL = np.array([[0, 1, 2], [0, 2, 3]])
_ALONG_SECOND_DIAGONAL = np.array([[0, 1, 3], [1, 2, 3]])


def triangle_counts(sides: Array) -> Array:
    """A polygon with n sides always gives n - 2 triangles, and one with fewer than three gives none."""
    return np.asarray(np.maximum(sides - 2, 0))


def triangulate(positions: Array, corners: Array, sides: Array) -> Array:
    """Triangles, as rows of three vertices. `corners` lists the vertices of one polygon after another."""
    if (sides == 3).all():
        return corners.reshape(-1, 3)
    counts = triangle_counts(sides)
    first_corners = offsets(sides)[:-1]
    first_triangles = offsets(counts)[:-1]
    triangles = np.empty((counts.sum(), 3), corners.dtype)
    for size in np.flatnonzero(np.bincount(sides[sides >= 3])).tolist():
        polygons = np.flatnonzero(sides == size)
        for block in np.array_split(polygons, min(len(polygons), len(polygons) * size // _CORNERS_A_BLOCK + 1)):
            starts = first_corners[block]
            if size == 3:
                cuts = np.arange(3)
            else:
                outlines = positions[corners[starts[:, None] + np.arange(size)]]
                cuts = _cut_quads(outlines) if size == 4 else _cut_polygons(outlines)
            rows = ranges(first_triangles[block], counts[block])
            triangles[rows] = corners[starts[:, None, None] + cuts].reshape(-1, 3)
    return triangles


def _is_folded(outlines: Array, cut: Array) -> Array:
    """For each polygon, whether this cut gives a triangle that faces the other way than another."""
    normals = area_normals(outlines[:, cut])
    largest = np.square(normals).sum(axis=2).argmax(axis=1)
    facing = normals[np.arange(len(normals)), largest]
    return np.asarray((np.einsum("ptk,pk->pt", normals, facing) < 0).any(axis=1))


def _cut_quads(outlines: Array) -> Array:
    """Along the shorter diagonal, as tinyobjloader does in most tracers, unless that lies outside the quad."""
    first_length = np.square(outlines[:, 2] - outlines[:, 0]).sum(axis=1)
    second_length = np.square(outlines[:, 3] - outlines[:, 1]).sum(axis=1)
    first_folds = _is_folded(outlines, _ALONG_FIRST_DIAGONAL)
    second_folds = _is_folded(outlines, _ALONG_SECOND_DIAGONAL)
    takes_first = np.where(first_folds == second_folds, first_length < second_length, second_folds)
    return np.where(takes_first[:, None, None], _ALONG_FIRST_DIAGONAL, _ALONG_SECOND_DIAGONAL)


def _cut_polygons(outlines: Array) -> Array:
    """Into a fan, or by clipping ears where a fan would fold over."""
    seconds = np.arange(1, outlines.shape[1] - 1)
    fan = np.column_stack([np.zeros_like(seconds), seconds, seconds + 1])
    cuts = np.tile(fan, (len(outlines), 1, 1))
    for polygon in np.flatnonzero(_is_folded(outlines, fan)):
        outline = outlines[polygon]
        normal = area_normals(outline[fan]).sum(axis=0)
        flat = np.delete(outline, np.abs(normal).argmax(), axis=1)
        rings = np.array([len(flat)], np.uint32)
        ears = mapbox_earcut.triangulate_float64(np.ascontiguousarray(flat, float), rings).reshape(-1, 3)
        if area_normals(outline[ears]).sum(axis=0) @ normal < 0:
            ears = ears[:, ::-1]
        cuts[polygon] = 0  # earcut drops triangles of no area, so some rows may stay degenerate
        cuts[polygon, : len(ears)] = ears
    return cuts

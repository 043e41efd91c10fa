"""A lower bound on the cuts that any exact order needs, from the triangles that really pass through each other."""

from collections import defaultdict

import numba
import numpy as np


def fewest_cuts(triangles, sliver=1e-6):
    """Count the crossing pairs of which no two could share a cut.

    Of two triangles that cross, one has to be cut by the other's plane. One cut may settle several such pairs, if their
    other triangles are coplanar.
    """
    tolerance = sliver * np.ptp(triangles.reshape(-1, 3), axis=0).max()
    triangles = triangles[np.argsort(triangles[:, :, 0].min(axis=1))]
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)
    partners = defaultdict(list)  # for each triangle, those that it has been counted with

    def could_share(cut, cutter):
        return any(abs(normals[cutter] @ normals[other]) > 0.9999 for other in partners[cut])

    count = 0
    for a, b in _crossing_pairs(triangles, normals, triangles.min(axis=1), triangles.max(axis=1), tolerance):
        if not could_share(a, b) and not could_share(b, a):
            partners[a].append(b)
            partners[b].append(a)
            count += 1
    return count


@numba.njit
def _crossing_pairs(triangles, normals, low, high, tolerance):
    """Sweep and prune along x, by which the triangles are sorted.

    Two triangles cross if they cover a common stretch of the line in which their planes meet.
    """
    pairs = []
    for a in range(len(triangles)):
        for b in range(a + 1, len(triangles)):
            if low[b, 0] > high[a, 0]:
                break
            if low[b, 1] > high[a, 1] or low[a, 1] > high[b, 1] or low[b, 2] > high[a, 2] or low[a, 2] > high[b, 2]:
                continue
            line = np.cross(normals[a], normals[b])
            a_start, a_end = _span(triangles[a], normals[b], triangles[b, 0], line, tolerance)
            b_start, b_end = _span(triangles[b], normals[a], triangles[a, 0], line, tolerance)
            if min(a_end, b_end) - max(a_start, b_start) > tolerance:
                pairs.append((a, b))
    return pairs


@numba.njit
def _span(triangle, normal, point, line, tolerance):
    """The stretch of a line in which a triangle passes through a plane. It is empty if the triangle does not."""
    heights = ((triangle - point) * normal).sum(axis=1)
    places = (triangle * line).sum(axis=1)
    start = np.inf
    end = -np.inf
    if heights.min() < -tolerance and heights.max() > tolerance:
        for corner in range(3):
            previous = corner - 1
            if (heights[corner] > 0) != (heights[previous] > 0):
                share = heights[corner] / (heights[corner] - heights[previous])
                place = places[corner] + share * (places[previous] - places[corner])
                start = min(start, place)
                end = max(end, place)
    return start, end

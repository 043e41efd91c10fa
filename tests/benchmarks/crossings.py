"""A lower bound on the cuts that any exact order needs, from the triangles that really pass through each other."""

import numba
import numpy as np


def fewest_cuts(triangles, sliver=1e-6):
    """Of two triangles that cross, one has to be cut by the other's plane. One cut may settle several such pairs, if
    their other triangles are coplanar. So this counts pairs of which no two could share a cut."""
    slack = sliver * np.ptp(triangles.reshape(-1, 3), axis=0).max()
    triangles = triangles[np.argsort(triangles[:, :, 0].min(axis=1))]
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)
    pairs = _crossing_pairs(triangles, normals, triangles.min(axis=1), triangles.max(axis=1), slack)
    cutters, count = {}, 0

    def could_share(cut, by):
        return any(abs(normals[by] @ normals[other]) > 0.9999 for other in cutters.get(cut, ()))

    for one, other in pairs:
        if not could_share(one, other) and not could_share(other, one):
            cutters.setdefault(one, []).append(other)
            cutters.setdefault(other, []).append(one)
            count += 1
    return count


@numba.njit
def _crossing_pairs(triangles, normals, low, high, slack):
    pairs = []
    for a in range(len(triangles)):
        for b in range(a + 1, len(triangles)):
            if low[b, 0] > high[a, 0]:
                break
            if low[b, 1] > high[a, 1] or low[a, 1] > high[b, 1] or low[b, 2] > high[a, 2] or low[a, 2] > high[b, 2]:
                continue
            line = np.cross(normals[a], normals[b])
            start, end = _span(triangles[a], normals[b], triangles[b, 0], line, slack)
            other_start, other_end = _span(triangles[b], normals[a], triangles[a, 0], line, slack)
            if min(end, other_end) - max(start, other_start) > slack:
                pairs.append((a, b))
    return pairs


@numba.njit
def _span(triangle, normal, point, line, slack):
    """The stretch of a line in which a triangle passes through a plane."""
    heights, places = ((triangle - point) * normal).sum(axis=1), (triangle * line).sum(axis=1)
    start, end = np.inf, -np.inf
    if heights.min() < -slack and heights.max() > slack:
        for k in range(3):
            if (heights[k] > 0) != (heights[k - 1] > 0):
                place = places[k] + (places[k - 1] - places[k]) * heights[k] / (heights[k] - heights[k - 1])
                start, end = min(start, place), max(end, place)
    return start, end

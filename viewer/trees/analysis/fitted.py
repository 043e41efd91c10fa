"""The boxes that a tree's nodes would have if each just fitted the triangles below it."""

from functools import reduce

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.hierarchy import Hierarchy

#: Multiplying the difference of two boxes by this makes it positive on each side where the first reaches farther out.
OUTWARDS = np.array([[-1.0], [1.0]])


def triangle_boxes(triangles: Array) -> Array:
    """The AABB (n, 2, 3) of each triangle."""
    corners = triangles.transpose(1, 0, 2)
    return np.stack([reduce(np.minimum, corners), reduce(np.maximum, corners)], axis=1)


def fitted_boxes(tree: Hierarchy) -> Array:
    """A node with no triangles below it gets the empty box, from +inf to -inf.

    A triangle that several nodes hold was split among them, so each answers only for the part inside its own box.
    """
    dfs = tree.depth_first
    pieces = triangle_boxes(tree.soup.triangles)[dfs.references]
    is_split = np.bincount(dfs.references)[dfs.references] > 1
    limits = tree.boxes[dfs.holders[is_split]]
    pieces[is_split] = np.clip(pieces[is_split], limits[:, :1], limits[:, 1:])
    pieces[~np.isfinite(pieces).all(axis=(1, 2))] = np.nan  # `fmin` and `fmax` pass over these

    low = np.full((len(tree.children), 3), np.inf)
    high = np.full((len(tree.children), 3), -np.inf)
    holders = dfs.order[tree.count[dfs.order] > 0]
    if len(holders):
        starts = dfs.before[dfs.place[holders]]
        low[holders] = np.fmin.reduceat(pieces[:, 0], starts)
        high[holders] = np.fmax.reduceat(pieces[:, 1], starts)

    for level in reversed(tree.levels):
        for children in tree.children[level].T:
            parents = level[children >= 0]
            present = children[children >= 0]
            low[parents] = np.fmin(low[parents], low[present])
            high[parents] = np.fmax(high[parents], high[present])
    return np.stack([low, high], axis=1)

"""All the bottom trees of a two-level tree, kept as one box tree in object space.

Extra nodes, the *joints*, tie the trees' roots together. No ray and no view meets them. They are there so that the
code which checks, indexes and validates one tree does so for all the bottom trees at once.

Node 0 of a tree is its root, so the first joint takes that number, and the bottom node 0 moves to the end. Every other
bottom node keeps the number that it has in the user's own arrays.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, enclosing_box
from viewer.trees.boxtree.tree import BoxTree
from viewer.trees.soup import MAX_COORDINATE


class Forest(NamedTuple):
    tree: BoxTree
    size: int  # the bottom nodes are those from 1 to this; the rest are joints
    roots: Array  # for each mesh

    def is_joint(self, node: int) -> bool:
        return not 1 <= node <= self.size


def renumbered(nodes: Array, size: int) -> Array:
    """The forest's numbers for some of the `size` bottom nodes."""
    return np.where(nodes == 0, size, nodes)


def joined(tables: Mapping[str, Array], roots: Array) -> dict[str, Array]:
    """The node arrays of the forest, from those of the bottom trees laid end to end, and their roots."""
    size, width = tables["children"].shape
    links = np.full((size, max(width, 2)), -1, np.int64)
    links[:, :width] = renumbered(tables["children"].astype(np.int64), size)
    joint_links = _joint_links(renumbered(roots, size), size, links.shape[1])

    corners = tables["bounds"][roots].reshape(-1, 3)
    box = enclosing_box(corners[(np.abs(corners) < MAX_COORDINATE).all(axis=1)])

    def with_joints(bottom: Array, joints: Array) -> Array:
        return np.concatenate([joints[:1], bottom[1:], bottom[:1], joints[1:]], dtype=bottom.dtype, casting="unsafe")

    nothing = np.zeros(len(joint_links), int)
    forest = {name: with_joints(tables[name], nothing) for name in ("first", "count", "axis") if name in tables}
    forest["children"] = with_joints(links, joint_links)
    forest["bounds"] = with_joints(tables["bounds"], np.tile(box, (len(joint_links), 1, 1)))
    return forest


def _joint_links(roots: Array, size: int, width: int) -> Array:
    """The joints and then the roots form a heap, in which entry k has the children from `width * k + 1` on."""
    joint_count = max(math.ceil((len(roots) - 1) / (width - 1)), 1)
    links = np.full(joint_count * width, -1, np.int64)
    below_first = np.concatenate([size + np.arange(1, joint_count), roots])
    links[: len(below_first)] = below_first
    return links.reshape(joint_count, width)


def without_joints(forest: Forest) -> dict[str, Array]:
    """The inverse of `joined`, for a forest that was built here."""
    rows = renumbered(np.arange(forest.size), forest.size)
    tables = {name: table if name == "items" else table[rows] for name, table in forest.tree.tables().items()}
    tables["children"][tables["children"] == forest.size] = 0
    return tables

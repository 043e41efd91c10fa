"""The choice of plane at one node, for the debugger to show.

A tree does not store the planes that lost. The builder is deterministic, so it is run again along the path from the
root to the node, with its log turned on.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.simd import WIDTH
from viewer.trees.bsp.candidates import FAMILIES
from viewer.trees.bsp.fragments import Faces
from viewer.trees.bsp.sample import SAMPLE_SIZE
from viewer.trees.bsp.select_plane import (
    AT_RANDOM,
    BY_AXIS,
    BY_COST,
    CUT_COST,
    IN_INPUT_ORDER,
    LOG_ENTRY,
    MAX_EFFORT,
    MAX_ROUNDS,
    Search,
)
from viewer.trees.bsp.top_down import Rules, build_subtree, root_task
from viewer.trees.io.index_checks import require
from viewer.trees.parameters import PARAMETER_RANGES
from viewer.trees.planetree.tree import PlaneTree
from viewer.trees.records import Split

_COST = f"behind^1.25 + front^1.25 + {CUT_COST} cuts"
_RULES = {
    BY_COST: "The cheapest plane. Cuts of polygons that pass through a face are refunded to that face.",
    BY_AXIS: "The cheapest axis plane. Another is taken if none separates anything, or all cut too much.",
    AT_RANDOM: "A random face's plane.",
    IN_INPUT_ORDER: "The first face's plane.",
}


class BuildConfig(NamedTuple):
    """All that the builder's choices depended on, besides the triangles and their slack. Files call it the recipe."""

    strategy: int
    effort: int
    leaf_size: int
    seed: int

    @classmethod
    def from_table(cls, row: Array) -> "BuildConfig | None":
        """A tree that was not built here has an empty row."""
        if not len(row):
            return None
        _, max_leaf_size = PARAMETER_RANGES["leaf_size"]
        _, max_tries = PARAMETER_RANGES["tries"]
        low = cls(strategy=BY_COST, effort=1, leaf_size=1, seed=0)
        high = cls(strategy=IN_INPUT_ORDER, effort=MAX_EFFORT, leaf_size=int(max_leaf_size), seed=int(max_tries))
        require(len(row) == len(low) and ((low <= row) & (row <= high)).all(), "its recipe is out of range")
        return cls(*row.tolist())


def replay_split(tree: PlaneTree, faces: Faces, config: BuildConfig, node: int, coarse: bool) -> Split | None:
    """None for a leaf, or if this builder would not have made that tree. `Search` explains `coarse`."""
    if tree.nodes[node]["split"] < 0:
        return None
    log = np.empty(1 + MAX_ROUNDS * config.effort * WIDTH, LOG_ENTRY)
    rules = Rules(Search(config.strategy, config.effort, config.leaf_size, log, coarse))
    task = root_task(tree.soup, faces, config.seed)

    path = list(tree.path_to(node))
    for depth, ancestor in enumerate(path):
        log["cost"] = np.nan
        piece = build_subtree(task, faces, rules, whole=False)
        if not piece.pending or piece.tables.planes[0] != tree.planes[tree.nodes[ancestor]["split"]]:
            return None
        if ancestor != node:
            side = path[depth + 1] - tree.nodes[ancestor]["child"]
            _, task, _ = piece.pending[side]

    world_plane = np.array(piece.tables.planes[0].item())
    world_plane[3] -= world_plane[:3] @ tree.soup.origin
    return _describe(log, config, task.size, world_plane)


def _describe(log: Array, config: BuildConfig, polygon_count: int, plane: Array) -> Split:
    """Turn the search's log into one curve of costs for each family of candidate planes."""
    candidates = np.unique(log[np.isfinite(log["cost"])])
    curves = {}
    for family, name in enumerate(FAMILIES):
        rows = candidates[candidates["family"] == family]
        if len(rows):
            curves[name] = rows["in_front"].astype(float), rows["cost"].astype(float)

    rule = _RULES[config.strategy]
    if polygon_count > max(SAMPLE_SIZE, config.leaf_size):
        rule += f" Costs are for a sample of {SAMPLE_SIZE}."
    cost_name = _COST
    if config.strategy not in (BY_COST, BY_AXIS):
        cost_name += " (for comparison only)"
    taken = log[0]
    chosen = FAMILIES[taken["family"]], float(taken["in_front"]), float(taken["cost"])
    return Split(rule, cost_name, "share of the polygons in front", curves, chosen, None, plane)

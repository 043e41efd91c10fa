"""The choice at one node, made again by the builder itself with its log turned on."""

import numpy as np

from viewer.base.simd import WIDTH
from viewer.trees.bsp import select_plane
from viewer.trees.bsp.build import Rules, grow_piece, root_task
from viewer.trees.bsp.candidates import FAMILIES
from viewer.trees.bsp.sample import SAMPLE_SIZE
from viewer.trees.bsp.select_plane import MAX_ROUNDS, WEIGHED, Search
from viewer.trees.bsp.tree import Bsp, BuildConfig
from viewer.trees.records import Split

_COST = f"behind^1.25 + front^1.25 + {select_plane.CUT_COST} cuts"
_RULES = {
    select_plane.BY_COST: "The cheapest plane. Cuts of polygons that pass through a face are refunded to that face.",
    select_plane.BY_AXIS: "The cheapest axis plane. Another is taken if none separates anything, or all cut too much.",
    select_plane.AT_RANDOM: "A random face's plane.",
    select_plane.IN_INPUT_ORDER: "The first face's plane.",
}


def replay_split(tree: Bsp, recipe: BuildConfig, node: int) -> Split | None:
    """None for a leaf, or if this builder would not have made that tree."""
    if tree.nodes[node]["split"] < 0:
        return None
    path = list(tree.path_to(node))[::-1]
    log = np.empty(1 + MAX_ROUNDS * recipe.effort * WIDTH, WEIGHED)
    rules = Rules(Search(recipe.strategy, recipe.effort, recipe.leaf_size, log, coarse=tree.overshoot is None))
    task = root_task(tree.soup, tree.faces, recipe.seed)
    while path:
        at, log["cost"] = path.pop(), np.nan
        piece = grow_piece(task, tree.faces, rules, False)
        if not piece.pending or piece.tables.planes[0] != tree.planes[tree.nodes[at]["split"]]:
            return None
        if path:
            task = piece.pending[path[-1] - tree.nodes[at]["child"]][1]

    taken, weighed = log[0], np.unique(log[np.isfinite(log["cost"])])
    curves = {
        name: (rows["in_front"].astype(float), rows["cost"].astype(float))
        for family, name in enumerate(FAMILIES)
        if len(rows := weighed[weighed["family"] == family])
    }
    plane = np.array(piece.tables.planes[0].item())
    plane[3] -= plane[:3] @ tree.soup.origin
    cost_name = (
        _COST if recipe.strategy in (select_plane.BY_COST, select_plane.BY_AXIS) else f"{_COST} (for comparison only)"
    )
    sampled = f" Costs are for a sample of {SAMPLE_SIZE}." * (task.size > max(SAMPLE_SIZE, recipe.leaf_size))
    chosen = FAMILIES[taken["family"]], float(taken["in_front"]), float(taken["cost"])
    return Split(
        _RULES[recipe.strategy] + sampled, cost_name, "share of the polygons in front", curves, chosen, None, plane
    )

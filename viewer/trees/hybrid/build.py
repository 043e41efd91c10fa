"""Builds a hybrid, as game engines do: coarse cells, a BSP over each cell's static geometry, and a BVH over the rest.

The walls of the coarse cells are the top planes of the BSP, so a ray meets those cells in order, as it does any others.
"""

from collections.abc import Mapping

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.bsp import build as bsp
from viewer.trees.bsp.fragments import Faces
from viewer.trees.bsp.top_down import Rules, Tables, Task, build_subtree
from viewer.trees.building.parallel import LEAF, NODE, Subtree
from viewer.trees.bvh import build as bvh
from viewer.trees.hybrid.coarse import Block, CoarseGrid
from viewer.trees.hybrid.tree import LOOSE_PREFIX, Hybrid
from viewer.trees.io.index_checks import require, table
from viewer.trees.parameters import Parameters
from viewer.trees.planetree.tree import PlaneTree
from viewer.trees.soup import Soup

#: A tree of one split. Given to the BSP builder as its guide, it makes the builder use our plane.
_ONE_PLANE = np.array([(0, 1, 0, 0), (LEAF, -1, 0, 0), (LEAF, -1, 0, 0)], NODE)


def restore(soup: Soup, tables: Mapping[str, Array]) -> Hybrid:
    static = PlaneTree.from_tables(soup, tables)
    slack = table(tables, "slack", float)
    coarse_levels = table(tables, "coarse_levels", np.int32)
    require(len(slack) == len(coarse_levels) == 1, "its tables differ in length")
    static.slack = float(slack[0])
    loose_tables = {name.removeprefix(LOOSE_PREFIX): tables[name] for name in tables if name.startswith(LOOSE_PREFIX)}
    loose = bvh.restore(soup, loose_tables) if loose_tables else None
    return Hybrid(soup, loose, static, int(coarse_levels[0]))


def build(soup: Soup, method: str, parameters: Parameters) -> Hybrid:
    is_loose = soup.objects.loose[soup.owners()] if soup.objects else np.zeros(len(soup.usable), bool)
    loose = None
    if is_loose.any():
        loose = bvh.build(soup._replace(usable=soup.usable[is_loose]), "sah", parameters)
    tree, coarse_levels = _build_static(soup._replace(usable=soup.usable[~is_loose]), method, parameters)
    static = PlaneTree(soup, tree.nodes, tree.planes, tree.items, tree.slack)
    return Hybrid(soup, loose, static, coarse_levels)


def _build_static(soup: Soup, method: str, parameters: Parameters) -> tuple[PlaneTree, int]:
    """A BSP whose top planes are the coarse walls, and the number of levels that those take."""
    coarse = CoarseGrid.of(soup, method, parameters.cells)
    # The block of each task that is still among the coarse cells. A task is known by its seed, and the root's is 0.
    blocks = {0: Block((0, 0, 0), coarse.shape, depth=0)}
    depths = {0}

    def step(task: Task, faces: Faces, rules: Rules, whole: bool) -> Subtree[Task, Tables]:
        block = blocks.pop(task.seed, None)
        wall = coarse.wall_in(block, task.size) if block else None
        if wall is None:
            return build_subtree(task, faces, rules, whole)
        subtree = build_subtree(task, faces, rules._replace(guide_nodes=_ONE_PLANE, guide_planes=wall.plane), False)
        for node, child_task, _ in subtree.pending:
            blocks[child_task.seed] = wall.back if node == 1 else wall.front
        depths.add(wall.back.depth)
        return subtree

    tree = bsp.build(soup, "cost", parameters, step)
    return tree, max(depths)

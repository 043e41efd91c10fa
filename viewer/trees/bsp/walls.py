"""The BSP builder, steered for a plan of walls in which a person may choose the splitting walls.

Each wall is one upright triangle that stands on y = 0, so a count of polygons is a count of walls. The tree is the
textbook's: every wall ends up in the plane of an inner node, and every leaf is empty. The ordinary builder does all the
sorting and cutting, and takes its planes from `wall_choice`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import kernel, widen
from viewer.trees.bsp import build
from viewer.trees.bsp.classify import NO_FACE, ON, Group, slack_among
from viewer.trees.bsp.fragments import Faces, Fragments, describe_faces
from viewer.trees.bsp.partition import SideCounts, mark_sides
from viewer.trees.bsp.select_plane import MAX_EFFORT, STRATEGIES, Search
from viewer.trees.bsp.top_down import Rules, Tables, Task, build_subtree, root_task
from viewer.trees.bsp.tree import Bsp
from viewer.trees.bsp.wall_choice import WallRules, cost_of
from viewer.trees.building.parallel import Subtree
from viewer.trees.geometry.polygons import Plane
from viewer.trees.parameters import Parameters
from viewer.trees.soup import Soup

PARAMETERS = Parameters(leaf_size=1, tries=1)


class SplitCost(NamedTuple):
    """What a plane does to the walls of one cell. A wall that it cuts counts on both sides."""

    wall: int | None  # the one that lies in the plane, if any does
    behind: int
    in_front: int
    cuts: int
    cost: float


def build_over_walls(triangles: Array, method: str, chosen: Sequence[int]) -> Bsp:
    """A cell is split by the earliest of the `chosen` walls that it holds. The method decides in the other cells."""

    def step(task: Task, faces: Faces, rules: Rules, whole: bool) -> Subtree[Task, Tables]:
        return build_subtree(task, faces, _over_walls(rules, chosen), whole)

    tree = build.build(Soup.of(triangles), method, PARAMETERS, step, partly=True)
    return tree.labelled("bsp", method, 0.0, PARAMETERS)


def compare_with_builder(
    triangles: Array, method: str, chosen: Sequence[int], wall: int
) -> tuple[SplitCost, SplitCost]:
    """The cost of a wall as the next after those `chosen`, and that of the method's choice in the same cell.

    If the wall has been cut, the cell is the fullest of those that hold a piece of it.
    """
    soup = Soup.of(triangles)
    faces = describe_faces(soup, PARAMETERS.sliver)
    rules = Rules(Search(STRATEGIES[method], MAX_EFFORT, PARAMETERS.leaf_size))
    cells = _cells_with(wall, root_task(soup, faces, seed=0), faces, rules, chosen)
    cell = max(cells, key=lambda task: task.size)
    builders_plane = _split(cell, faces, rules, ()).tables.planes[0]
    by_hand = _weigh(cell, faces, faces.planes[wall].item())
    by_builder = _weigh(cell, faces, builders_plane.item())
    return by_hand._replace(wall=wall), by_builder


def _cells_with(wall: int, task: Task, faces: Faces, rules: Rules, chosen: Sequence[int]) -> Iterator[Task]:
    """The cells in which a wall is left after the chosen splits, or is used up by lying in the plane of one."""
    walls = _walls_of(task)
    if wall not in walls:
        return
    deeper: list[Task] = []
    if any(each in walls for each in chosen):
        for _, child, _ in _split(task, faces, rules, chosen).pending:
            deeper += _cells_with(wall, child, faces, rules, chosen)
    yield from deeper or [task]


def _split(task: Task, faces: Faces, rules: Rules, chosen: Sequence[int]) -> Subtree[Task, Tables]:
    """Build one node."""
    return build_subtree(task, faces, _over_walls(rules, chosen), whole=False)


def _over_walls(rules: Rules, chosen: Sequence[int]) -> Rules:
    return rules._replace(walls=WallRules(apply=True, chosen=np.array(chosen, np.int64)))


def _walls_of(task: Task) -> list[int]:
    walls: list[int] = task.fetch(0.0).polygons["source"][: task.size].tolist()
    return walls


def _weigh(task: Task, faces: Faces, plane: Plane) -> SplitCost:
    sides = np.empty(task.size, np.int8)
    counts, cost = _count_sides(task.fetch(0.0), faces, plane, sides)
    walls_in_plane = (wall for wall, side in zip(_walls_of(task), sides, strict=True) if side == ON)
    return SplitCost(next(walls_in_plane, None), counts.behind, counts.in_front, counts.cuts, cost)


@kernel
def _count_sides(fragments: Fragments, faces: Faces, plane: Plane, sides: Array) -> tuple[SideCounts, float]:
    """Note each polygon's side of a plane in `sides`. Returns their counts, and the cost of that split."""
    size = len(sides)
    members = np.arange(size, dtype=np.int32)
    slack = slack_among(fragments.polygons, members, 0, size, faces)
    group = Group(fragments.polygons, fragments.corners, members, 0, size, slack.least, slack.most, slack.finest_member)
    counts = mark_sides(group, faces, plane, 0.0, widen(NO_FACE), sides)
    return counts, cost_of(counts)

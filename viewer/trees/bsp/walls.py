"""The BSP builder, steered for a plan of walls in which a person may choose the splitting walls.

Each wall is one upright triangle that stands on y = 0, so a count of polygons is a count of walls. The tree is the
textbook's: every wall ends up in the plane of an inner node, and every leaf is empty. The ordinary builder does all the
sorting and cutting, one node at a time, and is handed each chosen plane as a guide (see `top_down.Rules`).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.bsp import build
from viewer.trees.bsp.classify import SOLID
from viewer.trees.bsp.fragments import Faces, describe_faces
from viewer.trees.bsp.select_plane import BY_COST, CUT_COST, MAX_EFFORT, STRATEGIES, Search
from viewer.trees.bsp.top_down import Rules, Tables, Task, build_subtree, root_task
from viewer.trees.bsp.tree import Bsp
from viewer.trees.building.parallel import NODE, Subtree
from viewer.trees.geometry.polygons import points_of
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

    def step(task: Task, faces: Faces, rules: Rules, _whole: bool) -> Subtree[Task, Tables]:
        return _split(task, faces, rules, chosen)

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
    builders_plane = _split(cell, faces, rules, ()).tables.planes[:1]
    by_hand, by_builder = _weigh(cell, faces, np.concatenate([faces.planes[[wall]], builders_plane]))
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
    walls = _walls_of(task)
    splitter = next((wall for wall in chosen if wall in walls), None)
    if splitter is None and len(walls) == 1:
        splitter = walls[0]  # left to itself, the builder would keep the last wall in a leaf
    if splitter is None and walls and rules.search.strategy == BY_COST:
        # The builder's search also tries tilted planes, which a plan cannot show. So only the walls are candidates.
        costs = [each.cost for each in _weigh(task, faces, faces.planes[walls])]
        splitter = walls[int(np.argmin(costs))]
    if splitter is not None:
        rules = _guided_by(splitter, faces, rules)
    return build_subtree(task, faces, rules, whole=False)


def _guided_by(wall: int, faces: Faces, rules: Rules) -> Rules:
    """The guide is a tree of one plane and two leaves."""
    nodes = np.zeros(3, NODE)
    nodes["split"] = (0, SOLID, SOLID)
    nodes["child"] = (1, -1, -1)
    return rules._replace(guide_nodes=nodes, guide_planes=faces.planes[[wall]], guide_thickness=faces.slack[[wall]])


def _walls_of(task: Task) -> list[int]:
    walls: list[int] = task.fetch(0.0).polygons["source"][: task.size].tolist()
    return walls


def _weigh(task: Task, faces: Faces, planes: Array) -> list[SplitCost]:
    """The cost that `select_plane` defines, for each of some planes."""
    polygons, corners = task.fetch(0.0)
    polygons = polygons[: task.size]
    points = points_of(corners)[: polygons["count"].sum()]
    equations = planes.view(float).reshape(-1, 4)
    distances = points @ equations[:, :3].T + equations[:, 3]
    slack = faces.slack[polygons["source"]].min()

    # These have a row for each polygon and a column for each plane.
    is_behind = np.minimum.reduceat(distances, polygons["first"]) < -slack
    is_in_front = np.maximum.reduceat(distances, polygons["first"]) > slack
    is_in_plane = ~(is_behind | is_in_front)

    behind = is_behind.sum(axis=0)
    in_front = is_in_front.sum(axis=0)
    cuts = (is_behind & is_in_front).sum(axis=0)
    costs = behind**1.25 + in_front**1.25 + CUT_COST * cuts
    walls = [int(polygons["source"][column.argmax()]) if column.any() else None for column in is_in_plane.T]
    rows = zip(walls, behind.tolist(), in_front.tolist(), cuts.tolist(), costs.tolist(), strict=True)
    return [SplitCost(*row) for row in rows]

"""Runs the builders and traversals on a sketch, and puts their results in the terms of its plan."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.scene.sketch import Arrow, Sketch, Wall, in_world, on_plan
from viewer.trees import registry
from viewer.trees.analysis.ray_log import RayLog
from viewer.trees.bsp.tree import Bsp
from viewer.trees.bsp.walls import SplitCost, build_over_walls, compare_with_builder
from viewer.trees.kinds import KINDS
from viewer.trees.tree import Tree
from viewer.views.sketch.pieces import Piece, Study

#: The builders see each wall as one triangle of this height. It is so low that none gains by a level split.
TRIANGLE_HEIGHT = 0.05


class Weighing(NamedTuple):
    by_hand: SplitCost
    by_builder: SplitCost


def study_sketch(sketch: Sketch, kind: str, method: str) -> Study:
    """The sketch must have a wall."""
    walls = sketch.walls
    triangles = _triangles(walls)
    if KINDS[kind].has_back_and_front:
        bsp = build_over_walls(triangles, method, _numbers(walls, sketch.splitters))
        return Study(walls, _cut_pieces(bsp, walls), bsp)
    tree = registry.build(kind, triangles, method, leaf_size=1, node_cost=0.1)
    return Study.of_whole_walls(walls)._replace(tree=tree)


def painter_order(tree: Tree | None, eye: Arrow) -> list[int] | None:
    """The numbers of the pieces from far to near, if the tree is one that can tell."""
    if not isinstance(tree, Bsp):
        return None
    order: list[int] = tree.back_to_front(np.append(in_world(eye[0]), 1.0)).tolist()
    return order


def trace(tree: Tree, ray: Arrow) -> RayLog:
    """The ray runs along the floor, where each triangle is as long as its wall. Its t is a distance."""
    origin, towards = in_world(ray)
    direction = towards - origin
    return RayLog.of(tree, origin, direction / np.linalg.norm(direction))


def weigh(sketch: Sketch, method: str, name: str) -> Weighing:
    """A wall that has been chosen already is weighed as it was when its turn came."""
    walls = sketch.walls
    earlier = sketch.splitters
    if name in earlier:
        earlier = earlier[: earlier.index(name)]
    *chosen, wall = _numbers(walls, (*earlier, name))
    return Weighing(*compare_with_builder(_triangles(walls), method, chosen, wall))


def _numbers(walls: list[Wall], names: tuple[str, ...]) -> list[int]:
    all_names = [wall.name for wall in walls]
    return [all_names.index(name) for name in names]


def _triangles(walls: list[Wall]) -> Array:
    starts = np.array([wall.start for wall in walls])
    ends = np.array([wall.end for wall in walls])
    return np.stack([in_world(starts), in_world(ends), in_world((starts + ends) / 2, TRIANGLE_HEIGHT)], axis=1)


def _cut_pieces(tree: Bsp, walls: list[Wall]) -> list[Piece]:
    """One for each of the tree's polygons. The pieces of a wall C are named C1, C2 and so on, from its start."""
    sources = tree.items.tolist()
    points, counts = tree.polygon_outlines(np.arange(len(sources)))
    points = on_plan(points)

    # Sorted along its wall, a polygon's corners begin with the piece's start and finish with its end.
    directions = np.array([np.subtract(wall.end, wall.start) for wall in walls])
    along = (points * directions[tree.items.repeat(counts)]).sum(axis=1)
    in_order = np.lexsort((along, np.arange(len(counts)).repeat(counts)))
    firsts = in_order[offsets(counts)[:-1]]
    lasts = in_order[offsets(counts)[1:] - 1]
    rows = zip(sources, points[firsts].tolist(), points[lasts].tolist(), tree.arrangement.owners.tolist(), strict=True)
    pieces = [
        Piece(walls[source].name, source, tuple(start), tuple(end), walls[source].color, node)
        for source, start, end, node in rows
    ]

    totals = Counter(sources)
    named: Counter[int] = Counter()
    for number in np.argsort(along[firsts]).tolist():
        piece = pieces[number]
        named[piece.wall] += 1
        if totals[piece.wall] > 1:
            pieces[number] = piece._replace(name=f"{piece.name}{named[piece.wall]}")
    return pieces

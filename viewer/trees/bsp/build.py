"""The BSP builder: stop at a convex set, or else choose a plane, partition, and go on with both sides."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.simd import WIDTH
from viewer.base.tables import enlarged, scramble
from viewer.trees.bsp import choose
from viewer.trees.bsp.choose import NO_FACE, SAMPLE_SIZE, Scratch, choose_plane, steadiest_plane
from viewer.trees.bsp.classify import NOT_CONVEX, SAMPLED, SOLID, Group, convexity
from viewer.trees.bsp.fragments import Faces, Fragments, describe_faces, joined, packed, whole_triangles
from viewer.trees.bsp.partition import Used, mark_sides, partition
from viewer.trees.bsp.tree import Bsp
from viewer.trees.growth import NODE, Piece, grow
from viewer.trees.plane_tree import joined_planes
from viewer.trees.polygons import PLANE, set_plane
from viewer.trees.tree import Parameters, Soup

STRATEGIES = {
    "cost": choose.BY_COST,
    "axis": choose.BY_AXIS,
    "random": choose.AT_RANDOM,
    "input": choose.IN_INPUT_ORDER,
}
WHOLE_SUBTREE = 4096
#: Sheets that all cross each other need a cubic number of fragments, so a build is given up past this.
MAX_FRAGMENTS = 40_000_000
_WAITING = np.dtype([("node", np.int64), ("start", np.int64), ("count", np.int64)])


class Task(NamedTuple):
    fragments: Fragments
    seed: int  # also names the lines of the task's cuts


class Rules(NamedTuple):
    strategy: int
    leaf_size: int
    max_fragments: int


def build(soup: Soup, method: str, parameters: Parameters, max_fragments: int = MAX_FRAGMENTS) -> Bsp:
    faces = describe_faces(soup, parameters.sliver)
    with_area = soup.usable[faces.areas[soup.usable] > 0]
    rules = Rules(STRATEGIES[method], parameters.leaf_size, max_fragments)
    seeds = range(parameters.tries if method == "random" else 1)
    trees = (_build_once(soup, faces, with_area, rules, seed) for seed in seeds)
    return min(trees, key=lambda tree: len(tree.nodes))


def _build_once(soup: Soup, faces: Faces, numbers: Array, rules: Rules, seed: int) -> Bsp:
    def step(task: Task, whole: bool) -> Piece[Task, tuple[Array, Fragments]]:
        return grow_piece(task, faces, rules, whole)

    root = Task(whole_triangles(soup.triangles, numbers), seed)
    grown = grow(root, len(numbers), step, WHOLE_SUBTREE, rules.max_fragments)
    planes = joined_planes(grown, [planes for planes, _ in grown.tables])
    return Bsp(soup, grown.nodes, planes, joined([fragments for _, fragments in grown.tables]), faces)


def grow_piece(task: Task, faces: Faces, rules: Rules, whole: bool) -> Piece[Task, tuple[Array, Fragments]]:
    nodes, planes, held, (front, back), seed = _grow(task, faces, rules, whole)
    halves = ((1, back), (2, front)) if not whole and len(nodes) > 1 else ()
    pending = [(node, Task(half, seed + node), len(half.polygons)) for node, half in halves]
    return Piece(nodes, len(held.polygons), (planes, held), pending)


@kernel
def _grow(
    task: Task, faces: Faces, rules: Rules, whole: bool
) -> tuple[Array, Array, Fragments, tuple[Fragments, Fragments], int]:
    """Depth first. The members of the waiting nodes lie end to end in `members`, the next node's last."""
    polygons, corners = task.fragments
    members, held = np.arange(len(polygons), dtype=np.int32), np.empty(16, np.int32)
    nodes, planes, sides = np.empty(16, NODE), np.empty(16, PLANE), np.empty(16, np.int8)
    sample = np.empty(6 * max(SAMPLE_SIZE, rules.leaf_size), SAMPLED)
    scratch = Scratch(sample, np.empty((4, WIDTH), np.float32), np.empty(WIDTH, PLANE))
    waiting, used = np.empty(16, _WAITING), Used(len(polygons), len(corners), 0)
    _wait(waiting, 0, 0, 0, len(polygons))
    top, node_count, seed, line = 0, 1, scramble(task.seed), -1 - scramble(task.seed) // 2
    while top >= 0 and (whole or node_count == 1):
        at, start, count = waiting[top]["node"], waiting[top]["start"], waiting[top]["count"]
        if used.held + count >= len(held):
            held = enlarged(held, used.held + count + 1)
        group = Group(polygons, corners, members, start, count, _largest_slack(polygons, members, start, count, faces))
        kind = NOT_CONVEX
        if count <= 1 or used.polygons > rules.max_fragments:  # past the limit, wind up quickly and be refused
            kind = SOLID
        elif count <= rules.leaf_size:
            kind = convexity(group, faces, scratch.sample, scratch.lanes)
        if kind != NOT_CONVEX:
            for member in range(count):
                held[used.held + member] = members[start + member]
            _set_node(nodes, at, kind, -1, used.held, count)
            used, top = Used(used.polygons, used.corners, used.held + count), top - 1
            continue

        seed = scramble(seed)
        if count > len(sides):
            sides = enlarged(sides, count)
        plane, splitter = choose_plane(group, faces, rules.strategy, rules.leaf_size, seed, scratch)
        if splitter != NO_FACE:
            plane = steadiest_plane(group, faces, splitter)
        tally = mark_sides(group, plane, splitter, sides)
        if max(tally.behind, tally.in_front) == count:  # the sample misled; a face plane always makes headway
            plane = steadiest_plane(group, faces, seed % count)
            tally = mark_sides(group, plane, seed % count, sides)

        if used.polygons + tally.cuts > len(polygons):
            polygons = enlarged(polygons, (used.polygons + tally.cuts) * 3 // 4 + 1)
        if used.corners + tally.new_corners > len(corners):
            corners = enlarged(corners, (used.corners + tally.new_corners) * 3 // 4 + 1)
        if start + 2 * count >= len(members):
            members = enlarged(members, start + count + 1)
        if node_count + 2 > len(nodes):
            nodes, planes = enlarged(nodes, node_count + 2), enlarged(planes, node_count // 2 + 8)
        if top + 2 > len(waiting):
            waiting = enlarged(waiting, top + 2)
        before, group = used.held, Group(polygons, corners, members, start, count, group.slack)
        used = partition(group, plane, sides, tally, held, used, line)
        set_plane(planes, node_count // 2, plane)
        _set_node(nodes, at, node_count // 2, node_count, before, used.held - before)
        _set_node(nodes, node_count, SOLID, -1, 0, 0)
        _set_node(nodes, node_count + 1, SOLID, -1, 0, 0)
        _wait(waiting, top, node_count + 1, start, tally.in_front)
        _wait(waiting, top + 1, node_count, start + tally.in_front, tally.behind)
        top, node_count, line = top + 1, node_count + 2, line - tally.cuts

    in_front, behind = (waiting[0]["count"], waiting[1]["count"]) if top > 0 else (0, 0)
    halves = packed(polygons, corners, members[:in_front]), packed(polygons, corners, members[in_front:][:behind])
    kept = packed(polygons, corners, held[: used.held])
    return nodes[:node_count].copy(), planes[: node_count // 2].copy(), kept, halves, seed // 2


@inline
def _largest_slack(polygons: Array, members: Array, start: int, count: int, faces: Faces) -> float:
    slack = 0.0
    for member in range(start, start + count):
        slack = max(slack, faces.slack[polygons[members[member]]["source"]])
    return slack


@inline
def _wait(waiting: Array, place: int, node: int, start: int, count: int) -> None:
    waiting[place]["node"], waiting[place]["start"], waiting[place]["count"] = node, start, count


@inline
def _set_node(nodes: Array, at: int, split: int, child: int, first: int, count: int) -> None:
    nodes[at]["split"], nodes[at]["child"], nodes[at]["first"], nodes[at]["count"] = split, child, first, count

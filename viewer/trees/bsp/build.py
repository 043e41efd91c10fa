"""The BSP builder: stop at a convex set, or else choose a plane, partition, and go on with both sides."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.simd import WIDTH
from viewer.base.tables import enlarged, scramble
from viewer.trees.bsp import choose
from viewer.trees.bsp.choose import NO_FACE, SAMPLE_SIZE, Scratch, choose_plane, steadiest_plane
from viewer.trees.bsp.classify import NOT_CONVEX, SAMPLED, SOLID, Group, convexity, largest_slack
from viewer.trees.bsp.fragments import Faces, Fragments, describe_faces, joined, packed, whole_triangles
from viewer.trees.bsp.partition import Tally, Used, mark_sides, partition
from viewer.trees.bsp.tree import Bsp
from viewer.trees.growth import NODE, Piece, grow, set_node
from viewer.trees.plane_tree import joined_planes
from viewer.trees.polygons import PLANE, Plane, plane_at, set_plane
from viewer.trees.tree import Parameters, Soup

STRATEGIES = {
    "cost": choose.BY_COST,
    "axis": choose.BY_AXIS,
    "random": choose.AT_RANDOM,
    "input": choose.IN_INPUT_ORDER,
}
WHOLE_SUBTREE = 4096
#: More candidates mean fewer cuts. An input k times smaller than this has time for k times as many.
EFFORT_TRIANGLES, MAX_EFFORT = 200_000, 16
_WAITING = np.dtype([("node", np.int64), ("start", np.int64), ("count", np.int64)])
UNGUIDED = -1


class Task(NamedTuple):
    fragments: Fragments
    seed: int  # also names the lines of the task's cuts


class Rules(NamedTuple):
    """A *guide* is an existing tree whose planes are used first, for as far down as it goes."""

    strategy: int
    effort: int  # multiplies the number of candidate planes
    leaf_size: int
    max_fragments: int
    guide_nodes: Array = np.empty(0, NODE)
    guide_planes: Array = np.empty(0, PLANE)


class Tables(NamedTuple):
    planes: Array
    fragments: Fragments
    guides: Array  # for each node, the guide's node in the same place, or UNGUIDED


Step = Callable[[Task, Faces, Rules, bool], Piece[Task, Tables]]


restore = Bsp.from_tables


def grow_piece(task: Task, faces: Faces, rules: Rules, whole: bool) -> Piece[Task, Tables]:
    nodes, tables, (front, back), seed = _grow(task, faces, rules, whole)
    halves = ((1, back), (2, front)) if not whole and len(nodes) > 1 else ()
    pending = [(node, Task(half, seed + node), len(half.polygons)) for node, half in halves]
    return Piece(nodes, len(tables.fragments.polygons), tables, pending)


def build(soup: Soup, method: str, parameters: Parameters, step: Step = grow_piece) -> Bsp:
    faces = describe_faces(soup, parameters.sliver)
    with_area = soup.usable[faces.areas[soup.usable] > 0]
    effort = min(max(EFFORT_TRIANGLES // (len(with_area) + 1), 1), MAX_EFFORT)
    rules = Rules(STRATEGIES[method], effort, parameters.leaf_size, parameters.max_fragments)

    def from_seed(seed: int) -> Bsp:
        grown = grow(
            Task(whole_triangles(soup.triangles, with_area), seed),
            len(with_area),
            lambda task, whole: step(task, faces, rules, whole),
            WHOLE_SUBTREE,
            rules.max_fragments,
        )
        planes = joined_planes(grown, [tables.planes for tables in grown.tables])
        return Bsp(soup, grown.nodes, planes, joined([tables.fragments for tables in grown.tables]), faces)

    return min(map(from_seed, range(parameters.tries if method == "random" else 1)), key=lambda tree: len(tree.nodes))


@kernel
def _grow(
    task: Task, faces: Faces, rules: Rules, whole: bool
) -> tuple[Array, Tables, tuple[Fragments, Fragments], int]:
    """Depth first. The members of the waiting nodes lie end to end in `members`, the next node's last."""
    polygons, corners = task.fragments
    members, held, sides = np.arange(len(polygons), dtype=np.int32), np.empty(16, np.int32), np.empty(16, np.int8)
    nodes, planes, guides = np.empty(16, NODE), np.empty(16, PLANE), np.empty(16, np.int32)
    sample = np.empty(6 * max(SAMPLE_SIZE, rules.leaf_size), SAMPLED)
    scratch = Scratch(sample, np.empty((4, WIDTH), np.float32), np.empty(WIDTH, PLANE))
    waiting, used = np.empty(16, _WAITING), Used(len(polygons), len(corners), 0)
    _wait(waiting, 0, 0, 0, len(polygons))
    guides[0] = 0 if len(rules.guide_nodes) else UNGUIDED
    top, node_count, seed, line = 0, 1, scramble(task.seed), -1 - scramble(task.seed)
    while top >= 0 and (whole or node_count == 1):
        at, start, count = waiting[top]["node"], waiting[top]["start"], waiting[top]["count"]
        if used.held + count >= len(held):
            held = enlarged(held, used.held + count + 1)
        group = Group(polygons, corners, members, start, count, largest_slack(polygons, members, start, count, faces))
        guided = count > 0 and guides[at] != UNGUIDED and rules.guide_nodes[guides[at]]["split"] >= 0
        kind = NOT_CONVEX if guided else _leaf_kind(group, faces, rules, used, scratch)
        if kind != NOT_CONVEX:
            for member in range(count):
                held[used.held + member] = members[start + member]
            set_node(nodes, at, kind, -1, used.held, count)
            used, top = Used(used.polygons, used.corners, used.held + count), top - 1
            continue

        if count > len(sides):
            sides = enlarged(sides, count)
        seed = scramble(seed)
        if guided:
            plane = plane_at(rules.guide_planes, rules.guide_nodes[guides[at]]["split"])
            tally = mark_sides(group, plane, NO_FACE, sides)
        else:
            plane, tally = _choose_and_mark(group, faces, rules, seed, scratch, sides)

        if used.polygons + tally.cuts > len(polygons):
            polygons = enlarged(polygons, (used.polygons + tally.cuts) * 3 // 4 + 1)
        if used.corners + tally.new_corners > len(corners):
            corners = enlarged(corners, (used.corners + tally.new_corners) * 3 // 4 + 1)
        if start + 2 * count >= len(members):
            members = enlarged(members, start + count + 1)
        if node_count + 2 > len(nodes):
            nodes, guides = enlarged(nodes, node_count + 2), enlarged(guides, node_count + 2)
            planes = enlarged(planes, node_count // 2 + 8)
        if top + 2 > len(waiting):
            waiting = enlarged(waiting, top + 2)
        before, group = used.held, Group(polygons, corners, members, start, count, group.slack)
        used = partition(group, plane, sides, tally, held, used, line)
        set_plane(planes, node_count // 2, plane)
        set_node(nodes, at, node_count // 2, node_count, before, used.held - before)
        for side in range(2):
            set_node(nodes, node_count + side, SOLID, -1, 0, 0)
            guides[node_count + side] = rules.guide_nodes[guides[at]]["child"] + side if guided else UNGUIDED
        _wait(waiting, top, node_count + 1, start, tally.in_front)
        _wait(waiting, top + 1, node_count, start + tally.in_front, tally.behind)
        top, node_count, line = top + 1, node_count + 2, line - tally.cuts

    in_front, behind = (waiting[0]["count"], waiting[1]["count"]) if top > 0 else (0, 0)
    halves = packed(polygons, corners, members[:in_front]), packed(polygons, corners, members[in_front:][:behind])
    kept = packed(polygons, corners, held[: used.held])
    tables = Tables(planes[: node_count // 2].copy(), kept, guides[:node_count].copy())
    return nodes[:node_count].copy(), tables, halves, seed


@inline
def _leaf_kind(group: Group, faces: Faces, rules: Rules, used: Used, scratch: Scratch) -> int:
    if group.size <= 1 or used.polygons > rules.max_fragments:  # past the limit, wind up quickly and be refused
        return SOLID
    return convexity(group, faces, scratch.sample, scratch.lanes) if group.size <= rules.leaf_size else NOT_CONVEX


@inline
def _choose_and_mark(
    group: Group, faces: Faces, rules: Rules, seed: int, scratch: Scratch, sides: Array
) -> tuple[Plane, Tally]:
    plane, splitter = choose_plane(group, faces, rules.strategy, rules.effort, rules.leaf_size, seed, scratch)
    while True:
        if splitter != NO_FACE:
            plane = steadiest_plane(group, faces, splitter)
        tally = mark_sides(group, plane, splitter, sides)
        if max(tally.behind, tally.in_front) < group.size:
            return plane, tally
        splitter = seed % group.size  # the sample misled; a face plane always makes headway


@inline
def _wait(waiting: Array, place: int, node: int, start: int, count: int) -> None:
    waiting[place]["node"], waiting[place]["start"], waiting[place]["count"] = node, start, count

"""The BSP builder: stop at a convex set, or else choose a plane, partition, and go on with both sides."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.tables import enlarged, scramble
from viewer.trees.bsp import select_plane
from viewer.trees.bsp.budget import Budget
from viewer.trees.bsp.classify import NO_FACE, NOT_CONVEX, SOLID, Group, face_along, slack_among, steadiest_plane
from viewer.trees.bsp.fragments import Faces, Fragments, describe_faces, joined, packed, whole_triangles
from viewer.trees.bsp.partition import Tally, Used, mark_sides, partition
from viewer.trees.bsp.sample import SAMPLE_SIZE, Sample, convexity, empty_sample, take_sample
from viewer.trees.bsp.select_plane import Search, choose_plane, take_face
from viewer.trees.bsp.tree import MAX_EFFORT, Bsp, BuildConfig
from viewer.trees.building.parallel import NODE, Piece, grow, set_node
from viewer.trees.geometry.polygons import PLANE, Plane, plane_at, set_plane
from viewer.trees.planetree.tree import joined_planes
from viewer.trees.tree import Parameters, Soup

STRATEGIES = {
    "cost": select_plane.BY_COST,
    "axis": select_plane.BY_AXIS,
    "random": select_plane.AT_RANDOM,
    "input": select_plane.IN_INPUT_ORDER,
}
WHOLE_SUBTREE = 4096
#: A subtree that cuts have swollen to this many polygons is finished in other pieces, and the budget checked between.
LARGEST_PIECE = 32_768
#: More candidates mean fewer cuts. An input k times smaller than this has time for k times as many.
EFFORT_TRIANGLES = 120_000
_WAITING = np.dtype([(name, np.int64) for name in ("node", "start", "count", "seed")])
UNGUIDED = -1
_ROOM_FOR_ONE_SPLIT, _ROOM_FOR_SUBTREE = 0.5, 5.0  # memory that is never touched costs nothing


class Task(NamedTuple):
    """A node's seed comes from its parent's alone, so that any choice can be made again by following one path."""

    fetch: Callable[[float], Fragments]  # a packed copy of its polygons, with that share of room to spare
    size: int
    seed: int  # also names the lines of the task's cuts


class Rules(NamedTuple):
    """A *guide* is an existing tree whose planes are used first, for as far down as it goes."""

    search: Search
    largest_piece: int = LARGEST_PIECE
    guide_nodes: Array = np.empty(0, NODE)
    guide_planes: Array = np.empty(0, PLANE)
    guide_thickness: Array = np.zeros(1)  # of each of its planes
    guide_slack: float = np.inf  # that of its finest polygon


class Tables(NamedTuple):
    planes: Array
    fragments: Fragments
    guides: Array  # for each node, the guide's node in the same place, or UNGUIDED
    overshoot: float  # the farthest that a polygon reaches across one of the planes


class _Unfinished(NamedTuple):
    """The nodes that are still to grow, each with a stretch of `members`, which number the `fragments`."""

    waiting: Array
    members: Array
    fragments: Fragments


Step = Callable[[Task, Faces, Rules, bool], Piece[Task, Tables]]


restore = Bsp.from_tables


def grow_piece(task: Task, faces: Faces, rules: Rules, whole: bool) -> Piece[Task, Tables]:
    fragments = task.fetch(_ROOM_FOR_SUBTREE if whole else _ROOM_FOR_ONE_SPLIT)
    nodes, tables, rest = _grow(fragments, task.size, task.seed, faces, rules, rules.largest_piece if whole else -1)
    pending = [
        (node, _task_of(rest.fragments, rest.members[start : start + count].copy(), seed), count)
        for node, start, count, seed in reversed(rest.waiting.tolist())
    ]
    return Piece(nodes, len(tables.fragments.polygons), tables, pending)


def _task_of(fragments: Fragments, members: Array, seed: int) -> Task:
    if 6 * len(members) < len(fragments.polygons):
        # A small task waits long for its turn, and must not keep a far larger table in memory meanwhile.
        fragments = packed(*fragments, members, 0.0)
        members = np.arange(len(members), dtype=np.int32)
    return Task(partial(packed, *fragments, members), len(members), seed)


def root_task(soup: Soup, faces: Faces, seed: int) -> Task:
    with_area = soup.usable[faces.areas[soup.usable] > 0]
    return Task(partial(whole_triangles, soup.triangles, with_area), len(with_area), seed)


def build(soup: Soup, method: str, parameters: Parameters, step: Step = grow_piece, partly: bool = False) -> Bsp:
    """`partly` says that the step may leave subtrees out, so that the size of the whole tree does not matter."""
    faces = describe_faces(soup, parameters.sliver)
    effort = min(max(EFFORT_TRIANGLES // (len(soup.usable) + 1), 1), MAX_EFFORT)
    rules = Rules(Search(STRATEGIES[method], effort, parameters.leaf_size))

    def split_once(task: Task) -> Piece[Task, Tables]:
        return grow_piece(task, faces, rules, False)

    def from_seed(seed: int) -> Bsp:
        root = root_task(soup, faces, seed)
        budget = Budget(parameters.max_fragments, root, root.size, None if partly else split_once)
        grown = grow(root, root.size, lambda task, whole: step(task, faces, rules, whole), WHOLE_SUBTREE, budget.check)
        planes = joined_planes(grown, [tables.planes for tables in grown.tables])
        fragments = joined([tables.fragments for tables in grown.tables])
        overshoot = max(tables.overshoot for tables in grown.tables)
        return Bsp(soup, grown.nodes, planes, fragments, faces, BuildConfig(*rules.search[:3], seed), overshoot)

    return min(map(from_seed, range(parameters.tries if method == "random" else 1)), key=lambda tree: len(tree.nodes))


@kernel
def _grow(
    fragments: Fragments, size: int, seed: int, faces: Faces, rules: Rules, most_polygons: int
) -> tuple[Array, Tables, _Unfinished]:
    """Depth first: the root, and then on for as long as there are no more than `most_polygons`.

    The members of the waiting nodes lie end to end in `members`, the next node's last.
    """
    polygons, corners = fragments
    members, held, sides = np.arange(2 * size + 1, dtype=np.int32), np.empty(16, np.int32), np.empty(16, np.int8)
    nodes, planes, guides = np.empty(16, NODE), np.empty(16, PLANE), np.empty(16, np.int32)
    scratch = empty_sample(rules.search.leaf_size)
    waiting, used = (
        np.empty(16, _WAITING),
        Used(size, polygons[size - 1]["first"] + polygons[size - 1]["count"] if size else 0, 0),
    )
    _wait(waiting, 0, 0, 0, size, seed)
    guides[0] = 0 if len(rules.guide_nodes) else UNGUIDED
    top, node_count, line = 0, 1, -1 - scramble(seed)
    overshoot = 0.0
    while top >= 0 and (node_count == 1 or used.polygons <= most_polygons):
        at, start, count = waiting[top]["node"], waiting[top]["start"], waiting[top]["count"]
        seed = scramble(waiting[top]["seed"])
        if used.held + count >= len(held):
            held = enlarged(held, used.held + count + 1)
        if count > len(sides):
            sides = enlarged(sides, count)
        guided = count > 0 and guides[at] != UNGUIDED and rules.guide_nodes[guides[at]]["split"] >= 0
        slack, coarsest, finest_member = slack_among(polygons, members, start, count, faces)
        if rules.search.coarse:
            slack, finest_member = coarsest, 0
        if guided:
            slack = min(slack, rules.guide_slack)
        group = Group(polygons, corners, members, start, count, slack, coarsest, finest_member)
        if guided:
            split = rules.guide_nodes[guides[at]]["split"]
            kind, plane = NOT_CONVEX, plane_at(rules.guide_planes, split)
            tally = mark_sides(group, faces, plane, rules.guide_thickness[split], NO_FACE, sides)
        elif count <= 1:
            kind = SOLID
        else:
            kind, plane, tally = _leaf_or_plane(group, faces, rules.search, seed, scratch, sides)
        if kind != NOT_CONVEX:
            for member in range(count):
                held[used.held + member] = members[start + member]
            set_node(nodes, at, kind, -1, used.held, count)
            used, top = Used(used.polygons, used.corners, used.held + count), top - 1
            continue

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
        before = used.held
        group = Group(
            polygons, corners, members, start, count, slack, coarsest, finest_member
        )  # the tables may have moved
        overshoot = max(overshoot, tally.overshoot)
        used = partition(group, plane, sides, tally, held, used, line)
        set_plane(planes, node_count // 2, plane)
        set_node(nodes, at, node_count // 2, node_count, before, used.held - before)
        for side in range(2):
            set_node(nodes, node_count + side, SOLID, -1, 0, 0)
            guides[node_count + side] = rules.guide_nodes[guides[at]]["child"] + side if guided else UNGUIDED
        _wait(waiting, top, node_count + 1, start, tally.in_front, seed + 2)
        _wait(waiting, top + 1, node_count, start + tally.in_front, tally.behind, seed + 1)
        top, node_count, line = top + 1, node_count + 2, line - tally.cuts

    kept = packed(polygons, corners, held[: used.held], 0.0)
    tables = Tables(planes[: node_count // 2].copy(), kept, guides[:node_count].copy(), overshoot)
    return nodes[:node_count].copy(), tables, _Unfinished(waiting[: top + 1], members, Fragments(polygons, corners))


@inline
def _leaf_or_plane(
    group: Group, faces: Faces, search: Search, seed: int, scratch: Sample, sides: Array
) -> tuple[int, Plane, Tally]:
    """The kind of leaf that a group is; or NOT_CONVEX, and the plane that its members' sides have been marked for."""
    small = group.size <= search.leaf_size
    size, origin = take_sample(group, group.size if small else SAMPLE_SIZE, scratch)
    sample = Sample(*scratch[:-2], size, origin)
    kind = convexity(group, faces, sample) if small else NOT_CONVEX
    if kind != NOT_CONVEX:
        return kind, (0.0, 0.0, 0.0, 0.0), Tally(0, 0, 0, 0, 0.0)
    plane, splitter = choose_plane(group, faces.planes, search, seed, sample)
    while True:
        thickness = 0.0
        if splitter != NO_FACE:
            plane, thickness = steadiest_plane(group, faces, splitter)
        tally = mark_sides(group, faces, plane, thickness, splitter, sides)
        if splitter == NO_FACE and group.coarsest > group.slack:
            splitter = face_along(group, faces, plane, sides)
            if splitter != NO_FACE:
                continue
        if max(tally.behind, tally.in_front) < group.size and (splitter != NO_FACE or tally.behind + tally.in_front):
            return NOT_CONVEX, plane, tally
        # The sample misled. A face plane always makes headway.
        plane, splitter = take_face(group, faces.planes, search, seed % group.size, sample)


@inline
def _wait(waiting: Array, place: int, node: int, start: int, count: int, seed: int) -> None:
    entry = waiting[place]
    entry["node"], entry["start"], entry["count"], entry["seed"] = node, start, count, seed

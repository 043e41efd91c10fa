"""The BSP builder's loop.

After Fuchs, Kedem and Naylor, "On Visible Surface Generation by A Priori Tree Structures" (SIGGRAPH 1980), with convex
sets as leaves, like the subsectors of Doom:

    build(polygons):
        if the polygons are a convex set, return a leaf that holds them
        choose a plane
        partition the polygons into those behind it, in it and in front of it, and cut those that cross it
        return a node with the plane, the polygons in it, build(behind) and build(in front)

`_build_subtree` is that recursion with a stack. It builds one subtree, and hands back the nodes that it did not reach
as *tasks*, which other cores can take up. The polygons of one node are a *group*, and their *slack* is how far they may
cross a plane without being cut. `classify` explains both.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, widen
from viewer.base.tables import enlarged, scramble
from viewer.trees.bsp.classify import (
    NO_FACE,
    NOT_CONVEX,
    SOLID,
    Group,
    GroupSlack,
    face_along,
    largest_coplanar_face,
    slack_among,
)
from viewer.trees.bsp.fragments import Faces, Fragments, packed, whole_triangles
from viewer.trees.bsp.partition import SideCounts, Used, mark_sides, partition
from viewer.trees.bsp.sample import SAMPLE_SIZE, Sample, convexity, empty_sample, take_sample
from viewer.trees.bsp.select_plane import Search, choose_plane, take_face
from viewer.trees.bsp.wall_choice import NO_WALL, WallRules, choose_wall
from viewer.trees.building.parallel import NODE, Subtree, set_node
from viewer.trees.geometry.polygons import PLANE, Plane, plane_at, set_plane
from viewer.trees.records import ROOT
from viewer.trees.soup import Soup

#: A subtree that cuts have swollen to this many polygons hands back the rest as tasks, so the budget is checked.
LARGEST_SUBTREE = 32_768
UNGUIDED = -1
#: Spare room for cut polygons, as a multiple of a task's size. Memory that is never touched costs nothing.
_ROOM_FOR_ONE_SPLIT = 0.5
_ROOM_FOR_SUBTREE = 5.0
_INITIAL_ROWS = 16
#: A node that is still to be built, from the polygons `members[start : start + count]`.
_STACK_ENTRY = np.dtype([(name, np.int64) for name in ("node", "start", "count", "seed")])


class Task(NamedTuple):
    """A set of polygons whose subtree is still to be built."""

    fetch: Callable[[float], Fragments]  # returns a packed copy of them, with the given share of room to spare
    size: int
    #: A node's seed comes from its parent's alone, so any choice can be replayed by following one path from the root.
    seed: int


class Rules(NamedTuple):
    """How to build. A *guide* is an existing tree whose planes are used first, for as far down as it goes.

    An ordinary build has no guide. Moving objects are guided by the fixed tree, and a hybrid tree by its grid.
    """

    search: Search
    largest_subtree: int = LARGEST_SUBTREE
    guide_nodes: Array = np.empty(0, NODE)
    guide_planes: Array = np.empty(0, PLANE)
    guide_thickness: Array = np.zeros(1)  # of each of the guide's planes
    guide_slack: float = np.inf  # the least slack of any polygon in the guide
    walls: WallRules = WallRules()  # for the sketch pad


class Tables(NamedTuple):
    """What a subtree has besides its nodes."""

    planes: Array
    fragments: Fragments
    guides: Array  # for each node, the guide's node in the same place, or UNGUIDED
    overshoot: float  # the farthest that a polygon reaches across one of the planes


class _Unfinished(NamedTuple):
    """The builder's stack when it stopped. Each entry has a range of `members`, which index the `fragments`."""

    stack: Array
    members: Array
    fragments: Fragments


class _Choice(NamedTuple):
    """What a node becomes: a leaf, or else an inner node with this plane."""

    leaf_kind: int  # SOLID or ROOM; NOT_CONVEX for an inner node
    plane: Plane
    counts: SideCounts


def root_task(soup: Soup, faces: Faces, seed: int) -> Task:
    """All the triangles that have an area."""
    with_area = soup.usable[faces.areas[soup.usable] > 0]
    return Task(partial(whole_triangles, soup.triangles, with_area), len(with_area), seed)


def build_subtree(task: Task, faces: Faces, rules: Rules, whole: bool) -> Subtree[Task, Tables]:
    """Build a task's whole subtree, or only its root. Either way, what is left to do comes back as new tasks."""
    fragments = task.fetch(_ROOM_FOR_SUBTREE if whole else _ROOM_FOR_ONE_SPLIT)
    max_polygons = rules.largest_subtree if whole else -1  # any count exceeds -1, so only the root is built
    nodes, tables, unfinished = _build_subtree(fragments, task.size, task.seed, faces, rules, max_polygons)

    pending = []
    for node, start, count, seed in reversed(unfinished.stack.tolist()):
        members = unfinished.members[start : start + count].copy()
        pending.append((node, _make_task(unfinished.fragments, members, seed), count))
    return Subtree(nodes, len(tables.fragments.polygons), tables, pending)


def _make_task(fragments: Fragments, members: Array, seed: int) -> Task:
    if 6 * len(members) < len(fragments.polygons):
        # A small task waits long for its turn, and must not keep a far larger table in memory meanwhile.
        fragments = packed(fragments.polygons, fragments.corners, members, 0.0)
        members = np.arange(len(members), dtype=np.int32)
    return Task(partial(packed, fragments.polygons, fragments.corners, members), len(members), seed)


@kernel
def _build_subtree(
    fragments: Fragments, size: int, root_seed: int, faces: Faces, rules: Rules, max_polygons: int
) -> tuple[Array, Tables, _Unfinished]:
    """Build the root, and go on depth first until the subtree is done or there are more than `max_polygons`."""
    # The input, to which cuts add polygons and corners.
    polygons, corners = fragments
    used = Used(size, _corner_count(polygons, size), 0)
    # Each cut gets a negative number of its own, by which `t_junctions` finds the edges along it (see `Fragments`).
    next_line = -1 - scramble(root_seed)

    # The output. `items` lists the polygons that have found their node, node by node.
    nodes = np.empty(_INITIAL_ROWS, NODE)
    planes = np.empty(_INITIAL_ROWS, PLANE)
    items = np.empty(_INITIAL_ROWS, np.int32)
    guides = np.empty(_INITIAL_ROWS, np.int32)
    guides[ROOT] = ROOT if len(rules.guide_nodes) else UNGUIDED
    node_count = 1
    overshoot = 0.0

    # The polygons of the nodes on the stack lie end to end in `members`, with those of the top node last.
    # `partition` needs as much room again beyond them.
    members = np.arange(2 * size + 1, dtype=np.int32)
    stack = np.empty(_INITIAL_ROWS, _STACK_ENTRY)
    stack_size = _push(stack, 0, ROOT, 0, size, root_seed)
    sides = np.empty(_INITIAL_ROWS, np.int8)  # which side of the chosen plane each of a node's polygons is on
    scratch = empty_sample(rules.search.leaf_size)

    while stack_size > 0 and (node_count == 1 or used.polygons <= max_polygons):
        stack_size -= 1
        node = stack[stack_size]["node"]
        start = stack[stack_size]["start"]
        count = stack[stack_size]["count"]
        seed = scramble(stack[stack_size]["seed"])
        if used.items + count >= len(items):
            items = enlarged(items, used.items + count + 1)
        if count > len(sides):
            sides = enlarged(sides, count)

        # 1. Choose a plane, or stop at a leaf.
        guide = guides[node]
        is_guided = count > 0 and guide != UNGUIDED and rules.guide_nodes[guide]["split"] >= 0
        slack = _adjusted_slack(slack_among(polygons, members, start, count, faces), rules, is_guided)
        group = Group(polygons, corners, members, start, count, slack.least, slack.most, slack.finest_member)
        wall = NO_WALL
        if rules.walls.apply:
            wall = choose_wall(group, faces, rules.walls.chosen, rules.search.strategy, sides)
        if is_guided:
            split = rules.guide_nodes[guide]["split"]
            choice = _take_plane(group, faces, plane_at(rules.guide_planes, split), rules.guide_thickness[split], sides)
        elif wall != NO_WALL:
            choice = _take_plane(group, faces, plane_at(faces.planes, wall), faces.slack[wall], sides)
        else:
            choice = _choose(group, faces, rules.search, seed, scratch, sides)
        if choice.leaf_kind != NOT_CONVEX:
            used = _emit_leaf(nodes, node, choice.leaf_kind, group, items, used)
            continue

        # Make room for the cut polygons and the two children. `enlarged` gives twice the rows that it is asked for.
        counts = choice.counts
        if used.polygons + counts.cuts > len(polygons):
            polygons = enlarged(polygons, (used.polygons + counts.cuts) * 3 // 4 + 1)
        if used.corners + counts.new_corners > len(corners):
            corners = enlarged(corners, (used.corners + counts.new_corners) * 3 // 4 + 1)
        if start + 2 * count >= len(members):
            members = enlarged(members, start + count + 1)
        if node_count + 2 > len(nodes):
            nodes = enlarged(nodes, node_count + 2)
            guides = enlarged(guides, node_count + 2)
            planes = enlarged(planes, node_count // 2 + 8)
        if stack_size + 2 > len(stack):
            stack = enlarged(stack, stack_size + 2)
        # The tables may have moved, so the group is made again.
        group = Group(polygons, corners, members, start, count, slack.least, slack.most, slack.finest_member)

        # 2. Partition the polygons. Those in the plane become the node's items.
        first_item = used.items
        used = partition(group, choice.plane, sides, counts, items, used, next_line)
        next_line -= counts.cuts
        overshoot = max(overshoot, counts.overshoot)

        # 3. Emit the node, and push its children. The back child goes last, so it is built first.
        back = node_count
        front = node_count + 1
        node_count += 2
        _emit_inner_node(nodes, planes, node, choice.plane, back, first_item, used.items - first_item)
        guides[back] = rules.guide_nodes[guide]["child"] if is_guided else UNGUIDED
        guides[front] = guides[back] + 1 if is_guided else UNGUIDED
        stack_size = _push(stack, stack_size, front, start, counts.in_front, seed + 2)
        stack_size = _push(stack, stack_size, back, start + counts.in_front, counts.behind, seed + 1)

    placed = packed(polygons, corners, items[: used.items], 0.0)
    tables = Tables(planes[: node_count // 2].copy(), placed, guides[:node_count].copy(), overshoot)
    unfinished = _Unfinished(stack[:stack_size], members, Fragments(polygons, corners))
    return nodes[:node_count].copy(), tables, unfinished


@inline
def _choose(group: Group, faces: Faces, search: Search, seed: int, scratch: Sample, sides: Array) -> _Choice:
    """Make a convex set a leaf. For any other group choose a plane, and note each member's side of it in `sides`."""
    if group.size <= 1:
        return _leaf(SOLID)

    may_be_leaf = group.size <= search.leaf_size
    size, origin = take_sample(group, group.size if may_be_leaf else SAMPLE_SIZE, scratch)
    sample = Sample(
        scratch.corners, scratch.polygons, scratch.lanes, scratch.anchors, scratch.owners, scratch.cut, size, origin
    )
    if may_be_leaf:
        leaf_kind = convexity(group, faces, sample)
        if leaf_kind != NOT_CONVEX:
            return _leaf(leaf_kind)

    # The splitter is the member whose own plane was chosen, if there is one.
    plane, splitter = choose_plane(group, faces.planes, search, seed, sample)

    # The search saw only a float32 sample, so check its plane against the whole group. This seldom takes two turns.
    while True:
        thickness = 0.0
        if splitter != NO_FACE:
            plane, thickness = largest_coplanar_face(group, faces, splitter)
        counts = mark_sides(group, faces, plane, thickness, splitter, sides)

        # A plane that nearly lies in a face gives way to that face's own plane. Where all members have the same slack,
        # the slack covers any face's thickness, and there is no need to look.
        if splitter == NO_FACE and group.max_slack > group.slack:
            splitter = face_along(group, faces, plane, sides)
            if splitter != NO_FACE:
                continue

        both_sides_shrink = max(counts.behind, counts.in_front) < group.size
        all_in_plane = counts.behind + counts.in_front == 0
        if both_sides_shrink and (splitter != NO_FACE or not all_in_plane):
            return _Choice(NOT_CONVEX, plane, counts)

        # The plane makes no progress. A face's plane always does, because that face stays in the node.
        plane, splitter = take_face(group, faces.planes, search, seed % group.size, sample)


@inline
def _take_plane(group: Group, faces: Faces, plane: Plane, thickness: float, sides: Array) -> _Choice:
    """Take a given plane, and note each member's side of it in `sides`."""
    splitter = widen(NO_FACE)  # for a bare constant, Numba would compile `mark_sides` a second time
    counts = mark_sides(group, faces, plane, thickness, splitter, sides)
    return _Choice(NOT_CONVEX, plane, counts)


@inline
def _leaf(kind: int) -> _Choice:
    return _Choice(kind, (0.0, 0.0, 0.0, 0.0), SideCounts(0, 0, 0, 0, 0.0))


@inline
def _adjusted_slack(slack: GroupSlack, rules: Rules, is_guided: bool) -> GroupSlack:
    """The slack for a replay of an older tree, or for a guided build. In an ordinary build this changes nothing."""
    if rules.search.coarse:
        slack = GroupSlack(slack.most, slack.most, 0)
    if is_guided:  # the guide's polygons share these cells, and may be finer
        slack = GroupSlack(min(slack.least, rules.guide_slack), slack.most, slack.finest_member)
    return slack


@inline
def _emit_leaf(nodes: Array, node: int, kind: int, group: Group, items: Array, used: Used) -> Used:
    for member in range(group.size):
        items[used.items + member] = group.members[group.start + member]
    set_node(nodes, node, kind, -1, used.items, group.size)
    return Used(used.polygons, used.corners, used.items + group.size)


@inline
def _emit_inner_node(nodes: Array, planes: Array, node: int, plane: Plane, back: int, first: int, count: int) -> None:
    """The children are `back` and the node after it. They are empty leaves until their own turn comes."""
    plane_index = back // 2  # every split adds one plane and two nodes
    set_plane(planes, plane_index, plane)
    set_node(nodes, node, plane_index, back, first, count)
    set_node(nodes, back, SOLID, -1, 0, 0)
    set_node(nodes, back + 1, SOLID, -1, 0, 0)


@inline
def _push(stack: Array, stack_size: int, node: int, start: int, count: int, seed: int) -> int:
    """Returns the new size of the stack."""
    entry = stack[stack_size]
    entry["node"] = node
    entry["start"] = start
    entry["count"] = count
    entry["seed"] = seed
    return stack_size + 1


@inline
def _corner_count(polygons: Array, size: int) -> int:
    """How many corners the first `size` polygons of a packed table have."""
    if size == 0:
        return 0
    last = polygons[size - 1]
    return int(last["first"] + last["count"])

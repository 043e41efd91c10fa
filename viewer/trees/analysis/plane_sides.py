"""Finds the triangles that a BSP has put on the wrong side of a plane.

The box round a slanted cell is too loose to show that. So each triangle is sent down the tree again, and is clipped at
every plane. Wherever a piece of it goes, some node must hold the triangle.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.tables import enlarged, group_by
from viewer.trees.analysis.faults import Fault, listed
from viewer.trees.analysis.metrics import triangle_areas
from viewer.trees.analysis.validation import rounding_tolerances
from viewer.trees.geometry.polygons import CORNER, FRONT, Plane, clip, plane_at, point_of, set_corner, signed_distance
from viewer.trees.hierarchy import Hierarchy
from viewer.trees.planetree.cells import flipped
from viewer.trees.records import ROOT

#: The check ends after this many pieces. In a tree that is one long chain, their number is quadratic.
MOST_PIECES = 1 << 27
SIDE_NAMES = ("behind", "in front of")

#: A piece of a triangle that has arrived at a node, as a run of corners.
_PIECE = np.dtype([("node", np.int64), ("first", np.int64), ("count", np.int64)])
#: A piece reaches `amount` beyond the plane of `node`, on the `side` of a child that lacks the triangle.
_STRAY = np.dtype([("node", np.int64), ("side", np.int64), ("amount", float)])


class _Nodes(NamedTuple):
    children: Array
    planes: Array
    place: Array  # this and `size` are those of a `DepthFirstIndex`
    size: Array


def wrong_sides(tree: Hierarchy, planes: Array) -> list[Fault]:
    """`planes` has a PLANE for each node. The faults that are highest in the tree come first."""
    dfs = tree.depth_first
    triangles = tree.soup.triangles
    order, starts = group_by(dfs.references, len(triangles))
    holder_places = dfs.place[dfs.holders[order]]
    # A triangle that no node holds has a fault of its own, and one with no area cannot be missed.
    checked = np.flatnonzero((np.diff(starts) > 0) & (triangle_areas(tree.soup) > 0))
    with np.errstate(all="ignore"):
        tolerances = rounding_tolerances(tree, triangles)

    strays = np.zeros(len(triangles), _STRAY)
    nodes = _Nodes(tree.children, planes, dfs.place, dfs.size)
    _find_strays(nodes, triangles, checked, tolerances, holder_places, starts, strays)

    def describe(triangle: int) -> Fault:
        node, side, amount = strays[triangle].tolist()
        where = f"{amount:.3g} {SIDE_NAMES[side]} the plane of node {node}"
        message = f"triangle {triangle} reaches {where}, and no node on that side holds it"
        return Fault("wrong side of plane", message, node, triangle, amount=amount, blame=node)

    found = np.flatnonzero(strays["amount"] > 0)
    return listed(found[np.argsort(tree.depth[strays["node"][found]], kind="stable")], describe)


@kernel
def _find_strays(
    nodes: _Nodes,
    triangles: Array,
    checked: Array,
    tolerances: Array,
    holder_places: Array,
    starts: Array,
    strays: Array,
) -> None:
    """The holders of triangle t stand at `holder_places[starts[t] : starts[t + 1]]` in depth-first order, rising."""
    stack = np.empty(len(nodes.children) + 1, _PIECE)
    corners = np.empty(256, CORNER)  # those of the pieces on the stack, in the same order
    pieces_left = MOST_PIECES
    for triangle in checked:
        holders = holder_places[starts[triangle] : starts[triangle + 1]]
        tolerance = tolerances[triangle]
        for vertex in range(3):
            x, y, z = triangles[triangle, vertex]
            set_corner(corners, vertex, (x, y, z), 0)
        stack_size = _push(stack, 0, ROOT, 0, 3)

        while stack_size and pieces_left and strays[triangle]["amount"] == 0:
            pieces_left -= 1
            stack_size -= 1
            node = stack[stack_size]["node"]
            first = stack[stack_size]["first"]
            count = stack[stack_size]["count"]
            if nodes.size[node] == 1:
                continue
            free = first + count
            if free + 4 * count > len(corners):
                corners = enlarged(corners, free + 4 * count)

            plane = plane_at(nodes.planes, node)
            facing_each_side = flipped(plane), plane
            reaches = _reach(corners, first, count, facing_each_side[0]), _reach(corners, first, count, plane)
            is_held = _holds(nodes, nodes.children[node, 0], holders), _holds(nodes, nodes.children[node, 1], holders)
            if max(reaches) <= tolerance:
                # The piece lies in the plane, so the node itself or either side may have it.
                is_held_here = _any_within(holders, nodes.place[node], 1)
                if not is_held_here and is_held[0] != is_held[1]:
                    stack_size = _push(stack, stack_size, nodes.children[node, 0 if is_held[0] else 1], first, count)
                continue

            for side in range(2):
                if reaches[side] <= tolerance:
                    continue
                if not is_held[side]:
                    strays[triangle]["node"] = node
                    strays[triangle]["side"] = side
                    strays[triangle]["amount"] = reaches[side]
                    break
                # The cut is moved by the tolerance, so that the piece is within the builder's however that rounded.
                x, y, z, w = facing_each_side[side]
                kept = clip(corners, first, count, (x, y, z, w - tolerance), FRONT, 0.0, 0, free)
                if kept >= 3:
                    stack_size = _push(stack, stack_size, nodes.children[node, side], free, kept)
                    free += kept


@inline
def _push(stack: Array, stack_size: int, node: int, first: int, count: int) -> int:
    stack[stack_size]["node"] = node
    stack[stack_size]["first"] = first
    stack[stack_size]["count"] = count
    return stack_size + 1


@inline
def _reach(corners: Array, first: int, count: int, plane: Plane) -> float:
    """How far a polygon reaches in front of a plane."""
    farthest = -np.inf
    for corner in range(first, first + count):
        farthest = max(farthest, signed_distance(plane, point_of(corners[corner])))
    return farthest


@inline
def _holds(nodes: _Nodes, subtree: int, holders: Array) -> bool:
    """Whether one of the holders is in a subtree, which may be missing."""
    return subtree >= 0 and _any_within(holders, nodes.place[subtree], nodes.size[subtree])


@inline
def _any_within(rising: Array, start: int, length: int) -> bool:
    """Whether one of some sorted numbers is in a range, by binary search."""
    low = 0
    high = len(rising)
    while low < high:
        middle = (low + high) // 2
        if rising[middle] < start:
            low = middle + 1
        else:
            high = middle
    return bool(low < len(rising) and rising[low] < start + length)

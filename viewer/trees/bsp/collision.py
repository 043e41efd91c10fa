"""A ball moving among a BSP's polygons. It slides along what it meets and never passes through."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.trees.bsp.fragments import Fragments
from viewer.trees.bsp.tree import Bsp
from viewer.trees.geometry.polygons import along, cross, dot, minus, plane_at, point_of, signed_distance
from viewer.trees.trace.intersect import Vector

#: A move is taken in steps of this share of the radius, so the middle never gets near a surface, let alone past it.
STEP = 0.4
MAX_STEPS, MAX_PUSHES = 4000, 8
ENTERED, TESTED = 1, 2


class _Arrays(NamedTuple):
    nodes: Array
    planes: Array
    fragments: Fragments
    face_planes: Array
    slack: float
    stack: Array
    touched: Array  # ENTERED and TESTED, for each node


def slide(tree: Bsp, start: Array, end: Array, radius: float) -> Array:
    """Where a ball gets to on its way from one point to another."""
    reached = _slide(_arrays(tree), _vector(start - tree.soup.origin), _vector(end - start), radius)
    return np.asarray(tree.soup.origin + reached)


def touched_nodes(tree: Bsp, centre: Array, radius: float) -> tuple[Array, Array]:
    """The nodes that one collision query enters, and those of them whose polygons it tests."""
    arrays = _arrays(tree)
    _slide(arrays, _vector(centre - tree.soup.origin), (0.0, 0.0, 0.0), radius)
    return np.flatnonzero(arrays.touched), np.flatnonzero(arrays.touched & TESTED)


def _vector(array: Array) -> Vector:
    x, y, z = map(float, array)
    return x, y, z


def _arrays(tree: Bsp) -> _Arrays:
    scratch = np.empty(len(tree.levels) + 1, np.int32), np.zeros(len(tree.nodes), np.int8)
    return _Arrays(tree.nodes, tree.planes, tree.fragments, tree.arrangement.face_planes, tree.slack, *scratch)


@kernel
def _slide(tree: _Arrays, centre: Vector, move: Vector, radius: float) -> Vector:
    steps = int(np.sqrt(dot(move, move)) / (STEP * radius)) + 1
    _, clearance = _nearest(tree, centre, radius)
    for _step in range(min(steps, MAX_STEPS)):
        tried, room = along(centre, move, 1 / steps), 0.0
        for push in range(MAX_PUSHES + 1):
            nearest, room = _nearest(tree, tried, radius)
            if room >= 0.999 * radius or room == 0 or push == MAX_PUSHES:
                break
            tried = along(nearest, minus(tried, nearest), radius / room)
        shift = minus(tried, centre)
        # In a gap narrower than the ball the pushes never settle, and the ball stays where it was. One that began
        # inside a wall may move only outwards.
        if room < 0.99 * min(clearance, radius) or (clearance > 0.9 * radius and dot(shift, shift) > radius * radius):
            break
        centre, clearance = tried, max(room, min(clearance, radius))
    return centre


@inline
def _nearest(tree: _Arrays, centre: Vector, radius: float) -> tuple[Vector, float]:
    """The nearest point of any polygon and its distance, if that is less than the radius."""
    best, distance = centre, radius
    tree.stack[0], size = 0, 1
    while size:
        size -= 1
        at = tree.stack[size]
        node = tree.nodes[at]
        tree.touched[at] |= ENTERED
        if node["split"] >= 0:
            rise, reach = signed_distance(plane_at(tree.planes, node["split"]), centre), radius + tree.slack
            for side in range(2):
                tree.stack[size] = node["child"] + side
                size += rise >= -reach if side else rise <= reach
            if abs(rise) > reach:
                continue
        tree.touched[at] |= TESTED
        for polygon in range(node["first"], node["first"] + node["count"]):
            point = _nearest_on(tree, polygon, centre)
            gap = np.sqrt(dot(minus(centre, point), minus(centre, point)))
            if gap < distance:
                best, distance = point, gap
    return best, distance


@inline
def _nearest_on(tree: _Arrays, polygon: int, centre: Vector) -> Vector:
    """Straight below the centre if that is inside the polygon, and otherwise on its nearest edge."""
    plane, corners = plane_at(tree.face_planes, polygon), tree.fragments.corners
    first, count = tree.fragments.polygons[polygon]["first"], tree.fragments.polygons[polygon]["count"]
    best, best_squared = along(centre, plane[:3], -signed_distance(plane, centre)), np.inf
    start = point_of(corners[first + count - 1])
    for corner in range(first, first + count):
        end = point_of(corners[corner])
        edge, offset = minus(end, start), minus(centre, start)
        if dot(cross(edge, offset), plane) < 0:
            point = along(start, edge, min(max(dot(offset, edge) / dot(edge, edge), 0.0), 1.0))
            squared = dot(minus(centre, point), minus(centre, point))
            if squared < best_squared:
                best, best_squared = point, squared
        start = end
    return best

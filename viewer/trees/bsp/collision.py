"""A ball moving among a BSP's polygons. It slides along what it meets and never passes through.

The ball advances in short steps. After each, the tree finds the nearest point of any polygon within its radius, and the
ball is pushed straight away from that point until it is clear. What is left of the step is the slide.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.trees.bsp.fragments import Fragments
from viewer.trees.bsp.tree import Bsp
from viewer.trees.geometry.polygons import along, cross, dot, minus, plane_at, point_of, signed_distance
from viewer.trees.trace.intersect import Vector

#: A move is taken in steps of this share of the radius, so the centre never gets near a surface, let alone past it.
STEP = 0.4
MAX_STEPS = 4000
MAX_PUSHES = 8
#: Flags for a node that a query entered, and for one whose polygons it tested.
ENTERED = 1
TESTED = 2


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
    stack = np.empty(len(tree.levels) + 1, np.int32)
    touched = np.zeros(len(tree.nodes), np.int8)
    return _Arrays(tree.nodes, tree.planes, tree.fragments, tree.arrangement.face_planes, tree.slack, stack, touched)


@kernel
def _slide(tree: _Arrays, centre: Vector, move: Vector, radius: float) -> Vector:
    steps = int(np.sqrt(dot(move, move)) / (STEP * radius)) + 1
    _, clearance = _nearest(tree, centre, radius)
    for _step in range(min(steps, MAX_STEPS)):
        new_centre = along(centre, move, 1 / steps)
        new_clearance = 0.0

        # Push the ball out of whatever it overlaps. In a corner that takes several pushes.
        for push in range(MAX_PUSHES + 1):
            nearest, new_clearance = _nearest(tree, new_centre, radius)
            if new_clearance >= 0.999 * radius or new_clearance == 0 or push == MAX_PUSHES:
                break
            new_centre = along(nearest, minus(new_centre, nearest), radius / new_clearance)

        # In a gap narrower than the ball the pushes never settle, and the ball stays where it was. One that began
        # inside a wall may move only outwards.
        shift = minus(new_centre, centre)
        is_squeezed = new_clearance < 0.99 * min(clearance, radius)
        has_jumped = clearance > 0.9 * radius and dot(shift, shift) > radius * radius
        if is_squeezed or has_jumped:
            break
        centre = new_centre
        clearance = max(new_clearance, min(clearance, radius))
    return centre


@inline
def _nearest(tree: _Arrays, centre: Vector, radius: float) -> tuple[Vector, float]:
    """The nearest point of any polygon and its distance, if that is less than the radius."""
    best = centre
    distance = radius
    tree.stack[0] = 0
    stack_size = 1
    while stack_size:
        stack_size -= 1
        index = tree.stack[stack_size]
        node = tree.nodes[index]
        tree.touched[index] |= ENTERED
        if node["split"] >= 0:
            # Go down each side that the ball reaches. The node's own polygons matter only if it touches the plane.
            height = signed_distance(plane_at(tree.planes, node["split"]), centre)
            reach = radius + tree.slack
            if height <= reach:
                tree.stack[stack_size] = node["child"]
                stack_size += 1
            if height >= -reach:
                tree.stack[stack_size] = node["child"] + 1
                stack_size += 1
            if abs(height) > reach:
                continue
        tree.touched[index] |= TESTED
        for polygon in range(node["first"], node["first"] + node["count"]):
            point = _nearest_on(tree, polygon, centre)
            gap = np.sqrt(dot(minus(centre, point), minus(centre, point)))
            if gap < distance:
                best = point
                distance = gap
    return best, distance


@inline
def _nearest_on(tree: _Arrays, polygon: int, centre: Vector) -> Vector:
    """The centre's projection on the polygon's plane if that is inside it, or else the nearest point of an edge."""
    plane = plane_at(tree.face_planes, polygon)
    corners = tree.fragments.corners
    first = tree.fragments.polygons[polygon]["first"]
    count = tree.fragments.polygons[polygon]["count"]
    best = along(centre, plane[:3], -signed_distance(plane, centre))
    best_squared = np.inf
    start = point_of(corners[first + count - 1])
    for corner in range(first, first + count):
        end = point_of(corners[corner])
        edge = minus(end, start)
        offset = minus(centre, start)
        is_outside_edge = dot(cross(edge, offset), plane) < 0
        if is_outside_edge:
            t = dot(offset, edge) / dot(edge, edge)
            point = along(start, edge, min(max(t, 0.0), 1.0))
            squared = dot(minus(centre, point), minus(centre, point))
            if squared < best_squared:
                best = point
                best_squared = squared
        start = end
    return best

"""The convex cells of a tree of planes: their boxes, their faces, and the polygons in which their planes cut them.

A node's *cell* is the part of the scene's box that is on its side of every ancestor's plane. Those planes, turned to
face into the cell, and the six sides of the box are its *walls*.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.tables import enlarged
from viewer.trees.geometry.polygons import (
    CORNER,
    FRONT,
    PLANE,
    Plane,
    along,
    axis_plane,
    clip,
    cross,
    dot,
    minus,
    plane_at,
    plane_through,
    points_of,
    set_corner,
    set_plane,
    signed_distance,
)

#: Drawn cells reach this share of the scene's size beyond it, so that a flat scene's have some thickness.
MARGIN = 0.005
_FACE = np.dtype([("count", np.int64), ("node", np.int64)])


def plane_sections(
    nodes: Array, planes: Array, parent: Array, box: Array, chosen: Array, levels: int
) -> tuple[Array, Array, Array]:
    """Each chosen node's plane, clipped to its cell. Returns all the corners, and each polygon's count and node."""
    margin = MARGIN * np.linalg.norm(box[1] - box[0])
    corners, faces = _polygons(nodes, planes, parent, box + [[-margin], [margin]], chosen, levels, False)
    return points_of(corners), faces["count"], faces["node"]


def cell_faces(
    nodes: Array, planes: Array, parent: Array, box: Array, chosen: Array, levels: int
) -> tuple[Array, Array, Array]:
    """The faces of each chosen node's cell, in the form that `plane_sections` returns."""
    corners, faces = _polygons(nodes, planes, parent, thickened(box, MARGIN), chosen, levels, True)
    return points_of(corners), faces["count"], faces["node"]


def thickened(box: Array, share: float) -> Array:
    """The box, widened by a share of its diagonal on each axis along which it is thinner than that."""
    extent = box[1] - box[0]
    margin = share * np.linalg.norm(extent)
    thick: Array = box + np.outer([-margin, margin], extent < margin)
    return thick


@kernel
def cell_boxes(nodes: Array, planes: Array, box: Array, slack: float = 0.0) -> Array:
    """A box round each cell. A child's is the box round what the plane leaves of its parent's.

    Whatever passes a cell's planes by no more than `slack` passes the walls of its box by no more than that either.
    """
    boxes = np.empty((len(nodes), 2, 3))
    for axis in range(3):
        boxes[0, 0, axis] = box[0, axis]
        boxes[0, 1, axis] = box[1, axis]
    for node in range(len(nodes)):  # parents come before their children
        if nodes[node]["split"] >= 0:
            plane = plane_at(planes, nodes[node]["split"])
            back_child = nodes[node]["child"]
            _cut_box(boxes, node, flipped(plane), slack, back_child)
            _cut_box(boxes, node, plane, slack, back_child + 1)
    return boxes


@inline
def _cut_box(boxes: Array, parent: int, plane: Plane, slack: float, child: int) -> None:
    """Give the child the box round the part of its parent's box that is in front of a plane.

    On each axis, the plane's equation is solved with the other two coordinates as far in front as the box allows.
    """
    for axis in range(3):
        low = boxes[parent, 0, axis]
        high = boxes[parent, 1, axis]
        # A little slack across a plane is a long way along an axis that nearly lies in it, so it is added before the
        # division. The part that the box's own wall is allowed is taken off.
        other_terms = plane[3] + slack * (1 - abs(plane[axis]))
        for other in range(3):
            if other != axis:
                other_terms += max(plane[other] * boxes[parent, 0, other], plane[other] * boxes[parent, 1, other])
                other_terms += slack * abs(plane[other])
        limit = min(max(-other_terms / plane[axis], low), high)
        boxes[child, 0, axis] = limit if plane[axis] > 0 else low
        boxes[child, 1, axis] = limit if plane[axis] < 0 else high


@kernel
def _polygons(
    nodes: Array, planes: Array, parent: Array, box: Array, chosen: Array, levels: int, every_wall: bool
) -> tuple[Array, Array]:
    """For each chosen node, clip either every wall of its cell or else its own plane to the cell."""
    most_corners = levels + 12  # every cut adds at most one corner
    scratch = np.empty(2 * most_corners, CORNER)
    walls = np.empty(most_corners, PLANE)
    corners = np.empty(most_corners, CORNER)
    faces = np.empty(16, _FACE)
    corner_count = 0
    face_count = 0
    for node in chosen:
        wall_count = find_walls(nodes, planes, parent, box, node, walls)
        for wall in range(wall_count if every_wall else 1):
            plane = flipped(plane_at(walls, wall)) if every_wall else plane_at(planes, nodes[node]["split"])
            first, count = section(plane, walls[:wall_count], box, scratch)
            if count < 3:
                continue
            if corner_count + count > len(corners):
                corners = enlarged(corners, corner_count + count)
            if face_count == len(faces):
                faces = enlarged(faces, face_count)
            for corner in range(count):
                corners[corner_count + corner] = scratch[first + corner]
            faces[face_count]["count"] = count
            faces[face_count]["node"] = node
            corner_count += count
            face_count += 1
    return corners[:corner_count], faces[:face_count]


@inline
def find_walls(nodes: Array, planes: Array, parent: Array, box: Array, node: int, walls: Array) -> int:
    """Write the walls of a node's cell and return their number. The nearest ancestors' cut the most, so come first."""
    count = 0
    while node > 0:
        above = nodes[parent[node]]
        plane = plane_at(planes, above["split"])
        is_back_child = node == above["child"]
        set_plane(walls, count, flipped(plane) if is_back_child else plane)
        count += 1
        node = parent[node]
    for axis in range(3):
        set_plane(walls, count + 2 * axis, axis_plane(axis, box[0, axis]))
        set_plane(walls, count + 2 * axis + 1, flipped(axis_plane(axis, box[1, axis])))
    return count + 6


@inline
def section(plane: Plane, walls: Array, box: Array, scratch: Array) -> tuple[int, int]:
    """The polygon in which a plane cuts a cell. Returns its first corner in `scratch`, and its number of corners.

    It starts as a square that is larger than the box. Each wall clips it from one half of `scratch` into the other.
    """
    low = (box[0, 0], box[0, 1], box[0, 2])
    high = (box[1, 0], box[1, 1], box[1, 2])
    diagonal = minus(high, low)
    size = np.sqrt(dot(diagonal, diagonal))
    centre = along(low, diagonal, 0.5)
    centre_on_plane = along(centre, plane[:3], -signed_distance(plane, centre))
    _write_square(plane, centre_on_plane, size, scratch)

    half = len(scratch) // 2
    first = 0
    count = 4
    for wall in range(len(walls)):
        if count >= 3:
            other_half = half - first
            count = clip(scratch, first, count, plane_at(walls, wall), FRONT, 1e-9 * size, 0, other_half)
            first = other_half
    return first, count


@inline
def flipped(plane: Plane) -> Plane:
    """The same plane with its front and back exchanged."""
    return -plane[0], -plane[1], -plane[2], -plane[3]


@inline
def _write_square(plane: Plane, centre: tuple[float, float, float], radius: float, corners: Array) -> None:
    """A square in a plane, whose corners lie at `radius` from its centre."""
    not_parallel = (1.0, 0.0, 0.0) if abs(plane[0]) < 0.6 else (0.0, 1.0, 0.0)
    tangent = plane_through(centre, cross(plane, not_parallel))[:3]  # a plane's normal has unit length
    bitangent = cross(plane, tangent)
    set_corner(corners, 0, along(centre, tangent, radius), 0)
    set_corner(corners, 1, along(centre, bitangent, radius), 0)
    set_corner(corners, 2, along(centre, tangent, -radius), 0)
    set_corner(corners, 3, along(centre, bitangent, -radius), 0)

"""Whether a triangle lies within the boxes of the nodes that hold it. After a spatial split it takes several."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline, kernel
from viewer.base.tables import enlarged, group_by
from viewer.base.threads import parallel_map
from viewer.trees.geometry.polygons import BACK, CORNER, FRONT, clip, point_of, set_corner

TRIANGLES_PER_TASK = 32_768
_ROOM = 16  # corners for a piece: a triangle within a box has nine at most
_PIECE = np.dtype([("corners", np.int64), ("next_box", np.int64)])


def uncovered_points(triangles: Array, tolerances: Array, references: Array, holders: Array, boxes: Array) -> Array:
    """For each triangle, a point of it that is in none of its holders' boxes; not a number if there is none.

    A box counts as wider, on every side, by the tolerance of the triangle in hand.
    """
    order, starts = group_by(references, len(triangles))
    holders, points = holders[order], np.full((len(triangles), 3), np.nan)
    boxes = np.asarray(boxes, float)

    def search_from(start: int) -> None:
        end = min(start + TRIANGLES_PER_TASK, len(triangles))
        _search(triangles, tolerances, starts, holders, boxes, start, end, points)

    parallel_map(search_from, range(0, len(triangles), TRIANGLES_PER_TASK))
    return points


@kernel
def _search(
    triangles: Array,
    tolerances: Array,
    starts: Array,
    holders: Array,
    boxes: Array,
    start: int,
    end: int,
    points: Array,
) -> None:
    """Take box after box away from a triangle, keeping the convex pieces that are left on a stack."""
    corners, pieces = np.empty(16 * _ROOM, CORNER), np.empty(16, _PIECE)
    box = np.empty((2, 3))
    for triangle in range(start, end):
        last, height = starts[triangle + 1], int(starts[triangle] < starts[triangle + 1])
        for corner in range(3):
            x, y, z = triangles[triangle, corner, 0], triangles[triangle, corner, 1], triangles[triangle, corner, 2]
            set_corner(corners, corner, (x, y, z), 0)
        pieces[0]["corners"], pieces[0]["next_box"] = 3, starts[triangle]
        while height:
            height -= 1
            count, at = pieces[height]["corners"], pieces[height]["next_box"]
            outside = 0
            while at < last:
                _write_widened(boxes, holders[at], tolerances[triangle], box)
                outside = _corners_outside(corners, height * _ROOM, count, box)
                if outside >= 0:
                    break
                at += 1
            if at == last:
                _write_middle(corners, height * _ROOM, count, points, triangle)
                break
            if outside:
                if height + 9 > len(pieces):
                    corners, pieces = enlarged(corners, len(corners)), enlarged(pieces, len(pieces))
                height = _subtract(corners, pieces, height, box, at + 1)


@inline
def _write_widened(boxes: Array, node: int, margin: float, box: Array) -> None:
    for axis in range(3):
        box[0, axis] = boxes[node, 0, axis] - margin
        box[1, axis] = boxes[node, 1, axis] + margin


@inline
def _corners_outside(corners: Array, first: int, count: int, box: Array) -> int:
    """How often a corner is beyond a wall, or -1 if all are beyond the same one."""
    total = 0
    for axis in range(3):
        below = above = 0
        for corner in range(first, first + count):
            place = point_of(corners[corner])[axis]
            below, above = below + (not place >= box[0, axis]), above + (not place <= box[1, axis])
        if below == count or above == count:
            return -1
        total += below + above
    return total


@helper
def _subtract(corners: Array, pieces: Array, height: int, box: Array, next_box: int) -> int:
    """Replace the top piece by its parts beyond each wall of a box. Returns the stack's new height."""
    count, rest, spare = pieces[height]["corners"], (height + 7) * _ROOM, (height + 8) * _ROOM
    for corner in range(count):
        corners[rest + corner] = corners[height * _ROOM + corner]
    for wall in range(6):
        axis, inwards = wall // 2, BACK if wall % 2 else FRONT
        plane = (1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2), -box[wall % 2, axis])
        beyond = False
        for corner in range(rest, rest + count):
            beyond |= (point_of(corners[corner])[axis] + plane[3]) * inwards < 0
        if beyond and 3 <= count < _ROOM - 2:
            pieces[height]["corners"] = clip(corners, rest, count, plane, -inwards, 0.0, 0, height * _ROOM)
            pieces[height]["next_box"] = next_box
            height += pieces[height]["corners"] >= 3
            count, rest, spare = clip(corners, rest, count, plane, inwards, 0.0, 0, spare), spare, rest
    return height


@inline
def _write_middle(corners: Array, first: int, count: int, points: Array, row: int) -> None:
    for axis in range(3):
        points[row, axis] = 0
        for corner in range(first, first + count):
            points[row, axis] += point_of(corners[corner])[axis] / count

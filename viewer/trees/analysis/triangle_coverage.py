"""Whether a triangle lies within the boxes of the nodes that hold it. After a spatial split it takes several."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline, kernel
from viewer.base.tables import enlarged, group_by
from viewer.base.threads import parallel_map
from viewer.trees.geometry.polygons import BACK, CORNER, FRONT, clip, point_of, set_corner

TRIANGLES_PER_TASK = 32_768
#: Piece k on the stack has its corners from `k * _MAX_CORNERS` on. A triangle within a box has nine at most.
_MAX_CORNERS = 16
#: A convex part of a triangle that no box has covered yet, and the first of the triangle's holders not yet tried on it.
_PIECE = np.dtype([("corners", np.int64), ("next_box", np.int64)])
#: Taking a box from a piece leaves up to six. Two of the slots above those serve as scratch space.
_SLOTS_TO_SUBTRACT = 9
#: What `_corners_outside` returns for a piece that a box does not touch.
_DISJOINT = -1


def uncovered_points(triangles: Array, tolerances: Array, references: Array, holders: Array, boxes: Array) -> Array:
    """For each triangle, a point of it that is in none of its holders' boxes, or NaN if there is none.

    A box counts as wider, on every side, by the tolerance of the triangle in hand.
    """
    order, starts = group_by(references, len(triangles))
    holders = holders[order]
    boxes = np.asarray(boxes, float)
    points = np.full((len(triangles), 3), np.nan)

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
    pieces = np.empty(16, _PIECE)
    corners = np.empty(len(pieces) * _MAX_CORNERS, CORNER)
    box = np.empty((2, 3))
    for triangle in range(start, end):
        holders_end = starts[triangle + 1]
        if starts[triangle] == holders_end:  # a triangle that nothing holds is a fault of another kind
            continue
        for corner in range(3):
            point = (triangles[triangle, corner, 0], triangles[triangle, corner, 1], triangles[triangle, corner, 2])
            set_corner(corners, corner, point, 0)
        pieces[0]["corners"] = 3
        pieces[0]["next_box"] = starts[triangle]
        stack_size = 1

        while stack_size:
            stack_size -= 1
            first = stack_size * _MAX_CORNERS
            count = pieces[stack_size]["corners"]
            holder = pieces[stack_size]["next_box"]

            # Find the next box that touches the piece. If there is none, the piece is not covered.
            outside = 0
            while holder < holders_end:
                _write_widened(boxes, holders[holder], tolerances[triangle], box)
                outside = _corners_outside(corners, first, count, box)
                if outside != _DISJOINT:
                    break
                holder += 1
            if holder == holders_end:
                _write_centroid(corners, first, count, points, triangle)
                break

            if outside:
                if stack_size + _SLOTS_TO_SUBTRACT > len(pieces):
                    corners = enlarged(corners, len(corners))
                    pieces = enlarged(pieces, len(pieces))
                stack_size = _subtract(corners, pieces, stack_size, box, holder + 1)


@inline
def _write_widened(boxes: Array, node: int, margin: float, box: Array) -> None:
    for axis in range(3):
        box[0, axis] = boxes[node, 0, axis] - margin
        box[1, axis] = boxes[node, 1, axis] + margin


@inline
def _corners_outside(corners: Array, first: int, count: int, box: Array) -> int:
    """How often a corner is beyond a wall of a box, or _DISJOINT if all are beyond the same one."""
    total = 0
    for axis in range(3):
        below = 0
        above = 0
        for corner in range(first, first + count):
            coordinate = point_of(corners[corner])[axis]
            # The tests are negated so that a wall at NaN holds nothing.
            below += not coordinate >= box[0, axis]
            above += not coordinate <= box[1, axis]
        if below == count or above == count:
            return _DISJOINT
        total += below + above
    return total


@helper
def _subtract(corners: Array, pieces: Array, stack_size: int, box: Array, next_box: int) -> int:
    """Push the parts that the piece just popped has beyond each wall of a box. Returns the stack's new size."""
    count = pieces[stack_size]["corners"]
    # What is left of the piece is clipped back and forth between the two scratch slots.
    rest = (stack_size + _SLOTS_TO_SUBTRACT - 2) * _MAX_CORNERS
    spare = rest + _MAX_CORNERS
    for corner in range(count):
        corners[rest + corner] = corners[stack_size * _MAX_CORNERS + corner]

    for wall in range(6):
        axis = wall // 2
        is_high = wall % 2
        inwards = BACK if is_high else FRONT
        plane = (1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2), -box[is_high, axis])
        any_beyond = False
        for corner in range(rest, rest + count):
            any_beyond |= (point_of(corners[corner])[axis] + plane[3]) * inwards < 0
        if not (any_beyond and 3 <= count < _MAX_CORNERS - 2):
            continue

        count_beyond = clip(corners, rest, count, plane, -inwards, 0.0, 0, stack_size * _MAX_CORNERS)
        if count_beyond >= 3:
            pieces[stack_size]["corners"] = count_beyond
            pieces[stack_size]["next_box"] = next_box
            stack_size += 1
        count = clip(corners, rest, count, plane, inwards, 0.0, 0, spare)
        rest, spare = spare, rest
    return stack_size


@inline
def _write_centroid(corners: Array, first: int, count: int, points: Array, row: int) -> None:
    for axis in range(3):
        points[row, axis] = 0
        for corner in range(first, first + count):
            points[row, axis] += point_of(corners[corner])[axis] / count

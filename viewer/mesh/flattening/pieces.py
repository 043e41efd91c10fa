"""Turns polygons that may be transparent into opaque convex *pieces*, each painted over those before it.

A transparent polygon is cut where the things behind it end, and each piece gets the light of the exact blend. A grid of
samples records which piece shows where. It says what lies behind each new polygon, and in the end which pieces are
hidden. The outlines themselves are exact, and do not depend on it.
"""

import math
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.base.jit import helper, inline, kernel
from viewer.mesh.flattening.convex import Outlines, append_corners, covered_columns, covered_rows, intersection

#: The grid has about this many samples, and at least one for each pixel.
SAMPLES = 8_000_000
#: The room for corners. Most pieces have four or five.
CORNERS_A_PIECE = 10
BACKGROUND = 0  # the number of the first piece, which has no outline
_TOO_MANY = -1


class Pieces(NamedTuple):
    outlines: Outlines
    light: Array  # (n, 4)
    is_stacked: Array  # whether it lies on another piece of the same polygon
    shown: Array  # the piece that shows at each sample
    density: int  # samples to a pixel's side


def flatten(
    polygons: Outlines, emitted: Array, transmittance: Array, background: Array, size: tuple[int, int], limit: int
) -> Pieces | None:
    """Paint polygons in order, or return None if that takes more than `limit` pieces.

    Each polygon turns the light behind it into `emitted + transmittance * behind`.
    """
    width, height = size
    density = max(round((SAMPLES / (width * height)) ** 0.5), 1)
    shown = np.zeros((height * density, width * density), np.int32)
    corners = np.empty((CORNERS_A_PIECE * limit, 2))
    starts = np.zeros(limit + 1, np.int64)
    pieces = Pieces(Outlines(corners, starts), np.empty((limit, 4)), np.zeros(limit, bool), shown, density)
    pieces.light[BACKGROUND] = background

    count = _paint(polygons, emitted, transmittance, pieces)
    if count == _TOO_MANY:
        return None
    outlines = Outlines(corners[: starts[count]], starts[: count + 1])
    return Pieces(outlines, pieces.light[:count], pieces.is_stacked[:count], shown, density)


def visible_pieces(pieces: Pieces) -> Array:
    """The numbers of the pieces that show somewhere, in order."""
    shows = np.zeros(len(pieces.light), bool)
    shows[pieces.shown] = True
    return np.flatnonzero(shows & (np.diff(pieces.outlines.starts) >= 3))


def seams_of(pieces: Pieces, numbers: Array, colors: Array, width: float) -> Outlines:
    """For each of some pieces, the stretches of its edges that have its own colour on both sides, as pairs of ends.

    `colors` has one integer for each piece. The colour must hold for the `width` of a line along the stretch.
    """
    ends, counts = _find_seams(pieces, numbers, colors, width)
    return Outlines(np.reshape(ends, (-1, 2)), offsets(counts))


@kernel
def _paint(polygons: Outlines, emitted: Array, transmittance: Array, pieces: Pieces) -> int:
    """Returns the number of pieces."""
    corners, starts = pieces.outlines
    height, width = pieces.shown.shape
    # For each piece, the latest one that was laid over it.
    successors = np.zeros(len(pieces.light), np.int32)
    count = 1
    for polygon in range(len(emitted)):
        outline = polygons.corners[polygons.starts[polygon] : polygons.starts[polygon + 1]]
        behind = _pieces_under(outline, pieces, successors, count)
        if count + len(behind) > len(pieces.light):
            return _TOO_MANY

        # The farthest piece needs no cutting, since the others are painted over it. It also fills any gaps.
        first_new = count
        is_opaque = not transmittance[polygon].any()
        for old in behind:
            is_farthest = count == first_new
            if is_opaque and not is_farthest:
                successors[old] = first_new
                continue
            cut = outline if is_farthest else intersection(corners[starts[old] : starts[old + 1]], outline)
            starts[count + 1] = append_corners(corners, starts[count], cut)
            for channel in range(4):
                passed = transmittance[polygon, channel] * pieces.light[old, channel]
                pieces.light[count, channel] = emitted[polygon, channel] + passed
            pieces.is_stacked[count] = not is_farthest
            successors[old] = count
            count += 1
        if starts[count] == len(corners):
            return _TOO_MANY

        for row in range(*covered_rows(outline, pieces.density, height)):
            for column in range(*covered_columns(outline, row, pieces.density, width)):
                pieces.shown[row, column] = successors[pieces.shown[row, column]]
    return count


@helper
def _pieces_under(outline: Array, pieces: Pieces, successors: Array, next_piece: int) -> list[int]:
    """The pieces that show within an outline, in order. Their successors are set to mark them as found."""
    height, width = pieces.shown.shape
    found = []
    for row in range(*covered_rows(outline, pieces.density, height)):
        for column in range(*covered_columns(outline, row, pieces.density, width)):
            piece = pieces.shown[row, column]
            if successors[piece] != next_piece:
                successors[piece] = next_piece
                found.append(piece)
    found.sort()
    return found


@kernel
def _find_seams(pieces: Pieces, numbers: Array, colors: Array, width: float) -> tuple[list[float], Array]:
    """The coordinates of the seams' ends, and the number of ends for each piece."""
    corners, starts = pieces.outlines
    coordinates = [0.0][:0]  # Numba needs an element to know the type
    counts = np.zeros(len(numbers), np.int64)
    for place, piece in enumerate(numbers):
        outline = corners[starts[piece] : starts[piece + 1]]
        for edge in range(len(outline)):
            x, y = outline[edge - 1]
            run = outline[edge, 0] - x
            rise = outline[edge, 1] - y
            length = math.hypot(run, rise)
            if length < 2 * width:
                continue

            # Walk along the edge in steps of about a pixel, and note where a seam begins and ends.
            reach = (run / length * width / 2, rise / length * width / 2)
            steps = int(length)
            was_seam = False
            for step in range(steps + 2):
                spot = (x + run * step / steps, y + rise * step / steps)
                is_seam = step <= steps and _is_amid_color(pieces, colors, colors[piece], spot, reach)
                if is_seam != was_seam:
                    share = (step if is_seam else step - 1) / steps
                    coordinates.append(x + run * share)
                    coordinates.append(y + rise * share)
                    counts[place] += 1
                was_seam = is_seam
    return coordinates, counts


@inline
def _is_amid_color(
    pieces: Pieces, colors: Array, color: int, spot: tuple[float, float], reach: tuple[float, float]
) -> bool:
    """Whether a colour shows at `reach` from a spot, and at that vector's three quarter turns."""
    height, width = pieces.shown.shape
    dx, dy = reach
    for _ in range(4):
        column = min(max(int((spot[0] + dx) * pieces.density), 0), width - 1)
        row = min(max(int((spot[1] + dy) * pieces.density), 0), height - 1)
        if colors[pieces.shown[row, column]] != color:
            return False
        dx, dy = -dy, dx
    return True

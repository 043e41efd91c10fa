"""The scene as flat polygons, in the painter's order that a BSP gives.

SVG and PDF blend encoded colours, whereas light blends linearly. So transparency is *flattened*, as it is for print: a
transparent polygon is cut where the things behind it end, and each piece gets the opaque colour of the exact blend.

A grid of samples records which piece shows where. It says what lies behind each new polygon, and in the end which
pieces are hidden. The outlines themselves are exact, and do not depend on it.
"""

import math
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from viewer.app.figures import convex
from viewer.app.figures.faces import displayed, shaded_faces, shown_parts
from viewer.base.arrays import Array, offsets
from viewer.base.errors import SapwoodError
from viewer.rendering.frame import Frame, Order
from viewer.rendering.hud.colormaps import from_hex, to_linear, to_srgb
from viewer.rendering.hud.display_list import Lines, Polygons, Shape, Spot
from viewer.trees import registry
from viewer.views.transparency.bsp_config import CONVEX_SET

MAX_TRIANGLES = 100_000
MAX_PIECES = 400_000
#: The grid has about this many samples, and at least one for each pixel.
SAMPLES = 8_000_000
#: Viewers smooth each edge alone, so what is behind would show where two meet. An outline this wide covers that.
SEAM_WIDTH = 0.8
#: Where pieces are stacked along one edge, a trace of the lower ones shows beside it. A line this wide covers that.
PATCH_WIDTH = 1.8
#: The ways of ordering transparent surfaces that give the same picture as the BSP.
EXACT_MODES = ("auto", "bsp", "pixel", "peel")
BACKGROUND = 0  # the number of the first piece


class NeedsPixels(Exception):
    """The scene cannot be drawn as polygons. The message completes "because ..."."""


def scene_polygons(frame: Frame) -> list[Shape]:
    """What to paint over the background. Raises `NeedsPixels` if polygons would not show what the frame does."""
    _check_fits_polygons(frame)
    faces = shaded_faces(frame)
    if frame.state.presentation.alpha and faces.transmittance.any():
        raise NeedsPixels("its transparent surfaces have no background to be blended with")

    pieces = _Pieces(frame)
    planes = convex.view_planes(frame, sectioned=True)
    projection = frame.camera.projection(frame.aspect)
    is_outside = (faces.triangles @ planes[:3] + planes[3] < 0).all(axis=1).any(axis=1)
    faces = faces.only(~is_outside)
    is_ordered = frame.transparent.order is Order.PAINTED or not len(faces.triangles)
    for face, polygon in enumerate(faces.triangles) if is_ordered else _back_to_front(frame, faces.triangles):
        corners = convex.clipped_in_space(polygon, planes)
        if len(corners) >= 3:
            outline = convex.clockwise(convex.projected(corners, projection, frame.size))
            pieces.paint(outline, faces.emitted[face], faces.transmittance[face])

    visible = pieces.visible()
    inks = np.rint(255 * to_srgb(displayed(np.array(pieces.light), frame))).astype(int)
    shapes: list[Shape] = []
    for ink, run in groupby(visible, lambda number: tuple(inks[number].tolist())):
        shapes.append(Polygons([pieces.outlines[number] for number in run], ink, SEAM_WIDTH))
    for number in visible:
        if number in pieces.stacked and (seams := pieces.seams_of(number, inks)):
            shapes.append(Lines(seams, tuple(inks[number].tolist()), PATCH_WIDTH))
    return shapes


def _check_fits_polygons(frame: Frame) -> None:
    state = frame.state
    ordering = state.ordering
    draw_list = frame.pose.draw_list
    parts = shown_parts(frame)
    materials = [frame.pose.materials[number] for number in np.unique(draw_list.part_material[parts])]
    triangle_count = int(draw_list.face_counts(parts).sum())  # each line counts as one
    triangle_count += sum(len(draw.mesh.faces) for draw in frame.face_colors)
    is_inexact = ordering.transparency not in EXACT_MODES and bool(frame.transparent.draws)
    is_painted = frame.transparent.order is Order.PAINTED
    corners = draw_list.pool.corners[draw_list.part_shape[parts]]
    reasons = {
        "it shows a heatmap": frame.fullscreen_image or ordering.layers,
        "it has textures": any(material.textures for material in materials),
        f"it has more than {MAX_TRIANGLES:,} triangles": triangle_count > MAX_TRIANGLES,
        "it has glass that refracts": any(material.refracts for material in materials),
        "it has points": (corners == 1).any(),
        "it has both lines and transparency": (corners == 2).any() and any(each.transparent for each in materials),
        "it shows an order of drawing": frame.comparison
        or (is_painted and frame.face_colors)
        or (is_inexact and not is_painted),
        "it has highlights or a wireframe": frame.highlights or frame.selected_parts is not None or state.wireframe,
        "it has shadows, a panorama or a ground grid": frame.wants_shadowing or state.show_environment or frame.grid,
        "it shows a channel of the materials": state.channel != "shaded",
    }
    for reason, holds in reasons.items():
        if holds:
            raise NeedsPixels(reason)


def _back_to_front(frame: Frame, triangles: Array) -> Iterator[tuple[int, Array]]:
    """The polygons that a BSP cuts triangles into: the triangle that each came from, and its corners."""
    from viewer.trees.bsp.tree import Bsp  # it imports Numba

    try:
        tree = registry.build("bsp", triangles, leaf_size=CONVEX_SET, max_fragments=MAX_PIECES)
    except SapwoodError:
        raise NeedsPixels(f"a BSP would cut it into more than {MAX_PIECES:,} pieces") from None
    assert isinstance(tree, Bsp)
    eye = frame.camera.viewpoint if frame.camera.orthographic else np.array([0.0, 0.0, 0.0, 1.0])
    order = tree.back_to_front(eye)
    corners, counts = tree.polygon_outlines(order)
    return zip(tree.items[order].tolist(), np.split(corners, offsets(counts)[1:-1]), strict=False)


class _Pieces:
    """Opaque convex polygons, each painted over those before it."""

    def __init__(self, frame: Frame) -> None:
        width, height = frame.size
        background = to_linear(from_hex(frame.clear_color or frame.state.background))
        self.outlines: list[list[Spot]] = [[]]
        self.light: list[Array] = [np.append(background, 1.0)]
        self.stacked: set[int] = set()  # those that lie on another piece of the same polygon
        self._density = max(round((SAMPLES / (width * height)) ** 0.5), 1)
        self._shown = np.full((height * self._density, width * self._density), BACKGROUND, np.int32)

    def paint(self, outline: list[Spot], emitted: Array, transmittance: Array) -> None:
        window, covered = convex.covered_samples(outline, self._shown.shape, self._density)
        shown = self._shown[window]
        if not covered.any():
            return
        first_new = len(self.outlines)
        if first_new > MAX_PIECES:
            raise NeedsPixels(f"it would take more than {MAX_PIECES:,} pieces")
        if not transmittance.any():
            self.outlines.append(outline)
            self.light.append(emitted)
            shown[covered] = first_new
            return

        behind = np.unique(shown[covered])
        for number in behind.tolist():
            # The farthest piece needs no cutting, since the others are painted over it. It also fills any gaps.
            is_farthest = len(self.outlines) == first_new
            self.outlines.append(outline if is_farthest else convex.intersection(self.outlines[number], outline))
            self.light.append(emitted + transmittance * self.light[number])
        self.stacked.update(range(first_new + 1, len(self.outlines)))
        shown[covered] = first_new + behind.searchsorted(shown[covered])

    def visible(self) -> list[int]:
        """The numbers of the pieces that show somewhere, in order."""
        shows = np.zeros(len(self.outlines), bool)
        shows[self._shown] = True
        return [number for number in np.flatnonzero(shows).tolist() if len(self.outlines[number]) >= 3]

    def seams_of(self, number: int, inks: Array) -> list[list[Spot]]:
        """The stretches of a piece's edges that have its own colour on both sides."""
        outline = np.array(self.outlines[number])
        last_sample = np.array(self._shown.shape[::-1]) - 1
        seams = []
        for start, end in zip(np.roll(outline, 1, axis=0), outline, strict=True):
            length = math.dist(start, end)
            if length < 2 * PATCH_WIDTH:
                continue
            along = (end - start) / length * PATCH_WIDTH / 2
            across = np.array([-along[1], along[0]])
            points = np.linspace(start, end, int(length) + 1)
            probes = points[:, None] + np.array([across, -across, along, -along])
            samples = (probes * self._density).astype(int).clip(0, last_sample)
            is_seam = (inks[self._shown[samples[..., 1], samples[..., 0]]] == inks[number]).all(axis=(1, 2))
            for first, past in np.flatnonzero(np.diff(is_seam, prepend=False, append=False)).reshape(-1, 2):
                seams.append([(x, y) for x, y in points[[first, past - 1]].tolist()])
        return seams

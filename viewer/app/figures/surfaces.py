"""The scene as flat polygons, in the painter's order that a BSP gives.

SVG and PDF blend encoded colours, whereas light blends linearly. So transparency is *flattened* into opaque pieces, as
it is for print. `mesh/flattening` does that.
"""

from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from viewer.app.figures.faces import displayed, shaded_faces, shown_parts
from viewer.app.figures.projection import as_spots, outlines_in_view, view_planes
from viewer.base.arrays import Array, offsets, ranges
from viewer.base.errors import SapwoodError
from viewer.base.srgb import to_linear, to_srgb
from viewer.rendering.frame import Frame, Order
from viewer.rendering.hud.colormaps import from_hex
from viewer.rendering.hud.display_list import Lines, Polygons, Shape
from viewer.trees import registry
from viewer.views.transparency.bsp_config import CONVEX_SET

if TYPE_CHECKING:
    from viewer.mesh.flattening.pieces import Pieces

MAX_TRIANGLES = 100_000
MAX_PIECES = 400_000
#: Viewers smooth each edge alone, so what is behind would show where two meet. An outline this wide covers that.
SEAM_WIDTH = 0.8
#: Where pieces are stacked along one edge, a trace of the lower ones shows beside it. A line this wide covers that.
PATCH_WIDTH = 1.8
#: The ways of ordering transparent surfaces that give the same picture as the BSP.
EXACT_MODES = ("auto", "bsp", "pixel", "peel")


class NeedsPixels(Exception):
    """The scene cannot be drawn as polygons. The message completes "because ..."."""


def scene_polygons(frame: Frame) -> list[Shape]:
    """What to paint over the background. Raises `NeedsPixels` if polygons would not show what the frame does."""
    _check_fits_polygons(frame)
    faces = shaded_faces(frame)
    if frame.state.presentation.alpha and faces.transmittance.any():
        raise NeedsPixels("its transparent surfaces have no background to be blended with")

    planes = view_planes(frame, sectioned=True)
    is_outside = (faces.triangles @ planes[:3] + planes[3] < 0).all(axis=1).any(axis=1)
    faces = faces.only(~is_outside)
    if not len(faces.triangles):
        return []

    from viewer.mesh.flattening.pieces import flatten  # it imports Numba

    sources, corners, counts = _back_to_front(frame, faces.triangles)
    polygons = outlines_in_view(frame, corners, counts, sectioned=True)
    polygons = polygons._replace(corners=polygons.corners[:, :2].copy())
    background = np.append(to_linear(from_hex(frame.clear_color or frame.state.background)), 1.0)
    pieces = flatten(polygons, faces.emitted[sources], faces.transmittance[sources], background, frame.size, MAX_PIECES)
    if pieces is None:
        raise NeedsPixels(f"it would take more than {MAX_PIECES:,} pieces")
    return _shapes_of(pieces, frame)


def _shapes_of(pieces: "Pieces", frame: Frame) -> list[Shape]:
    from viewer.mesh.flattening.pieces import seams_of, visible_pieces

    inks = np.rint(255 * to_srgb(displayed(pieces.light, frame))).astype(np.int64)
    visible = visible_pieces(pieces)
    corners, starts = pieces.outlines
    counts = np.diff(starts)[visible]
    outlines = as_spots(corners[ranges(starts[visible], counts)], offsets(counts))
    shapes: list[Shape] = []
    for ink, run in groupby(zip(inks[visible].tolist(), outlines, strict=True), lambda pair: pair[0]):
        shapes.append(Polygons([outline for _, outline in run], tuple(ink), SEAM_WIDTH))

    stacked = visible[pieces.is_stacked[visible]]
    seams = seams_of(pieces, stacked, inks @ (1 << 16, 1 << 8, 1), PATCH_WIDTH)
    for ink, ends in zip(inks[stacked].tolist(), as_spots(*seams), strict=True):
        if ends:
            shapes.append(Lines(list(zip(ends[::2], ends[1::2], strict=True)), tuple(ink), PATCH_WIDTH))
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


def _back_to_front(frame: Frame, triangles: Array) -> tuple[Array, Array, Array]:
    """The polygons that a BSP cuts triangles into: the triangle that each came from, the corners, and their counts."""
    if frame.transparent.order is Order.PAINTED:  # they are in the painter's order already
        return np.arange(len(triangles)), triangles.reshape(-1, 3), np.full(len(triangles), 3)

    from viewer.trees.bsp.tree import Bsp  # it imports Numba

    try:
        tree = registry.build("bsp", triangles, leaf_size=CONVEX_SET, max_fragments=MAX_PIECES)
    except SapwoodError:
        raise NeedsPixels(f"a BSP would cut it into more than {MAX_PIECES:,} pieces") from None
    assert isinstance(tree, Bsp)
    eye = frame.camera.viewpoint if frame.camera.orthographic else np.array([0.0, 0.0, 0.0, 1.0])
    order = tree.back_to_front(eye)
    return tree.items[order], *tree.polygon_outlines(order)

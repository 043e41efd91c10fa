"""The lines and translucent polygons over the scene, as shapes. As in `debug_draw.frag`, what is hidden is faint."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from viewer.app.figures.projection import outlines_in_view, projected, view_planes
from viewer.base.arrays import Array, ranges
from viewer.rendering.debug_draw import DebugDraw
from viewer.rendering.frame import Frame
from viewer.rendering.hud.colormaps import for_light_background
from viewer.rendering.hud.display_list import Ink, Lines, Polygons, Shape, Spot

#: Boxes touch what they hold and planes contain faces, so depths are multiplied by these to lean towards visible.
LINE_BIAS = 1.002
FILL_BIAS = 1.0001
#: Each segment is tested at every pixel along it, so this bounds the memory that is needed.
SEGMENTS_AT_ONCE = 1024

#: The rows and columns of a part of a picture.
Window = tuple[slice, slice]


def overlay_shapes(frame: Frame, draw: DebugDraw, scene_depth: Array) -> list[Shape]:
    """`scene_depth` has the reversed depth of the opaque surfaces at each pixel."""
    on_light = frame.darkens(draw)
    shapes: list[Shape] = [*_fills(frame, draw, scene_depth, on_light)]
    for (ink, width), run in groupby(_strokes(frame, draw, scene_depth, on_light), lambda line: (line.ink, line.width)):
        if ink[3]:
            shapes.append(Lines([line.polylines[0] for line in run], ink, width))
    return shapes


def _strokes(frame: Frame, draw: DebugDraw, scene_depth: Array, on_light: bool) -> Iterator[Lines]:
    """Each segment, split wherever it passes behind a surface or comes out again."""
    origin = draw.origin - frame.camera.eye
    planes = view_planes(frame, draw.sectioned)
    for first in range(0, len(draw.segments), SEGMENTS_AT_ONCE):
        segments = draw.segments[first : first + SEGMENTS_AT_ONCE]
        in_view, ends = _clipped_segments(segments["start"] + origin, segments["end"] + origin, planes)
        owners, stretches, is_hidden = _split_by_depth(projected(ends, frame), scene_depth)
        segments = segments[in_view][owners]
        inks = _inks(on_light, segments["color"], np.where(is_hidden, draw.hidden_opacity, 1.0))
        for (start, end), ink, width in zip(stretches.tolist(), inks, segments["width"].tolist(), strict=True):
            yield Lines([[tuple(start), tuple(end)]], ink, width * frame.scale)


def _clipped_segments(starts: Array, ends: Array, planes: Array) -> tuple[Array, Array]:
    """Which segments have a part in front of all the planes, and the two ends of each such part."""
    start_heights = starts @ planes[:3] + planes[3]
    end_heights = ends @ planes[:3] + planes[3]
    with np.errstate(all="ignore"):
        crossings = start_heights / (start_heights - end_heights)
    enters = np.where(start_heights < 0, crossings, 0).max(axis=1)
    leaves = np.where(end_heights < 0, crossings, 1).min(axis=1)
    in_view = (np.maximum(start_heights, end_heights) >= 0).all(axis=1) & (enters <= leaves)
    shares = np.column_stack([enters, leaves])[in_view]
    return in_view, starts[in_view, None] + shares[..., None] * (ends - starts)[in_view, None]


def _split_by_depth(ends: Array, scene_depth: Array) -> tuple[Array, Array, Array]:
    """The stretches of projected segments (n, 2, 3): the segment of each, its two ends, and whether it is hidden."""
    starts = ends[:, 0]
    spans = ends[:, 1] - starts
    step_counts = np.abs(spans[:, :2]).max(axis=1).astype(int) + 1  # about one for each pixel
    steps = spans / step_counts[:, None]

    owners = np.arange(len(ends)).repeat(step_counts)
    numbers = ranges(np.zeros_like(step_counts), step_counts)
    columns, rows, depths = (starts[owners] + (numbers[:, None] + 0.5) * steps[owners]).T
    is_hidden = depths * LINE_BIAS + np.abs(steps[owners, 2]) < _depth_at(scene_depth, rows, columns)

    firsts = np.flatnonzero((numbers == 0) | np.diff(is_hidden, prepend=False))
    lengths = np.diff(firsts, append=len(numbers))
    owners = owners[firsts]
    steps_taken = np.column_stack([numbers[firsts], numbers[firsts] + lengths])
    return owners, starts[owners, None, :2] + steps_taken[..., None] * steps[owners, None, :2], is_hidden[firsts]


def _fills(frame: Frame, draw: DebugDraw, scene_depth: Array, on_light: bool) -> Iterator[Polygons]:
    polygons = _joined_fans(draw.fill_faces(frame.camera.viewpoint)) if draw.fill_faces else []
    if not (polygons and len(draw.fill_vertices)):
        return
    points = draw.fill_vertices["position"][np.concatenate(polygons)] + (draw.origin - frame.camera.eye)
    outlines = outlines_in_view(frame, points, np.array([len(polygon) for polygon in polygons]), draw.sectioned)
    for polygon, corners in zip(polygons, np.split(outlines.corners, outlines.starts[1:-1]), strict=True):
        if len(corners) >= 3:
            yield from _fill(corners, draw.fill_vertices["color"][polygon[-1]], draw, scene_depth, on_light)


def _fill(corners: Array, color: Array, draw: DebugDraw, scene_depth: Array, on_light: bool) -> Iterator[Polygons]:
    from viewer.mesh.flattening.convex import covered_samples  # it imports Numba

    limits = scene_depth.shape[::-1]
    left, top = corners[:, :2].min(axis=0).astype(int).clip(0, limits).tolist()
    right, bottom = (corners[:, :2].max(axis=0).astype(int) + 1).clip(0, limits).tolist()
    window = slice(top, bottom), slice(left, right)
    covered = covered_samples(corners, (top, bottom), (left, right))
    is_hidden = covered & (_plane_depths(corners, window) < scene_depth[window])

    # Where a part is hidden, the whole is painted faintly, and a second coat brings the rest up to its full opacity.
    second_coat = (1 - draw.hidden_opacity) / max(1 - color[3] * draw.hidden_opacity, 1e-6)
    full, faint, second = _inks(on_light, np.tile(color, (3, 1)), np.array([1.0, draw.hidden_opacity, second_coat]))
    outline = [(x, y) for x, y, _ in corners.tolist()]
    if not is_hidden.any():
        yield Polygons([outline], full)
        return
    yield Polygons([outline], faint)
    if spans := _spans(covered & ~is_hidden, window):
        yield Polygons(spans, second)


def _joined_fans(faces: Array) -> list[list[int]]:
    """The convex polygons that fans of triangles fill. Drawn one by one, the triangles would show seams."""
    polygons: list[list[int]] = []
    for hub, second, third in faces.tolist():
        if polygons and (polygons[-1][0], polygons[-1][-1]) == (hub, second):
            polygons[-1].append(third)
        else:
            polygons.append([hub, second, third])
    return polygons


def _plane_depths(corners: Array, window: Window) -> Array:
    """A polygon's biased depth at each pixel. Reversed depth is linear across the page."""
    positions = np.column_stack([corners[:, :2], np.ones(len(corners))])
    per_column, per_row, constant = np.linalg.lstsq(positions, corners[:, 2])[0]
    rows, columns = np.ogrid[window]
    depths = per_column * (columns + 0.5) + per_row * (rows + 0.5) + constant
    return np.asarray(depths * FILL_BIAS + abs(per_column) + abs(per_row))


def _spans(mask: Array, window: Window) -> list[list[Spot]]:
    """A rectangle for each run of pixels in a row."""
    rows, columns = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    tops = (rows[::2] + window[0].start).tolist()
    ends = (columns.reshape(-1, 2) + window[1].start).tolist()
    return [
        [(left, top), (right, top), (right, top + 1), (left, top + 1)]
        for top, (left, right) in zip(tops, ends, strict=True)
    ]


def _depth_at(scene_depth: Array, rows: Array, columns: Array) -> Array:
    height, width = scene_depth.shape
    return np.asarray(scene_depth[rows.astype(int).clip(0, height - 1), columns.astype(int).clip(0, width - 1)])


def _inks(on_light: bool, colors: Array, opacities: Array) -> list[Ink]:
    rgb = for_light_background(colors[:, :3]) if on_light else colors[:, :3]
    rgba = np.column_stack([rgb, colors[:, 3] * opacities])
    return [tuple(ink) for ink in np.rint(255 * rgba.clip(0, 1)).astype(int).tolist()]

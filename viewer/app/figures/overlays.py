"""The lines and translucent polygons over the scene, as shapes. As in `debug_draw.frag`, what is hidden is faint."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np

from viewer.app.figures import convex
from viewer.base.arrays import Array
from viewer.rendering.debug_draw import DebugDraw
from viewer.rendering.frame import Frame
from viewer.rendering.hud.colormaps import for_light_background
from viewer.rendering.hud.display_list import Ink, Lines, Polygons, Shape, Spot
from viewer.rendering.hud.legend import is_light

#: Boxes touch what they hold and planes contain faces, so depths are multiplied by these to lean towards visible.
LINE_BIAS = 1.002
FILL_BIAS = 1.0001


def overlay_shapes(frame: Frame, draw: DebugDraw, scene_depth: Array) -> list[Shape]:
    """`scene_depth` has the reversed depth of the opaque surfaces at each pixel."""
    on_light = is_light(frame.state.background) and not (frame.fullscreen_image or draw.keeps_colors)
    shapes: list[Shape] = [*_fills(frame, draw, scene_depth, on_light)]
    for (ink, width), run in groupby(_strokes(frame, draw, scene_depth, on_light), lambda line: (line.ink, line.width)):
        if ink[3]:
            shapes.append(Lines([line.polylines[0] for line in run], ink, width))
    return shapes


def _strokes(frame: Frame, draw: DebugDraw, scene_depth: Array, on_light: bool) -> Iterator[Lines]:
    """Each segment, split wherever it passes behind a surface or comes out again."""
    projection = frame.camera.projection(frame.aspect)
    planes = convex.view_planes(frame, draw.sectioned)
    origin = draw.origin - frame.camera.eye
    for segment in draw.segments:
        ends = _clipped_segment(segment["start"] + origin, segment["end"] + origin, planes)
        if ends is None:
            continue
        start, end = convex.projected(ends, projection, frame.size)
        steps = int(np.abs(end - start)[:2].max()) + 1  # about one for each pixel
        step = (end - start) / steps
        columns, rows, depths = (start + np.outer(np.arange(steps) + 0.5, step)).T
        is_hidden = depths * LINE_BIAS + abs(step[2]) < _depth_at(scene_depth, rows, columns)
        changes = np.flatnonzero(np.diff(is_hidden)) + 1
        for first, last in pairwise([0, *changes.tolist(), steps]):
            ink = _ink(on_light, segment["color"], draw.hidden_opacity if is_hidden[first] else 1.0)
            spots = [(x, y) for x, y, _ in (start + np.outer((first, last), step)).tolist()]
            yield Lines([spots], ink, float(segment["width"]) * frame.scale)


def _clipped_segment(start: Array, end: Array, planes: Array) -> Array | None:
    start_heights = start @ planes[:3] + planes[3]
    end_heights = end @ planes[:3] + planes[3]
    if not (np.maximum(start_heights, end_heights) >= 0).all():
        return None
    enters = start_heights < 0
    leaves = end_heights < 0
    drops = start_heights - end_heights
    first = (start_heights[enters] / drops[enters]).max(initial=0)
    last = (start_heights[leaves] / drops[leaves]).min(initial=1)
    return start + np.outer((first, last), end - start) if first <= last else None


def _fills(frame: Frame, draw: DebugDraw, scene_depth: Array, on_light: bool) -> Iterator[Polygons]:
    if not (draw.fill_faces and len(draw.fill_vertices)):
        return
    projection = frame.camera.projection(frame.aspect)
    planes = convex.view_planes(frame, draw.sectioned)
    points = draw.fill_vertices["position"] + (draw.origin - frame.camera.eye)
    for polygon in _joined_fans(draw.fill_faces(frame.camera.viewpoint)):
        corners = convex.clipped_in_space(points[polygon], planes)
        if len(corners) < 3:
            continue
        corners = convex.projected(corners, projection, frame.size)
        outline = convex.clockwise(corners)
        window, covered = convex.covered_samples(outline, scene_depth.shape)
        is_hidden = covered & (_plane_depths(corners, window) < scene_depth[window])
        color = draw.fill_vertices["color"][polygon[-1]]
        if not is_hidden.any():
            yield Polygons([outline], _ink(on_light, color, 1.0))
            continue
        yield Polygons([outline], _ink(on_light, color, draw.hidden_opacity))
        if spans := _spans(covered & ~is_hidden, window):
            # A second coat brings the part that shows up to its full opacity.
            second_coat = (1 - draw.hidden_opacity) / max(1 - color[3] * draw.hidden_opacity, 1e-6)
            yield Polygons(spans, _ink(on_light, color, second_coat))


def _joined_fans(faces: Array) -> list[list[int]]:
    """The convex polygons that fans of triangles fill. Drawn one by one, the triangles would show seams."""
    polygons: list[list[int]] = []
    for hub, second, third in faces.tolist():
        if polygons and (polygons[-1][0], polygons[-1][-1]) == (hub, second):
            polygons[-1].append(third)
        else:
            polygons.append([hub, second, third])
    return polygons


def _plane_depths(corners: Array, window: convex.Window) -> Array:
    """A polygon's biased depth at each pixel. Reversed depth is linear across the page."""
    positions = np.column_stack([corners[:, :2], np.ones(len(corners))])
    per_column, per_row, constant = np.linalg.lstsq(positions, corners[:, 2])[0]
    rows, columns = np.ogrid[window]
    depths = per_column * (columns + 0.5) + per_row * (rows + 0.5) + constant
    return np.asarray(depths * FILL_BIAS + abs(per_column) + abs(per_row))


def _spans(mask: Array, window: convex.Window) -> list[list[Spot]]:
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


def _ink(on_light: bool, color: Array, opacity: float) -> Ink:
    rgb = color[:3]
    if on_light:
        rgb = for_light_background(rgb)
    return tuple(round(255 * min(max(float(value), 0.0), 1.0)) for value in (*rgb, color[3] * opacity))

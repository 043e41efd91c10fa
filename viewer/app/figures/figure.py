"""A frame as a display list: the scene, the overlays, the insets, and then the legends, diagrams and text."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from viewer.app.figures.faces import scene_lines
from viewer.app.figures.overlays import overlay_shapes
from viewer.app.figures.surfaces import NeedsPixels, scene_polygons
from viewer.app.output.screenshot import still
from viewer.base.files import atomic_write
from viewer.rendering.frame import Frame
from viewer.rendering.hud.display_list import Bitmap, Box, DrawnImage, Group, Shape
from viewer.rendering.passes.hud import hud_layout
from viewer.rendering.renderer import Renderer

FIGURE_SUFFIXES = (".svg", ".pdf")
MAX_OVERLAY_SHAPES = 50_000
#: An embedded picture has twice the figure's pixels each way, so that it prints well, unless the figure has this many.
FINE_ENOUGH = 1920 * 1080

#: Is told why a layer had to be an embedded picture.
Report = Callable[[str], None]


def draw_figure(renderer: Renderer, frame: Frame, report: Report = lambda _: None) -> Group:
    overlay_count = sum(len(draw.segments) + len(draw.fill_vertices) for draw in frame.shapes)
    if overlay_count > MAX_OVERLAY_SHAPES:
        report(f"the scene and its overlays are an embedded picture, because they pass {MAX_OVERLAY_SHAPES:,} lines")
        shapes: list[Shape] = [_embedded(renderer, frame)]
    else:
        shapes = _scene(renderer, replace(frame, shapes=()), report)
        if frame.shapes:
            depth = renderer.depth_of(frame)
            for draw in frame.shapes:
                shapes += overlay_shapes(frame, draw, depth)
    for inner, left, top in frame.insets:
        shapes.append(draw_figure(renderer, inner, report)._replace(corner=(left, top)))
    return Group([*shapes, *flat_layers(frame)], frame.size)


def flat_layers(frame: Frame) -> list[Group]:
    """The legends, diagrams, labels and caption."""
    legends = list(frame.legends) if frame.state.legend and not _measures_pixels(frame) else []
    layers = []
    for image, left, top, width, height in hud_layout(frame, legends):
        if isinstance(image, DrawnImage):
            layers.append(image.shapes._replace(corner=(left, top)))
        else:
            layers.append(Group([Bitmap(image.pixels, (width, height))], (width, height), (left, top)))
    return layers


def picture_below_flat_layers(renderer: Renderer, frame: Frame) -> Bitmap:
    return Bitmap(still(renderer, replace(_without_flat_layers(frame), insets=frame.insets)), frame.size)


def save_figure(figure: Group, path: Path) -> None:
    """As SVG or PDF, by the suffix. Their libraries are slow to import, so that is left until now."""
    if path.suffix.lower() == ".svg":
        from viewer.app.figures.svg import svg_document

        data = svg_document(figure).encode()
    else:
        from viewer.app.figures.pdf import pdf_document

        data = pdf_document([figure])
    with atomic_write(path) as file:
        file.write(data)


def _scene(renderer: Renderer, frame: Frame, report: Report) -> list[Shape]:
    try:
        polygons = scene_polygons(frame)
    except NeedsPixels as reason:
        report(f"the scene is an embedded picture, because {reason}")
        return [_embedded(renderer, frame)]
    lines = scene_lines(frame)
    if len(lines.segments):
        polygons += overlay_shapes(frame, lines, renderer.depth_of(frame))
    if frame.state.presentation.alpha and not frame.clear_color:
        return polygons
    background = tuple(bytes.fromhex((frame.clear_color or frame.state.background).lstrip("#")))
    return [Box((0, 0), frame.size, background), *polygons]


def _embedded(renderer: Renderer, frame: Frame) -> Bitmap:
    width, height = frame.size
    frame = _without_flat_layers(frame)
    if width * height < FINE_ENOUGH and not _measures_pixels(frame):
        frame = replace(frame, size=(2 * width, 2 * height), scale=2 * frame.scale)
    return Bitmap(still(renderer, frame), (width, height))


def _without_flat_layers(frame: Frame) -> Frame:
    legends = frame.legends if _measures_pixels(frame) else ()
    return replace(frame, legends=legends, sprites=(), wipe_labels=None, insets=())


def _measures_pixels(frame: Frame) -> bool:
    """If so the renderer makes legends of its own, which it stacks on the frame's. So they all stay in the picture."""
    return frame.state.ordering.difference or frame.state.ordering.layers

"""The whole tree at a glance. The wheel zooms, and a drag pans."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from imgui_bundle import ImVec2, imgui

from viewer.trees.tree import Tree
from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.panels.debug.common import in_background, point_at, tree_view_or_hint
from viewer.ui.widgets import controls, images

if TYPE_CHECKING:
    from viewer.views.tree.icicle import Icicle

ZOOM_PER_NOTCH, NARROWEST = 0.7, 1e-9


@dataclass
class _Zoom:
    start: float = 0.0
    width: float = 1.0
    nodes: int = 0  # of the tree that it was made on


def draw(context: UiContext) -> None:
    session, zoom = context.session, context.memory(_Zoom)
    if not (tree_view := tree_view_or_hint(session)) or not (coloring := tree_view.coloring):
        return
    if not (icicle := in_background(session, "icicle", tree_view.tree, _lay_out, "show").value):
        controls.note("Pause the animation to see it." if session.playback.playing else "Laying out...")
        return
    if zoom.nodes != len(tree_view.tree.children):
        zoom.start, zoom.width, zoom.nodes = 0.0, 1.0, len(tree_view.tree.children)
    corner, size = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
    if min(size.x, size.y) < 4:
        return
    density, window = imgui.get_io().display_framebuffer_scale, (zoom.start, zoom.start + zoom.width)
    pixels = int(size.x * density.x), int(size.y * density.y)
    revision = coloring, tree_view.levels, window, pixels
    if image := session.ui_jobs.request(
        "icicle image", icicle, lambda: icicle.draw(*revision), revision=revision
    ).value:
        images.show(session, image, size)
    imgui.set_cursor_screen_pos(corner)
    imgui.invisible_button("icicle", size, imgui.ButtonFlags_.mouse_button_left | imgui.ButtonFlags_.mouse_button_right)
    x, y = images.pointer_on_item()
    if imgui.is_item_active() and (imgui.is_mouse_dragging(0) or imgui.is_mouse_dragging(1)):
        zoom.start -= imgui.get_io().mouse_delta.x / size.x * zoom.width
    elif imgui.is_item_hovered():
        pointed = zoom.start + x * zoom.width
        point_at(
            session,
            tree_view,
            icicle.node_at(icicle.level_at(y), (pointed, pointed + zoom.width / pixels[0]), coloring.values),
        )
        zoom.width = min(max(zoom.width * ZOOM_PER_NOTCH ** imgui.get_io().mouse_wheel, NARROWEST), 1)
        zoom.start = pointed - x * zoom.width if imgui.get_io().mouse_wheel else zoom.start
    zoom.start = min(max(zoom.start, 0), 1 - zoom.width)
    if tree_view.focus is not None:
        _outline(icicle, tree_view.focus, window, corner, size)
    if coloring.values is not None:
        legend = coloring.legend(tree_view.tree.title, tree_view.levels, 0.8 * context.scale * density.y)
        imgui.set_cursor_screen_pos(corner + ImVec2(size.x - legend.pixels.shape[1] / density.x, 0))
        images.show(session, legend)


def _lay_out(tree: Tree) -> "Icicle":
    from viewer.views.tree.icicle import Icicle

    return Icicle(tree)


def _outline(icicle: "Icicle", node: int, window: tuple[float, float], corner: ImVec2, size: ImVec2) -> None:
    left, right = (
        min(max((edges[node] - window[0]) / (window[1] - window[0]), 0), 1) * size.x
        for edges in (icicle.starts, icicle.ends)
    )
    row = size.y / len(icicle.tree.levels)
    top = float(icicle.tree.depth[node]) * row
    for ink, width in ((theme.color("000000"), 4.0), (theme.color("ffffff"), 2.0)):
        low, high = corner + ImVec2(left - 2, top - 1), corner + ImVec2(right + 2, top + row + 1)
        imgui.get_window_draw_list().add_rect(low, high, imgui.get_color_u32(ink), thickness=width)

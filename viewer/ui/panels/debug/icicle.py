"""The whole tree at a glance. The wheel zooms, and a drag pans."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from imgui_bundle import ImVec2, imgui

from viewer.trees.tree import Tree
from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.panels.debug.common import in_background, point_at, tree_view_or_hint
from viewer.ui.widgets import controls, images
from viewer.views.tree.kernels import SHOW

if TYPE_CHECKING:
    from viewer.views.tree.icicle import Icicle

ZOOM_PER_NOTCH = 0.7
NARROWEST = 1e-9


@dataclass
class _Zoom:
    """The part of the plot that is in view. The whole runs from 0 to 1."""

    start: float = 0.0
    width: float = 1.0
    nodes: int = 0  # of the tree that it was made on

    def reset(self, nodes: int) -> None:
        self.start = 0.0
        self.width = 1.0
        self.nodes = nodes

    def turn_wheel(self, notches: float, x: float) -> None:
        """What lies at `x`, a share of the panel's width, stays there."""
        pointed = self.start + x * self.width
        self.width = min(max(self.width * ZOOM_PER_NOTCH**notches, NARROWEST), 1)
        self.start = pointed - x * self.width


def draw(context: UiContext) -> None:
    session = context.session
    tree_view = tree_view_or_hint(session)
    if not tree_view or not tree_view.coloring:
        return
    coloring = tree_view.coloring
    icicle = in_background(session, "icicle", tree_view.tree, _lay_out, SHOW).value
    if not icicle:
        controls.note("Pause the animation to see it." if session.playback.playing else "Laying out...")
        return
    zoom = context.memory(_Zoom)
    if zoom.nodes != len(tree_view.tree.children):
        zoom.reset(len(tree_view.tree.children))
    controls.plain("A row for each level. Each node is as wide as its share of the triangles.", theme.DIM)
    io = imgui.get_io()
    density = io.display_framebuffer_scale
    corner = imgui.get_cursor_screen_pos()
    size = imgui.get_content_region_avail()
    if coloring.values is not None:  # the legend stands beside the plot, where it covers no node
        legend = coloring.legend(tree_view.tree.title, tree_view.levels, 0.7 * context.scale * density.y)
        size = size - ImVec2(legend.pixels.shape[1] / density.x, 0)
        imgui.set_cursor_screen_pos(corner + ImVec2(size.x, 0))
        images.show(session, legend)
        imgui.set_cursor_screen_pos(corner)
    if min(size.x, size.y) < 4:
        imgui.dummy(ImVec2(0, 0))  # ImGui wants an item after its cursor has been moved
        return

    window = zoom.start, zoom.start + zoom.width
    pixels = int(size.x * density.x), int(size.y * density.y)
    arguments = coloring, tree_view.levels, window, pixels
    drawn = session.ui_jobs.request("icicle image", icicle, lambda: icicle.draw(*arguments), revision=arguments)
    if drawn.value:
        images.show(session, drawn.value, size)

    imgui.set_cursor_screen_pos(corner)
    imgui.invisible_button("icicle", size, imgui.ButtonFlags_.mouse_button_left | imgui.ButtonFlags_.mouse_button_right)
    x, y = images.pointer_on_item()
    if imgui.is_item_active() and (imgui.is_mouse_dragging(0) or imgui.is_mouse_dragging(1)):
        zoom.start -= io.mouse_delta.x / size.x * zoom.width
    elif imgui.is_item_hovered():
        pointed = zoom.start + x * zoom.width
        under_pixel = pointed, pointed + zoom.width / pixels[0]
        point_at(session, tree_view, icicle.node_at(icicle.level_at(y), under_pixel, coloring.values))
        if io.mouse_wheel:
            zoom.turn_wheel(io.mouse_wheel, x)
    zoom.start = min(max(zoom.start, 0), 1 - zoom.width)

    if tree_view.focus is not None:
        _outline(icicle, tree_view.focus, window, corner, size)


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
        low = corner + ImVec2(left - 2, top - 1)
        high = corner + ImVec2(right + 2, top + row + 1)
        imgui.get_window_draw_list().add_rect(low, high, imgui.get_color_u32(ink), thickness=width)

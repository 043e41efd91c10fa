"""The nodes round the selection, with their links."""

from imgui_bundle import imgui

from viewer.ui.context import UiContext
from viewer.ui.panels.debug.common import point_at, tree_view_or_hint
from viewer.ui.widgets import images


def draw(context: UiContext) -> None:
    session = context.session
    if not (tree_view := tree_view_or_hint(session)):
        return
    size, scale = images.room(context)
    if diagram := session.document.insets.diagram(
        "panel", session.view.frame, tree_view, size, scale, images.PANEL_BACKGROUND, session.view.order.progress
    ):
        images.show(session, diagram.image)
        if imgui.is_item_hovered():
            point_at(session, tree_view, diagram.node_at(*images.pointer_on_item()))

"""The nodes round the selection, with their links."""

from imgui_bundle import imgui

from viewer.ui import pictures
from viewer.ui.bench import Bench
from viewer.ui.panels.debug.common import point_at, side_or_hint


def draw(bench: Bench) -> None:
    session = bench.session
    if not (side := side_or_hint(session)):
        return
    size, scale = pictures.room(bench)
    if diagram := session.document.insets.diagram(
        "panel", session.view.frame, side, size, scale, pictures.PANEL_BACKGROUND
    ):
        pictures.show(session, diagram.image)
        if imgui.is_item_hovered():
            point_at(session, side, diagram.node_at(*pictures.pointer_on_item()))

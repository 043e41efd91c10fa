"""The controls for the section plane and the ruler, and the way back from hiding things."""

import numpy as np
from imgui_bundle import imgui

from viewer.app.session import Session
from viewer.settings.inspection import VISIBILITY_SETTINGS
from viewer.settings.view_state import choices
from viewer.ui.context import UiContext
from viewer.ui.panels.inspect import actions
from viewer.ui.widgets import controls
from viewer.views.inspection.measure import length_text


def draw(context: UiContext) -> None:
    session = context.session
    if controls.folded("Cut and measure"):
        draw_section(session)
        _draw_ruler(context)
    _draw_distances(session)


def draw_before_search(session: Session) -> None:
    """The controls that come and go. They share the search field's row, so that no list moves under the mouse."""
    if any(session.state.get(name) for name in VISIBILITY_SETTINGS):
        if imgui.button("Show all"):
            actions.show_everything(session)
        controls.explain("Undo all hiding and isolating (Ctrl+U)")
        imgui.same_line()
    if session.state.inspection.texture is not None:
        controls.checkbox(session, "UVs", "uvs")
        imgui.same_line()


def draw_section(session: Session) -> None:
    sides = {side: side if "-" in side else f"+{side}" for side in choices("section")}
    controls.dropdown(session, "Cut away", "section", {None: "Nothing"} | sides)
    if session.state.trees.section:
        controls.slider(session, "At", "section_at", 0, 1, "%.2f")


def _draw_ruler(context: UiContext) -> None:
    ruler = context.memory(actions.Ruler)
    if imgui.checkbox("Measure", ruler.active)[0]:
        actions.toggle_measuring(context)
    controls.explain("Click two points in the picture to see the distance between them (Ctrl+M)")
    imgui.same_line()
    _, ruler.snaps = imgui.checkbox("Snap", ruler.snaps)
    controls.explain("Move each point to a vertex, if one is near the click")


def _draw_distances(session: Session) -> None:
    points = session.state.inspection.measure
    if len(points) < 2:
        return
    step = np.subtract(points[1], points[0])
    along = {f"Along {axis}": length_text(abs(length)) for axis, length in zip("xyz", step.tolist(), strict=True)}
    controls.figures({"Distance": length_text(float(np.linalg.norm(step))), **along})

"""Normals, and the list of a surface's flaws."""

from typing import TYPE_CHECKING, cast

from imgui_bundle import imgui

from viewer.app.session import Session
from viewer.ui import actions, theme
from viewer.ui.context import UiContext
from viewer.ui.panels.mesh import scrubber
from viewer.ui.widgets import controls

if TYPE_CHECKING:
    from viewer.views.mesh.topology import Flaws


def draw(context: UiContext) -> None:
    session = context.session
    controls.label("Normals")
    controls.buttons(session, "normals", {"file": "File's", "flat": "Flat", "smooth": "Smooth"})
    controls.checkbox(session, "Draw them (N)", "glyphs")
    if lesson := scrubber.lesson(session):
        imgui.separator()
        _draw_flaws(session, cast("Flaws", lesson))


def _draw_flaws(session: Session, flaws: "Flaws") -> None:
    from viewer.views.mesh.topology import KINDS

    if not flaws.starts[-1]:
        controls.note(
            "Closed, and consistently oriented." if flaws.summary.faces else "There are no triangles.", theme.GOOD
        )
        return
    controls.note("Click one to go there, or step with J and L.")
    for (kind, corners), start in zip(flaws.corners.items(), flaws.starts.tolist(), strict=False):
        if not len(corners) or not controls.folded(f"{KINDS[kind].many}: {len(corners):,}###{kind}"):
            continue
        imgui.begin_child(kind, imgui.ImVec2(0, min(len(corners), 8) * imgui.get_text_line_height_with_spacing()))
        for number in (start + row for row in controls.visible_rows(len(corners))):
            _, face, vertices = flaws.flaw(number)
            place = f"{'vertices' if len(vertices) > 1 else 'vertex'} {', '.join(map(str, vertices))}"
            if controls.row_of_text(
                number, f"     face {face}, {place}", session.state.mesh.scrub == number, about="Go to this flaw."
            ):
                actions.use_camera(session, None)
                session.edit(scrub=number, explain="topology")
        imgui.end_child()
    if session.state.mesh.scrub is not None and controls.button("Back to the whole", "Frame the whole mesh again."):
        actions.use_camera(session, None)
        session.edit(scrub=None)

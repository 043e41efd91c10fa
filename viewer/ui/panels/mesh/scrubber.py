"""Choosing what is explained, and stepping through it."""

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.session import Session
from viewer.render.lessons.lesson import Lesson
from viewer.ui import actions, widgets

#: These are seen from close by, so the camera goes there and comes back.
CLOSE_UPS = ("cache", "adjacency", "bricks")


def lesson(session: Session) -> Lesson | None:
    """The one on screen, if it is the one that the state asks for."""
    same = session.view.frame.state.mesh.explain == session.state.mesh.explain
    return session.document.geometry.explainer.shown.value if same else None


def show(session: Session, topic: str | None) -> None:
    if topic in CLOSE_UPS or session.state.mesh.explain in CLOSE_UPS:
        actions.use_camera(session, None)
    session.edit(explain=topic, scrub=None, **{"heatmap": None} if topic else {})
    if topic == "strips" and session.state.mesh.primitive == "triangles":
        session.edit(primitive="strips")


def step(session: Session, by: int) -> None:
    if not (shown := lesson(session)):
        return
    settings = session.state.mesh
    if settings.explain == "topology":  # a step is a jump to the next flaw, and at first none is chosen
        actions.use_camera(session, None)
        by *= settings.scrub is not None
    session.edit(scrub=min(max(shown.step(session.state) + by, 0), shown.last_step(settings)))


def draw(session: Session, name: str) -> None:
    if not (shown := lesson(session)):
        return
    for icon, by, hint in ((icons.ICON_FA_BACKWARD_STEP, -1, "Back (J)"), (icons.ICON_FA_FORWARD_STEP, 1, "On (L)")):
        imgui.push_item_flag(imgui.ItemFlags_.button_repeat, True)
        if imgui.button(icon, ImVec2(widgets.em(2), 0)):
            step(session, by)
        imgui.pop_item_flag()
        widgets.explain(hint)
        imgui.same_line()
    imgui.set_next_item_width(-1)
    last = shown.last_step(session.state.mesh)
    moved, place = imgui.slider_int(
        "##scrub", shown.step(session.state), 0, last, f"{name} %d of {last}", imgui.SliderFlags_.always_clamp
    )
    if moved:
        session.edit(scrub=place)

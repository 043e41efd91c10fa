"""Choosing what is explained, and stepping through it."""

from functools import partial

from viewer.app.session import Session
from viewer.ui import actions
from viewer.ui.widgets import controls
from viewer.views.mesh.lesson import Lesson

#: These are seen from close by, so the camera goes there and comes back.
CLOSE_UPS = ("cache", "adjacency", "bricks")


def lesson(session: Session) -> Lesson | None:
    """The one on screen, if it is the one that the state asks for."""
    same = session.view.frame.state.mesh.explain == session.state.mesh.explain
    return session.view.mesh.lesson.value if same else None


def show(session: Session, topic: str | None) -> None:
    if topic in CLOSE_UPS or session.state.mesh.explain in CLOSE_UPS:
        actions.use_camera(session, None)
    session.edit(explain=topic, scrub=None)
    if topic:
        session.edit(heatmap=None)  # it would hide the lesson
    if topic == "strips" and session.state.mesh.primitive == "triangles":
        session.edit(primitive="strips")


def step(session: Session, by: int) -> None:
    if not (shown := lesson(session)):
        return
    settings = session.state.mesh
    if settings.explain == "topology":  # a step is a jump to the next flaw, and at first none is chosen
        actions.use_camera(session, None)
        if settings.scrub is None:
            by = 0
    session.edit(scrub=min(max(shown.step(session.state) + by, 0), shown.last_step(settings)))


def draw(session: Session, name: str) -> None:
    if not (shown := lesson(session)):
        return
    at = shown.step(session.state)
    last = shown.last_step(session.state.mesh)
    controls.stepper(
        at, last, f"{name} %d of {last}", "JL", partial(step, session), lambda place: session.edit(scrub=place)
    )

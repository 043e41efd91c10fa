"""The Mesh workspace: one panel, with a page for each subject."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.settings.view_state import ViewState
from viewer.ui import actions, theme
from viewer.ui.context import UiContext
from viewer.ui.panels.mesh import adjacency, gizmo, scene_graph, scrubber, submission, tiles, topology, vertex_cache
from viewer.ui.types import CTRL, Command, Workspace
from viewer.ui.widgets import controls


class Page(NamedTuple):
    draw: Callable[[UiContext], None]
    topics: dict[str | None, str]  # what `explain` can be here, with the name on its button


PAGES = {
    "Cache": Page(vertex_cache.draw, {"misses": "Misses", "order": "Order", "cache": "Contents"}),
    "Submission": Page(submission.draw, {"bytes": "Bytes", "strips": "Strips"}),
    "Topology": Page(topology.draw, {"topology": "Flaws", "components": "Components"}),
    "Adjacency": Page(adjacency.draw, {"adjacency": "Walk"}),
    "Scene graph": Page(scene_graph.draw, {"stack": "Matrix stack"}),
    "Tiles": Page(tiles.draw, {"tiles": "2D", "bricks": "3D"}),
}
PAGES_IN_A_ROW = 3


@dataclass
class _Open:
    page: str = next(iter(PAGES))
    seen: ViewState | None = None


def draw(context: UiContext) -> None:
    session = context.session
    opened = context.memory(_Open)
    _forget_places_in_another_mesh(session, opened)
    opened.page = _page_of(session.state) or opened.page
    for first in range(0, len(PAGES), PAGES_IN_A_ROW):
        names = {name: name for name in list(PAGES)[first : first + PAGES_IN_A_ROW]}
        controls.segmented(opened.page, names, partial(_turn_to, context))
        controls.explain("Choose a subject. (U)")
    imgui.separator()
    page = PAGES[opened.page]
    imgui.push_id("explain")
    controls.segmented(session.state.mesh.explain, {None: "Off", **page.topics}, partial(scrubber.show, session))
    controls.explain("What the picture shows of this subject.")
    imgui.pop_id()
    if error := session.view.mesh.lesson.error:
        controls.note(str(error), theme.ERROR)
    page.draw(context)


PANELS: dict[str, Callable[[UiContext], None]] = {"Meshes": draw}
WORKSPACE = Workspace({"Scene": 1.1, "Statistics": 1}, {"Meshes": 1})


def panel_for(state: ViewState) -> str | None:
    """The panel that explains what a view shows, if one of these does. It is brought to the front."""
    return "Meshes" if state.mesh.explain else None


def commands(context: UiContext) -> list[Command]:
    session = context.session
    key = imgui.Key
    history = gizmo.history(context)
    return [
        Command(
            "Next subject", key.u, "U", partial(_next_page, context), about="Go to the next page of the Meshes panel."
        ),
        Command(
            "Step back",
            key.j,
            "J",
            partial(scrubber.step, session, -1),
            repeats=True,
            about="Take one step back through what is being explained.",
        ),
        Command(
            "Step on",
            key.l,
            "L",
            partial(scrubber.step, session, 1),
            repeats=True,
            about="Take one step on through what is being explained.",
        ),
        Command(
            "Normals",
            key.n,
            "N",
            partial(actions.toggle, session, "glyphs"),
            session.state.mesh.glyphs,
            about="Draw a short line along each normal.",
        ),
        Command(
            "Move, turn or scale a node",
            key.y,
            "Y",
            partial(gizmo.next_tool, context),
            about="Change what dragging the selected node's handles does.",
        ),
        Command(
            "Undo a move",
            CTRL + key.z,
            "Ctrl+Z",
            partial(history.undo, session),
            about="Take back the last move of a node.",
        ),
        Command(
            "Redo a move",
            CTRL + key.y,
            "Ctrl+Y",
            partial(history.redo, session),
            about="Make the move that was undone again.",
        ),
    ]


def draw_over_picture(context: UiContext, corner: ImVec2, size: ImVec2) -> bool:
    """Returns whether it has the mouse, which then does not move the camera."""
    return gizmo.draw(context, corner, size)


def click(context: UiContext, x: float, y: float) -> bool:
    """Returns whether a click on the picture, from 0 to 1 from the top left, was used."""
    return adjacency.click(context.session, x, y)


def _page_of(state: ViewState) -> str | None:
    return next((name for name, page in PAGES.items() if state.mesh.explain in page.topics), None)


def _turn_to(context: UiContext, name: str) -> None:
    context.memory(_Open).page = name
    scrubber.show(context.session, next(iter(PAGES[name].topics)))


def _next_page(context: UiContext) -> None:
    """After the last, nothing is explained."""
    names = [None, *PAGES, None]
    if following := names[names.index(_page_of(context.session.state)) + 1]:
        _turn_to(context, following)
    else:
        scrubber.show(context.session, None)


def _forget_places_in_another_mesh(session: Session, opened: _Open) -> None:
    before = opened.seen
    now = session.state
    if before and before.selection != now.selection and before.mesh == now.mesh:
        session.edit(scrub=None, vertex=None)
    opened.seen = session.state

"""What the panels about a tree have in common."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from imgui_bundle import imgui

from viewer.app.jobs import Derived
from viewer.app.session import Session
from viewer.app.side import Side
from viewer.app.tree_source import kernels_of
from viewer.trees.tree import Tree
from viewer.ui import tree_actions, widgets

Value = TypeVar("Value")


def side_or_hint(session: Session) -> Side | None:
    """Where there is no tree, says why."""
    if not session.view.side:
        waiting = session.state.pane.shows_tree and not session.view.tree.error
        widgets.note("Building..." if waiting else "No tree is on show. O shows one.")
    return session.view.side


def worked_out(
    session: Session, slot: object, tree: Tree, work: Callable[[Tree], Value], job: str, label: str = ""
) -> Derived[Value]:
    """In the background, once for each tree, and not while an animation makes a new one every frame."""
    if session.playback.playing:
        return session.aside.peek(slot, tree)
    return session.aside.request(slot, tree, lambda: work(tree), label, kernels=kernels_of(tree, job))


def describe(side: Side, node: int) -> dict[str, object]:
    from viewer.trees.census import census_of

    tree, coloring, census = side.tree, side.coloring, census_of(side.tree)
    rows: dict[str, object] = {
        "Node": str(node),
        "Depth": int(tree.depth[node]) if census.size[node] else "unreachable",
    }
    rows["Triangles"] = int(census.held[node])
    if coloring and coloring.values is not None and coloring.name != "triangles":
        rows[{"overlap": "Overlap", "visits": "Visits a ray", "time": "Time, modelled"}[coloring.name]] = (
            coloring.words(coloring.values[node])
        )
    return rows


def point_at(session: Session, side: Side, node: int | None) -> None:
    """For a node under the mouse: a tooltip, a click to select it, and a double click to frame it."""
    if node is None:
        return
    imgui.set_tooltip(
        "\n".join(
            f"{name}: {value:,}" if isinstance(value, int) else f"{name}: {value}"
            for name, value in describe(side, node).items()
        )
    )
    if imgui.is_mouse_double_clicked(0):
        tree_actions.frame_node(session)
    elif imgui.is_mouse_clicked(0):
        tree_actions.select(session, node)


def stepper(session: Session, setting: str, at: int, last: int, form: str) -> None:
    """Over a long range the slider gives the first steps more room."""
    flags = imgui.SliderFlags_.logarithmic * (last > 1000)
    step = partial(tree_actions.take_steps, session, setting=setting)
    widgets.stepper(at, last, form, "-=", step, lambda place: session.edit(**{setting: place}), flags)

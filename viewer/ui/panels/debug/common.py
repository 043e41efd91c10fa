"""What the panels about a tree have in common."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from imgui_bundle import imgui

from viewer.app.session import Session
from viewer.jobs.scheduler import JobResult
from viewer.trees.tree import Tree
from viewer.ui import tree_actions
from viewer.ui.widgets import controls
from viewer.views.tree.kernels import TreeJob, kernels_of
from viewer.views.tree.result import TreeView

Value = TypeVar("Value")

#: The colourings that tell something of a node that its other figures do not.
_COLORING_TITLES = {"overlap": "Overlap", "visits": "Visits a ray", "time": "Time, modelled"}


def tree_view_or_hint(session: Session) -> TreeView | None:
    """Where there is no tree, says why."""
    if not session.view.tree_view:
        waiting = session.state.shows_tree and not session.view.tree.error
        controls.note("Building..." if waiting else "No tree is on show. O shows one.")
    return session.view.tree_view


def in_background(
    session: Session, slot: object, tree: Tree, work: Callable[[Tree], Value], job: TreeJob, label: str = ""
) -> JobResult[Value]:
    """In the background, once for each tree, and not while an animation makes a new one every frame."""
    if session.playback.playing:
        return session.ui_jobs.peek(slot, tree)
    return session.ui_jobs.request(slot, tree, lambda: work(tree), label, kernels=kernels_of(tree, job))


def describe(tree_view: TreeView, node: int) -> dict[str, object]:
    """The figures of one node, by their names."""
    tree = tree_view.tree
    dfs = tree.depth_first
    rows: dict[str, object] = {
        "Node": str(node),
        "Depth": int(tree.depth[node]) if dfs.size[node] else "unreachable",
        "Triangles": int(dfs.held[node]),
    }
    coloring = tree_view.coloring
    if coloring and coloring.values is not None and coloring.name in _COLORING_TITLES:
        rows[_COLORING_TITLES[coloring.name]] = coloring.words(coloring.values[node])
    return rows


def point_at(session: Session, tree_view: TreeView, node: int | None) -> None:
    """For a node under the mouse: a tooltip, a click to select it, and a double click to frame it."""
    if node is None:
        return
    lines = []
    for name, value in describe(tree_view, node).items():
        lines.append(f"{name}: {value:,}" if isinstance(value, int) else f"{name}: {value}")
    imgui.set_tooltip("\n".join(lines))
    if imgui.is_mouse_double_clicked(0):
        tree_actions.frame_node(session)
    elif imgui.is_mouse_clicked(0):
        tree_actions.select(session, node)


def stepper(session: Session, setting: str, at: int, last: int, form: str) -> None:
    """Over a long range the slider gives the first steps more room."""
    flags = imgui.SliderFlags_.logarithmic if last > 1000 else 0
    step = partial(tree_actions.take_steps, session, setting=setting)
    controls.stepper(at, last, form, "-=", step, lambda place: session.edit(**{setting: place}), flags)

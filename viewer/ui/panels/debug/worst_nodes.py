"""The nodes that give the view's rays far more work than the others at their depth."""

from dataclasses import dataclass, field
from typing import NamedTuple

from imgui_bundle import imgui

from viewer.app.session import Session
from viewer.ui import tree_actions
from viewer.ui.context import UiContext
from viewer.ui.panels.debug.common import as_lines, names_of_node, wrapped_row
from viewer.ui.widgets import controls
from viewer.views.tree.node_colors import TRACED, Coloring

TIME_METHOD = "A model: these rays took {:,.0f} ms, and each visit and triangle test gets an equal part."


class _Row(NamedTuple):
    node: int
    title: str
    detail: str
    about: str


@dataclass
class _Ranking:
    coloring: Coloring | None = None  # what the rows were made from
    rows: list[_Row] = field(default_factory=list)
    is_held: bool = False  # a click moves the camera, and the list must not change under the mouse


def draw(context: UiContext) -> None:
    session = context.session
    ranking = context.memory(_Ranking)
    imgui.separator_text("Worst nodes")
    by = session.state.trees.color if session.state.trees.color in TRACED else "depth"
    options = {"depth": "Off", "visits": "By visits", "time": "By time"}
    imgui.push_id("worst")
    imgui.begin_group()
    controls.segmented(by, options, lambda color: tree_actions.edit_visibly(session, color=color))
    imgui.end_group()
    controls.explain("List the nodes that give this view's rays more work than others at their depth.")
    imgui.pop_id()

    tree_view = session.view.tree_view
    live = tree_view.coloring if tree_view else None
    if not (tree_view and live and live.workload):
        ranking.is_held = False
        return
    held = ranking.coloring
    if not (held and held.tree is live.tree and held.name == live.name):
        ranking.is_held = False
    if not ranking.is_held and held is not live:
        ranking.coloring = live
        ranking.rows = [_row(session, live, node) for node in live.worst]

    # The button is always there, so that the rows stay where they are.
    imgui.begin_disabled(not ranking.is_held)
    if imgui.button("Rank for this view"):
        ranking.is_held = False
    imgui.end_disabled()
    controls.explain("The list is held once you click a node. This makes it follow the camera again.")
    if not ranking.rows:
        controls.note("No node gets more work than the average at its depth.")
    for row in ranking.rows:
        if wrapped_row(f"worst{row.node}", row.title, row.detail, row.node == tree_view.node, row.about):
            ranking.is_held = True
            tree_actions.jump_to(session, row.node)
    if live.name == "time":
        controls.note(TIME_METHOD.format(1000 * live.workload.seconds))


def _row(session: Session, coloring: Coloring, node: int) -> _Row:
    assert coloring.values is not None and coloring.level_means is not None
    value = coloring.values[node]
    depth = coloring.tree.depth[node]
    amount = f"{value:.1%} of the time" if coloring.name == "time" else f"Visited by {value:.1%} of rays"
    detail = f"{amount}, {value / coloring.level_means[depth]:,.1f} times the average at depth {depth}"
    names = names_of_node(session, coloring.tree, node)
    title = f"Node {node}, in {names['Object']}" if names else f"Node {node}"
    return _Row(node, title, detail, "\n".join([*as_lines(names), "Click to frame it."]))

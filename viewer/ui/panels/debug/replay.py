"""The build, split by split, with the costs that chose each."""

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.ui import tree_actions
from viewer.ui.context import UiContext
from viewer.ui.panels.debug.common import stepper
from viewer.ui.widgets import controls, images
from viewer.ui.widgets.controls import em
from viewer.views.tree.result import TreeView


def draw(context: UiContext) -> None:
    session = context.session
    tree_view = session.view.tree_view
    if tree_view and not tree_view.tree.can_replay:
        controls.note("A file does not tell how its tree was built.")
        return
    imgui.begin_child("controls", ImVec2(min(em(20), imgui.get_content_region_avail().x / 2), 0))
    _draw_controls(session, tree_view)
    imgui.end_child()
    imgui.same_line()
    if tree_view:
        size, scale = images.room(context)
        curve = session.document.insets.cost_curve("panel", tree_view, size, scale, images.PANEL_BACKGROUND)
        if curve:
            images.show(session, curve)


def _draw_controls(session: Session, tree_view: TreeView | None) -> None:
    wanted = session.state.trees.replay
    toggled, _ = imgui.checkbox("Replay the build", wanted is not None)
    controls.explain("Watch the tree being built, split by split.")
    if toggled:
        tree_actions.toggle_replay(session)
    if not (tree_view and tree_view.build_step and wanted is not None):
        controls.note("Shows each split in turn, level by level, with the cost of every plane that was tried for it.")
        return

    step = tree_view.build_step
    last = step.total - 1
    stepper(session, "replay", min(wanted, last), last, f"split {step.number + 1:,} of {step.total:,}")
    dfs = tree_view.tree.depth_first
    if tree_view.focus is not None:
        triangle_counts = [f"{dfs.held[child]:,}" for child in tree_view.tree.children_of(tree_view.focus)]
        controls.figures({f"Node {tree_view.focus}": " + ".join(triangle_counts)})
    if step.split:
        controls.note(step.split.rule)

    node = tree_view.node
    inner_node_selected = node is not None and dfs.size[node] > 1
    if inner_node_selected and controls.button(
        f"Go to the split of node {node}", "See how the selected node was divided."
    ):
        session.edit(replay=int(np.argmax(dfs.splits == node)), node=None, triangle=None)

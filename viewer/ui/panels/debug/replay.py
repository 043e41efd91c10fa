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
    session, tree_view = context.session, context.session.view.tree_view
    if tree_view and tree_view.tree.method == "imported":
        controls.note("A file does not tell how its tree was built.")
        return
    imgui.begin_child("controls", ImVec2(min(em(20), imgui.get_content_region_avail().x / 2), 0))
    _draw_controls(session, tree_view)
    imgui.end_child()
    imgui.same_line()
    if tree_view and (
        curve := session.document.insets.cost_curve("panel", tree_view, *images.room(context), images.PANEL_BACKGROUND)
    ):
        images.show(session, curve)


def _draw_controls(session: Session, tree_view: TreeView | None) -> None:
    wanted = session.state.trees.replay
    if imgui.checkbox("Replay the build", wanted is not None)[0]:
        tree_actions.toggle_replay(session)
    if not (tree_view and (build_step := tree_view.build_step) and wanted is not None):
        controls.note("Shows each split in turn, level by level, with the cost of every plane that was weighed for it.")
        return
    from viewer.trees.analysis.dfs_index import children_of, depth_first_index

    dfs = depth_first_index(tree_view.tree)
    stepper(
        session,
        "replay",
        min(wanted, build_step.total - 1),
        build_step.total - 1,
        f"split {build_step.number + 1:,} of {build_step.total:,}",
    )
    if tree_view.focus is not None:
        halves = " + ".join(f"{dfs.held[child]:,}" for child in children_of(tree_view.tree, tree_view.focus))
        controls.figures({f"Node {tree_view.focus}": halves})
    if build_step.split:
        controls.note(build_step.split.rule)
    if (
        tree_view.node is not None
        and dfs.size[tree_view.node] > 1
        and imgui.button(f"Go to the split of node {tree_view.node}")
    ):
        session.edit(replay=int(np.argmax(dfs.splits == tree_view.node)), node=None, triangle=None)

"""The build, split by split, with the costs that chose each."""

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.app.side import Side
from viewer.ui import pictures, tree_actions, widgets
from viewer.ui.bench import Bench
from viewer.ui.panels.debug.common import stepper
from viewer.ui.widgets import em


def draw(bench: Bench) -> None:
    session, side = bench.session, bench.session.view.side
    if side and side.tree.method == "imported":
        widgets.note("A file does not tell how its tree was built.")
        return
    imgui.begin_child("controls", ImVec2(min(em(20), imgui.get_content_region_avail().x / 2), 0))
    _draw_controls(session, side)
    imgui.end_child()
    imgui.same_line()
    if side and (
        curve := session.document.insets.cost_curve("panel", side, *pictures.room(bench), pictures.PANEL_BACKGROUND)
    ):
        pictures.show(session, curve)


def _draw_controls(session: Session, side: Side | None) -> None:
    wanted = session.state.pane.replay
    if imgui.checkbox("Replay the build", wanted is not None)[0]:
        tree_actions.toggle_replay(session)
    if not (side and (replayed := side.replayed) and wanted is not None):
        widgets.note("Shows each split in turn, level by level, with the cost of every plane that was weighed for it.")
        return
    from viewer.trees.census import census_of, children_of

    census = census_of(side.tree)
    stepper(
        session,
        "replay",
        min(wanted, replayed.total - 1),
        replayed.total - 1,
        f"split {replayed.number + 1:,} of {replayed.total:,}",
    )
    if side.focus is not None:
        halves = " + ".join(f"{census.held[child]:,}" for child in children_of(side.tree, side.focus))
        widgets.figures({f"Node {side.focus}": halves})
    if replayed.split:
        widgets.note(replayed.split.rule)
    if side.node is not None and census.size[side.node] > 1 and imgui.button(f"Go to the split of node {side.node}"):
        session.edit(replay=int(np.argmax(census.splits == side.node)), node=None, triangle=None)

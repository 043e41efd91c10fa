"""The traversal's scrubber, and the selected node's move."""

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.scene.node_edits import Move, move_of, with_move
from viewer.ui.context import UiContext
from viewer.ui.panels.mesh import gizmo, scrubber
from viewer.ui.widgets import controls


def draw(context: UiContext) -> None:
    session = context.session
    history = gizmo.history(context)
    scrubber.draw(session, "step")
    if session.state.mesh.scrub is not None and controls.button(
        "Draw everything again", "Leave the traversal.", ImVec2(-1, 0)
    ):
        session.edit(scrub=None)
    controls.checkbox(session, "Draw the graph", "graph")
    imgui.separator_text("Move a node")
    moves = session.state.mesh.moves
    node = session.state.selection
    if node is None:
        controls.note("Select one, in the picture or the list. All below it follows.")
    else:
        controls.segmented(
            gizmo.tool(context), {name: name for name in gizmo.TOOLS}, lambda name: gizmo.choose_tool(context, name)
        )
        controls.explain("What dragging the handles in the picture does. (Y)")
        move = move_of(moves, node)
        stride = float(np.ptp(session.view.frame.pose.box, axis=0).max()) / 500
        numbers = np.array(move[1:])
        for row, (name, speed) in enumerate((("Shift", stride), ("Turn", 0.5), ("Scale", 0.005))):
            changed, values = imgui.drag_float3(controls.label(name), numbers[row].tolist(), speed, format="%.3g")
            controls.explain("Along or about X, Y and Z. Drag a number, or double-click it to type.")
            if changed:
                numbers[row] = values
                history.change(session, with_move(moves, Move(node, *numbers)))
    third = ImVec2((imgui.get_content_region_avail().x - 2 * imgui.get_style().item_spacing.x) / 3, 0)
    for text, about, possible, action in (
        ("Undo", "Take back the last move. (Ctrl+Z)", history.past, history.undo),
        ("Redo", "Make that move again. (Ctrl+Y)", history.future, history.redo),
        ("Reset all", "Put every node back where the file has it.", moves, lambda session: history.change(session, ())),
    ):
        imgui.begin_disabled(not possible)
        if controls.button(text, about, third):
            action(session)
        imgui.end_disabled()
        imgui.same_line()
    imgui.new_line()
    controls.note("Moves are part of the view. The file is never changed.")

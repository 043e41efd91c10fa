"""The work that rays do in the tree, by pixel and by node."""

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.ui import tree_actions
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls
from viewer.views.tree.node_colors import Coloring
from viewer.views.tree.rays.heatmap import TITLES, Heatmap

TIME_METHOD = "A model: these rays took {:,.0f} ms, and each visit and triangle test gets an equal part."


def draw(context: UiContext) -> None:
    session = context.session
    draw_metric_choice(session)
    controls.dropdown(
        session, "Rays", "rays", {"camera": "Camera", "shadow": "Shadow", "occlusion": "Ambient occlusion"}
    )
    if heatmap := session.view.heatmap:
        _draw_pixels(session, heatmap)
    imgui.separator_text("Worst nodes")
    by = session.state.trees.color if session.state.trees.color in ("visits", "time") else "depth"
    options = {"depth": "Off", "visits": "By visits", "time": "By time"}
    imgui.push_id("worst")
    controls.segmented(by, options, lambda color: tree_actions.edit_visibly(session, color=color))
    imgui.pop_id()
    if (tree_view := session.view.tree_view) and tree_view.coloring and tree_view.coloring.workload:
        _draw_worst(session, tree_view.coloring, tree_view.node)


def draw_metric_choice(session: Session) -> None:
    controls.buttons(session, "heatmap", {None: "Off", "nodes": "Nodes", "boxes": "Boxes", "tests": "Triangles"})


def _draw_pixels(session: Session, heatmap: Heatmap) -> None:
    for bars in heatmap.histograms:
        # Rays that miss everything would dwarf the rest.
        tallest = float(np.sort(bars)[-2:][0]) * 1.15 or 1.0
        imgui.plot_histogram(
            "##heat", bars.astype(np.float32), scale_min=0, scale_max=tallest, graph_size=ImVec2(-1, controls.em(2.6))
        )
    changed, locked = imgui.checkbox(
        f"Lock the scale at {heatmap.top:,}###lock", session.state.tracing.heat_max is not None
    )
    if changed:
        session.edit(heat_max=heatmap.top if locked else None)
    size = "{1} × {0}".format(*heatmap.heats[0].nodes.shape)
    means = {TITLES[metric].capitalize(): f"{mean:,.1f} a pixel" for metric, mean in heatmap.means[0].items()}
    controls.figures(means | {"Pixels traced": size})


def _draw_worst(session: Session, coloring: Coloring, selected: int | None) -> None:
    assert coloring.values is not None and coloring.level_means is not None and coloring.workload
    if coloring.name == "time":
        controls.note(TIME_METHOD.format(1000 * coloring.workload.seconds))
    if not coloring.worst:
        controls.note("No node is above the mean of its level.")
    for node in coloring.worst:
        if imgui.selectable(f"##worst{node}", node == selected)[0]:
            tree_actions.jump_to(session, node)
        imgui.same_line(imgui.get_style().window_padding.x)
        times = coloring.values[node] / coloring.level_means[coloring.tree.depth[node]]
        controls.figures({f"Node {node}": f"{coloring.words(coloring.values[node])}, {times:,.1f} × its level"})

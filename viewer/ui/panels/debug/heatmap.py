"""The work that rays do in the tree, by pixel and by node."""

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.ui.context import UiContext
from viewer.ui.panels.debug import worst_nodes
from viewer.ui.widgets import controls
from viewer.views.tree.rays.heatmap import TITLES, Heatmap


def draw(context: UiContext) -> None:
    session = context.session
    draw_metric_choice(session)
    controls.dropdown(
        session, "Rays", "rays", {"camera": "Camera", "shadow": "Shadow", "occlusion": "Ambient occlusion"}
    )
    if heatmap := session.view.heatmap:
        _draw_pixels(session, heatmap)
    worst_nodes.draw(context)


def draw_metric_choice(session: Session) -> None:
    controls.buttons(session, "heatmap", {None: "Off", "nodes": "Nodes", "boxes": "Boxes", "tests": "Triangles"})


def _draw_pixels(session: Session, heatmap: Heatmap) -> None:
    for bars in heatmap.histograms:
        # Rays that miss everything would dwarf the rest.
        tallest = float(np.sort(bars)[-2:][0]) * 1.15 or 1.0
        imgui.plot_histogram(
            "##heat", bars.astype(np.float32), scale_min=0, scale_max=tallest, graph_size=ImVec2(-1, controls.em(2.6))
        )
        controls.explain("How many pixels have each value, from none on the left to the most on the right.")
    changed, locked = imgui.checkbox(
        f"Lock the scale at {heatmap.top:,}###lock", session.state.tracing.heat_max is not None
    )
    controls.explain("Keep this scale as the view changes, so that colours can be compared.")
    if changed:
        session.edit(heat_max=heatmap.top if locked else None)
    size = "{1} × {0}".format(*heatmap.heats[0].nodes.shape)
    means = {TITLES[metric].capitalize(): f"{mean:,.1f} a pixel" for metric, mean in heatmap.means[0].items()}
    controls.figures(means | {"Pixels traced": size})

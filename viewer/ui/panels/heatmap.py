"""The work that each pixel's ray does in the tree."""

from viewer.app.session import Session
from viewer.ui import widgets
from viewer.ui.bench import Bench


def draw(bench: Bench) -> None:
    session = bench.session
    draw_metric_choice(session)
    heatmap = session.view.heatmap
    if not heatmap:
        widgets.note(
            "Colours each pixel by the nodes that its ray visits in the tree, or by the triangles that it tests."
        )
        return
    under_cursor = "{:,} nodes, {:,} tests".format(*heatmap.at(*session.pointer)) if session.pointer else "-"
    widgets.figures(
        {
            "Under the cursor": under_cursor,
            "Mean": "{:,.1f} nodes, {:,.1f} tests".format(*heatmap.means),
            "Rays": "{1} × {0}".format(*heatmap.nodes.shape),
        }
    )


def draw_metric_choice(session: Session) -> None:
    widgets.buttons(session, "heatmap", {None: "Off", "nodes": "Nodes", "tests": "Triangles"})

"""Which tree is shown, and how much of it."""

from imgui_bundle import imgui

from viewer.app.session import Session
from viewer.trees.registry import KINDS
from viewer.ui import actions, theme, widgets
from viewer.ui.bench import Bench
from viewer.ui.range_slider import range_slider


def draw(bench: Bench) -> None:
    session = bench.session
    draw_tree_choice(session)
    pane, tree = session.state.pane, session.view.tree.value
    if tree:
        stats = tree.figures
        widgets.figures(
            {
                "Nodes": stats["nodes"],
                "Leaves": stats["leaves"],
                "Depth": stats["depth"],
                "References a triangle": f"{stats['references'] / max(stats['triangles'], 1):.2f}",
                "Built in": f"{1000 * tree.build_seconds:,.0f} ms",
            }
        )
    if widgets.folded():
        methods = [(method, method) for method in KINDS[pane.tree].methods]
        widgets.pick_one(widgets.label("Method"), pane.tree_method, methods, lambda method: session.edit(method=method))
        widgets.checkbox(session, "Legend", "legend")


def draw_tree_choice(session: Session) -> None:
    pane, view = session.state.pane, session.view
    widgets.segmented(
        pane.tree, {name: kind.title for name, kind in KINDS.items()}, lambda kind: actions.show_tree(session, kind)
    )
    if view.frame.batches.glass or pane.scope != "scene":
        widgets.dropdown(session, "Over", "scope", {"scene": "The whole scene", "transparent": "The transparent part"})
    widgets.checkbox(session, "Overlay", "overlay")
    if view.overlay and view.tree.value:
        imgui.same_line(imgui.get_style().window_padding.x + widgets.em(widgets.LABEL_WIDTH))
        levels = pane.depth or view.overlay.depth
        if (moved := range_slider("depth", levels, len(view.tree.value.levels) - 1)) != levels:
            session.edit(depth=moved)
        widgets.explain("The levels shown. Drag either end, or use [ ] , and .")
    if view.tree.error:
        widgets.note(str(view.tree.error), theme.ERROR)
    elif view.tree.value and not view.tree.current:
        widgets.note("The tree lags behind the animation.", theme.WARNING)
    elif (pane.overlay or pane.heatmap) and not view.tree.value:
        widgets.note("Building...")

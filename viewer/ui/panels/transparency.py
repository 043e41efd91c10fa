"""How transparent surfaces are ordered."""

from imgui_bundle import imgui

from viewer.app.session import Session
from viewer.ui import actions, theme, widgets
from viewer.ui.bench import Bench

MODES = {
    "auto": "BSP, or peeling meanwhile",
    "bsp": "BSP only",
    "peel": "Depth peeling",
    "triangle": "Sort triangles",
    "object": "Sort objects",
    "none": "File order",
}
_IN_USE = {
    "bsp": ("In use: BSP order, exact", theme.GOOD),
    "peel": ("In use: depth peeling, exact", theme.GOOD),
    "triangle": ("In use: triangles by their centres, not exact", theme.WARNING),
    "object": ("In use: objects by their centres, not exact", theme.WARNING),
    "none": ("In use: file order, not exact", theme.WARNING),
}


def draw(bench: Bench) -> None:
    session = bench.session
    draw_switch(session)
    if widgets.folded():
        widgets.dropdown(session, "Order", "transparency", MODES)
        if bsp := session.view.ordered.bsp:
            tree = bsp.tree
            widgets.figures(
                {
                    "Transparent triangles": len(tree.soup.triangles),
                    "Polygons after cutting": len(tree.items),
                    "Triangles drawn": len(bsp.faces),
                    "Built in": f"{1000 * tree.build_seconds:,.0f} ms",
                }
            )


def draw_switch(session: Session) -> None:
    if imgui.checkbox("BSP order", actions.uses_bsp(session))[0]:
        actions.toggle_bsp(session)
    widgets.explain("Exact order at every pixel. Off, whole objects are sorted, as in most viewers. (B)")
    ordered = session.view.ordered
    if not session.view.frame.batches.glass:
        widgets.note("Nothing in this scene is transparent.")
    if ordered.mode:
        widgets.note(*_IN_USE[ordered.mode])
    if ordered.reason:
        widgets.note(f"{ordered.reason[0].upper()}{ordered.reason[1:]}.")

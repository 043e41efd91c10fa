"""How transparent surfaces are ordered."""

import math

from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.render.pane import Pane
from viewer.render.state import about
from viewer.ui import actions, theme, widgets
from viewer.ui.bench import Bench
from viewer.ui.panels import plane_choice

MODES = {
    "auto": "BSP, or peeling meanwhile",
    "bsp": "BSP only",
    "peel": "Depth peeling",
    "triangle": "Sort triangles",
    "object": "Sort objects",
    "none": "File order",
}
VARIANTS = {"plain": "Plain", "lazy": "Lazy subtrees", "quantised": "Quantised planes"}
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
    if session.view.frame.batches.glass:
        draw_comparison(session)
    if widgets.folded():
        widgets.dropdown(session, "Order", "transparency", MODES)
        widgets.dropdown(session, "Planes", "planes", plane_choice.METHODS)
        changed, sliver = imgui.slider_int(
            widgets.label("Slivers"), round(math.log10(session.state.pane.sliver)), -7, -2, "1e%d"
        )
        widgets.explain(about("sliver").description)
        if changed:
            session.edit(sliver=float(f"1e{sliver}"))
        widgets.dropdown(session, "Variant", "bsp_variant", VARIANTS)
        if bsp := session.view.ordered.bsp:
            widgets.figures(bsp.figures)
            if bsp.quantised:
                widgets.figures(
                    {"Planes flipped from here": bsp.quantised.flipped(bsp.tree.local(session.camera.viewpoint))}
                )
        if imgui.button("Compare ways of choosing planes", ImVec2(-1, 0)):
            bench.memory(plane_choice.Table).shown = True


def draw_comparison(session: Session) -> None:
    pane = session.state.pane
    views = {"one": "Picture", "wipe": "Wipe", "difference": "Errors"}

    def choose(view: str) -> None:
        session.edit(compare=None, difference=view == "difference")
        if view == "wipe":
            actions.toggle_wipe(session)

    widgets.segmented("difference" if pane.difference else "wipe" if pane.compare else "one", views, choose)
    if difference := session.renderer.difference:
        widgets.figures({"Unlike depth peeling": f"{difference.wrong:,} pixels, {difference.share:.2%}"})
    elif pane.compare:
        widgets.dropdown(session, "Left", "transparency", MODES)
        widgets.dropdown(session, "Right", "compare", MODES)


def draw_switch(session: Session) -> None:
    if imgui.checkbox("BSP order", actions.uses_bsp(session))[0]:
        actions.toggle_bsp(session)
    widgets.explain("Exact order at every pixel. Off, whole objects are sorted, as in most viewers. (B)")
    ordered = session.view.ordered
    if not (session.view.frame.batches.glass or ordered.mode):
        widgets.note("Nothing in this scene is transparent.")
    if ordered.bsp and (ordered.bsp.quantised or session.state.pane.sliver > Pane().sliver):
        widgets.note("In use: BSP order, made approximate", theme.WARNING)
    elif ordered.mode:
        widgets.note(*_IN_USE[ordered.mode])
    if ordered.reason:
        widgets.note(f"{ordered.reason[0].upper()}{ordered.reason[1:]}.")

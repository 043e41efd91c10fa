"""How transparent surfaces are ordered."""

import math

from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.settings.view_state import DECLARATIONS, ViewState
from viewer.ui import actions, theme
from viewer.ui.context import UiContext
from viewer.ui.panels.explore import plane_choice
from viewer.ui.widgets import controls

MODES = {
    "auto": "BSP where it pays",
    "bsp": "BSP only",
    "pixel": "Sort at each pixel",
    "peel": "Depth peeling",
    "triangle": "Sort triangles",
    "object": "Sort objects",
    "none": "File order",
}
VARIANTS = {"plain": "Plain", "lazy": "Lazy subtrees", "quantised": "Quantised planes"}
_IN_USE = {
    "bsp": ("In use: BSP order, exact", theme.GOOD),
    "pixel": ("In use: a sort at each pixel, exact", theme.GOOD),
    "point": ("In use: points by their depth, exact", theme.GOOD),
    "peel": ("In use: depth peeling, exact", theme.GOOD),
    "triangle": ("In use: triangles by their centres, not exact", theme.WARNING),
    "object": ("In use: objects by their centres, not exact", theme.WARNING),
    "none": ("In use: file order, not exact", theme.WARNING),
}


def draw(context: UiContext) -> None:
    session = context.session
    draw_switch(session)
    if session.view.frame.batches.transparent:
        draw_comparison(session)
    if controls.folded():
        controls.dropdown(session, "Order", "transparency", MODES)
        controls.dropdown(session, "Planes", "planes", plane_choice.METHODS)
        changed, sliver = imgui.slider_int(
            controls.label("Slivers"), round(math.log10(session.state.ordering.sliver)), -7, -2, "1e%d"
        )
        controls.explain(DECLARATIONS["sliver"].text)
        if changed:
            session.edit(sliver=float(f"1e{sliver}"))
        controls.dropdown(session, "Variant", "bsp_variant", VARIANTS)
        if bsp := session.view.ordered.bsp:
            controls.figures(bsp.figures)
            if bsp.quantised:
                controls.figures(
                    {"Planes flipped from here": bsp.quantised.flipped(bsp.tree.local(session.camera.viewpoint))}
                )
        if imgui.button("Compare ways of choosing planes", ImVec2(-1, 0)):
            context.memory(plane_choice.Table).shown = True


def draw_comparison(session: Session) -> None:
    state = session.state
    views = {"one": "Picture", "wipe": "Wipe", "difference": "Errors"}

    def choose(view: str) -> None:
        session.edit(compare=None, difference=view == "difference")
        if view == "wipe":
            actions.toggle_wipe(session)

    controls.segmented(
        "difference" if state.ordering.difference else "wipe" if state.ordering.compare else "one", views, choose
    )
    if difference := session.live.picture and session.live.picture.difference:
        controls.figures({"Unlike the exact order": f"{difference.wrong:,} pixels, {difference.share:.2%}"})
    elif state.ordering.compare:
        controls.dropdown(session, "Left", "transparency", MODES)
        controls.dropdown(session, "Right", "compare", MODES)


def draw_switch(session: Session) -> None:
    if imgui.checkbox("BSP order", actions.uses_bsp(session))[0]:
        actions.toggle_bsp(session)
    controls.explain("Exact order at every pixel. Off, whole objects are sorted, as in most viewers. (B)")
    ordered = session.view.ordered
    if not (session.view.frame.batches.transparent or ordered.mode):
        controls.note("Nothing in this scene is transparent.")
    if ordered.bsp and (ordered.bsp.quantised or session.state.ordering.sliver > ViewState().ordering.sliver):
        controls.note("In use: BSP order, made approximate", theme.WARNING)
    elif ordered.mode:
        controls.note(*_IN_USE[ordered.mode])
    if session.live.is_preview:
        controls.note("The picture is a draft until that is done.", theme.WARNING)
    if ordered.reason:
        controls.note(f"{ordered.reason[0].upper()}{ordered.reason[1:]}.")

"""How transparent surfaces are ordered."""

import math
from enum import Enum
from functools import partial

from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.rendering.misordered import Culprit
from viewer.settings.view_state import ViewState
from viewer.ui import actions, theme
from viewer.ui.context import UiContext
from viewer.ui.panels.explore import plane_choice
from viewer.ui.widgets import controls
from viewer.ui.widgets.sliders import slider_int

MODES = {
    "auto": "BSP where it pays",
    "bsp": "BSP only",
    "pixel": "Sort at each pixel",
    "peel": "Depth peeling",
    "triangle": "Sort triangles",
    "object": "Sort objects",
    "none": "File order",
}
EXACT_MODES = ("auto", "bsp", "pixel", "peel")
VARIANTS = {"plain": "Plain", "lazy": "Lazy subtrees", "quantised": "Quantised planes"}
_IN_USE = {
    "bsp": ("In use: BSP order, exact", theme.GOOD),
    "pixel": ("In use: a sort at each pixel, exact", theme.GOOD),
    "plane": ("In use: parallel cards by their planes, exact", theme.GOOD),
    "point": ("In use: points by their depth, exact", theme.GOOD),
    "peel": ("In use: depth peeling, exact", theme.GOOD),
    "triangle": ("In use: triangles by their centres, not exact", theme.WARNING),
    "object": ("In use: objects by their centres, not exact", theme.WARNING),
    "none": ("In use: file order, not exact", theme.WARNING),
}
CULPRITS_LISTED = 8


class _Display(Enum):
    """What the picture shows of the order. The values are on the buttons."""

    PICTURE = "Picture"
    WIPE = "Wipe"
    ERRORS = "Errors"
    LAYERS = "Layers"


def draw(context: UiContext) -> None:
    session = context.session
    draw_switch(session)
    if _has_transparency(session):
        draw_comparison(session)
    if controls.folded():
        _draw_order_settings(session)
        if imgui.button("Compare ways of choosing planes", ImVec2(-1, 0)):
            context.memory(plane_choice.Table).shown = True
        controls.explain("Build the BSP in each way, and list the sizes and times.")


def draw_comparison(session: Session) -> None:
    display = _display_of(session.state)
    controls.segmented(display, {each: each.value for each in _Display}, partial(_choose_display, session))
    controls.explain(
        "Picture: the scene as usual. Wipe: two orders side by side. Errors: the pixels that differ from the "
        "exact order. Layers: how many transparent surfaces each pixel has."
    )
    if display is _Display.WIPE:
        controls.dropdown(session, "Left", "transparency", MODES)
        controls.dropdown(session, "Right", "compare", MODES)
    elif display is _Display.ERRORS:
        _draw_errors(session)
    elif display is _Display.LAYERS:
        _draw_layer_counts(session)


def draw_switch(session: Session) -> None:
    if imgui.checkbox("BSP order", actions.uses_bsp(session))[0]:
        actions.toggle_bsp(session)
    controls.explain("Exact order at every pixel. Off, whole objects are sorted, as in most viewers. (B)")
    ordered = session.view.transparency
    if not _has_transparency(session):
        controls.note("Nothing in this scene is transparent.")
    if ordered.bsp and (ordered.bsp.quantised or session.state.ordering.sliver > ViewState().ordering.sliver):
        controls.note("In use: BSP order, made approximate", theme.WARNING)
    elif ordered.mode:
        controls.note(*_IN_USE[ordered.mode])
    if session.live.is_preview:
        controls.note("The picture is a draft until that is done.", theme.WARNING)
    if ordered.reason:
        controls.note(f"{ordered.reason[0].upper()}{ordered.reason[1:]}.")


def _has_transparency(session: Session) -> bool:
    """Blended points and lines have no transparent batch, but they do have an order."""
    return bool(session.view.frame.batches.transparent or session.view.transparency.mode)


def _display_of(state: ViewState) -> _Display:
    if state.ordering.layers:
        return _Display.LAYERS
    if state.ordering.difference:
        return _Display.ERRORS
    if state.ordering.compare:
        return _Display.WIPE
    return _Display.PICTURE


def _choose_display(session: Session, display: _Display) -> None:
    session.edit(compare=None, difference=display is _Display.ERRORS, layers=display is _Display.LAYERS)
    if display is _Display.WIPE:
        actions.toggle_wipe(session)


def _draw_errors(session: Session) -> None:
    picture = session.live.picture
    if picture and picture.difference:
        wrong = f"{picture.difference.wrong:,} pixels, {picture.difference.share:.2%}"
        controls.figures({"Unlike the exact order": wrong})
        for number, culprit in enumerate(picture.culprits[:CULPRITS_LISTED]):
            _draw_culprit(session, number, culprit)
    is_exact = session.state.ordering.transparency in EXACT_MODES
    if is_exact and controls.button(
        "Show what the usual sort gets wrong", "Sort whole objects, as most viewers do.", ImVec2(-1, 0)
    ):
        session.edit(transparency="object")


def _draw_culprit(session: Session, number: int, culprit: Culprit) -> None:
    """One object that the order gets wrong. A click selects its node."""
    text = f"{culprit.share:.0%}  {culprit.title}"
    if controls.row_of_text(
        f"culprit {number}", text, session.state.selection == culprit.node, about="Select this object."
    ):
        session.edit(selection=culprit.node)
    if culprit.alpha_use.value:
        controls.note(culprit.alpha_use.value, theme.WARNING)


def _draw_layer_counts(session: Session) -> None:
    picture = session.live.picture
    if picture and picture.layers:
        mean = f"{picture.layers.mean:.1f}"
        controls.figures({"Most layers at a pixel": picture.layers.most, "Mean, where there are any": mean})


def _draw_order_settings(session: Session) -> None:
    controls.dropdown(session, "Order", "transparency", MODES)
    controls.dropdown(session, "Planes", "planes", plane_choice.METHODS)
    exponent = round(math.log10(session.state.ordering.sliver))
    changed, exponent = slider_int(controls.label("Tolerance"), exponent, -7, -2, "1e%d")
    controls.explain(
        "A polygon that pokes through a plane by less than this share of the scene's size is left whole, since "
        "cutting it would only shave off a thin strip. A larger tolerance makes fewer cuts, but is not exact."
    )
    if changed:
        session.edit(sliver=float(f"1e{exponent}"))
    controls.dropdown(session, "Variant", "bsp_variant", VARIANTS)
    if bsp := session.view.transparency.bsp:
        controls.figures(bsp.figures)
        if bsp.quantised:
            eye = bsp.tree.local(session.camera.viewpoint)
            controls.figures({"Planes flipped from here": bsp.quantised.flipped(eye)})

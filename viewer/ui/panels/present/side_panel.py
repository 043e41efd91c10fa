"""The controls for what stands beside the scene, and for the labels and arrows that are pinned to it.

Like the rest of the Show panel they change only the view, so that setting up a new step leaves the current one alone.
"""

import math
from dataclasses import dataclass

from imgui_bundle import ImVec2, imgui

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.scene.camera import Camera
from viewer.settings.pins import parse_pins
from viewer.settings.view_state import DECLARATIONS
from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em
from viewer.views.annotations import named_points

LANGUAGES = {"python": "Python", "c": "C", "cpp": "C++", "glsl": "GLSL", "text": "Plain text"}


@dataclass
class PinTool:
    clicks_left: int = 0  # before the pin is complete
    tail: str = ""  # the start of an arrow's line in `pins`, after its first click


def draw(context: UiContext) -> None:
    if not controls.folded("Code, formulas and pins"):
        return
    session = context.session
    shown = session.state.presentation
    _checkbox(context, "Show the running code", "code")
    _checkbox(context, "Number the tree's nodes", "node_numbers")
    _text_box(context, "formula", "LaTeX formulas, one a line")
    _text_box(context, "listing", "Code of your own")
    if shown.listing.strip():
        name = controls.label("Language")
        controls.pick_one(name, shown.language, list(LANGUAGES.items()), lambda to: session.edit(language=to))
        controls.explain("How the listing is highlighted.")
        last = len(shown.listing.splitlines())
        lit = shown.listing_lines[0] if shown.listing_lines else 0
        changed, lit = imgui.slider_int(controls.label("Lit line"), lit, 0, last, "%d" if lit else "none")
        controls.explain("The line of the listing that is lit.")
        if changed:
            session.edit(listing_lines=(lit, lit) if lit > 0 else None)
    _draw_pin_buttons(context)
    _text_box(context, "pins", "Pins, one a line")


def click(context: UiContext, x: float, y: float) -> bool:
    """A click at a position from 0 to 1 from the picture's top left. Returns whether it was used."""
    tool = context.memory(PinTool)
    if not tool.clicks_left:
        return False
    session = context.session
    picked = session.renderer.pick(session.view.frame, 2 * x - 1, 1 - 2 * y)
    if picked:
        point = picked.point
    else:  # A click on the background stands at the depth of the camera's target.
        frame, x, y = session.view.frame.innermost(x, y)
        point = frame.camera.point_at(2 * x - 1, 1 - 2 * y, frame.camera.distance, frame.aspect)
    place = _short_place(point, session.view.frame.camera)

    tool.clicks_left -= 1
    if tool.clicks_left:
        tool.tail = f"{place} -> "
    else:
        line = tool.tail + place if tool.tail else f"{place}: label"
        session.edit(pins=f"{session.state.presentation.pins.rstrip()}\n{line}".lstrip())
    return True


def _short_place(point: Array, camera: Camera) -> str:
    """To a thousandth of the viewing distance or better. More digits would push the label out of its text box."""
    distance = min(camera.distance, math.dist(point, camera.eye)) or camera.distance
    decimals = max(0, 3 - math.floor(math.log10(distance)))
    return ",".join(f"{coordinate:.{decimals}f}" for coordinate in point)


def _draw_pin_buttons(context: UiContext) -> None:
    tool = context.memory(PinTool)
    if tool.clicks_left:
        if imgui.button("Click in the picture, or here to cancel", ImVec2(-1, 0)):
            tool.clicks_left = 0
        controls.explain("A label takes one click. An arrow takes one at its tail and one at its tip.")
        return
    half = ImVec2((imgui.get_content_region_avail().x - imgui.get_style().item_spacing.x) / 2, 0)
    if imgui.button("Pin a label", half):
        tool.clicks_left = 1
        tool.tail = ""
    controls.explain("Then click where it points, and type its words below.")
    imgui.same_line()
    if imgui.button("Pin an arrow", half):
        tool.clicks_left = 2
    controls.explain("Then click its tail, and its tip.")


def _checkbox(context: UiContext, text: str, setting: str) -> None:
    changed, value = imgui.checkbox(text, context.session.state.get(setting))
    controls.explain(DECLARATIONS[setting].text)
    if changed:
        context.session.edit(**{setting: value})


def _text_box(context: UiContext, setting: str, hint: str) -> None:
    text = context.session.state.get(setting)
    theme.load_fonts_for(text)
    changed, typed = imgui.input_text_multiline(f"##{setting}", text, ImVec2(-1, em(4.2)))
    controls.explain(DECLARATIONS[setting].text)
    if not text:  # A field of several lines has no hint of its own.
        corner = imgui.get_item_rect_min() + imgui.get_style().frame_padding
        imgui.get_window_draw_list().add_text(corner, imgui.get_color_u32(theme.DIM), hint)
    if setting == "pins" and (mistake := _mistake_in_pins(context, typed)):
        controls.note(mistake)  # A name is wrong until it has been typed to its end, so this is no error yet.
    elif changed:
        context.session.edit(**{setting: typed})


def _mistake_in_pins(context: UiContext, text: str) -> str | None:
    try:
        names = {place for pin in parse_pins(text) for place in (pin.tail, pin.tip) if isinstance(place, str)}
        if names:
            list(named_points(context.session.view.frame.pose, names, "pins"))
    except SettingError as error:
        return str(error)
    return None

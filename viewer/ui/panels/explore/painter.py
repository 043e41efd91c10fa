"""The painter's scrubber, the frozen eye and the layers at a pixel."""

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.session import Session
from viewer.ui import actions, theme
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em
from viewer.ui.widgets.sliders import slider_float

LAYERS_LISTED = 200


def draw(context: UiContext) -> None:
    session = context.session
    draw_scrubber(session)
    controls.checkbox(session, "Cut edges", "cuts")
    imgui.same_line(em(10))
    controls.checkbox(session, "Colour by order", "order_colors")
    if imgui.checkbox("Freeze the eye", bool(session.state.frozen_eye))[0]:
        actions.toggle_frozen(session)
    controls.explain("Keep ordering and culling from here, and watch from another camera. (Z)")
    imgui.same_line(em(10))
    changed, probing = imgui.checkbox("List layers", bool(session.state.ordering.probe))
    controls.explain("Click a pixel to see what was drawn there, in order.")
    if changed:
        session.edit(probe=(0.5, 0.5) if probing else None)
    if painted := session.view.order.progress:
        controls.figures({"Polygons drawn": f"{painted.drawn:,} of {painted.total:,}", **painted.counts})
    if session.state.ordering.probe:
        _draw_layers(session)


def draw_scrubber(session: Session) -> None:
    state = session.state
    order = session.view.order
    square = ImVec2(em(2), 0)
    if imgui.button(f"{icons.ICON_FA_PAUSE if session.painting.playing else icons.ICON_FA_PLAY}###paint", square):
        actions.toggle_painting(session)
    controls.explain("Draw the whole scene in BSP order with no depth test, as Doom did. (R)")
    imgui.same_line()
    if imgui.button(icons.ICON_FA_STOP, square):
        session.edit(painter=None)
    controls.explain("Stop painting, and draw the scene as usual.")
    imgui.same_line()
    imgui.set_next_item_width(-1)
    node = order.progress.node if order.progress else None
    if state.ordering.painter is None:
        percent = 100.0
        form = "off"
    else:
        percent = 100 * state.ordering.painter
        form = "%.1f%%" if node is None else f"%.1f%%, node {node}"
    moved, percent = slider_float("##painter", percent, 0, 100, form)
    controls.explain("How much of the scene has been painted.")
    if moved:
        session.painting.playing = False
        session.edit(painter=min(max(percent / 100, 0), 1), heatmap=None)
    controls.buttons(session, "front_to_back", {False: "Back to front", True: "Front to back"})
    if order.error:
        controls.note(str(order.error), theme.ERROR)
    elif session.view.frame.pose is not session.document.pose(session.view.frame.state):
        controls.note("The tree lags behind the animation.", theme.WARNING)


def _draw_layers(session: Session) -> None:
    layers = session.view.order.layers
    scene = session.document.scene
    imgui.separator_text("First drawn to last")
    if not layers:
        controls.note("Looking..." if layers is None else "Nothing that is drawn in order is here. Click elsewhere.")
    for layer in (layers or [])[:LAYERS_LISTED]:
        material = scene.materials[layer.material]
        red, green, blue = (max(part, 0) ** 0.45 for part in material.base_color[:3])
        controls.plain(icons.ICON_FA_SQUARE, imgui.ImVec4(red, green, blue, 1))
        imgui.same_line()
        remark = "out of order, " if layer.out_of_order else ""
        controls.figures({scene.nodes[layer.node].name: f"{remark}{layer.depth:.5g}"})

"""The painter's scrubber, the frozen eye and the layers at a pixel."""

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.session import Session
from viewer.ui import actions, theme, widgets
from viewer.ui.bench import Bench
from viewer.ui.widgets import em

LAYERS_LISTED = 200


def draw(bench: Bench) -> None:
    session = bench.session
    draw_scrubber(session)
    widgets.checkbox(session, "Cut edges", "cuts")
    imgui.same_line(em(10))
    widgets.checkbox(session, "Colour by order", "order_colors")
    if imgui.checkbox("Freeze the eye", bool(session.state.frozen_eye))[0]:
        actions.toggle_frozen(session)
    widgets.explain("Keep ordering and culling from here, and watch from another camera. (Z)")
    imgui.same_line(em(10))
    changed, probing = imgui.checkbox("List layers", bool(session.state.pane.probe))
    widgets.explain("Click a pixel to see what was drawn there, in order.")
    if changed:
        session.edit(probe=(0.5, 0.5) if probing else None)
    if painted := session.view.studied.painted:
        widgets.figures({"Polygons drawn": f"{painted.drawn:,} of {painted.total:,}", **painted.counts})
    if session.state.pane.probe:
        _draw_layers(session)


def draw_scrubber(session: Session) -> None:
    pane, studied, square = session.state.pane, session.view.studied, ImVec2(em(2), 0)
    if imgui.button(f"{icons.ICON_FA_PAUSE if session.painting.playing else icons.ICON_FA_PLAY}###paint", square):
        actions.toggle_painting(session)
    widgets.explain("Draw the whole scene in BSP order with no depth test, as Doom did. (R)")
    imgui.same_line()
    if imgui.button(icons.ICON_FA_STOP, square):
        session.edit(painter=None)
    imgui.same_line()
    imgui.set_next_item_width(-1)
    node = studied.painted.node if studied.painted else None
    form = "off" if pane.painter is None else "%.1f%%" + (f", node {node}" if node is not None else "")
    moved, percent = imgui.slider_float("##painter", 100 * (1 if pane.painter is None else pane.painter), 0, 100, form)
    if moved:
        session.painting.playing = False
        session.edit(painter=min(max(percent / 100, 0), 1), heatmap=None)
    widgets.buttons(session, "front_to_back", {False: "Back to front", True: "Front to back"})
    if studied.error:
        widgets.note(str(studied.error), theme.ERROR)
    elif session.view.frame.pose is not session.document.pose(session.view.frame.state):
        widgets.note("The tree lags behind the animation.", theme.WARNING)


def _draw_layers(session: Session) -> None:
    layers, scene = session.view.studied.layers, session.document.scene
    imgui.separator_text("First drawn to last")
    if not layers:
        widgets.note("Looking..." if layers is None else "Nothing that is drawn in order is here. Click elsewhere.")
    for layer in (layers or [])[:LAYERS_LISTED]:
        material = scene.materials[layer.material]
        red, green, blue = (max(part, 0) ** 0.45 for part in material.base_color[:3])
        widgets.plain(icons.ICON_FA_SQUARE, imgui.ImVec4(red, green, blue, 1))
        imgui.same_line()
        widgets.figures({scene.nodes[layer.node].name: f"{'out of order, ' * layer.out_of_order}{layer.depth:.5g}"})

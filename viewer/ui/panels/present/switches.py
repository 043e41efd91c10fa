"""The few switches that a speaker needs."""

from imgui_bundle import ImVec2, imgui

from viewer.ui.context import UiContext
from viewer.ui.panels.debug import heatmap, trees
from viewer.ui.panels.explore import painter, rendering, transparency
from viewer.ui.panels.present import side_panel
from viewer.ui.widgets import controls


def draw(context: UiContext) -> None:
    session = context.session
    side_panel.draw(context)
    imgui.separator_text("Transparency")
    transparency.draw_switch(session)
    if session.view.frame.batches.transparent:
        transparency.draw_comparison(session)
    imgui.separator_text("Painter's order")
    painter.draw_scrubber(session)
    imgui.separator_text("Tree")
    trees.draw_tree_choice(session)
    imgui.separator_text("Heatmap")
    heatmap.draw_metric_choice(session)
    imgui.separator_text("Picture")
    rendering.draw_camera_choice(session)
    rendering.draw_background(session)
    imgui.spacing()
    if imgui.button("Save a screenshot", ImVec2(-1, 0)):
        session.save_screenshot()
    controls.explain("Save the picture, without the panels, in your Pictures folder. (F12)")
    controls.checkbox(session, "Without its background", "alpha")

"""The few switches that a speaker needs."""

from imgui_bundle import ImVec2, imgui

from viewer.ui import widgets
from viewer.ui.bench import Bench
from viewer.ui.panels import heatmap, painter, rendering, transparency, trees


def draw(bench: Bench) -> None:
    session = bench.session
    imgui.separator_text("Transparency")
    transparency.draw_switch(session)
    if session.view.frame.batches.glass:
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
    widgets.checkbox(session, "Without its background", "alpha")

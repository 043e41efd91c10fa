"""What a frame costs."""

import statistics

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.session import FRAMES_TIMED
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls


def draw(context: UiContext) -> None:
    session = context.session
    frame = session.view.frame
    times = list(session.frame_ms) or [0.0]
    typical = statistics.median(times[-15:])
    controls.figures({"Frame": f"{typical:.1f} ms"})
    controls.explain("The median of the latest frames, until the GPU has finished. An unchanged view is not redrawn.")
    history = np.array(times[:1] * (FRAMES_TIMED - len(times)) + times, np.float32)
    imgui.plot_lines("##frames", history, scale_min=0, scale_max=2.5 * typical, graph_size=ImVec2(-1, controls.em(2.4)))
    controls.explain("The times of the latest frames.")
    draw_list = frame.pose.draw_list
    controls.figures(
        {
            "Draw calls": session.renderer.device.draw_calls,
            "Triangles": draw_list.triangle_count,
            "Primitives": len(draw_list.part_node),
            "Picture": "{} × {}".format(*frame.size),
        }
    )
    imgui.separator()
    before, after = (f"{ratio:.2f}" for ratio in frame.batches.acmr) if frame.batches.acmr else ("...", "...")
    controls.figures({"ACMR in file order": before, "ACMR as drawn": after})
    controls.explain("Average cache miss ratio: how many vertices are shaded for each triangle. Lower is better.")
    controls.note("Misses a triangle, simulated for a FIFO vertex cache of 16.")
    if controls.folded("Driver"):
        info = session.renderer.device.context.info
        controls.note(f"{info['GL_RENDERER']}, OpenGL {info['GL_VERSION']}")

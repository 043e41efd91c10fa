"""What a frame costs."""

import statistics

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.session import FRAMES_TIMED
from viewer.ui import widgets
from viewer.ui.bench import Bench


def draw(bench: Bench) -> None:
    session = bench.session
    frame, times = session.view.frame, list(session.frame_ms) or [0.0]
    typical = statistics.median(times[-15:])
    widgets.figures({"Frame": f"{typical:.1f} ms"})
    widgets.explain("The median of the latest frames, until the GPU has finished. An unchanged view is not redrawn.")
    history = np.array(times[:1] * (FRAMES_TIMED - len(times)) + times, np.float32)
    imgui.plot_lines("##frames", history, scale_min=0, scale_max=2.5 * typical, graph_size=ImVec2(-1, widgets.em(3.5)))
    stage = frame.pose.stage
    widgets.figures(
        {
            "Draw calls": session.renderer.device.draw_calls,
            "Triangles": stage.triangle_count,
            "Primitives": len(stage.part_node),
            "Picture": "{} × {}".format(*frame.size),
        }
    )
    imgui.separator()
    before, after = (f"{ratio:.2f}" for ratio in frame.batches.acmr) if frame.batches.acmr else ("...", "...")
    widgets.figures({"ACMR in file order": before, "ACMR as drawn": after})
    widgets.note("Misses a triangle, simulated for a FIFO vertex cache of 16.")
    if widgets.folded("Driver"):
        info = session.renderer.device.context.info
        widgets.note(f"{info['GL_RENDERER']}, OpenGL {info['GL_VERSION']}")

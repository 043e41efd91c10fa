"""How the triangles are handed to OpenGL, and what each way costs."""

import math
import time
from dataclasses import dataclass, field, replace
from itertools import product
from weakref import ref

from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.render.batches import Batches, make_batches, optimized, submitted
from viewer.render.frame import Frame
from viewer.render.passes.timing import gpu_milliseconds
from viewer.render.state import choices
from viewer.render.submission import Submission, in_units
from viewer.scene.stage import Stage
from viewer.ui import widgets
from viewer.ui.bench import Bench
from viewer.ui.panels.mesh import scrubber

STILL_SECONDS = 0.3
WAYS = [Submission(*way) for way in product(*map(choices, Submission._fields))]


@dataclass
class _Timings:
    frame: Frame | None = None  # the view that every way is being timed on, until that is done
    stage: ref[Stage] | None = None  # that the rows are about
    rows: dict[Submission, tuple[int, float]] = field(default_factory=dict)  # bytes and milliseconds
    in_use: float | None = None
    view: tuple[object, ...] = ()
    due: float = math.inf  # when to time that view


def draw(bench: Bench) -> None:
    session, timings = bench.session, bench.memory(_Timings)
    frame = session.view.frame
    if session.state.mesh.explain == "strips":
        scrubber.draw(session, "triangle")
    for text, setting in (("Draw", "submit"), ("Attributes", "attributes"), ("Primitive", "primitive")):
        widgets.label(text)
        widgets.buttons(session, setting, {word: word.capitalize() for word in choices(setting)})
    imgui.separator()
    vertices, indices = frame.batches.nbytes
    widgets.figures({"Vertex buffers": in_units(vertices), "Index buffers": in_units(indices)})
    widgets.figures({"GPU time": f"{_time_in_use(session, timings):.2f} ms"})
    widgets.explain("A timer query round the opaque surfaces, with one sample a pixel.")
    if not timings.stage or timings.stage() is not frame.pose.stage:
        timings.frame, timings.stage, timings.rows = None, ref(frame.pose.stage), {}
    if imgui.button("Time every way", ImVec2(-1, 0)):
        timings.frame, timings.rows = frame, {}
    if timings.frame:
        _time_the_next(session, timings, timings.frame)
    if timings.rows:
        _draw_table(timings.rows)
        widgets.note("From one view, without culling clusters. Glass is always an indexed list.")


def _time_in_use(session: Session, timings: _Timings) -> float:
    """Timing draws the scene again, so it waits until the view is still."""
    frame = session.view.frame
    if (view := (frame.state, frame.size, id(frame.batches.solid))) != timings.view:
        timings.view, timings.due = view, time.monotonic() + STILL_SECONDS * (not session.document.jobs.wait)
    if timings.in_use is None or time.monotonic() >= timings.due:
        timings.in_use, timings.due = gpu_milliseconds(session.renderer.device, frame, frame.batches.solid, 1), math.inf
    return timings.in_use


def _draw_table(timed: dict[Submission, tuple[int, float]]) -> None:
    rows = [("", "Memory", "GPU, ms")]
    for way, (size, milliseconds) in timed.items():
        if way.primitive == "triangles":
            rows.append((f"{way.submit.capitalize()}, {way.attributes}", "", ""))
        rows.append((f"    {way.primitive}", in_units(size), f"{milliseconds:.2f}"))
    widgets.table("ways", rows)


def _time_the_next(session: Session, timings: _Timings, frame: Frame) -> None:
    way, stage, order = WAYS[len(timings.rows)], frame.pose.stage, frame.state.mesh.triangle_order

    def prepare() -> Batches:
        batches = submitted(optimized(make_batches(stage), order), way)
        return batches._replace(solid=[replace(batch, clusters=None) for batch in batches.solid])

    if batches := session.aside.request("ways", (stage, order, way), prepare, "Timing", kernels="orders").value:
        timings.rows[way] = sum(batches.nbytes), gpu_milliseconds(session.renderer.device, frame, batches.solid)
        timings.frame = frame if len(timings.rows) < len(WAYS) else None

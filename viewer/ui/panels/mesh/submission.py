"""How the triangles are handed to OpenGL, and what each way costs."""

import math
import time
from dataclasses import dataclass, field, replace
from itertools import product
from weakref import ref

from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.rendering.frame import Frame
from viewer.rendering.geometry.batches import Batches, make_batches, optimized, submitted
from viewer.rendering.geometry.submission import Submission, in_units
from viewer.rendering.passes.gpu_timer import gpu_milliseconds
from viewer.scene.draw_list import DrawList
from viewer.settings.view_state import choices
from viewer.ui.context import UiContext
from viewer.ui.panels.mesh import scrubber
from viewer.ui.widgets import controls
from viewer.views.mesh.kernels import TRIANGLE_ORDER_KERNELS

STILL_SECONDS = 0.3
WAYS = [Submission(*way) for way in product(*map(choices, Submission._fields))]


@dataclass
class _Timings:
    frame: Frame | None = None  # the view that every way is being timed on, until that is done
    draw_list: ref[DrawList] | None = None  # that the rows are about
    rows: dict[Submission, tuple[int, float]] = field(default_factory=dict)  # bytes and milliseconds
    in_use: float | None = None
    view: tuple[object, ...] = ()
    due: float = math.inf  # when to time that view


def draw(context: UiContext) -> None:
    session = context.session
    timings = context.memory(_Timings)
    frame = session.view.frame
    if session.state.mesh.explain == "strips":
        scrubber.draw(session, "triangle")
    for text, setting in (("Draw", "submit"), ("Attributes", "attributes"), ("Primitive", "primitive")):
        controls.label(text)
        controls.buttons(session, setting, {word: word.capitalize() for word in choices(setting)})
    imgui.separator()
    vertices, indices = frame.batches.nbytes
    controls.figures({"Vertex buffers": in_units(vertices), "Index buffers": in_units(indices)})
    controls.figures({"GPU time": f"{_time_in_use(session, timings):.2f} ms"})
    controls.explain("A timer query round the opaque surfaces, with one sample a pixel.")
    if not timings.draw_list or timings.draw_list() is not frame.pose.draw_list:
        timings.frame = None
        timings.draw_list = ref(frame.pose.draw_list)
        timings.rows = {}
    if imgui.button("Time every way", ImVec2(-1, 0)):
        timings.frame = frame
        timings.rows = {}
    controls.explain("Draw this view in each of the ways above, and list their memory and time.")
    if timings.frame:
        _time_the_next(session, timings, timings.frame)
    if timings.rows:
        _draw_table(timings.rows)
        controls.note("From one view, without culling clusters. Transparent surfaces are always an indexed list.")


def _time_in_use(session: Session, timings: _Timings) -> float:
    """Timing draws the scene again, so it waits until the view is still."""
    frame = session.view.frame
    view = frame.state, frame.size, id(frame.batches.solid)
    if view != timings.view:
        delay = 0.0 if session.document.jobs.wait else STILL_SECONDS  # a headless picture cannot wait
        timings.view = view
        timings.due = time.monotonic() + delay
    if timings.in_use is None or time.monotonic() >= timings.due:
        timings.in_use = gpu_milliseconds(session.renderer.device, frame, frame.batches.solid, 1)
        timings.due = math.inf
    return timings.in_use


def _draw_table(timed: dict[Submission, tuple[int, float]]) -> None:
    rows = [("", "Memory", "GPU, ms")]
    for way, (size, milliseconds) in timed.items():
        if way.primitive == "triangles":
            rows.append((f"{way.submit.capitalize()}, {way.attributes}", "", ""))
        rows.append((f"    {way.primitive}", in_units(size), f"{milliseconds:.2f}"))
    controls.table("ways", rows)


def _time_the_next(session: Session, timings: _Timings, frame: Frame) -> None:
    way = WAYS[len(timings.rows)]
    draw_list = frame.pose.draw_list
    order = frame.state.mesh.triangle_order

    def prepare() -> Batches:
        batches = submitted(optimized(make_batches(draw_list), order), way)
        return batches._replace(solid=[replace(batch, clusters=None) for batch in batches.solid])

    key = draw_list, order, way
    batches = session.ui_jobs.request("ways", key, prepare, "Timing", kernels=TRIANGLE_ORDER_KERNELS).value
    if batches:
        timings.rows[way] = sum(batches.nbytes), gpu_milliseconds(session.renderer.device, frame, batches.solid)
        timings.frame = frame if len(timings.rows) < len(WAYS) else None

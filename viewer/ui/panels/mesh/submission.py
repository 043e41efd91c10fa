"""How the triangles are handed to OpenGL, and what each way costs."""

from dataclasses import dataclass, field, replace
from itertools import product

from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.render.batches import Batches, make_batches, optimized, submitted
from viewer.render.frame import Frame
from viewer.render.passes.timing import Timing, time_surfaces
from viewer.render.state import choices
from viewer.render.submission import Submission, in_units
from viewer.ui import widgets
from viewer.ui.bench import Bench
from viewer.ui.panels.mesh import scrubber

WAYS = [Submission(*way) for way in product(*map(choices, Submission._fields))]


@dataclass
class _Timings:
    frame: Frame | None = None  # the view that every way is being timed on, until that is done
    stage: int = 0  # the identity of the one that the rows are about
    rows: dict[Submission, tuple[int, Timing]] = field(default_factory=dict)  # with its bytes
    in_use: tuple[tuple[object, ...], Timing] = ((), Timing(0, 0))  # what was timed last


def draw(bench: Bench) -> None:
    session, timings = bench.session, bench.memory(_Timings)
    frame = session.view.frame
    if session.state.mesh.explain == "strips":
        scrubber.draw(session, "triangle")
    for text, setting in (("Draw", "submit"), ("Attributes", "attributes"), ("Primitive", "primitive")):
        widgets.label(text)
        widgets.buttons(session, setting, {word: word.capitalize() for word in choices(setting)})
    imgui.separator()
    timed = id(frame.batches.solid), frame.size, frame.camera.eye.tobytes(), frame.camera.target.tobytes()
    if timings.in_use[0] != timed and not (imgui.is_any_mouse_down() or session.restless):
        timings.in_use = timed, time_surfaces(session.renderer.device, frame, frame.batches.solid, repeats=1)
    vertices, indices = frame.batches.nbytes
    widgets.figures({"Vertex buffers": in_units(vertices), "Index buffers": in_units(indices)})
    widgets.figures({"GPU timer query": f"{timings.in_use[1].query:.2f} ms"})
    widgets.explain(
        "Round the opaque surfaces, with one sample a pixel. A software driver times only part of its work."
    )
    widgets.figures({"Until finished": f"{timings.in_use[1].finished:.2f} ms"})
    widgets.explain("The same draws by the CPU's clock.")
    if timings.stage != id(frame.pose.stage):
        timings.frame, timings.stage, timings.rows = None, id(frame.pose.stage), {}
    if imgui.button("Time every way", ImVec2(-1, 0)):
        timings.frame, timings.rows = frame, {}
    if timings.frame:
        _time_the_next(session, timings, timings.frame)
    if timings.rows:
        _draw_tables(timings.rows)
        widgets.note("Milliseconds, from one view, without culling clusters. Glass is always an indexed list.")


def _draw_tables(timed: dict[Submission, tuple[int, Timing]]) -> None:
    rows: list[tuple[str, ...]] = [("", "Memory", "Query", "Done")]
    for way, (size, timing) in timed.items():
        if way.primitive == "triangles":
            rows.append((f"{way.submit.capitalize()}, {way.attributes}", "", "", ""))
        rows.append((f"    {way.primitive}", in_units(size), *(f"{each:.1f}" for each in timing)))
    widgets.table("ways", rows)


def _time_the_next(session: Session, timings: _Timings, frame: Frame) -> None:
    way, stage, order = WAYS[len(timings.rows)], frame.pose.stage, frame.state.mesh.triangle_order

    def prepare() -> Batches:
        batches = submitted(optimized(make_batches(stage), order), way)
        return batches._replace(solid=[replace(batch, clusters=None) for batch in batches.solid])

    if batches := session.aside.request("ways", (stage, order, way), prepare, "Timing", kernels="orders").value:
        timings.rows[way] = sum(batches.nbytes), time_surfaces(session.renderer.device, frame, batches.solid)
        timings.frame = frame if len(timings.rows) < len(WAYS) else None

"""The walk round a vertex, and what each structure costs."""

from typing import TYPE_CHECKING, cast

from imgui_bundle import imgui

from viewer.app.session import Session
from viewer.rendering.geometry.submission import in_units
from viewer.ui import actions, theme
from viewer.ui.context import UiContext
from viewer.ui.panels.mesh import scrubber
from viewer.ui.widgets import controls
from viewer.views.cameras import with_file_camera

if TYPE_CHECKING:
    from viewer.views.mesh.one_ring import VertexWalk

NAMES = {"neighbour": "Neighbours", "winged": "Winged", "half": "Half-edge"}
#: A picked vertex is gone to if the camera is this many times too far to read its arrows.
TOO_FAR = 2.5


def draw(context: UiContext) -> None:
    session = context.session
    scrubber.draw(session, "step")
    controls.segmented(session.state.mesh.structure, NAMES, lambda name: session.edit(structure=name, scrub=None))
    controls.explain("The data structure that is used to find the neighbours of a vertex.")
    if not (walk := _walk(session)):
        return
    changed, vertex = imgui.input_int(controls.label("Vertex"), walk.vertex(session.state.mesh))
    controls.explain("The number of the vertex to walk round.")
    if changed:
        actions.use_camera(session, None)
        session.edit(vertex=max(vertex, 0), scrub=None)
    controls.note("Click the mesh to pick a vertex.")
    imgui.separator()
    vertices = walk.structures["half"].vertex_count
    rows = [
        (NAMES[name], in_units(size), f"{size / 4 / vertices:.1f}", f"{1e9 * seconds / vertices:,.0f} ns")
        for name, (size, seconds) in walk.costs.items()
    ]
    controls.table("costs", [("", "Memory", "Words", "Walk"), *rows])
    controls.note(f"Words and measured time are for each of {vertices:,} vertices. Positions are not counted.")
    if walk.cut:
        imgui.separator()
        controls.note(
            f"These structures need an oriented manifold, so the mesh was cut apart ({walk.cut}).", theme.WARNING
        )


def click(session: Session, x: float, y: float) -> bool:
    frame = session.view.frame
    if not (walk := _walk(session)) or not (picked := session.renderer.pick(frame, 2 * x - 1, 1 - 2 * y)):
        return False
    session.look_from(session.camera)
    session.edit(vertex=walk.vertex_at(frame.pose, picked.point), scrub=None)
    close = session.document.camera(with_file_camera(session.state, None), frame.aspect)
    if (picked.point - frame.camera.eye) @ frame.camera.axes[2] > TOO_FAR * close.distance:
        session.look_from(close)
    return True


def _walk(session: Session) -> "VertexWalk | None":
    return cast("VertexWalk | None", scrubber.lesson(session)) if session.state.mesh.explain == "adjacency" else None

"""Handles that move, turn and scale the selected node, and the history of what they did."""

from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import ref

import numpy as np
from imgui_bundle import ImVec2, imgui, imguizmo

from viewer.app.document import Document
from viewer.app.session import Session
from viewer.base.arrays import Array, enclosing_box
from viewer.scene.camera import Camera
from viewer.scene.node_edits import Move, Row, move_of, with_move
from viewer.ui.context import UiContext
from viewer.ui.panels.mesh import scrubber
from viewer.ui.widgets import controls

_guizmo = imguizmo.im_guizmo
TOOLS = {"Move": _guizmo.OPERATION.translate, "Turn": _guizmo.OPERATION.rotate, "Scale": _guizmo.OPERATION.scale}
HANDLE_LENGTH = 6.0  # in em
#: An origin within this share of the diagonal of a node's bounds, as a door's hinge is, belongs to what is drawn.
PIVOT_MARGIN = 0.05


@dataclass
class History:
    """All the changes of one drag are undone together."""

    document: ref[Document] | None = None
    past: list[tuple[Row, ...]] = field(default_factory=list)
    future: list[tuple[Row, ...]] = field(default_factory=list)
    dragging: bool = False

    def change(self, session: Session, moves: tuple[Row, ...]) -> None:
        if moves != session.state.mesh.moves:
            if not self.dragging:
                self.past = [*self.past, session.state.mesh.moves]
                self.future = []
                self.dragging = True
            _apply(session, moves)

    def undo(self, session: Session) -> None:
        _swap(session, self.past, self.future)

    def redo(self, session: Session) -> None:
        _swap(session, self.future, self.past)


class _DragStart(NamedTuple):
    """A node as it was when its handles were taken hold of. The gizmo is float32, so it works round the origin."""

    move: Move
    origin: Array  # of the handles
    lever: Array  # from the node's origin to theirs, in the parent's space
    local: Array  # (3, 3), from the node's space to its parent's
    axes: Array  # of the handles: orthonormal and right-handed
    parent: Array  # (3, 3), to the world
    handles: imguizmo.im_guizmo.Matrix16


@dataclass
class _GizmoState:
    tool: str = "Move"
    start: _DragStart | None = None


def history(context: UiContext) -> History:
    kept = context.memory(History)
    if kept.document is None or kept.document() is not context.session.document:
        kept.document = ref(context.session.document)
        kept.past = []
        kept.future = []
    kept.dragging &= imgui.is_any_item_active() or _guizmo.is_using() or imgui.is_mouse_released(0)
    return kept


def tool(context: UiContext) -> str:
    return context.memory(_GizmoState).tool


def choose_tool(context: UiContext, name: str) -> None:
    context.memory(_GizmoState).tool = name
    if context.session.state.mesh.explain != "stack":
        scrubber.show(context.session, "stack")


def next_tool(context: UiContext) -> None:
    """The first press brings up the handles with the tool that they last had, and later ones change the tool."""
    names = list(TOOLS)
    number = names.index(tool(context))
    if context.session.state.mesh.explain == "stack":
        number = (number + 1) % len(names)
    choose_tool(context, names[number])
    if context.session.state.selection is None:
        context.session.notify("Click a node to move it.")


def draw(context: UiContext, corner: ImVec2, size: ImVec2) -> bool:
    """Draw the handles over the picture, and apply any drag of them. Returns whether they have the mouse."""
    session = context.session
    gizmo = context.memory(_GizmoState)
    state = session.state
    node = session.state.selection
    if state.mesh.explain != "stack" or node is None or state.side_by_side:
        return False
    if not (gizmo.start and _guizmo.is_using()):
        gizmo.start = _drag_start(session, node, gizmo.tool)
    start = gizmo.start
    if not start:
        return False
    camera = session.camera
    eye_distance = camera.distance if camera.orthographic else float(np.linalg.norm(start.origin - camera.eye)) or 1.0
    _guizmo.begin_frame()
    _guizmo.set_drawlist()
    _guizmo.set_rect(corner.x, corner.y, size.x, size.y)
    _guizmo.set_orthographic(camera.orthographic)
    _guizmo.set_gizmo_size_clip_space(2 * controls.em(HANDLE_LENGTH) / max(size.x, size.y))
    view, projection = _view_and_projection(camera, start.origin, eye_distance, size.x / size.y)
    if _guizmo.manipulate(_matrix(view), _matrix(projection), TOOLS[gizmo.tool], _guizmo.MODE.local, start.handles):
        history(context).change(session, with_move(state.mesh.moves, _dragged(start, gizmo.tool, eye_distance)))
    is_hovered = _guizmo.is_over() and not imgui.is_any_item_active() and not imgui.get_io().mouse_wheel
    return _guizmo.is_using() or is_hovered


def _drag_start(session: Session, node: int, tool: str) -> _DragStart | None:
    world = session.document.pose(session.state).world
    above = session.document.scene.graph.parent[node]
    parent = world[above, :3, :3] if above >= 0 else np.eye(3)
    if not (np.abs(world[node]) < 1e18).all() or not np.isfinite(parent).all():
        return None
    # The nearest rotation, by polar decomposition. The determinant takes out any mirroring.
    left, _, right = np.linalg.svd(world[node, :3, :3] if tool == "Scale" else parent)
    axes = left @ right * np.linalg.det(left @ right)
    handles = _matrix(_homogeneous(axes))
    pivot = _pivot(session, node)
    to_parent = np.linalg.pinv(parent)
    lever = (pivot - world[node, 3, :3]) @ to_parent
    move = move_of(session.state.mesh.moves, node)
    return _DragStart(move, pivot, lever, world[node, :3, :3] @ to_parent, axes, parent, handles)


def _pivot(session: Session, node: int) -> Array:
    """The node's origin, unless that lies away from what it draws. Then it is the middle of that.

    Many files have their vertices in world space, and so the origin of every node in one place.
    """
    pose = session.document.pose(session.state)
    parts = session.document.selected_parts(session.state)
    origin: Array = pose.world[node, 3, :3]
    if parts is None or not len(parts):
        return origin
    low, high = enclosing_box(pose.boxes[parts])
    margin = PIVOT_MARGIN * np.linalg.norm(high - low)
    if not np.isfinite(margin) or ((low - margin <= origin) & (origin <= high + margin)).all():
        return origin
    middle: Array = (low + high) / 2
    return middle


def _dragged(start: _DragStart, tool: str, eye_distance: float) -> Move:
    now = np.array(start.handles.values, float).reshape(4, 4)
    move = start.move
    if tool == "Move":
        shift = now[3, :3] * eye_distance @ np.linalg.pinv(start.parent)
        return move._replace(shift=move.shift + _tidied(shift))
    if tool == "Turn":
        rotation = now[:3, :3] @ start.axes.T
        move = move.turned_by(rotation)
        move = move._replace(turn=move.turn.round(2))
        lever = start.lever @ rotation
    else:
        factors = np.linalg.norm(now[:3, :3], axis=1).round(4)
        move = move._replace(scale=move.scale * factors)
        lever = (start.lever @ np.linalg.pinv(start.local) * factors) @ start.local
    # A move turns and scales about the node's origin, so a shift brings the pivot back to the handles.
    return move._replace(shift=move.shift + _tidied(start.lever - lever))


def _tidied(vector: Array) -> Array:
    """Without the noise that float32 leaves on the other axes."""
    return np.where(np.abs(vector) < 1e-4 * np.abs(vector).max(), 0.0, vector)


def _view_and_projection(camera: Camera, origin: Array, eye_distance: float, aspect: float) -> tuple[Array, Array]:
    """OpenGL's usual view and projection, for a space with the node at its origin and the eye one unit away."""
    view = _homogeneous(camera.axes.T * (1, 1, -1))
    view[3, :3] = (origin - camera.eye) / eye_distance @ view[:3, :3]
    near = 0.05
    far = 100.0
    projection = np.diag([1 / (camera.slope * aspect), 1 / camera.slope, 0.0, 0.0])
    if camera.orthographic:
        view[3, 2] = -far / 2
        projection[2:, 2:] = [[2 / (near - far), 0], [(near + far) / (near - far), 1]]
    else:
        projection[2:, 2:] = [[(near + far) / (near - far), -1], [2 * near * far / (near - far), 0]]
    return view, projection @ camera.room.matrix


def _homogeneous(axes: Array) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3] = axes
    return matrix


def _matrix(matrix: Array) -> imguizmo.im_guizmo.Matrix16:
    return _guizmo.Matrix16(matrix.ravel().tolist())


def _swap(session: Session, source: list[tuple[Row, ...]], target: list[tuple[Row, ...]]) -> None:
    if source:
        target.append(session.state.mesh.moves)
        _apply(session, source.pop())


def _apply(session: Session, moves: tuple[Row, ...]) -> None:
    if session.state.camera is None:
        session.look_from(session.camera)  # or the framing would follow the move
    session.edit(moves=moves)

"""The standard views, the buttons on the axes gizmo, and the way back to a scene that has left the view."""

from dataclasses import replace

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.base.arrays import Array
from viewer.rendering.frame import Frame
from viewer.scene.camera import Y_UP, in_frustum
from viewer.ui.camera_history import CameraHistory
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls
from viewer.views.guides import axes

#: For each standard view, the direction from the target to the eye. The front of a glTF model faces +Z.
STANDARD_VIEWS = {
    "front": (0, 0, 1),
    "back": (0, 0, -1),
    "right": (1, 0, 0),
    "left": (-1, 0, 0),
    "top": (0, 1, 0),
    "bottom": (0, -1, 0),
}
#: A scene that is smaller than this on screen, in points, is as good as gone.
SMALLEST_SEEN = 4.0
#: So many parts are tested first. One of them is nearly always in view, which spares testing the rest.
SAMPLED_PARTS = 64


def look_from_side(session: Session, direction: Array | tuple[int, int, int]) -> None:
    """Swing round the target to look at it from a direction along an axis."""
    camera = session.camera
    towards_eye = np.array(direction, float)
    up = np.array([0.0, 0.0, -towards_eye[1]]) if towards_eye[1] else Y_UP
    session.edit(walk=None)
    session.look_from(replace(camera, eye=camera.target + towards_eye * camera.distance, up=up))


def frame_scene(session: Session) -> None:
    session.edit(walk=None)
    session.look_from(session.camera.framing(session.view.frame.pose.outline, session.view.ray_generator.aspect))


def draw_axes_buttons(context: UiContext, corner: ImVec2) -> None:
    """They come before the picture's own button, nearest first, so that what is on top has first call on the mouse."""
    session = context.session
    point = session.view.frame.scale / imgui.get_io().display_framebuffer_scale.y  # in window units
    radius = axes.HANDLE_RADIUS * point
    names = {direction: name for name, direction in STANDARD_VIEWS.items()}
    for handle in reversed(session.view.overlay_view(axes.AxesView).handles):
        x, y = handle.centre
        centre = corner + ImVec2(axes.MARGIN + x, axes.MARGIN + y) * point
        direction = handle.direction
        button_id = f"axis {handle.axis} {handle.sign}"
        if direction @ session.view.frame.camera.axes[2] < -0.9999:
            direction = -direction  # this handle hides the opposite one, so a second click goes there
        imgui.set_cursor_screen_pos(centre - ImVec2(radius, radius))
        if imgui.invisible_button(button_id, ImVec2(2 * radius, 2 * radius)):
            look_from_side(session, direction)
        if imgui.is_item_hovered():
            imgui.set_mouse_cursor(imgui.MouseCursor_.hand)
        controls.explain(f"Look from the {names[tuple(direction)]}.")


def why_out_of_sight(frame: Frame, aspect: float) -> str | None:
    """What to tell a person who can see nothing of the scene, or None if some of it may be in view."""
    camera = frame.camera
    boxes = frame.pose.boxes
    if not len(boxes):
        return None
    projection = camera.projection(aspect)
    sample = boxes[:: len(boxes) // SAMPLED_PARTS + 1]
    if not any(in_frustum(some - camera.eye, projection).any() for some in (sample, boxes)):
        return "The scene is out of view."

    low, high = frame.pose.box
    size = float(np.linalg.norm(high - low))
    distance = camera.distance if camera.orthographic else float(np.linalg.norm((low + high) / 2 - camera.eye))
    point_size = 2 * camera.slope * distance * frame.scale / frame.size[1]  # of one point of the screen, at the scene
    return "The scene is too far away to see." if 0 < size < SMALLEST_SEEN * point_size else None


def draw_way_back(context: UiContext, reason: str) -> None:
    """Fill the current window with a notice that the scene cannot be seen, and with what can be done about it."""
    history = context.memory(CameraHistory)
    controls.plain(reason)
    if imgui.button("Show the scene"):
        frame_scene(context.session)
    controls.explain("Move the camera to where it sees everything.")
    if history.can_undo:
        imgui.same_line()
        if imgui.button("Go back"):
            history.undo(context.session)
        controls.explain("Undo the last move of the camera (Backspace).")

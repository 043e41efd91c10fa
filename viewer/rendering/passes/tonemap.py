"""From linear light to the screen."""

import moderngl
import numpy as np

from viewer.base.arrays import box_corners
from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device, Unit
from viewer.rendering.gpu.framebuffers import Target
from viewer.rendering.gpu.programs import fullscreen
from viewer.rendering.hud.colormaps import from_hex
from viewer.rendering.hud.legend import is_light

TONE_MAP = fullscreen("post/tonemap.frag")

#: How far the scene steps back behind an overlay.
DIMMING = 0.72
#: On a light background it steps back towards this grey, and not towards black.
PALE = 0.45
#: The boxes of up to this many parts bound the scene on screen. More are not worth projecting one by one.
PROJECTED_PARTS = 256


def tone_map(device: Device, frame: Frame, scene: Target, screen: moderngl.Framebuffer, left: int) -> None:
    """The picture to the left of a column is left as it is."""
    width, height = frame.size
    screen.use()
    drawn_left, bottom, right, top = _drawn_rectangle(frame)
    if (drawn_left, bottom, right, top) != (0, 0, width, height):
        # The background comes through the tone map unchanged, and clearing to it is much cheaper.
        red, green, blue = from_hex(frame.clear_color or frame.state.background)
        screen.clear(red, green, blue, 1.0, viewport=(left, 0, width - left, height))
    left = min(max(left, drawn_left), right)
    screen.scissor = (left, bottom, right - left, top - bottom)
    device.context.enable_only(moderngl.NOTHING)
    scene.light.use(Unit.LIGHT)
    defines = {"SAMPLES": scene.samples, "TONE_MAP": frame.state.tonemap != "none"}
    dimming = DIMMING if frame.dim_scene else 0.0
    floor = PALE if is_light(frame.state.background) else 0.0
    device.fill_viewport(TONE_MAP, defines, u_dimming=dimming, u_dimmed_floor=floor)
    screen.scissor = (0, 0, width, height)


def _drawn_rectangle(frame: Frame) -> tuple[int, int, int, int]:
    """The left, bottom, right and top of the pixels that may show more than the background's colour."""
    width, height = frame.size
    whole = (0, 0, width, height)
    if not frame.draws_only_parts:
        return whole
    boxes = frame.pose.boxes if 0 < len(frame.pose.boxes) <= PROJECTED_PARTS else frame.pose.box[None]
    projection = frame.camera.projection(frame.aspect)
    clip = (box_corners(boxes).reshape(-1, 3) - frame.camera.eye) @ projection[:3] + projection[3]
    if not (clip[:, 3] > 0).all():  # The scene reaches behind the eye.
        return whole
    pixels = (clip[:, :2] / clip[:, 3:] + 1) / 2 * frame.size
    spare = frame.point_size + 1
    left, bottom = np.clip(pixels.min(axis=0) - spare, 0, frame.size).astype(int).tolist()
    right, top = np.clip(pixels.max(axis=0) + spare, 0, frame.size).astype(int).tolist()
    return left, bottom, right, top

"""From linear light to the screen."""

import moderngl

from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device, Unit
from viewer.rendering.gpu.framebuffers import Target
from viewer.rendering.gpu.programs import fullscreen
from viewer.rendering.hud.legend import is_light

TONE_MAP = fullscreen("post/tonemap.frag")

#: How far the scene steps back behind an overlay.
DIMMING = 0.72
#: On a light background it steps back towards this grey, and not towards black.
PALE = 0.45


def tone_map(device: Device, frame: Frame, scene: Target, screen: moderngl.Framebuffer, left: int) -> None:
    """The picture to the left of a column is left as it is."""
    width, height = frame.size
    screen.use()
    screen.scissor = (left, 0, width - left, height)
    device.context.enable_only(moderngl.NOTHING)
    scene.light.use(Unit.LIGHT)
    defines = {"SAMPLES": scene.samples, "TONE_MAP": frame.state.tonemap != "none"}
    dimming = DIMMING if frame.dim_scene else 0.0
    floor = PALE if is_light(frame.state.background) else 0.0
    device.fill_viewport(TONE_MAP, defines, u_dimming=dimming, u_dimmed_floor=floor)
    screen.scissor = (0, 0, width, height)

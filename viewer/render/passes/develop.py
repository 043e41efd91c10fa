"""From linear light to the screen."""

import moderngl

from viewer.render.device import Device, Unit
from viewer.render.frame import Frame
from viewer.render.targets import Target

#: How far the scene steps back behind an overlay.
MUTING = 0.72


def develop(device: Device, frame: Frame, scene: Target, screen: moderngl.Framebuffer, left: int) -> None:
    """The picture to the left of a column is left as it is."""
    width, height = frame.size
    screen.use()
    screen.scissor = (left, 0, width - left, height)
    device.context.enable_only(moderngl.NOTHING)
    scene.light.use(Unit.LIGHT)
    defines = {"SAMPLES": scene.samples, "TONE_MAP": frame.state.tonemap != "none"}
    device.fill_viewport("develop.frag", defines, u_muting=MUTING if frame.state.pane.overlay else 0.0)
    screen.scissor = (0, 0, width, height)

"""The ground grid. It is drawn after the opaque surfaces and before the transparent ones, so it shows through glass."""

import moderngl

from viewer.base.srgb import to_linear
from viewer.rendering.frame import Frame, GroundGrid
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.programs import fullscreen
from viewer.rendering.hud.colormaps import AXIS_COLORS, from_hex
from viewer.rendering.hud.legend import is_light
from viewer.rendering.passes.hud import OVER

GROUND_GRID = fullscreen("post/ground_grid.frag")

LINE_ON_DARK = "7d8594"
LINE_ON_LIGHT = "30343c"
_X_AND_Z = [0, 2]


def draw_ground_grid(device: Device, frame: Frame, grid: GroundGrid) -> None:
    camera = frame.camera
    right, up, forward = camera.axes
    half_height = camera.picture_slope * (camera.distance if camera.orthographic else 1)
    line_color = LINE_ON_LIGHT if is_light(frame.state.background) else LINE_ON_DARK
    device.context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
    with device.gl.read_only_depth(), device.blending(*OVER):
        device.fill_viewport(
            GROUND_GRID,
            {},
            u_projection=camera.projection(frame.aspect),
            u_right=right * half_height * frame.aspect,
            u_up=up * half_height,
            u_forward=forward,
            u_lens_shift=camera.room.centre,
            u_orthographic=camera.orthographic,
            u_height=grid.height - camera.eye[1],
            u_spacing=grid.spacing,
            # The remainder is taken in float64, which keeps the lines steady far from the origin.
            u_crossing=-camera.eye[_X_AND_Z] % (10 * grid.spacing),
            u_origin=-camera.eye[_X_AND_Z],
            u_centre=(camera.target - camera.eye)[_X_AND_Z],
            u_radius=grid.radius,
            u_line_width=max(frame.scale, 1.0),
            u_line_color=to_linear(from_hex(line_color)),
            u_x_color=to_linear(from_hex(AXIS_COLORS[0])),
            u_z_color=to_linear(from_hex(AXIS_COLORS[2])),
        )

"""What lies under one pixel, found by drawing just that pixel. It needs no tree, and sees the pose on screen."""

from typing import NamedTuple

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.programs import SurfaceShader

PICK = SurfaceShader("surface/pick.frag", reads_material=True)


class Picked(NamedTuple):
    node: int
    point: Array
    part: int  # in the draw list of the frame's pose


def pick(device: Device, frame: Frame, x: float, y: float) -> Picked | None:
    """The position runs from -1 to 1 each way, with y upwards."""
    context = device.context
    width, height = frame.size
    # This stretches the pixel over the whole of a viewport that is one pixel wide.
    onto_pixel = np.diag([width, height, 1.0, 1.0])
    onto_pixel[3, :2] = -x * width, -y * height
    batches = BatchRenderer(device, frame, frame.camera.projection(frame.aspect) @ onto_pixel)

    def one_pixel() -> moderngl.Framebuffer:
        return context.framebuffer(context.texture((1, 1), 4, dtype="f4"), device.gl.float_depth_texture((1, 1), 1))

    target = device.cached_resource(device, "pick", one_pixel)
    target.use()
    target.clear(depth=0.0)
    context.enable_only(moderngl.DEPTH_TEST)
    context.depth_func = ">="
    for batch in frame.batches.all:
        batches.draw(batch, PICK, batches.in_view)
    part_plus_one, depth = np.frombuffer(target.read(components=2, dtype="f4"), np.float32).tolist()
    if not part_plus_one:
        return None
    part = int(part_plus_one) - 1
    return Picked(int(frame.pose.draw_list.part_node[part]), frame.camera.point_at(x, y, depth, frame.aspect), part)

"""What the GPU takes over the opaque surfaces, by its own clock."""

import statistics

import moderngl

from viewer.render.batches import Batch
from viewer.render.device import Device
from viewer.render.frame import Frame
from viewer.render.surfaces import Surfaces
from viewer.render.targets import Target


def gpu_milliseconds(device: Device, frame: Frame, batches: list[Batch], repeats: int = 3) -> float:
    """The median of some timer queries, with one sample a pixel, after a draw that uploads the buffers."""
    context, target = device.context, Target(device, frame.size, 1)
    query = device.resident(device, "timer", lambda: context.query(time=True))
    surfaces, times = Surfaces(device, frame, frame.camera.projection(frame.aspect)), []
    target.framebuffer.use()
    context.enable_only(moderngl.DEPTH_TEST)
    context.depth_func = ">="
    for _ in range(1 + repeats):
        target.framebuffer.clear(depth=0.0)
        context.finish()
        with query:
            for batch in batches:
                surfaces.draw(batch, "shade.frag", surfaces.in_view)
        times.append(query.elapsed / 1e6)
    context.enable_only(moderngl.NOTHING)
    device.gl.clip(False)
    return float(statistics.median(times[1:]))

"""What the GPU takes over the opaque surfaces, by its own clock."""

import time
from typing import NamedTuple

import moderngl
import numpy as np

from viewer.render.batches import Batch
from viewer.render.device import Device
from viewer.render.frame import Frame
from viewer.render.surfaces import Surfaces
from viewer.render.targets import Target


class Timing(NamedTuple):
    """In milliseconds."""

    query: float  # llvmpipe's leaves out the vertices, and some of the pixels
    finished: float  # by the CPU's clock, from the first call until the GPU is done


def time_surfaces(device: Device, frame: Frame, batches: list[Batch], repeats: int = 3) -> Timing:
    """Medians, with one sample a pixel, after a draw that uploads the buffers."""
    context, target = device.context, Target(device, frame.size, 1)
    query = device.resident(device, "timer", lambda: context.query(time=True))
    surfaces, times, calls = Surfaces(device, frame, frame.camera.projection(frame.aspect)), [], device.draw_calls
    target.framebuffer.use()
    context.enable_only(moderngl.DEPTH_TEST)
    context.depth_func = ">="
    for _ in range(1 + repeats):
        target.framebuffer.clear(depth=0.0)
        context.finish()
        started = time.perf_counter()
        with query:
            for batch in batches:
                surfaces.draw(batch, "shade.frag", surfaces.in_view)
        context.finish()
        times.append((query.elapsed / 1e6, 1000 * (time.perf_counter() - started)))
    context.enable_only(moderngl.NOTHING)
    device.gl.clip(False)
    device.draw_calls = calls
    return Timing(*np.median(times[1:], axis=0).tolist())

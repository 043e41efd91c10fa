"""What the GPU takes over the opaque surfaces, by its own clock."""

import statistics

import moderngl

from viewer.rendering.frame import Frame
from viewer.rendering.geometry.batches import Batch
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.draw_batches import SHADE, BatchRenderer
from viewer.rendering.gpu.framebuffers import Target


def gpu_milliseconds(device: Device, frame: Frame, batches: list[Batch], repeats: int = 3) -> float:
    """The median of some timer queries, with one sample a pixel, after a draw that uploads the buffers."""
    context = device.context
    target = Target(device, frame.size, 1)
    calls = device.draw_calls
    query = device.cached_resource(device, "timer", lambda: context.query(time=True))
    renderer = BatchRenderer(device, frame, frame.camera.projection(frame.aspect))
    times = []

    def draw() -> None:
        for batch in batches:
            renderer.draw(batch, SHADE, renderer.in_view)

    target.framebuffer.use()
    context.enable_only(moderngl.DEPTH_TEST)
    context.depth_func = ">="
    with device.gl.zero_to_one_depth():
        for _ in range(1 + repeats):
            target.framebuffer.clear(depth=0.0)
            if device.in_software:  # llvmpipe's elapsed time leaves out most of its work, and macOS has no timestamps
                started = device.gl.timestamp()
                draw()
                times.append(device.gl.timestamp() - started)
            else:
                with query:
                    draw()
                times.append(query.elapsed)
    context.enable_only(moderngl.NOTHING)
    device.gl.clip(False)
    device.draw_calls = calls
    return statistics.median(times[1:]) / 1e6

"""Blends the transparent surfaces over the opaque scene."""

from collections.abc import Iterator

import moderngl

from viewer.rendering.frame import Frame, Order, TransparentDrawList
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.draw_batches import SHADE, BatchRenderer
from viewer.rendering.gpu.framebuffers import Target
from viewer.rendering.per_pixel.sorter import blend_per_pixel

#: Lifts a decal off the opaque face that it lies in: by a fraction of a pixel's slope, and by some steps of depth.
DECAL_OFFSET = (1 / 256, 16.0)


def draw_transparent(
    device: Device, frame: Frame, transparent: TransparentDrawList, batches: BatchRenderer, target: Target
) -> Iterator[None]:
    """Sorting at each pixel can take long, so this yields wherever other drawing may come between."""
    if not transparent.draws:
        return
    if transparent.sorted_per_pixel:
        yield from blend_per_pixel(device, frame, transparent, target)
        batches.bind()
        return

    target.framebuffer.use()
    device.context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
    painted = transparent.triangles if transparent.order is Order.PAINTED else None
    with device.gl.read_only_depth(), device.offsetting(*DECAL_OFFSET):
        for primitives in transparent.points_and_lines if painted else transparent.draws:
            batches.draw_in_order(primitives, SHADE)
    if painted:
        # Every fragment passes. Depth is still written, but only for the lines that are drawn over the picture.
        device.context.depth_func = "1"
        batches.draw_in_order(painted, SHADE)
        device.context.depth_func = ">="

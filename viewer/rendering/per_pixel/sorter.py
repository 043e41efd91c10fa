"""Blends transparent primitives in the exact order at every sample, however they cross.

For each sample of the multisampled scene:

1. The sample is copied to a canvas that has one sample a pixel.
2. Fragments that cannot be seen are culled (occlusion.py). In hair and foliage that is nearly all of them.
3. The rest are counted, and if a pixel has too many, the range of depth is split into slabs.
4. Each slab is blended, from far to near: with linked lists if the driver has them, and otherwise by depth peeling.
5. The canvas is copied back.

Depth is reversed, so nearer is greater. A pixel is *saturated* where no light gets through from farther back.
The work can take long, so the functions here are generators. They yield wherever other drawing may come between.
"""

from collections.abc import Iterator

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.frame import Frame, Order, TransparentDrawList
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.framebuffers import Target
from viewer.rendering.per_pixel import depth_peeling, fragment_lists
from viewer.rendering.per_pixel.canvas import canvas_for
from viewer.rendering.per_pixel.footprints import Footprints
from viewer.rendering.per_pixel.occlusion import not_occluded, occlude_by_opaque_texels, occlude_by_saturation
from viewer.rendering.per_pixel.sample_pass import NEAREST, SamplePass, Slab

#: With fewer primitives than this, drawing the hidden ones costs less than finding them.
WORTH_CULLING = 256
#: Under this many layers, little light is left unless they are very faint.
DEEP_LAYERS = 48
#: A pass is a step of its own only if it draws more than this share of the primitives.
WORTH_PAUSING = 0.5
#: A slab is split only if neither half keeps more than this share of its primitives.
LARGEST_HALF = 0.65


def blend_per_pixel(device: Device, frame: Frame, transparent: TransparentDrawList, scene: Target) -> Iterator[None]:
    canvas = canvas_for(device, scene)
    footprints = Footprints(frame, transparent.draws, canvas.grid)
    if not len(footprints.in_view):
        return
    canvas.region = footprints.cells_around(footprints.in_view)
    sorter = _Sorter(
        footprints,
        use_lists=transparent.order is Order.PER_PIXEL and device.has_storage_buffers,
        has_opaque_texels=_may_have_opaque_texels(frame, transparent),
    )

    scene.framebuffer.use()
    for number, position in enumerate(device.gl.sample_positions(scene.samples)):
        if number:
            yield
        sample = SamplePass(device, frame, canvas, footprints, position)
        canvas.load(scene, number)
        for _ in sorter.blend_sample(sample):
            yield
            sample.batches.bind()
        canvas.store(scene, number)


class _Sorter:
    """The samples of a pixel see nearly the same, so each one starts from what the last one found out."""

    def __init__(self, footprints: Footprints, use_lists: bool, has_opaque_texels: bool) -> None:
        self._in_view = footprints.in_view
        self._use_lists = use_lists
        self._has_opaque_texels = has_opaque_texels
        self._culls = len(footprints.in_view) >= WORTH_CULLING
        self._visible = footprints.in_view  # not wholly behind the opaque scene and the opaque texels
        self._saturates = False

    def blend_sample(self, sample: SamplePass) -> Iterator[None]:
        if self._has_opaque_texels:
            # What was hidden at the last sample would hide little at this one.
            occlude_by_opaque_texels(sample, self._visible)
        if self._culls:
            self._visible = not_occluded(sample, self._in_view)
        if not self._saturates:
            slab = sample.count_slab(self._visible, NEAREST)
            self._saturates = self._culls and _is_deep(slab)
        if self._saturates:
            yield from self._pause_if_slow()
            occlude_by_saturation(sample, self._visible)
            slab = sample.count_slab(not_occluded(sample, self._visible), NEAREST)
            yield from self._pause_if_slow()
        yield from self._blend_slab(sample, slab)

    def _pause_if_slow(self) -> Iterator[None]:
        """A pause makes the window draw a draft of all the primitives, which can cost more than finishing a few."""
        if len(self._visible) > WORTH_PAUSING * len(self._in_view):
            yield

    def _blend_slab(self, sample: SamplePass, slab: Slab) -> Iterator[None]:
        if self._use_lists and fragment_lists.can_hold(slab):
            yield from fragment_lists.sort_by_lists(sample, slab)
        elif slab.layers > depth_peeling.MAX_LAYERS and (split := _split(sample.footprints, slab)):
            middle, far_half, near_half = split
            yield from self._blend_slab(sample, sample.count_slab(far_half, middle))
            sample.canvas.clear_scratch(middle)
            sample.canvas.advance_to_scratch()
            yield
            yield from self._blend_slab(sample, sample.count_slab(near_half, slab.near))
        else:
            yield from depth_peeling.peel(sample, slab)


def _is_deep(slab: Slab) -> bool:
    """Whether enough fragments lie under many layers to be worth looking for pixels that no light gets through."""
    counts = slab.counts
    in_deep_cells = counts.total[counts.greatest > DEEP_LAYERS].sum()
    return bool(in_deep_cells > counts.total.sum() / 4 or slab.layers > 4 * DEEP_LAYERS)


def _split(footprints: Footprints, slab: Slab) -> tuple[float, Array, Array] | None:
    """A depth that divides a slab, with the primitives that reach behind it and in front of it."""
    layers_under = footprints.greatest_under(slab.selection, slab.counts.greatest)
    selection = slab.selection[layers_under > 0]
    near, far = footprints.near[selection], footprints.far[selection]
    # The median of the far ends lies just behind a primitive, so a face that is square to the view is never on it.
    middle = float(np.partition(far, len(far) // 2)[len(far) // 2])
    far_half = selection[far < middle]
    near_half = selection[near > middle]
    if middle >= slab.near or max(len(far_half), len(near_half)) > LARGEST_HALF * len(selection):
        return None
    return middle, far_half, near_half


def _may_have_opaque_texels(frame: Frame, transparent: TransparentDrawList) -> bool:
    materials = frame.pose.materials
    used = (materials[number] for draw in transparent.draws for number in draw.batch.materials)
    return any(material.base_color[3] >= 1 and not material.transmission for material in used)

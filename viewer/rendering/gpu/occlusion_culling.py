"""Spares a software renderer the opaque triangles that would not show.

llvmpipe sets every triangle up on one thread, and with MSAA it shades even the fragments that fail the depth test.
Finding the visible triangles first costs much less than that. A real GPU is quicker than the search, and goes without.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.threads import urgent_map
from viewer.rendering.frame import Frame, Primitives
from viewer.rendering.geometry.batches import Batch
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.programs import SurfaceShader

#: About this many triangles are one thread's task.
TASK_TRIANGLES = 32_768
#: The driver is handed this many at a time.
FLUSHED_TRIANGLES = 32_768
#: How far float32 rounding can move a vertex, as a share of its distance from the eye.
POSITION_ROUNDING = 5e-7


class _Task(NamedTuple):
    """Some faces of a batch. `viewer.mesh.occlusion.keep_visible` describes the fields."""

    batch: Batch
    faces: Array
    spans: Array
    mirrored: bool
    single_sided: bool
    occludes: bool

    @property
    def front(self) -> int:
        if not self.single_sided:
            return 0
        return -1 if self.mirrored else 1


def draw_unhidden(
    device: Device, frame: Frame, batches: BatchRenderer, shader: SurfaceShader, wanted: list[Batch]
) -> None:
    """Draw batches to the framebuffer in use. Each sample shows the same surface as if every triangle were drawn."""
    tasks_of: dict[Batch, list[_Task]] = {}
    if _can_cull(device, frame):
        culled = [batch for batch in wanted if batch.is_rigid_mesh and batch is not frame.batches.transparent]
        tasks_of = {batch: [] for batch in culled}
        for task in _visible_tasks(device, frame, batches, culled):
            tasks_of[task.batch].append(task)

    for batch in wanted:
        if batch not in tasks_of:
            batches.draw(batch, shader, batches.in_view)
            continue
        for winding, mirrored in (("cw", True), ("ccw", False)):
            device.context.front_face = winding
            if faces := [task.faces for task in tasks_of[batch] if task.mirrored == mirrored]:
                _draw_in_lots(device, batches, Primitives(batch, np.concatenate(faces)), shader)


def _draw_in_lots(device: Device, batches: BatchRenderer, triangles: Primitives, shader: SurfaceShader) -> None:
    """llvmpipe's other threads start on what has been flushed, while this one sets up the next lot."""
    for first in range(0, len(triangles.faces), FLUSHED_TRIANGLES):
        if first:
            device.gl.flush()
        batches.draw_in_order(triangles._replace(faces=triangles.faces[first : first + FLUSHED_TRIANGLES]), shader)


def _can_cull(device: Device, frame: Frame) -> bool:
    if not (device.in_software and frame.batches.occlusion_culled) or frame.section is not None:
        return False
    # With neither of these, all of a pixel's samples may get the depth of its centre.
    has_depth_per_sample = device.gl.has_clip_control or device.has_sample_control
    return device.samples == 1 or (device.samples == 4 and has_depth_per_sample)


def _visible_tasks(device: Device, frame: Frame, batches: BatchRenderer, culled: list[Batch]) -> list[_Task]:
    """The first sweep fills the depth buffer. The second drops what was only in front until something else came."""
    from viewer.mesh.occlusion import DepthBuffer, Placement, keep_visible

    def make_buffer() -> DepthBuffer:
        return DepthBuffer.of(frame.size, device.gl.sample_positions(device.samples))

    buffer = device.cached_resource(device.context.fbo.depth_attachment, frame.size, make_buffer)
    buffer.blocks.fill(0)
    placement = Placement(*_placement(frame))

    def sweep(task: _Task) -> _Task:
        vertices = task.batch.vertices
        faces, spans = keep_visible(buffer, placement, vertices, task.faces, task.spans, task.front, task.occludes)
        return task._replace(faces=faces, spans=spans, occludes=False)

    tasks = [task for batch in culled for task in _tasks(frame, batches, batch)]
    for _ in range(2):
        tasks = [task for task in urgent_map(sweep, tasks) if len(task.faces)]
    return tasks


def _placement(frame: Frame) -> tuple[Array, Array]:
    """Each part's matrix to the screen, and the errors of what it gives."""
    half_width, half_height = np.divide(frame.size, 2)
    viewport = np.diag([half_width, half_height, 1, 1])
    viewport[3, :2] = half_width, half_height
    to_screen = frame.camera.projection(frame.aspect) @ viewport

    matrices = frame.pose.matrices.copy()
    matrices[:, 3, :3] -= frame.camera.eye
    on_screen = matrices @ to_screen
    distances = np.abs(frame.pose.boxes - frame.camera.eye).reshape(-1, 6).T.copy().max(axis=0)
    errors = POSITION_ROUNDING * np.outer(distances, np.linalg.norm(to_screen[:3], axis=0))
    with np.errstate(over="ignore"):  # The kernel keeps whatever is not finite.
        return on_screen.astype(np.float32), errors.astype(np.float32)


def _tasks(frame: Frame, batches: BatchRenderer, batch: Batch) -> Iterator[_Task]:
    """The batch's faces that are in view, in the order in which `BatchRenderer.draw` would draw them."""
    in_view = batches.in_view[batch.parts]
    mirrored = frame.pose.mirrored[batch.parts]
    for is_mirrored, chosen in ((True, in_view & mirrored), (False, in_view & ~mirrored)):
        if not chosen.any():
            continue
        (material_set,), _ = batches.material_sets(batch)  # a solid batch has one material
        spans = _spans(batches, batch, chosen, material_set.single_sided)
        for some in _in_tasks(spans) if len(batch.faces) > TASK_TRIANGLES else [spans]:
            yield _Task(batch, batch.faces, some, is_mirrored, material_set.single_sided, not material_set.masked)


def _spans(batches: BatchRenderer, batch: Batch, chosen: Array, single_sided: bool) -> Array:
    assert batch.index_starts is not None
    if not batch.clusters:
        return batch.part_spans[chosen]
    starts, counts = batches.cluster_runs(batch, chosen, single_sided)
    parts = batch.parts[batch.index_starts.searchsorted(starts, "right") - 1]
    return np.stack([starts // 3, (starts + counts) // 3, parts], axis=1)


def _in_tasks(spans: Array) -> list[Array]:
    task_numbers = np.cumsum(spans[:, 1] - spans[:, 0]) // TASK_TRIANGLES
    return np.split(spans, np.flatnonzero(np.diff(task_numbers)) + 1)

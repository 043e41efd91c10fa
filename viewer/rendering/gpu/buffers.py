"""A batch on the GPU."""

from weakref import ref

import moderngl
import numpy as np

from viewer.base.arrays import Array, offsets, ranges
from viewer.rendering.geometry.batches import WIDTHS, Batch
from viewer.rendering.gpu.context import Gl
from viewer.scene.pose import Pose

MODES = {1: moderngl.POINTS, 2: moderngl.LINES, 3: moderngl.TRIANGLES}
RUN_MODES = {"strips": moderngl.TRIANGLE_STRIP, "fans": moderngl.TRIANGLE_FAN}


class Buffers:
    def __init__(self, context: moderngl.Context, batch: Batch) -> None:
        self._context = context
        self._columns = batch.columns
        self._indexed = batch.submission.indexed
        self._mode = RUN_MODES[batch.submission.primitive] if batch.runs else MODES[batch.corners]
        self._run_starts = offsets(batch.runs.lengths) if batch.runs else None  # in triangles
        # The attributes in each vertex buffer: all in one, or each in its own.
        self._groups = [batch.columns] if batch.submission.interleaved else [(name,) for name in batch.columns]
        self.vertices = [
            context.buffer(each, dynamic=batch.sources is not None) for each in self._laid_out(batch, batch.vertices)
        ]
        self.indices = context.buffer(batch.stream) if self._indexed else None
        self.ordered = context.buffer(reserve=4, dynamic=True)  # transparent primitives, in this frame's order
        self._instances = context.buffer(reserve=4, dynamic=True)
        self._arrays: dict[tuple[int, bool], moderngl.VertexArray] = {}
        self._pose: ref[Pose] | None = None
        self._order: Array | None = None

    def follow(self, batch: Batch, pose: Pose) -> None:
        """Bring skinned and morphed vertices to a pose."""
        if batch.sources is not None and (self._pose is None or self._pose() is not pose):
            for buffer, data in zip(self.vertices, self._laid_out(batch, batch.vertices_in(pose)), strict=True):
                refill(buffer, data)
            self._pose = ref(pose)

    def set_order(self, faces: Array) -> None:
        if faces is not self._order:
            refill(self.ordered, faces)
            self._order = faces

    def array(self, program: moderngl.Program, ordered: bool = False) -> moderngl.VertexArray:
        """The vertex array for a program. With `ordered` it draws what `set_order` was given."""
        if (program.glo, ordered) not in self._arrays:
            content = []
            for buffer, columns in zip(self.vertices, self._groups, strict=True):
                if used := [name for name in columns if program.get(f"in_{name.lower()}", None)]:
                    # In moderngl's formats, `x4` skips a float.
                    layout = " ".join(f"{WIDTHS[name]}{'f' if name in used else 'x4'}" for name in columns)
                    content.append((buffer, layout, *(f"in_{name.lower()}" for name in used)))
            if "PART" not in self._columns:
                content.append((self._instances, "1f/i", "in_part"))
            indices = self.ordered if ordered else self.indices
            self._arrays[program.glo, ordered] = self._context.vertex_array(program, content, indices, mode=self._mode)
        return self._arrays[program.glo, ordered]

    def draw_ranges(self, gl: Gl, array: moderngl.VertexArray, starts: Array, counts: Array) -> None:
        """Ranges of the batch's list of indices, in one call, however they are submitted."""
        gl.restart(self._run_starts is not None)
        (gl.draw_elements if self._indexed else gl.draw_arrays)(array, *self._as_submitted(starts, counts))

    def draw_instances(self, gl: Gl, array: moderngl.VertexArray, count: int, parts: Array) -> None:
        """The first `count` of the list, once for each part."""
        starts, counts = self._as_submitted(np.array([0]), np.array([count]))
        gl.restart(self._run_starts is not None)
        if len(starts) == 1:
            refill(self._instances, parts.astype(np.float32))
            array.render(vertices=int(counts[0]), instances=len(parts))
            return
        for part in parts.astype(np.float32)[:, None]:  # OpenGL 3.3 cannot draw many ranges many times in one call
            refill(self._instances, part)
            gl.draw_arrays(array, starts, counts)

    def _as_submitted(self, starts: Array, counts: Array) -> tuple[Array, Array]:
        """From ranges of the triangle list to ranges of what is submitted, which may be strips or fans."""
        if self._run_starts is None:
            return starts, counts
        first = self._run_starts.searchsorted(starts // 3)
        end = self._run_starts.searchsorted((starts + counts) // 3)
        if self._indexed:
            # A run takes an index for each triangle, two more to begin with, and one for the restart.
            return starts // 3 + 3 * first, counts // 3 + 3 * (end - first)
        runs = ranges(first, end - first)  # with no indices there is no restart, so each run is a range
        return self._run_starts[runs] + 2 * runs, self._run_starts[runs + 1] - self._run_starts[runs] + 2

    def _laid_out(self, batch: Batch, vertices: Array) -> list[Array]:
        """The contents of each vertex buffer."""
        rows = vertices
        if not self._indexed:
            without_restarts = batch.stream[batch.stream < len(vertices)]
            rows = vertices.take(without_restarts, axis=0)
        ends = np.cumsum([sum(WIDTHS[name] for name in columns) for columns in self._groups])
        return [np.ascontiguousarray(each) for each in np.hsplit(rows, ends[:-1])]


def refill(buffer: moderngl.Buffer, data: Array) -> None:
    """Orphaning the old storage spares waiting for the draws that still read it."""
    buffer.orphan(max(data.nbytes, 4))
    buffer.write(np.ascontiguousarray(data))

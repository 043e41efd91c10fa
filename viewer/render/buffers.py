"""A batch on the GPU."""

from weakref import ref

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.render.batches import WIDTHS, Batch
from viewer.scene.pose import Pose

MODES = {1: moderngl.POINTS, 2: moderngl.LINES, 3: moderngl.TRIANGLES}


class Buffers:
    def __init__(self, context: moderngl.Context, batch: Batch) -> None:
        self._context, self._columns, self._mode = context, batch.columns, MODES[batch.corners]
        self.vertices = context.buffer(batch.vertices, dynamic=batch.sources is not None)
        self.indices = context.buffer(batch.indices)
        self.ordered = context.buffer(reserve=4, dynamic=True)  # transparent triangles, in this frame's order
        self.instances = context.buffer(reserve=4, dynamic=True)
        self._arrays: dict[tuple[int, bool], moderngl.VertexArray] = {}
        self._pose: ref[Pose] | None = None
        self._order: Array | None = None

    def follow(self, batch: Batch, pose: Pose) -> None:
        """Bring skinned and morphed vertices to a pose."""
        if batch.sources is not None and (self._pose is None or self._pose() is not pose):
            refill(self.vertices, batch.vertices_in(pose))
            self._pose = ref(pose)

    def set_order(self, faces: Array) -> None:
        if faces is not self._order:
            refill(self.ordered, faces)
            self._order = faces

    def array(self, program: moderngl.Program, ordered: bool = False) -> moderngl.VertexArray:
        if (program.glo, ordered) not in self._arrays:
            used = [name for name in self._columns if program.get(f"in_{name.lower()}", None)]
            layout = " ".join(f"{WIDTHS[name]}{'f' if name in used else 'x4'}" for name in self._columns)
            content = [(self.vertices, layout, *(f"in_{name.lower()}" for name in used))]
            if "PART" not in self._columns:
                content.append((self.instances, "1f/i", "in_part"))
            indices = self.ordered if ordered else self.indices
            self._arrays[program.glo, ordered] = self._context.vertex_array(program, content, indices, mode=self._mode)
        return self._arrays[program.glo, ordered]


def refill(buffer: moderngl.Buffer, data: Array) -> None:
    buffer.orphan(max(data.nbytes, 4))
    buffer.write(np.ascontiguousarray(data))

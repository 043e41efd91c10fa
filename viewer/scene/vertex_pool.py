"""The vertices and indices of many primitives in shared arrays, so that NumPy handles them all at once."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, far_off_origin, finite, offsets, ranges
from viewer.scene.components import ATTRIBUTES, Primitive


class Copies(NamedTuple):
    """Shapes laid end to end."""

    sources: Array  # the pool vertex behind each vertex
    vertex_counts: Array  # for each shape
    indices: Array
    index_starts: Array


class VertexPool:
    """Each primitive becomes a numbered *shape*. Per-shape arrays have one row a shape."""

    def __init__(self, primitives: list[Primitive]) -> None:
        self.vertex_starts = offsets([len(each.attributes["POSITION"]) for each in primitives])
        self.index_starts = offsets([each.elements.size for each in primitives])
        self.vertex_counts = np.diff(self.vertex_starts)
        self.index_counts = np.diff(self.index_starts)
        self.corners = np.array([each.elements.shape[1] for each in primitives], int)  # 1, 2 or 3 to an element
        # Each shape's indices count from its own first vertex.
        self.indices = np.concatenate([np.empty(0, np.uint32), *(each.elements.ravel() for each in primitives)])
        self.has = {name: np.array([name in each.attributes for each in primitives], bool) for name in ATTRIBUTES}
        self.attributes = {name: self._joined(name, primitives) for name in ATTRIBUTES}
        self.boxes, self.centres = self._recentre()

    def copies(self, shapes: Array) -> Copies:
        """The shapes as one indexed mesh. A shape may be named more than once."""
        vertex_counts = self.vertex_counts[shapes]
        index_counts = self.index_counts[shapes]
        if len(shapes) == 1:  # the common large case needs no gathering
            indices = self.indices[self.index_starts[shapes[0]] : self.index_starts[shapes[0] + 1]]
        else:
            indices = self.indices[ranges(self.index_starts[shapes], index_counts)]
            indices += np.repeat(offsets(vertex_counts)[:-1].astype(np.uint32), index_counts)
        return Copies(ranges(self.vertex_starts[shapes], vertex_counts), vertex_counts, indices, offsets(index_counts))

    def _joined(self, name: str, primitives: list[Primitive]) -> Array:
        """One attribute of all the primitives, with its default value for those that lack it."""
        default = np.array(ATTRIBUTES[name], np.float32)
        if not self.has[name].any():
            return np.broadcast_to(default, (self.vertex_starts[-1], len(default)))
        given = finite(np.concatenate([each.attributes[name] for each in primitives if name in each.attributes]))
        if self.has[name].all():
            return given
        joined = np.tile(default, (self.vertex_starts[-1], 1))
        joined[np.repeat(self.has[name], self.vertex_counts)] = given
        return joined

    def _recentre(self) -> tuple[Array, Array]:
        """Move far-off shapes to the origin. Returns each shape's box, and the offset taken out of its vertices."""
        positions = self.attributes["POSITION"]
        starts = self.vertex_starts[:-1]
        boxes = np.empty((len(starts), 2, 3))
        for axis in range(3):
            boxes[:, 0, axis] = np.minimum.reduceat(positions[:, axis], starts)
            boxes[:, 1, axis] = np.maximum.reduceat(positions[:, axis], starts)
        centres = far_off_origin(boxes)
        if centres.any():
            positions -= np.repeat(centres.astype(np.float32), self.vertex_counts, axis=0)
        return boxes - centres[:, None], centres

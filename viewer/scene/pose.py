"""Where every part of a stage is at one moment."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from viewer.base.arrays import Array, box_corners, enclosing_box, offsets
from viewer.base.errors import SapwoodError
from viewer.scene.animation import Channel
from viewer.scene.bulk import bulk_points
from viewer.scene.deform import deform
from viewer.scene.draw_list import DrawList
from viewer.scene.graph import compose
from viewer.scene.node_edits import Move
from viewer.scene.vertex_pool import Copies

#: The most triangles that are ever listed one by one, as trees need them: 72 bytes each.
MAX_LISTED_TRIANGLES = 50_000_000
#: Beyond this, squared distances overflow the GPU's floats.
MAX_COORDINATE = 1e18
MAX_FRAMED_PARTS, MAX_FRAMED_VERTICES = 5000, 300_000


class Pose:
    def __init__(self, draw_list: DrawList, channels: list[Channel], time: float, moves: Sequence[Move] = ()) -> None:
        self.draw_list, self.at_rest = draw_list, not channels and not moves
        sampled = {(channel.node, channel.path): channel.sample(time) for channel in channels}
        self.attributes = dict(draw_list.pool.attributes)  # pooled vertex attributes, deformed
        with np.errstate(all="ignore"):  # overflow shows in the boxes, and is dealt with there
            self.local, self.world = self._node_matrices(sampled, moves)
            self.matrices = self.world[draw_list.part_node]  # for each part, from its shape's space to the world
            boxes, centres, reflected = self._deform(sampled)
            if draw_list.part_instance is not None:
                self.matrices = draw_list.part_instance @ self.matrices
            self.matrices[reflected[draw_list.part_shape], 0] *= -1  # undoes the reflection of a mirrored skin
            axes = self.matrices[:, :3, :3]
            self.matrices[:, 3, :3] += np.einsum("pi,pij->pj", centres[draw_list.part_shape], axes)
            self.boxes = _transformed_boxes(boxes[draw_list.part_shape], self.matrices)
        lost = ~(np.abs(self.boxes) < MAX_COORDINATE).all(axis=(1, 2))  # these collapse to a point and draw nothing
        shown = ~lost & ~self._collapsed()
        self._shown_parts = np.flatnonzero(shown if shown.any() else ~lost)
        self.box = enclosing_box(self.boxes[self._shown_parts])
        self.boxes[lost], self.matrices[lost] = self.box[0], 0
        self.matrices[lost, 3] = (*self.box[0], 1)

    @cached_property
    def mirrored(self) -> Array:
        """For each part, whether its transform turns it inside out."""
        x, y, z = self.matrices[:, :3, :3].transpose(1, 0, 2)
        flipped: Array = np.einsum("pi,pi->p", np.cross(x, y), z) < 0
        return flipped

    def triangles(self, parts: Array) -> Array:
        """The parts' triangles, (n, 3, 3) in world space, counter-clockwise from the front."""
        self.check_listable(parts)
        copies = self.draw_list.pool.copies(self.draw_list.part_shape[parts])
        return self.world_points(parts, copies).take(self.unmirrored(parts, copies.indices), axis=0)

    def check_listable(self, parts: Array) -> None:
        if (count := self.draw_list.count_triangles(parts)) > MAX_LISTED_TRIANGLES:
            raise SapwoodError(f"{count:,} triangles are past the limit of {MAX_LISTED_TRIANGLES:,} that can be listed")

    def landmarks(self, parts: Array) -> Array:
        """Points whose hull holds the parts: their vertices if those are few, or else the corners of boxes."""
        if len(parts) > MAX_FRAMED_PARTS or not len(parts):
            return box_corners(enclosing_box(self.boxes[parts]))
        if self.draw_list.pool.vertex_counts[self.draw_list.part_shape[parts]].sum() > MAX_FRAMED_VERTICES:
            return box_corners(self.boxes[parts]).reshape(-1, 3)
        return self.world_points(parts, self.draw_list.pool.copies(self.draw_list.part_shape[parts]))

    @cached_property
    def outline(self) -> Array:
        """The points to frame: the landmarks of all that is shown, less any specks far from the bulk of it."""
        bulk = bulk_points(self, self._shown_parts)
        if bulk is None:
            return self.landmarks(self._shown_parts)
        return bulk if len(bulk) <= MAX_FRAMED_VERTICES else box_corners(enclosing_box(bulk))

    def unmirrored(self, parts: Array, indices: Array) -> Array:
        """The faces (n, 3) of the parts laid end to end, with those of mirrored parts wound the other way."""
        faces = indices.reshape(-1, 3)
        if not self.mirrored[parts].any():
            return faces
        flip = np.repeat(self.mirrored[parts], self.draw_list.face_counts(parts))
        return np.where(flip[:, None], faces[:, ::-1], faces)

    def world_points(self, parts: Array, copies: Copies) -> Array:
        return self.to_world(self.attributes["POSITION"].take(copies.sources, axis=0), parts, copies.vertex_counts)

    def to_world(self, local_points: Array, parts: Array, counts: Array) -> Array:
        """The points are those of some parts, laid end to end."""
        points, starts = local_points.astype(float), offsets(counts).tolist()
        for start, end, matrix in zip(starts, starts[1:], self.matrices[parts], strict=False):
            points[start:end] = points[start:end] @ matrix[:3, :3] + matrix[3, :3]
        return points

    def _collapsed(self) -> Array:
        """For each part, whether it has shrunk to a point. A scale of zero is how glTF files hide things."""
        collapsed: Array = (self.boxes[:, 0] == self.boxes[:, 1]).all(axis=1)
        suspects = np.flatnonzero(collapsed)
        are_points = self.draw_list.pool.corners[self.draw_list.part_shape[suspects]] == 1
        have_scale = self.matrices[suspects, :3, :3].any(axis=(1, 2))
        collapsed[suspects[are_points & have_scale]] = False  # a lone point never had a size
        return collapsed

    def _node_matrices(self, sampled: dict[tuple[int, str], Array], moves: Sequence[Move]) -> tuple[Array, Array]:
        graph = self.draw_list.graph
        nodes = sorted({node for node, path in sampled if path != "weights"})
        if not nodes and not moves:
            return graph.local, graph.world
        local, rest = (
            graph.local.copy(),
            {"translation": graph.translation, "rotation": graph.rotation, "scale": graph.scale},
        )
        if nodes:
            local[nodes] = compose(
                *(np.array([sampled.get((node, path), rest[path][node]) for node in nodes]) for path in rest)
            )
        for move in moves:
            local[move.node] = move.applied_to(local[move.node])
        return local, graph.moved(np.array([*nodes, *(move.node for move in moves)]), local)

    def _deform(self, sampled: dict[tuple[int, str], Array]) -> tuple[Array, Array, Array]:
        """Write the deformed vertices into `attributes`. Returns each shape's box, centre and `Deformed.reflected`."""
        draw_list, pool = self.draw_list, self.draw_list.pool
        boxes, centres = pool.boxes.copy(), pool.centres.copy()
        reflected = np.zeros(len(boxes), bool)
        for each in draw_list.deformers:
            weights = sampled.get((each.node, "weights"), each.rest_weights)
            attributes, centres[each.shape], reflected[each.shape] = deform(each, weights, self.world)
            boxes[each.shape] = enclosing_box(attributes["POSITION"])
            for name, values in attributes.items():
                if values is not each.primitive.attributes[name]:
                    if self.attributes[name] is pool.attributes[name]:
                        self.attributes[name] = pool.attributes[name].copy()
                    self.attributes[name][slice(*pool.vertex_starts[each.shape : each.shape + 2])] = values
        # A skin places its mesh in the world; the node that holds the mesh has no say.
        self.matrices[np.isin(draw_list.part_shape, [each.shape for each in draw_list.deformers if each.skin])] = (
            np.eye(4)
        )
        return boxes, centres, reflected


def _transformed_boxes(boxes: Array, matrices: Array) -> Array:
    axes = matrices[:, :3, :3]
    centre = np.einsum("pi,pij->pj", (boxes[:, 0] + boxes[:, 1]) / 2, axes) + matrices[:, 3, :3]
    reach = np.einsum("pi,pij->pj", (boxes[:, 1] - boxes[:, 0]) / 2, np.abs(axes))
    return np.stack([centre - reach, centre + reach], axis=1)

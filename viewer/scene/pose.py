"""Where every part of a draw list is at one time. The picture, the trees and picking all read the same pose."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from viewer.base.arrays import Array, box_corners, enclosing_box, offsets
from viewer.base.errors import SapwoodError
from viewer.scene.animation import Channel
from viewer.scene.bulk import bulk_points
from viewer.scene.deform import Deformer, deform
from viewer.scene.draw_list import DrawList
from viewer.scene.graph import compose
from viewer.scene.material import Material
from viewer.scene.node_edits import Move
from viewer.scene.properties import UNCHANGED, Changed
from viewer.scene.vertex_pool import Copies

#: The most triangles that are ever listed one by one, as trees need them: 72 bytes each.
MAX_LISTED_TRIANGLES = 50_000_000
#: Beyond this, squared distances overflow the GPU's floats.
MAX_COORDINATE = 1e18
#: Past these, the camera frames boxes in place of vertices.
MAX_FRAMED_PARTS = 5000
MAX_FRAMED_VERTICES = 300_000

#: The values of the animation's channels, by node and path.
_Sampled = dict[tuple[int, str], Array]


class Pose:
    local: Array  # for each node, from its space to its parent's
    world: Array  # for each node, from its space to the world
    attributes: dict[str, Array]  # those of the vertex pool, morphed and skinned
    matrices: Array  # for each part, from the space of `attributes` to the world
    boxes: Array  # for each part, its AABB in world space
    box: Array  # the AABB of all that is shown

    def __init__(
        self,
        draw_list: DrawList,
        channels: list[Channel],
        time: float,
        moves: Sequence[Move] = (),
        changed: Changed = UNCHANGED,
    ) -> None:
        self.draw_list = draw_list
        self.changed = changed
        self.at_rest = not channels and not moves
        sampled = _sample(channels, time, draw_list.deformers)
        with np.errstate(all="ignore"):  # overflow shows in the boxes, and is dealt with below
            self.local, self.world = self._node_matrices(sampled, moves)
            shape_boxes, shape_origins, shape_reflected = self._deform(sampled)
            self.matrices = self._part_matrices(shape_origins, shape_reflected)
            self.boxes = _transformed_boxes(shape_boxes[draw_list.part_shape], self.matrices)

        in_range = (np.abs(self.boxes) < MAX_COORDINATE).all(axis=(1, 2))
        shown = in_range & ~self._collapsed()
        self._shown_parts = np.flatnonzero(shown if shown.any() else in_range)
        self.box = enclosing_box(self.boxes[self._shown_parts])

        # A part that is out of range collapses to a point in the scene's box, and so draws nothing.
        self.boxes[~in_range] = self.box[0]
        self.matrices[~in_range] = 0
        self.matrices[~in_range, 3] = (*self.box[0], 1)

    @cached_property
    def materials(self) -> list[Material]:
        """The scene's materials, with the values that the animation gives them at this time."""
        at_rest = self.draw_list.materials
        if not self.changed.materials:
            return at_rest
        return [self.changed.materials.get(number, material) for number, material in enumerate(at_rest)]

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
        count = self.draw_list.count_triangles(parts)
        if count > MAX_LISTED_TRIANGLES:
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
        """The vertices of some parts in world space, given the pool's copies of their shapes."""
        return self.to_world(self.attributes["POSITION"].take(copies.sources, axis=0), parts, copies.vertex_counts)

    def to_world(self, local_points: Array, parts: Array, counts: Array) -> Array:
        """Transform the points of some parts, which are laid end to end, `counts` for each part."""
        points = local_points.astype(float)
        starts = offsets(counts).tolist()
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

    def _node_matrices(self, sampled: _Sampled, moves: Sequence[Move]) -> tuple[Array, Array]:
        """Every node's local and world matrix: the rest pose, then the animation, then the moves."""
        graph = self.draw_list.graph
        animated = sorted({node for node, path in sampled if path != "weights"})
        if not animated and not moves:
            return graph.local, graph.world

        def values(path: str, rest: Array) -> Array:
            return np.array([sampled.get((node, path), rest[node]) for node in animated])

        local = graph.local.copy()
        if animated:
            translations = values("translation", graph.translation)
            rotations = values("rotation", graph.rotation)
            scales = values("scale", graph.scale)
            local[animated] = compose(translations, rotations, scales)
        for move in moves:
            local[move.node] = move.applied_to(local[move.node])
        changed = animated + [move.node for move in moves]
        return local, graph.moved(np.array(changed), local)

    def _deform(self, sampled: _Sampled) -> tuple[Array, Array, Array]:
        """Set `attributes`. Returns each shape's box, origin and whether it is reflected, as in `Deformed`."""
        pool = self.draw_list.pool
        boxes = pool.boxes.copy()
        origins = pool.centres.copy()
        reflected = np.zeros(len(boxes), bool)
        self.attributes = dict(pool.attributes)
        for deformer in self.draw_list.deformers:
            shape = deformer.shape
            rows = slice(pool.vertex_starts[shape], pool.vertex_starts[shape + 1])
            vertices = {name: self._writable(name)[rows] for name in deformer.changed_attributes}
            morph_weights = sampled.get((deformer.node, "weights"), deformer.rest_weights)
            deformed = deform(deformer, vertices, pool.centres[shape], morph_weights, self.world)
            boxes[shape] = deformed.box
            origins[shape] = deformed.origin
            reflected[shape] = deformed.reflected
        return boxes, origins, reflected

    def _writable(self, name: str) -> Array:
        """A pose shares each attribute with the pool until it first changes it."""
        if self.attributes[name] is self.draw_list.pool.attributes[name]:
            self.attributes[name] = self.attributes[name].copy()
        return self.attributes[name]

    def _part_matrices(self, shape_origins: Array, shape_reflected: Array) -> Array:
        draw_list = self.draw_list
        matrices: Array = self.world[draw_list.part_node]

        # A skin places its mesh in the world; the node that holds the mesh has no say.
        skinned_shapes = [deformer.shape for deformer in draw_list.deformers if deformer.skin]
        matrices[np.isin(draw_list.part_shape, skinned_shapes)] = np.eye(4)
        if draw_list.part_instance is not None:
            matrices = draw_list.part_instance @ matrices

        # Put back the reflection and the origin that were taken out of the vertices.
        matrices[shape_reflected[draw_list.part_shape], 0] *= -1
        matrices[:, 3, :3] += np.einsum("pi,pij->pj", shape_origins[draw_list.part_shape], matrices[:, :3, :3])
        return matrices


def ground_height(draw_list: DrawList) -> float:
    """The bottom of the scene at rest, so that the ground does not follow a figure that jumps."""
    return float(Pose(draw_list, [], 0.0).box[0, 1])


def _sample(channels: list[Channel], time: float, deformers: list[Deformer]) -> _Sampled:
    sampled = {(each.node, each.path): each.sample(time) for each in channels if each.element is None}
    single_weights = [each for each in channels if each.element is not None]
    if not single_weights:
        return sampled
    deformer_of = {deformer.node: deformer for deformer in deformers}
    for channel in single_weights:
        if deformer := deformer_of.get(channel.node):
            # The targets that no channel names keep their weights, which are zero unless the file gives them.
            given = sampled.get((channel.node, "weights"), deformer.rest_weights)
            weights = np.zeros(max(len(given), len(deformer.rig.targets)))
            weights[: len(given)] = given
            weights[np.arange(len(weights)) == channel.element] = channel.sample(time)
            sampled[channel.node, "weights"] = weights
    return sampled


def _transformed_boxes(boxes: Array, matrices: Array) -> Array:
    """The AABB of each box after its matrix."""
    axes = matrices[:, :3, :3]
    centre = np.einsum("pi,pij->pj", (boxes[:, 0] + boxes[:, 1]) / 2, axes) + matrices[:, 3, :3]
    half_extent = np.einsum("pi,pij->pj", (boxes[:, 1] - boxes[:, 0]) / 2, np.abs(axes))
    return np.stack([centre - half_extent, centre + half_extent], axis=1)

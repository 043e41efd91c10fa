"""Merges some parts of a scene into one indexed mesh, which the mesh topics analyse and draw. It follows the pose."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, enclosing_box, finite, offsets, ranges, unit
from viewer.mesh.weld import number_places
from viewer.rendering.debug_draw import DebugDraw, line_shapes, rgba
from viewer.rendering.frame import DebugMesh, FaceColorDraw, FaceColors
from viewer.rendering.geometry.batches import Batch, Batches
from viewer.scene.pose import Pose
from viewer.views.mesh.lesson import Focus, Picture, ink

#: Edges are drawn for this many faces: all of a small mesh, or those round the place of interest.
OUTLINED_FACES = 6000
EDGE = rgba("11141a", 0.6)
UNDRAWN_EDGE = rgba("7d8696", 0.16)


class _Placed(NamedTuple):
    """The mesh in one pose."""

    pose: Pose
    points: Array
    mesh: DebugMesh


class MergedMesh:
    """`place` gives the world positions of its vertices in any pose."""

    def __init__(self, parts: Array, faces: Array, place: Callable[[Pose], Array], pose: Pose) -> None:
        self.parts = parts
        self.faces = faces
        self.place = place
        self._placed = self._placed_in(pose)
        self._plain: dict[str, FaceColors] = {}

    def plain(self, color: str, marked: tuple[Array, str] | None = None) -> FaceColors:
        """One colour for all the faces, but for some that are marked in another."""
        if color not in self._plain:
            self._plain[color] = FaceColors(np.tile(np.array([*ink(color), 255], np.uint8), (len(self.faces), 1)))
            if marked:
                self._plain[color].rgba[marked[0], :3] = ink(marked[1])
        return self._plain[color]

    def points(self, pose: Pose) -> Array:
        if self._placed.pose is not pose:
            self._placed = self._placed_in(pose)
        return self._placed.points

    def painted(self, pose: Pose, colors: FaceColors, drawn: int | None = None, near: Focus | None = None) -> Picture:
        """A picture of the first `drawn` faces, in place of the scene. A large mesh has edges only round `near`."""
        shapes = self._edges(self.points(pose), near, drawn)
        return Picture([FaceColorDraw(self._placed.mesh, colors, drawn)], shapes, parts=self.parts)

    def whole(self, pose: Pose) -> Focus | None:
        return Focus(pose.landmarks(self.parts)) if len(self.parts) else None

    def close_up(self, pose: Pose, faces: Array, room: float) -> Focus:
        """A focus on some faces, which are enlarged `room` times about their middle to leave space round them."""
        triangles = self.points(pose)[self.faces[faces]]
        corners = triangles.reshape(-1, 3)
        middle = enclosing_box(triangles).mean(axis=0)
        if not np.ptp(corners, axis=0).any():  # a point has no size to go by
            return Focus(middle + 0.05 * (pose.landmarks(self.parts) - middle))
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 1])
        return Focus(middle + room * (corners - middle), unit(normals.sum(axis=0)))

    def _placed_in(self, pose: Pose) -> _Placed:
        points = finite(self.place(pose))
        origin = enclosing_box(points).mean(axis=0)
        return _Placed(pose, points, DebugMesh(origin, (points - origin).astype(np.float32), self.faces))

    def _edges(self, points: Array, near: Focus | None, drawn: int | None) -> list[DebugDraw]:
        chosen = np.arange(len(self.faces))
        if len(chosen) > OUTLINED_FACES:
            if near is None:
                return []
            mesh = self._placed.mesh
            away = mesh.points - (near.points.mean(axis=0) - mesh.origin).astype(np.float32)
            squared_distances = np.einsum("ni,ni->n", away, away)
            chosen = squared_distances[self.faces[:, 0]].argpartition(OUTLINED_FACES)[:OUTLINED_FACES]
        is_drawn = chosen < (len(self.faces) if drawn is None else drawn)
        return [
            line_shapes(points[faces.ravel()], points[np.roll(faces, 1, axis=1).ravel()], color, 1.0, 0.0)
            for faces, color in ((self.faces[chosen[~is_drawn]], UNDRAWN_EDGE), (self.faces[chosen[is_drawn]], EDGE))
        ]


class _Source(NamedTuple):
    """The vertices that a merged mesh takes from one batch."""

    batch: Batch
    rows: Array
    parts: Array
    vertex_counts: Array  # of each part


def as_drawn(batches: Batches, parts: Array, pose: Pose) -> tuple[MergedMesh, Array]:
    """Merge parts with the vertices and order of the real buffers. Also returns which faces start a strip or fan."""
    pose.check_listable(parts)
    sources = []
    indices = [np.empty(0, np.uint32)]
    starts_run = [np.empty(0, bool)]
    vertices_so_far = 0
    for batch in batches.all:
        chosen = np.flatnonzero(np.isin(batch.parts, parts))
        if batch.corners != 3 or not len(chosen):
            continue

        # Each part of a merged batch has its own range of indices. The parts of an instanced batch all share one.
        if batch.index_starts is None:
            index_starts = np.array([0, len(batch.indices)])
            range_of_part = np.zeros_like(chosen)
        else:
            index_starts = batch.index_starts
            range_of_part = chosen
        index_counts = np.diff(index_starts)[range_of_part]
        places = ranges(index_starts[range_of_part], index_counts)

        # The vertices of a range lie together, so one shift renumbers them for the merged mesh.
        lowest = np.minimum.reduceat(batch.indices, index_starts[:-1])[range_of_part].astype(int)
        highest = np.maximum.reduceat(batch.indices, index_starts[:-1])[range_of_part]
        vertex_counts = highest + 1 - lowest
        shifts = vertices_so_far + offsets(vertex_counts)[:-1] - lowest

        indices.append((batch.indices[places] + np.repeat(shifts, index_counts)).astype(np.uint32))
        starts_run.append(_starts_a_run(batch)[places[::3] // 3])
        sources.append(_Source(batch, ranges(lowest, vertex_counts), batch.parts[chosen], vertex_counts))
        vertices_so_far += int(vertex_counts.sum())

    def place(pose: Pose) -> Array:
        points = [np.empty((0, 3))]
        for source in sources:
            local = source.batch.vertices_in(pose)[source.rows, :3]
            points.append(pose.to_world(local, source.parts, source.vertex_counts))
        return np.concatenate(points)

    return MergedMesh(parts, np.concatenate(indices).reshape(-1, 3), place, pose), np.concatenate(starts_run)


def welded(parts: Array, pose: Pose) -> tuple[MergedMesh, Array]:
    """Merge parts, and weld each node's mesh, or each instance of it, by itself. Also returns their face counts."""
    pose.check_listable(parts)
    pool = pose.draw_list.pool
    nodes = pose.draw_list.part_node[parts]
    shapes = pose.draw_list.part_shape[parts]

    # The instances of one primitive on one node are consecutive parts, so a part's place in its run is its instance.
    places = np.arange(len(parts))
    starts_run = (np.diff(nodes, prepend=-1) != 0) | (np.diff(shapes, prepend=-1) != 0)
    instances = places - np.maximum.accumulate(places * starts_run)

    # Number each pair of a node and an instance, and bring its parts together.
    _, meshes = np.unique(nodes * len(parts) + instances, return_inverse=True)
    order = np.argsort(meshes, kind="stable")
    parts, shapes, meshes = parts[order], shapes[order], meshes[order]

    # Weld by the positions in the file, which do not depend on the pose.
    copies = pool.copies(shapes)
    positions = pool.attributes["POSITION"][copies.sources]
    positions += np.repeat(pool.centres[shapes].astype(np.float32), copies.vertex_counts, axis=0)
    numbers, firsts = number_places(positions, np.bincount(meshes, copies.vertex_counts).astype(int))
    faces = numbers[pose.unmirrored(parts, copies.indices)]
    merged = MergedMesh(parts, faces, lambda pose: pose.world_points(parts, copies)[firsts], pose)
    return merged, np.bincount(meshes, np.diff(copies.index_starts) // 3).astype(int)


def _starts_a_run(batch: Batch) -> Array:
    """Whether each face starts a strip or fan. In a plain list of triangles, every face does."""
    face_count = len(batch.indices) // 3
    if not batch.runs:
        return np.ones(face_count, bool)
    starts = np.zeros(face_count, bool)
    starts[offsets(batch.runs.lengths)[:-1]] = True
    return starts

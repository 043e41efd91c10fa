"""Some parts of a scene as one indexed mesh, which follows the pose."""

from collections.abc import Callable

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


class MergedMesh:
    def __init__(self, parts: Array, faces: Array, place: Callable[[Pose], Array], pose: Pose) -> None:
        self.parts, self.faces, self.place = parts, faces, place
        self._placed = self._in(pose)
        self._plain: dict[str, FaceColors] = {}

    def plain(self, color: str, marked: tuple[Array, str] | None = None) -> FaceColors:
        """One colour for all the faces, but for some that are marked in another."""
        if color not in self._plain:
            self._plain[color] = FaceColors(np.tile(np.array([*ink(color), 255], np.uint8), (len(self.faces), 1)))
            if marked:
                self._plain[color].rgba[marked[0], :3] = ink(marked[1])
        return self._plain[color]

    def points(self, pose: Pose) -> Array:
        if self._placed[0] is not pose:
            self._placed = self._in(pose)
        return self._placed[1]

    def painted(self, pose: Pose, colors: FaceColors, drawn: int | None = None, near: Focus | None = None) -> Picture:
        """In place of the scene."""
        shapes = self._edges(self.points(pose), near, drawn)
        return Picture([FaceColorDraw(self._placed[2], colors, drawn)], shapes, parts=self.parts)

    def whole(self, pose: Pose) -> Focus | None:
        return Focus(pose.landmarks(self.parts)) if len(self.parts) else None

    def close_up(self, pose: Pose, faces: Array, room: float) -> Focus:
        """On some faces, enlarged about their middle to leave room."""
        triangles = self.points(pose)[self.faces[faces]]
        middle, normals = enclosing_box(triangles).mean(axis=0), np.cross(*np.diff(triangles, axis=1).swapaxes(0, 1))
        if not np.ptp(triangles.reshape(-1, 3), axis=0).any():  # a point has no size to go by
            return Focus(middle + 0.05 * (pose.landmarks(self.parts) - middle))
        return Focus(middle + room * (triangles.reshape(-1, 3) - middle), unit(normals.sum(axis=0)))

    def _in(self, pose: Pose) -> tuple[Pose, Array, DebugMesh]:
        points = finite(self.place(pose))
        origin = enclosing_box(points).mean(axis=0)
        return pose, points, DebugMesh(origin, (points - origin).astype(np.float32), self.faces)

    def _edges(self, points: Array, near: Focus | None, drawn: int | None) -> list[DebugDraw]:
        chosen = np.arange(len(self.faces))
        if len(chosen) > OUTLINED_FACES:
            if near is None:
                return []
            away = self._placed[2].points - (near.points.mean(axis=0) - self._placed[2].origin).astype(np.float32)
            chosen = np.einsum("ni,ni->n", away, away)[self.faces[:, 0]].argpartition(OUTLINED_FACES)[:OUTLINED_FACES]
        done = chosen < (len(self.faces) if drawn is None else drawn)
        return [
            line_shapes(points[faces.ravel()], points[np.roll(faces, 1, axis=1).ravel()], color, 1.0, 0.0)
            for faces, color in ((self.faces[chosen[~done]], rgba("7d8696", 0.16)), (self.faces[chosen[done]], EDGE))
        ]


def as_drawn(batches: Batches, parts: Array, pose: Pose) -> tuple[MergedMesh, Array]:
    """With the vertices and the order of the real buffers. Also whether each face starts a strip or fan."""
    pose.check_listable(parts)
    pieces = [(batch, np.flatnonzero(np.isin(batch.parts, parts))) for batch in batches.all if batch.corners == 3]
    sources, indices, opens, count = [], [np.empty(0, np.uint32)], [np.empty(0, bool)], 0
    for batch, chosen in (each for each in pieces if len(each[1])):
        starts = np.array([0, len(batch.indices)]) if batch.index_starts is None else batch.index_starts
        rows = 0 * chosen if batch.index_starts is None else chosen
        low = np.minimum.reduceat(batch.indices, starts[:-1])[rows].astype(int)  # a piece's vertices lie together
        sizes, lengths = np.maximum.reduceat(batch.indices, starts[:-1])[rows] + 1 - low, np.diff(starts)[rows]
        places = ranges(starts[rows], lengths)
        indices.append(
            (batch.indices[places] + np.repeat(count + offsets(sizes)[:-1] - low, lengths)).astype(np.uint32)
        )
        opens.append(_opens_a_run(batch)[places[::3] // 3])
        sources.append((batch, ranges(low, sizes), batch.parts[chosen], sizes))
        count += int(sizes.sum())

    def place(pose: Pose) -> Array:
        moved = (pose.to_world(batch.vertices_in(pose)[rows, :3], *owners) for batch, rows, *owners in sources)
        return np.concatenate([np.empty((0, 3)), *moved])

    return MergedMesh(parts, np.concatenate(indices).reshape(-1, 3), place, pose), np.concatenate(opens)


def welded(parts: Array, pose: Pose) -> tuple[MergedMesh, Array]:
    """Each node's mesh, or each instance of it, is welded by itself. Also how many faces each of those has."""
    pose.check_listable(parts)
    draw_list, pool = pose.draw_list, pose.draw_list.pool
    nodes, shapes, places = draw_list.part_node[parts], draw_list.part_shape[parts], np.arange(len(parts))
    changes = (np.diff(nodes, prepend=-1) != 0) | (np.diff(shapes, prepend=-1) != 0)
    instances = places - np.maximum.accumulate(places * changes)
    meshes = np.unique(nodes * len(parts) + instances, return_inverse=True)[1]
    order = np.argsort(meshes, kind="stable")
    parts, shapes, meshes = parts[order], shapes[order], meshes[order]
    copies = pool.copies(shapes)
    saved = pool.attributes["POSITION"][copies.sources]
    saved += np.repeat(pool.centres[shapes].astype(np.float32), copies.vertex_counts, axis=0)
    numbers, firsts = number_places(saved, np.bincount(meshes, copies.vertex_counts).astype(int))
    faces = numbers[pose.unmirrored(parts, copies.indices)]
    merged = MergedMesh(parts, faces, lambda pose: pose.world_points(parts, copies)[firsts], pose)
    return merged, np.bincount(meshes, np.diff(copies.index_starts) // 3).astype(int)


def _opens_a_run(batch: Batch) -> Array:
    opens = np.full(len(batch.indices) // 3, not batch.runs)
    if batch.runs:
        opens[offsets(batch.runs.lengths)[:-1]] = True
    return opens

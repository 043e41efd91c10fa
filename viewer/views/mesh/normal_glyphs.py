"""Normals as short lines."""

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.mesh.normals import face_normals
from viewer.rendering.debug_draw import DebugDraw, segments
from viewer.scene.graph import cofactors_of
from viewer.scene.pose import Pose

MOST_GLYPHS = 30_000


def normal_glyphs(pose: Pose, parts: Array) -> DebugDraw:
    """At the vertices that have a normal, and in the middle of the faces that have none. Colour gives the direction."""
    pose.check_listable(parts)
    copies = pose.draw_list.pool.copies(pose.draw_list.part_shape[parts])
    points = pose.world_points(parts, copies)
    faces = pose.unmirrored(parts, copies.indices)
    local_normals = pose.attributes["NORMAL"][copies.sources]
    has_normal = np.asarray(local_normals.any(axis=1))

    # A large mesh gets a random sample of its vertices and faces.
    random = np.random.default_rng(0)
    share = MOST_GLYPHS / max(len(faces), len(points), 1)
    vertices = np.flatnonzero(has_normal & (random.random(len(points)) < share))
    sampled_faces = faces[random.random(len(faces)) < share]
    flat_triangles = points[sampled_faces[~has_normal[sampled_faces[:, 0]]]]

    # Normals transform by the cofactor matrix, which turns them inside out where a matrix mirrors.
    owners = np.repeat(parts, copies.vertex_counts)[vertices]
    cofactors = cofactors_of(pose.matrices[owners, :3, :3])
    vertex_normals = unit(np.einsum("ni,nij->nj", local_normals[vertices], cofactors))
    vertex_normals = vertex_normals * np.where(pose.mirrored[owners], -1, 1)[:, None]

    normals = np.concatenate([vertex_normals, face_normals(flat_triangles)])
    feet = np.concatenate([points[vertices], flat_triangles.mean(axis=1)])
    if not len(feet):
        return DebugDraw(np.zeros(3), segments(feet, feet, np.empty((0, 4)), 1))

    # A line is about as long as the gaps between its neighbours.
    size = float(np.linalg.norm(np.ptp(feet, axis=0))) or float(np.linalg.norm(np.ptp(points, axis=0)))
    length = size * np.clip(1 / np.sqrt(len(feet)), 0.012, 0.1)
    starts = feet - feet[0]
    colors = np.column_stack([0.62 + 0.38 * normals, np.ones(len(feet))])
    return DebugDraw(feet[0], segments(starts, starts + length * normals, colors, 1.3), hidden_opacity=0.0)

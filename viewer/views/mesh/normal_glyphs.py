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
    copies, random = pose.draw_list.pool.copies(pose.draw_list.part_shape[parts]), np.random.default_rng(0)
    points, faces = pose.world_points(parts, copies), pose.unmirrored(parts, copies.indices)
    local = pose.attributes["NORMAL"][copies.sources]
    has_normal, share = np.asarray(local.any(axis=1)), MOST_GLYPHS / max(len(faces), len(points), 1)
    vertices = np.flatnonzero(has_normal & (random.random(len(points)) < share))
    sample = faces[random.random(len(faces)) < share]
    flat = points[sample[~has_normal[sample[:, 0]]]]

    owners = np.repeat(parts, copies.vertex_counts)[vertices]
    axes = pose.matrices[owners, :3, :3]
    turned = np.einsum("ni,nij->nj", local[vertices], cofactors_of(axes))
    normals = np.concatenate([unit(turned) * np.where(pose.mirrored[owners], -1, 1)[:, None], face_normals(flat)])
    feet = np.concatenate([points[vertices], flat.mean(axis=1)])
    if not len(feet):
        return DebugDraw(np.zeros(3), segments(feet, feet, np.empty((0, 4)), 1))
    size = float(np.linalg.norm(np.ptp(feet, axis=0))) or float(np.linalg.norm(np.ptp(points, axis=0)))
    length, start = size * np.clip(1 / np.sqrt(len(feet)), 0.012, 0.1), feet - feet[0]
    colors = np.column_stack([0.62 + 0.38 * normals, np.ones(len(feet))])
    return DebugDraw(feet[0], segments(start, start + length * normals, colors, 1.3), hidden_opacity=0.0)

"""A scene's walls as lines. Seen from straight above they would have no width."""

import numpy as np

from viewer.rendering.debug_draw import DebugDraw, segments
from viewer.scene.pose import Pose

MOST_TRIANGLES, FEW_WALLS = 100_000, 100
#: With less of its surface upright than this, a scene is no floor plan.
LEAST_SHARE = 0.3


def wall_lines(pose: Pose) -> list[DebugDraw]:
    """In the colours of their materials."""
    draw_list, parts = pose.draw_list, pose.draw_list.triangle_parts
    if not 0 < draw_list.triangle_count <= MOST_TRIANGLES:
        return []
    corners = pose.triangles(parts) - pose.box[0]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    upright = np.abs(normals[:, 1]) < 1e-4 * areas
    if areas[upright].sum() <= LEAST_SHARE * areas.sum():
        return []
    materials = np.repeat(draw_list.part_material[parts], draw_list.face_counts(parts))[upright]
    colors = np.array([(*material.base_color[:3], 1.0) for material in draw_list.materials]).clip(0, 1) ** (1 / 2.2)
    walls = corners[upright]
    lines = segments(
        walls.reshape(-1, 3),
        np.roll(walls, 1, axis=1).reshape(-1, 3),
        colors[materials].repeat(3, axis=0),
        5.0 if len(walls) <= FEW_WALLS else 1.0,
    )
    return [DebugDraw(pose.box[0], lines[(lines["start"] != lines["end"])[:, ::2].any(axis=1)], hidden_opacity=1.0)]

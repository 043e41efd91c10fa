"""Draws a scene's walls as lines on the minimap. Seen from straight above they would have no width, and vanish."""

import numpy as np

from viewer.rendering.debug_draw import DebugDraw, segments
from viewer.scene.pose import Pose

MOST_TRIANGLES = 100_000
#: Up to this many upright triangles are drawn with thick lines.
FEW_WALLS = 100
#: With less of its surface upright than this, a scene is not a building, and gets no lines.
LEAST_SHARE = 0.3


def wall_lines(pose: Pose) -> list[DebugDraw]:
    """The edges of the upright triangles, in the colours of their materials."""
    draw_list = pose.draw_list
    parts = draw_list.triangle_parts
    if not 0 < draw_list.triangle_count <= MOST_TRIANGLES:
        return []
    corners = pose.triangles(parts) - pose.box[0]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    upright = np.abs(normals[:, 1]) < 1e-4 * areas
    if areas[upright].sum() <= LEAST_SHARE * areas.sum():
        return []

    materials = np.repeat(draw_list.part_material[parts], draw_list.face_counts(parts))[upright]
    linear_colors = np.array([(*material.base_color[:3], 1.0) for material in draw_list.materials])
    colors = linear_colors.clip(0, 1) ** (1 / 2.2)
    walls = corners[upright]
    lines = segments(
        starts=walls.reshape(-1, 3),
        ends=np.roll(walls, 1, axis=1).reshape(-1, 3),
        colors=colors[materials].repeat(3, axis=0),
        widths=5.0 if len(walls) <= FEW_WALLS else 1.0,
    )
    # An edge that changes in neither x nor z is vertical, and would be drawn as a dot.
    has_length = (lines["start"] != lines["end"])[:, [0, 2]].any(axis=1)
    return [DebugDraw(pose.box[0], lines[has_length], hidden_opacity=1.0)]

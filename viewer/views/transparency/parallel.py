"""The exact order of triangles that are all parallel, as the cards of a particle system are.

Parallel planes never cross, so a BSP over them would cut nothing. It would only be a sorted list of the planes, and
sorting gives that at once, without building a tree.
"""

from dataclasses import dataclass

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.rendering.frame import Primitives
from viewer.views.transparency.depth_sort import TransparentBatch

#: Fewer triangles than this get their BSP so quickly that it is the better choice, since it can be looked at too.
MANY_CARDS = 2000
#: Rounding to float32 moves a corner off its plane by up to this share of its largest coordinate.
ROUNDING = 2.5e-7
#: However far from the origin a triangle lies, it may lean by no more than this share of its size.
LARGEST_LEAN = 1e-3
PROBES = 16


@dataclass(frozen=True, eq=False)
class ParallelCards:
    normal: Array
    heights: Array  # along the normal, of each triangle's plane, from the lowest up
    upwards: Primitives  # in that order
    downwards: Primitives  # from the highest down; in both, the triangles in one plane are in file order

    def back_to_front(self, viewpoint: Array) -> Primitives:
        """`viewpoint` is homogeneous. On each side of the eye, the planes are drawn from the outside in."""
        height = float(self.normal @ viewpoint[:3])
        eye_height = height if viewpoint[3] else np.copysign(np.inf, height)
        below = int(self.heights.searchsorted(eye_height))
        above = len(self.heights) - below
        if not above:
            return self.upwards
        if not below:
            return self.downwards
        return self.upwards._replace(faces=np.concatenate([self.upwards.faces[:below], self.downwards.faces[:above]]))


def parallel_cards(transparent: TransparentBatch) -> ParallelCards | None:
    """None unless there are many triangles and they are all parallel."""
    if len(transparent.faces) < MANY_CARDS or not _probes_are_parallel(transparent):
        return None
    triangles = transparent.pose.triangles(transparent.batch.parts)
    a, b, c = triangles.transpose(1, 0, 2)
    areas = np.cross(b - a, c - a)
    sizes = np.sqrt(np.linalg.norm(areas, axis=1))
    # The mean normal, with back faces turned round, is more accurate than any one triangle's.
    normal = unit(np.sign(areas @ areas[sizes.argmax()]) @ areas)

    heights = a @ normal
    leans = np.maximum(np.abs(b @ normal - heights), np.abs(c @ normal - heights))
    tolerance = ROUNDING * float((np.abs(a) @ np.abs(normal)).max())
    if not (leans <= np.minimum(4 * tolerance, LARGEST_LEAN * sizes))[sizes > 0].all():
        return None

    # Triangles whose heights differ only by rounding lie in one plane.
    by_height = np.argsort(heights)
    starts_plane = np.diff(heights[by_height], prepend=-np.inf) > tolerance
    sorted_planes = np.cumsum(starts_plane) - 1
    planes = np.empty(len(heights), np.intp)
    planes[by_height] = sorted_planes
    upwards, downwards = (transparent.faces[np.argsort(keys, kind="stable")] for keys in (planes, -planes))
    plane_heights = heights[by_height][starts_plane][sorted_planes]
    batch = transparent.batch
    return ParallelCards(normal, plane_heights, Primitives(batch, upwards), Primitives(batch, downwards))


def _probes_are_parallel(transparent: TransparentBatch) -> bool:
    """A few triangles are enough to turn most scenes away, without listing them all."""
    batch = transparent.batch
    probes = Primitives(batch, transparent.faces[:: len(transparent.faces) // PROBES])
    corners = batch.vertices[probes.faces, :3] @ transparent.pose.matrices[probes.parts, :3, :3]
    normals = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    return bool(np.abs(np.cross(normals[:, None], normals)).max() < LARGEST_LEAN)

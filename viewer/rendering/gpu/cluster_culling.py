"""Which clusters of a large batch are worth drawing."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.gpu.device import Device
from viewer.scene.camera import frustum_planes
from viewer.scene.graph import cofactors_of

if TYPE_CHECKING:
    from viewer.mesh.clusters import Clusters

#: With more clusters than this in view, the nearest share is drawn first, and the rest are tested against its depth.
OCCLUDED_CLUSTERS = 3000
NEAREST_SHARE = 0.33


class CullingView(NamedTuple):
    matrices: Array  # for each part, to the world with the eye at its origin
    projection: Array
    viewpoint: Array

    def in_own_spaces(self) -> tuple[Array, Array]:
        """The frustum and the eye for each part. Not a number, which culls nothing, for a flattened part."""
        axes = self.matrices[:, :3, :3]
        frusta = self.matrices @ frustum_planes(self.projection)
        # The inverse of the axes is their cofactors over their determinant.
        cofactors = cofactors_of(axes)
        eyes = np.tile(self.viewpoint, (len(axes), 1))
        with np.errstate(all="ignore"):
            eyes[:, :3] = np.einsum("pij,pj->pi", cofactors, eyes[:, :3] - self.matrices[:, 3, :3] * eyes[:, 3:])
            eyes[:, :3] /= np.einsum("pi,pi->p", cofactors[:, 0], axes[:, 0])[:, None]
            frusta /= np.linalg.norm(frusta[:, :3], axis=1, keepdims=True)
        return frusta.transpose(0, 2, 1).copy(), eyes


def cluster_runs(
    device: Device, clusters: "Clusters", view: CullingView, wanted: Array, single_sided: bool, occluding: bool
) -> Iterator[tuple[Array, Array]]:
    """Starts and lengths of indices. Draw each lot before asking for the next."""
    depths = clusters.depths(wanted, *view.in_own_spaces(), single_sided)  # infinite for one that is culled
    seen = np.flatnonzero(depths != np.inf)
    # Reading depth back would stall a real GPU for longer than the triangles take, and cannot be done by sample.
    if occluding and device.in_software and len(seen) > OCCLUDED_CLUSTERS and device.samples == 1:
        is_near = depths <= np.quantile(depths[seen], NEAREST_SHARE)
        yield clusters.runs(np.where(is_near, depths, np.inf))
        depths[is_near] = np.inf
        rest = seen[~is_near[seen]]
        hidden = clusters.hidden(rest, view.matrices @ view.projection, device.gl.read_depth())
        depths[rest[hidden]] = np.inf
    yield clusters.runs(depths)

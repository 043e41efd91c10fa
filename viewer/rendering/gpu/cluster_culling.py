"""Which clusters of a large batch are worth drawing."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.scene.camera import frustum_planes
from viewer.scene.graph import cofactors_of

if TYPE_CHECKING:
    from viewer.mesh.clusters import Clusters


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


def cluster_runs(clusters: "Clusters", view: CullingView, wanted: Array, single_sided: bool) -> tuple[Array, Array]:
    """The starts and lengths of the indices to draw, from near to far."""
    return clusters.runs(clusters.depths(wanted, *view.in_own_spaces(), single_sided))

"""The triangles of an instanced scene, kept as meshes and transforms. Nothing here imports Numba."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.base.errors import SapwoodError

#: The most triangles that are ever listed one by one: 72 bytes each.
MAX_LISTED = 50_000_000
#: Hits give a triangle's number as an int32.
MAX_PLACED = 2**31 - 1
#: A matrix counts as singular if its determinant is less than this share of the product of its axes' lengths.
FLATNESS = 1e-9


@dataclass(frozen=True, eq=False)
class PlacedTriangles:
    """Stands for the (n, 3, 3) array of all the triangles in the world, and computes only the rows that are asked for.

    A mesh's triangles are *stored* once, in object space. The *placed* triangles are numbered instance by instance,
    and within an instance in the order of its mesh. That is how `Scene.triangles` numbers them.
    """

    stored: Array  # (n, 3, 3)
    members: Array  # the stored triangles of each mesh in rising order, one mesh after another
    mesh_starts: Array  # where each mesh starts in `members`, and then their length
    mesh_boxes: Array  # the AABB of each mesh, in object space
    mesh_of: Array  # for each instance
    matrices: Array  # (instances, 4, 3) for row vectors: the images of the three axes, and then of the origin
    names: Sequence[str]  # for each instance; one may be empty

    def __post_init__(self) -> None:
        if len(self) > MAX_PLACED:
            raise SapwoodError(f"the instances have {len(self):,} triangles, which is past the limit of {MAX_PLACED:,}")

    @cached_property
    def counts(self) -> Array:
        """The number of triangles of each instance."""
        counts: Array = np.diff(self.mesh_starts)[self.mesh_of]
        return counts

    @cached_property
    def starts(self) -> Array:
        """The number of each instance's first triangle, and then the total."""
        return offsets(self.counts)

    @cached_property
    def boxes(self) -> Array:
        """The AABB of each instance: that of its mesh's box after the transform."""
        return transformed_boxes(self.mesh_boxes[self.mesh_of], self.matrices)

    @cached_property
    def mirrored(self) -> Array:
        """For each instance, whether its transform turns it inside out."""
        return determinants(self.matrices) < 0

    def __len__(self) -> int:
        return int(self.starts[-1])

    def __getitem__(self, numbers: Any) -> Array:
        """The corners of some placed triangles, counter-clockwise from the front."""
        if isinstance(numbers, slice):
            numbers = np.arange(*numbers.indices(len(self)))
        instances = self.instance_of(numbers)
        matrices = self.matrices[instances]
        with np.errstate(all="ignore"):
            corners = self.stored[self.stored_of(numbers)] @ matrices[..., :3, :] + matrices[..., 3:, :]
        return np.asarray(np.where(self.mirrored[instances, None, None], corners[..., ::-1, :], corners))

    def listed(self) -> Array:
        """All the placed triangles as a real array."""
        if len(self) > MAX_LISTED:
            raise SapwoodError(f"{len(self):,} triangles are past the limit of {MAX_LISTED:,} that can be listed")
        triangles = np.empty((len(self), 3, 3))
        at_once = 1 << 16  # bounds the memory for each triangle's copy of its matrix
        for start in range(0, len(self), at_once):
            triangles[start : start + at_once] = self[start : start + at_once]
        return triangles

    def members_of(self, mesh: int) -> Array:
        return self.members[self.mesh_starts[mesh] : self.mesh_starts[mesh + 1]]

    def instance_of(self, numbers: Any) -> Array:
        """The instance of each placed triangle. A miss, which is -1, gives -1."""
        return np.asarray(self.starts.searchsorted(numbers, "right") - 1)

    def stored_of(self, numbers: Any) -> Array:
        """The stored triangle that each placed triangle is a copy of."""
        instances = self.instance_of(numbers)
        within_mesh = numbers - self.starts[instances]
        return np.asarray(self.members[self.mesh_starts[self.mesh_of[instances]] + within_mesh])

    def number_of(self, instances: Any, stored: Any) -> Array:
        """The number of each instance's copy of a stored triangle, or -1 if there is no such copy."""
        instances = np.asarray(instances, np.int64)
        stored = np.asarray(stored, np.int64)
        in_range = (instances >= 0) & (instances < len(self.mesh_of)) & (stored >= 0) & (stored < len(self.stored))
        if not in_range.any() or not len(self.members):
            return np.full(in_range.shape, -1)
        instances = np.where(in_range, instances, 0)
        meshes = self.mesh_of[instances]

        # One sorted key for each pair of a mesh and its member lets a single search serve all the meshes.
        member_meshes = np.repeat(np.arange(len(self.mesh_boxes)), np.diff(self.mesh_starts))
        keys = member_meshes * len(self.stored) + self.members
        wanted = meshes * len(self.stored) + stored
        places = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        numbers = self.starts[instances] + places - self.mesh_starts[meshes]
        return np.where(in_range & (keys[places] == wanted), numbers, -1)

    def label(self, instance: int) -> str:
        """As in "instance 7 (rock)"."""
        name = self.names[instance]
        return f"instance {instance} ({name})" if name else f"instance {instance}"

    def measured_from(self, origin: Array) -> "PlacedTriangles":
        matrices = self.matrices.copy()
        matrices[:, 3] -= origin
        return replace(self, matrices=matrices)


def determinants(matrices: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray((np.cross(matrices[:, 0], matrices[:, 1]) * matrices[:, 2]).sum(axis=1))


def are_invertible(matrices: Array) -> Array:
    """For each matrix (4, 3), whether a ray can be taken back through it into object space."""
    with np.errstate(all="ignore"):
        volumes = np.linalg.norm(matrices[:, :3], axis=2).prod(axis=1)
        is_solid = np.abs(determinants(matrices)) > FLATNESS * volumes
    return np.asarray(is_solid & np.isfinite(matrices).all(axis=(1, 2)))


def transformed_boxes(boxes: Array, matrices: Array) -> Array:
    """The AABB of each box (2, 3) after its matrix, by Arvo's method ("Transforming Axis-Aligned Bounding Boxes")."""
    with np.errstate(all="ignore"):
        from_low = boxes[:, 0, :, None] * matrices[:, :3]
        from_high = boxes[:, 1, :, None] * matrices[:, :3]
        least = np.minimum(from_low, from_high)
        most = np.maximum(from_low, from_high)
        low = least[:, 0] + least[:, 1] + least[:, 2] + matrices[:, 3, :3]  # `sum` is slow along so short an axis
        high = most[:, 0] + most[:, 1] + most[:, 2] + matrices[:, 3, :3]
    return np.stack([low, high], axis=1)

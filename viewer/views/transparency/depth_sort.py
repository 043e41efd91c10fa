"""The orders for transparent triangles that need no tree."""

from functools import cached_property

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.rendering.frame import TransparentDrawList
from viewer.rendering.geometry.batches import Batch
from viewer.scene.camera import Camera
from viewer.scene.pose import Pose


class TransparentBatch:
    """A batch of triangles in one pose."""

    def __init__(self, batch: Batch, pose: Pose) -> None:
        self.batch, self.pose = batch, pose
        self.faces = pose.unmirrored(batch.parts, batch.indices)

    def face_numbers(self, chosen: Array) -> Array:
        """The faces of some of the batch's parts, picked by a mask or in an order."""
        assert self.batch.index_starts is not None
        starts = self.batch.index_starts // 3
        return ranges(starts[:-1][chosen], np.diff(starts)[chosen])

    def in_file_order(self, peel: bool) -> TransparentDrawList:
        return TransparentDrawList(self.batch, self.faces, peel)

    def by_object(self, camera: Camera) -> TransparentDrawList:
        """What most viewers do: whole parts, by the depth of their middles."""
        order = _far_first(self.pose.boxes[self.batch.parts].mean(axis=1), camera)
        return TransparentDrawList(self.batch, self.faces.take(self.face_numbers(order), axis=0))

    def by_triangle(self, camera: Camera) -> TransparentDrawList:
        return TransparentDrawList(self.batch, self.faces.take(_far_first(self._centres, camera), axis=0))

    @cached_property
    def _centres(self) -> Array:
        centres: Array = self.pose.triangles(self.batch.parts).mean(axis=1)
        return centres


def _far_first(points: Array, camera: Camera) -> Array:
    return np.argsort((camera.eye - points) @ camera.axes[2], kind="stable")

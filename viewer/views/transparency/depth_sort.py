"""The orders for transparent triangles that need no tree."""

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.rendering.frame import Primitives
from viewer.rendering.geometry.batches import Batch
from viewer.scene.camera import Camera
from viewer.scene.pose import Pose


class TransparentBatch:
    """A batch of triangles in one pose."""

    def __init__(self, batch: Batch, pose: Pose) -> None:
        self.batch = batch
        self.pose = pose
        self.faces = pose.unmirrored(batch.parts, batch.indices)

    def face_numbers(self, chosen: Array) -> Array:
        """The faces of some of the batch's parts, picked by a mask or in an order."""
        assert self.batch.index_starts is not None
        starts = self.batch.index_starts // 3
        return ranges(starts[:-1][chosen], np.diff(starts)[chosen])

    def in_file_order(self) -> Primitives:
        return Primitives(self.batch, self.faces)

    def by_object(self, camera: Camera) -> Primitives:
        """What most viewers do: whole parts, by the depth of the centres of their boxes."""
        centres = self.pose.boxes[self.batch.parts].mean(axis=1)
        order = np.argsort((camera.eye - centres) @ camera.axes[2], kind="stable")
        return Primitives(self.batch, self.faces.take(self.face_numbers(order), axis=0))

    def by_triangle(self, camera: Camera) -> Primitives:
        return self.in_file_order().far_to_near(self.pose, camera)

"""The orders in which transparent triangles can be drawn."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.render.batches import Batch
from viewer.render.frame import Layers
from viewer.scene.camera import Camera
from viewer.scene.pose import Pose
from viewer.trees import registry

#: The largest convex set that the ordering tree keeps whole. Nothing searches these leaves, so large is good.
CONVEX_SET = 256


class Glass:
    """A stage's transparent triangles in one pose, with the orders that need no tree."""

    def __init__(self, batch: Batch, pose: Pose) -> None:
        self.batch, self.pose = batch, pose
        self.faces = pose.unmirrored(batch.parts, batch.indices)

    def in_file_order(self, peel: bool) -> Layers:
        return Layers(self.batch, self.faces, peel)

    def by_object(self, camera: Camera) -> Layers:
        """What most viewers do: whole parts, by the depth of their middles."""
        assert self.batch.index_starts is not None
        order = _far_first(self.pose.boxes[self.batch.parts].mean(axis=1), camera)
        starts = self.batch.index_starts // 3
        return Layers(self.batch, self.faces.take(ranges(starts[order], np.diff(starts)[order]), axis=0), peel=False)

    def by_triangle(self, camera: Camera) -> Layers:
        return Layers(self.batch, self.faces.take(_far_first(self._centres, camera), axis=0), peel=False)

    @cached_property
    def _centres(self) -> Array:
        centres: Array = self.pose.triangles(self.batch.parts).mean(axis=1)
        return centres


class BspOrder:
    """The same triangles cut by a BSP, which gives an exact order from anywhere."""

    def __init__(self, glass: Glass) -> None:
        from viewer.trees.bsp.tree import Bsp

        tree = registry.build("bsp", glass.pose.triangles(glass.batch.parts), leaf_size=CONVEX_SET).indexed()
        assert isinstance(tree, Bsp)
        self.tree, mesh = tree, tree.triangulate()
        vertices = glass.batch.vertices_in(glass.pose)
        made = _interpolated(vertices, glass.faces[mesh.cut_sources], mesh.cut_weights)
        numbers = np.concatenate([glass.faces.ravel(), np.arange(len(made), dtype=np.uint32) + len(vertices)])
        self.batch = replace(glass.batch, vertices=np.concatenate([vertices, made]), sources=None)
        self.faces, self._starts = numbers[mesh.faces], mesh.starts
        self.layers(np.array([0.0, 0, 1, 0]))  # load the kernels now, and not during a frame

    def layers(self, viewpoint: Array) -> Layers:
        from viewer.trees.bsp.order import faces_in_order

        return Layers(
            self.batch, faces_in_order(self.tree.back_to_front(viewpoint), self._starts, self.faces), peel=False
        )


def _far_first(points: Array, camera: Camera) -> Array:
    return np.argsort((camera.eye - points) @ camera.axes[2], kind="stable")


def _interpolated(vertices: Array, faces: Array, weights: Array) -> Array:
    """Every attribute at points within faces. Those that are the same at all three corners stay exactly so."""
    first = vertices.take(faces[:, 0], axis=0)
    steps = ((vertices.take(faces[:, k], axis=0) - first) * weights[:, k, None].astype(np.float32) for k in (1, 2))
    return np.asarray(first + sum(steps))

"""Which order the transparent triangles get in each frame."""

from typing import NamedTuple

from viewer.app.jobs import Derived, Jobs
from viewer.base.errors import SapwoodError
from viewer.render.batches import Batch
from viewer.render.frame import Layers
from viewer.render.ordering import BspOrder, Glass
from viewer.render.state import Transparency
from viewer.scene.camera import Camera
from viewer.scene.pose import Pose
from viewer.trees.tree import Tree


class Ordered(NamedTuple):
    layers: Layers | None = None
    mode: Transparency | None = None  # the one really in use
    reason: str = ""  # why that is not the BSP, if the BSP was wanted
    bsp: BspOrder | None = None
    settling: bool = False  # the next frame may be better even if nothing changes


class Orderer:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._glass: Glass | None = None

    def order(self, batch: Batch | None, pose: Pose, mode: Transparency, camera: Camera) -> Ordered:
        if batch is None:
            return Ordered()
        earlier, glass = self._glass, self._glass_in(batch, pose)
        moving = earlier is not None and earlier is not glass and earlier.batch is batch
        if mode == "object":
            return Ordered(glass.by_object(camera), mode)
        if mode == "triangle":
            return Ordered(glass.by_triangle(camera), mode)
        if mode in ("peel", "none"):
            return Ordered(glass.in_file_order(peel=mode == "peel"), mode)
        if mode == "auto" and moving and not self._jobs.wait:
            return Ordered(glass.in_file_order(peel=True), "peel", "the geometry is moving", settling=True)
        try:
            built = self._bsp(glass)
        except SapwoodError as error:
            if mode == "bsp":
                raise
            built = Derived(error=error)
        if built.value and (built.current or mode == "bsp"):
            lag = "" if built.current else "the tree lags behind the animation"
            return Ordered(built.value.layers(camera.viewpoint), "bsp", lag, built.value)
        reason = str(built.error or "the tree is being built")
        return Ordered(None, None, reason) if mode == "bsp" else Ordered(glass.in_file_order(peel=True), "peel", reason)

    def tree(self, batch: Batch, pose: Pose) -> Derived[Tree]:
        """The very tree that does the ordering."""
        built = self._bsp(self._glass_in(batch, pose))
        return Derived(built.value.tree if built.value else None, built.current, built.error)

    def _bsp(self, glass: Glass) -> Derived[BspOrder]:
        return self._jobs.request("order", glass.batch, lambda: BspOrder(glass), "Ordering the glass", glass, "order")

    def _glass_in(self, batch: Batch, pose: Pose) -> Glass:
        """The same object for as long as the transparent parts stay put, whatever else moves."""
        glass = self._glass
        if not (glass and glass.batch is batch and (glass.pose is pose or glass.pose.same_shape(pose, batch.parts))):
            glass = self._glass = Glass(batch, pose)
        return glass

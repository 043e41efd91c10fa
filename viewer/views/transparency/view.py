"""Which order the transparent triangles get in each frame."""

from typing import TYPE_CHECKING, NamedTuple

from viewer.base.arrays import Array
from viewer.base.errors import TooLarge
from viewer.jobs.scheduler import JobResult, Jobs, Memo
from viewer.rendering.frame import Frame, TransparentDrawList
from viewer.rendering.geometry.batches import Batch
from viewer.scene.animation import Clip
from viewer.scene.camera import in_frustum
from viewer.settings.transparency import Transparency
from viewer.views.transparency.bsp_config import OrderSettings
from viewer.views.transparency.depth_sort import TransparentBatch

if TYPE_CHECKING:
    from viewer.views.transparency.bsp_jobs import LazyOrder
    from viewer.views.transparency.bsp_order import BspOrder, MovingOrder

#: Up to this many moving triangles are placed in the tree within the frame. More are peeled while they move.
MOVING_BUDGET = 12_000
#: Blended points and lines are peeled up to this many vertices. A cloud of more would have too many layers.
WISP_BUDGET = 20_000
LABEL = "Ordering the glass"


class Ordered(NamedTuple):
    layers: TransparentDrawList | None = None
    mode: Transparency | None = None  # the one really in use
    reason: str = ""  # why that is not the BSP, if the BSP was wanted
    bsp: "BspOrder | None" = None
    settling: bool = False  # the next frame may be better even if nothing changes


class Orderer:
    """`name` keeps its jobs apart from another orderer's."""

    def __init__(self, jobs: Jobs, name: str) -> None:
        self._jobs, self._name, self._memo = jobs, name, Memo()
        self._last_seen: TransparentBatch | None = None

    def order(self, frame: Frame, mode: Transparency, clip: Clip | None) -> Ordered:
        """`clip` is the animation that the pose comes from."""
        blended_points_and_lines = [batch for batch in frame.batches.solid if batch.translucent]
        few = (
            sum(
                len(batch.indices) * (len(batch.parts) if batch.index_starts is None else 1)
                for batch in blended_points_and_lines
            )
            <= WISP_BUDGET
        )
        why_peel = ""
        if blended_points_and_lines and few and mode in ("auto", "peel"):
            frame.blended_points_and_lines, mode, why_peel = (
                blended_points_and_lines,
                "peel",
                "a BSP cannot order blended points and lines",
            )
        if (batch := frame.batches.transparent) is None:
            return Ordered(mode="peel", reason=why_peel) if why_peel else Ordered()
        moving = self._memo.get("movers", (batch, clip), lambda: _movers(frame, batch, clip))
        pose = frame.pose if moving is not None else None  # glass that nothing moves is the same in every pose
        transparent = self._memo.get("glass", (batch, pose), lambda: TransparentBatch(batch, frame.pose))
        in_motion, self._last_seen = transparent is not self._last_seen, transparent
        if mode == "object":
            return Ordered(transparent.by_object(frame.camera), mode)
        if mode == "triangle":
            return Ordered(transparent.by_triangle(frame.camera), mode)
        if mode in ("peel", "none"):
            return Ordered(transparent.in_file_order(peel=mode == "peel"), mode, why_peel)

        settings = OrderSettings.of(frame.state, budgeted=mode == "auto", cached=not self._jobs.wait)
        reason, settling = "the tree is being built", False
        try:
            if len(transparent.faces) > settings.parameters.max_fragments:
                raise TooLarge(f"there are more triangles than the budget of {settings.parameters.max_fragments:,}")
            if moving is None or clip is None:
                built = (
                    self._lazy(transparent, settings, frame)
                    if settings.variant == "lazy"
                    else self._still(transparent, settings)
                )
            else:
                built, settling = self._moving(
                    transparent, moving, clip, settings, hurried=in_motion and mode == "auto"
                )
        except TooLarge as error:
            if mode == "bsp" and self._jobs.wait:
                raise
            built = JobResult(error=error)
        if built.value and (built.current or mode == "bsp"):
            lag = "" if built.current else "the tree lags behind"
            return Ordered(built.value.layers(frame.camera.viewpoint), "bsp", lag, built.value)
        reason = str(built.error or ("too much is moving to rebuild in time" if settling else reason))
        if mode == "bsp":
            return Ordered(reason=reason)
        return Ordered(transparent.in_file_order(peel=True), "peel", reason, settling=settling)

    def _still(self, transparent: TransparentBatch, settings: OrderSettings) -> "JobResult[BspOrder]":
        def build() -> "BspOrder":
            from viewer.views.transparency.bsp_jobs import build_still

            return build_still(transparent, settings)

        return self._jobs.request(self._name, (transparent, settings), build, LABEL, kernels="order")

    def _moving(
        self, transparent: TransparentBatch, moving: Array, clip: Clip, settings: OrderSettings, hurried: bool
    ) -> "tuple[JobResult[BspOrder], bool]":
        """Also whether the work was put off until the motion stops."""

        def build() -> "MovingOrder":
            from viewer.views.transparency.bsp_jobs import build_moving

            return build_moving(transparent, moving, clip, settings)

        key = transparent.batch, clip, settings
        base = self._jobs.request((self._name, "fixed"), key, build, LABEL, kernels="moving")
        if not (kinetic := base.value):
            return JobResult(error=base.error), False
        if kinetic.triangles <= MOVING_BUDGET or self._jobs.wait:
            return JobResult(
                self._memo.get("posed", (kinetic, transparent), lambda: kinetic.at(transparent)), current=True
            ), False
        if hurried:
            return JobResult(), True
        return self._jobs.request(
            (self._name, "posed"), key, lambda: kinetic.at(transparent), LABEL, revision=transparent
        ), False

    def _lazy(self, transparent: TransparentBatch, settings: OrderSettings, frame: Frame) -> "JobResult[BspOrder]":
        eye, projection, key = frame.camera.eye, frame.camera.projection(frame.aspect), (transparent, settings)

        def is_visible(boxes: Array) -> Array:
            return in_frustum(boxes - eye, projection)

        def begin() -> "LazyOrder":
            from viewer.views.transparency.bsp_jobs import LazyOrder

            return LazyOrder(transparent, settings)

        start = self._jobs.request((self._name, "seed"), key, begin, LABEL, kernels="order")
        if not (lazy := start.value):
            return JobResult(error=start.error)
        grown, slot = self._jobs.peek((self._name, "lazy"), key), (self._name, "lazy")
        if not grown.error and (not grown.value or is_visible(grown.value[1]).any()):
            grown = self._jobs.request(slot, key, lambda: lazy.grown_for(is_visible), LABEL, revision=object())
        if not grown.value:
            return JobResult(error=grown.error)
        return JobResult(grown.value[0], current=not is_visible(grown.value[1]).any())


def _movers(frame: Frame, batch: Batch, clip: Clip | None) -> Array | None:
    """A mask over the batch's parts, or None if they all stand still."""
    moving = frame.pose.draw_list.moved_by(clip.channels)[batch.parts] if clip else None
    return moving if moving is not None and moving.any() else None

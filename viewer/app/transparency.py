"""Which order the transparent triangles get in each frame."""

from typing import TYPE_CHECKING, NamedTuple

from viewer.app.jobs import Derived, Jobs, Latest
from viewer.app.order_settings import OrderSettings
from viewer.base.arrays import Array
from viewer.base.errors import TooLarge
from viewer.render.batches import Batch
from viewer.render.frame import Frame, Layers
from viewer.render.ordering import Glass
from viewer.render.pane import Transparency
from viewer.scene.animation import Clip
from viewer.scene.camera import in_frustum

if TYPE_CHECKING:
    from viewer.app.order_builds import LazyOrder
    from viewer.render.bsp_order import BspOrder, MovingOrder

#: Up to this many moving triangles are placed in the tree within the frame. More are peeled while they move.
MOVING_BUDGET = 12_000
#: Blended points and lines are peeled up to this many vertices. A cloud of more would have too many layers.
WISP_BUDGET = 20_000
LABEL = "Ordering the glass"


class Ordered(NamedTuple):
    layers: Layers | None = None
    mode: Transparency | None = None  # the one really in use
    reason: str = ""  # why that is not the BSP, if the BSP was wanted
    bsp: "BspOrder | None" = None
    settling: bool = False  # the next frame may be better even if nothing changes


class Orderer:
    """`name` keeps its jobs apart from another orderer's."""

    def __init__(self, jobs: Jobs, name: str) -> None:
        self._jobs, self._name, self._latest = jobs, name, Latest()
        self._last_seen: Glass | None = None

    def order(self, frame: Frame, mode: Transparency, clip: Clip | None) -> Ordered:
        """`clip` is the animation that the pose comes from."""
        wisps = [batch for batch in frame.batches.solid if batch.wispy]
        few = (
            sum(len(batch.indices) * (len(batch.parts) if batch.index_starts is None else 1) for batch in wisps)
            <= WISP_BUDGET
        )
        why_peel = ""
        if wisps and few and mode in ("auto", "peel"):
            frame.wisps, mode, why_peel = wisps, "peel", "a BSP cannot order blended points and lines"
        if (batch := frame.batches.glass) is None:
            return Ordered(mode="peel", reason=why_peel) if why_peel else Ordered()
        moving = self._latest.get("movers", (batch, clip), lambda: _movers(frame, batch, clip))
        pose = frame.pose if moving is not None else None  # glass that nothing moves is the same in every pose
        glass = self._latest.get("glass", (batch, pose), lambda: Glass(batch, frame.pose))
        in_motion, self._last_seen = glass is not self._last_seen, glass
        if mode == "object":
            return Ordered(glass.by_object(frame.camera), mode)
        if mode == "triangle":
            return Ordered(glass.by_triangle(frame.camera), mode)
        if mode in ("peel", "none"):
            return Ordered(glass.in_file_order(peel=mode == "peel"), mode, why_peel)

        settings = OrderSettings.of(frame.state.pane, budgeted=mode == "auto", cached=not self._jobs.wait)
        reason, settling = "the tree is being built", False
        try:
            if len(glass.faces) > settings.parameters.max_fragments:
                raise TooLarge(f"there are more triangles than the budget of {settings.parameters.max_fragments:,}")
            if moving is None or clip is None:
                built = (
                    self._lazy(glass, settings, frame) if settings.variant == "lazy" else self._still(glass, settings)
                )
            else:
                built, settling = self._moving(glass, moving, clip, settings, hurried=in_motion and mode == "auto")
        except TooLarge as error:
            if mode == "bsp" and self._jobs.wait:
                raise
            built = Derived(error=error)
        if built.value and (built.current or mode == "bsp"):
            lag = "" if built.current else "the tree lags behind"
            return Ordered(built.value.layers(frame.camera.viewpoint), "bsp", lag, built.value)
        reason = str(built.error or ("too much is moving to rebuild in time" if settling else reason))
        if mode == "bsp":
            return Ordered(reason=reason)
        return Ordered(glass.in_file_order(peel=True), "peel", reason, settling=settling)

    def _still(self, glass: Glass, settings: OrderSettings) -> "Derived[BspOrder]":
        def build() -> "BspOrder":
            from viewer.app.order_builds import build_still

            return build_still(glass, settings)

        return self._jobs.request(self._name, (glass, settings), build, LABEL, kernels="order")

    def _moving(
        self, glass: Glass, moving: Array, clip: Clip, settings: OrderSettings, hurried: bool
    ) -> "tuple[Derived[BspOrder], bool]":
        """Also whether the work was put off until the motion stops."""

        def build() -> "MovingOrder":
            from viewer.app.order_builds import build_moving

            return build_moving(glass, moving, clip, settings)

        key = glass.batch, clip, settings
        base = self._jobs.request((self._name, "fixed"), key, build, LABEL, kernels="moving")
        if not (kinetic := base.value):
            return Derived(error=base.error), False
        if kinetic.triangles <= MOVING_BUDGET or self._jobs.wait:
            return Derived(self._latest.get("posed", (kinetic, glass), lambda: kinetic.at(glass)), current=True), False
        if hurried:
            return Derived(), True
        return self._jobs.request((self._name, "posed"), key, lambda: kinetic.at(glass), LABEL, moment=glass), False

    def _lazy(self, glass: Glass, settings: OrderSettings, frame: Frame) -> "Derived[BspOrder]":
        eye, projection, key = frame.camera.eye, frame.camera.projection(frame.aspect), (glass, settings)

        def sight(boxes: Array) -> Array:
            return in_frustum(boxes - eye, projection)

        def begin() -> "LazyOrder":
            from viewer.app.order_builds import LazyOrder

            return LazyOrder(glass, settings)

        start = self._jobs.request((self._name, "seed"), key, begin, LABEL, kernels="order")
        if not (lazy := start.value):
            return Derived(error=start.error)
        grown, slot = self._jobs.peek((self._name, "lazy"), key), (self._name, "lazy")
        if not grown.error and (not grown.value or sight(grown.value[1]).any()):
            grown = self._jobs.request(slot, key, lambda: lazy.grown_for(sight), LABEL, moment=object())
        if not grown.value:
            return Derived(error=grown.error)
        return Derived(grown.value[0], current=not sight(grown.value[1]).any())


def _movers(frame: Frame, batch: Batch, clip: Clip | None) -> Array | None:
    """A mask over the batch's parts, or None if they all stand still."""
    moving = frame.pose.stage.moved_by(clip.channels)[batch.parts] if clip else None
    return moving if moving is not None and moving.any() else None

"""Which order the transparent triangles get in each frame."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from viewer.base.arrays import Array
from viewer.base.errors import TooLarge
from viewer.jobs.scheduler import JobResult, Jobs, Memo
from viewer.rendering.frame import FrameInputs, Order, Primitives, TransparentDrawList
from viewer.rendering.geometry.batches import Batch, Batches
from viewer.scene.animation import Clip
from viewer.scene.camera import in_frustum
from viewer.settings.transparency import Transparency
from viewer.views.transparency.bsp_config import OrderSettings
from viewer.views.transparency.depth_sort import TransparentBatch
from viewer.views.transparency.forecast import Forecast, forecast_for
from viewer.views.transparency.kernels import BSP_ORDER_KERNELS, MOVING_ORDER_KERNELS, QUANTISED_ORDER_KERNELS
from viewer.views.transparency.parallel import parallel_cards

# These load Numba, which the first frame does without, so only jobs import them.

if TYPE_CHECKING:
    from viewer.views.transparency.bsp_jobs import GrownOrder, LazyOrder
    from viewer.views.transparency.bsp_order import BspOrder, MovingOrder

#: Up to this many moving triangles are placed in the tree within the frame. More are sorted per pixel while they move.
MOVING_BUDGET = 12_000
LABEL = "Ordering transparency"

# Why the BSP is not in use.
BEING_BUILT = "the tree is being built"
TOO_MUCH_MOVES = "too much is moving to rebuild the tree in time"
TOO_MANY_PIECES = "the tree cut the surfaces into too many pieces"
ALL_PARALLEL = "all the surfaces are parallel, so they need no tree"
NO_PLANES = "a BSP cannot order blended points and lines"

_ORDERS = {"auto": Order.PER_PIXEL, "pixel": Order.PER_PIXEL, "peel": Order.PEELED}

#: The order that is really in use. Points alone are sorted exactly by their depth, and parallel cards by their planes.
Method = Transparency | Literal["point", "plane"]


class TransparencyOrder(NamedTuple):
    """The order that one frame's transparent surfaces got, and how it was found."""

    draw_list: TransparentDrawList = TransparentDrawList()
    mode: Method | None = None  # None where nothing is transparent
    reason: str = ""  # why that is not the BSP, if the BSP was wanted
    bsp: "BspOrder | None" = None
    settling: bool = False  # the next frame may be better even if nothing changes


class TransparencySorter:
    """Orders the transparent surfaces of frame after frame. `name` keeps its jobs apart from another sorter's."""

    def __init__(self, jobs: Jobs, name: str) -> None:
        self._jobs = jobs
        self._name = name
        self._memo = Memo()
        self._given_up: Batch | None = None  # whose tree grew past its budget
        self._last_seen: TransparentBatch | None = None

    def order(self, inputs: FrameInputs, mode: Transparency, clip: Clip | None) -> TransparencyOrder:
        """`clip` is the animation that the pose comes from."""
        points_and_lines = points_and_lines_of(inputs.batches)
        if (batch := inputs.batches.transparent) is None:
            return _without_triangles(inputs, mode, points_and_lines)
        moving = self._memo.get("movers", (batch, clip), lambda: _movers(inputs, batch, clip))
        pose = inputs.pose if moving is not None else None  # triangles that nothing moves are the same in every pose
        transparent = self._memo.get("triangles", (batch, pose), lambda: TransparentBatch(batch, inputs.pose))
        in_motion = transparent is not self._last_seen
        self._last_seen = transparent

        if mode == "auto" and points_and_lines:
            in_file_order = TransparentDrawList(Order.PER_PIXEL, transparent.in_file_order(), points_and_lines)
            return TransparencyOrder(in_file_order, "pixel", NO_PLANES)
        if mode == "auto" and not _asks_for_tree(inputs):
            cards = self._memo.get("cards", transparent, lambda: parallel_cards(transparent))
            if cards:
                in_order = TransparentDrawList(Order.AS_LISTED, cards.back_to_front(inputs.camera.viewpoint))
                return TransparencyOrder(in_order, "plane", ALL_PARALLEL)
        if mode in ("auto", "bsp"):
            ordered = self._by_bsp(inputs, mode, transparent, moving, clip, in_motion)
            return ordered._replace(draw_list=ordered.draw_list._replace(points_and_lines=points_and_lines))
        if mode == "object":
            triangles = transparent.by_object(inputs.camera)
        elif mode == "triangle":
            triangles = transparent.by_triangle(inputs.camera)
        else:
            triangles = transparent.in_file_order()
        return TransparencyOrder(
            TransparentDrawList(_ORDERS.get(mode, Order.AS_LISTED), triangles, points_and_lines), mode
        )

    def _by_bsp(
        self,
        inputs: FrameInputs,
        mode: Transparency,
        transparent: TransparentBatch,
        moving: Array | None,
        clip: Clip | None,
        in_motion: bool,
    ) -> TransparencyOrder:
        """Under `auto`, the sort at each pixel stands in whenever there is no tree that is up to date."""
        settings = OrderSettings.of(inputs.state, budgeted=False, cached=not self._jobs.wait)
        if mode == "auto" and not settings.saved:
            forecast = self._forecast(transparent)
            if forecast is None:
                return _per_pixel(transparent, BEING_BUILT)
            if forecast.objection:
                return _per_pixel(transparent, forecast.objection)
            settings = settings._replace(parameters=settings.parameters._replace(max_fragments=forecast.budget))

        settling = False
        try:
            if moving is not None and clip is not None:
                hurried = in_motion and mode == "auto"
                built, settling = self._moving(transparent, moving, clip, settings, hurried)
            elif settings.variant == "lazy":
                built = self._lazy(transparent, settings, inputs)
            else:
                built = self._still(transparent, settings)
        except TooLarge as error:
            if mode == "bsp":
                raise
            built = JobResult(error=error)

        if built.value and (built.current or mode == "bsp"):
            draw_list = TransparentDrawList(Order.AS_LISTED, built.value.back_to_front(inputs.camera.viewpoint))
            return TransparencyOrder(draw_list, "bsp", "" if built.current else "the tree lags behind", built.value)
        if mode == "bsp":
            return TransparencyOrder(reason=str(built.error or BEING_BUILT))
        if isinstance(built.error, TooLarge):
            self._given_up = transparent.batch
            return _per_pixel(transparent, TOO_MANY_PIECES)
        reason = str(built.error or (TOO_MUCH_MOVES if settling else BEING_BUILT))
        return _per_pixel(transparent, reason)._replace(settling=settling)

    def _forecast(self, transparent: TransparentBatch) -> Forecast | None:
        """It is made once for a batch, in whatever pose that has then. A build that gave up overrules it."""
        if self._given_up is transparent.batch:
            return Forecast(0, TOO_MANY_PIECES)

        def work() -> Forecast:
            return forecast_for(transparent)

        return self._jobs.request((self._name, "forecast"), transparent.batch, work, LABEL).value

    def _still(self, transparent: TransparentBatch, settings: OrderSettings) -> "JobResult[BspOrder]":
        def build() -> "BspOrder":
            from viewer.views.transparency.bsp_jobs import build_still

            return build_still(transparent, settings)

        kernels = QUANTISED_ORDER_KERNELS if settings.variant == "quantised" else BSP_ORDER_KERNELS
        return self._jobs.request(self._name, (transparent, settings), build, LABEL, kernels=kernels)

    def _moving(
        self, transparent: TransparentBatch, moving: Array, clip: Clip, settings: OrderSettings, hurried: bool
    ) -> "tuple[JobResult[BspOrder], bool]":
        """Returns the order, and whether the work on it was put off until the motion stops."""

        def build() -> "MovingOrder":
            from viewer.views.transparency.bsp_jobs import build_moving

            return build_moving(transparent, moving, clip, settings)

        key = transparent.batch, clip, settings
        base = self._jobs.request((self._name, "fixed"), key, build, LABEL, kernels=MOVING_ORDER_KERNELS)
        if not (kinetic := base.value):
            return JobResult(error=base.error), False
        if kinetic.triangles <= MOVING_BUDGET or self._jobs.wait:
            order = self._memo.get("posed", (kinetic, transparent), lambda: kinetic.at(transparent))
            return JobResult(order, current=True), False
        if hurried:
            return JobResult(), True
        slot = (self._name, "posed")
        posed = self._jobs.request(slot, key, lambda: kinetic.at(transparent), LABEL, revision=transparent)
        return posed, False

    def _lazy(
        self, transparent: TransparentBatch, settings: OrderSettings, inputs: FrameInputs
    ) -> "JobResult[BspOrder]":
        """The tree grows whenever a subtree that is not built yet comes into view."""
        eye = inputs.camera.eye
        projection = inputs.camera.projection(inputs.aspect)
        key = (transparent, settings)

        def is_visible(boxes: Array) -> Array:
            return in_frustum(boxes - eye, projection)

        def begin() -> "LazyOrder":
            from viewer.views.transparency.bsp_jobs import LazyOrder

            return LazyOrder(transparent, settings)

        start = self._jobs.request((self._name, "seed"), key, begin, LABEL, kernels=BSP_ORDER_KERNELS)
        if not (lazy := start.value):
            return JobResult(error=start.error)
        slot = (self._name, "lazy")
        grown: JobResult[GrownOrder] = self._jobs.peek(slot, key)
        if not grown.error and (not grown.value or is_visible(grown.value.unbuilt_boxes).any()):
            grown = self._jobs.request(slot, key, lambda: lazy.grown_for(is_visible), LABEL, revision=object())
        if not grown.value:
            return JobResult(error=grown.error)
        return JobResult(grown.value.order, current=not is_visible(grown.value.unbuilt_boxes).any())


def points_and_lines_of(batches: Batches) -> tuple[Primitives, ...]:
    """The blended ones, in file order."""
    return tuple(Primitives(batch, batch.faces) for batch in batches.blended_points_and_lines)


def _asks_for_tree(inputs: FrameInputs) -> bool:
    """Whether the view shows something of the BSP itself, or names one."""
    ordering = inputs.state.ordering
    return ordering.cuts or ordering.order_colors or ordering.saved_bsp is not None


def _per_pixel(transparent: TransparentBatch, reason: str) -> TransparencyOrder:
    return TransparencyOrder(TransparentDrawList(Order.PER_PIXEL, transparent.in_file_order()), "pixel", reason)


def _without_triangles(
    inputs: FrameInputs, mode: Transparency, points_and_lines: tuple[Primitives, ...]
) -> TransparencyOrder:
    if not points_and_lines:
        return TransparencyOrder()
    only_points = len(points_and_lines) == 1 and points_and_lines[0].batch.corners == 1
    if only_points and mode in ("auto", "pixel"):
        points = points_and_lines[0].far_to_near(inputs.pose, inputs.camera)
        return TransparencyOrder(TransparentDrawList(Order.AS_LISTED, None, (points,)), "point")
    if mode not in _ORDERS:
        return TransparencyOrder(TransparentDrawList(Order.AS_LISTED, None, points_and_lines), "none")
    draw_list = TransparentDrawList(_ORDERS[mode], None, points_and_lines)
    return TransparencyOrder(draw_list, "pixel", NO_PLANES) if mode == "auto" else TransparencyOrder(draw_list, mode)


def _movers(inputs: FrameInputs, batch: Batch, clip: Clip | None) -> Array | None:
    """A mask over the batch's parts, or None if they all stand still."""
    moving = inputs.pose.draw_list.moved_by(clip.channels)[batch.parts] if clip else None
    return moving if moving is not None and moving.any() else None

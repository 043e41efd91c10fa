"""The side panel and the node numbers of a frame: finds which algorithm is being stepped through, and where it is.

The modules that run the algorithms are imported inside the jobs, so that the first frame need not wait for them.
"""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

from viewer.jobs.scheduler import Jobs, Memo
from viewer.rendering.frame import FrameInputs, Sprite
from viewer.rendering.hud.captions import caption_height
from viewer.rendering.hud.listings import Listing
from viewer.rendering.hud.room import panel_width
from viewer.rendering.hud.side_panel import Moment, PanelContents, draw_side_panel
from viewer.views.code.node_numbers import NodeNumber, numbers_of, numbers_of_view
from viewer.views.drawing import Drawing
from viewer.views.mesh.lesson import Lesson
from viewer.views.tree.kernels import FOLLOW_RAY, SELECT, kernels_of
from viewer.views.tree.result import RayStep, TreeView

if TYPE_CHECKING:
    from viewer.trees.tree import Tree
    from viewer.views.code.ray import RayRun
    from viewer.views.painter.draw import PainterProgress

NOTHING_RUNS = Moment(
    Listing(
        "Code shows here while you step through:\n  a ray,\n  a tree's build,\n  the painter's order,\n"
        "  the matrix stack, or\n  the walk round a vertex.",
        "text",
    )
)
TOO_DEEP = Moment(Listing("This tree is too deep for the recursive code.", "text"))


class CodeExplainer:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._memo = Memo()

    def moment(
        self, inputs: FrameInputs, tree_view: TreeView | None, painter: "PainterProgress | None", lesson: Lesson | None
    ) -> Moment | None:
        """Where the algorithm on show has got to. It is None without `code`, and until the answer is ready."""
        if not inputs.state.presentation.code:
            return None
        if tree_view and tree_view.ray_step:
            return self._ray_moment(tree_view.tree, tree_view.ray_step)
        from viewer.views.code import walks

        if tree_view and tree_view.build_step and tree_view.focus is not None:
            tree = tree_view.tree
            step = tree_view.build_step
            return self._request("build", (tree, step.node), lambda: walks.build_moment(tree, step.node, step.split))
        if painter:
            revision = (painter.tree, painter.viewpoint.tobytes(), painter.polygon)
            arguments = (painter.tree, painter.viewpoint, painter.polygon)
            return self._request("painter", revision, lambda: walks.painter_moment(*arguments))
        if lesson:
            revision_of_lesson = (inputs.pose, inputs.state.mesh, inputs.state.selection)
            return self._request(lesson, revision_of_lesson, lambda: lesson.moment(inputs) or NOTHING_RUNS)
        return NOTHING_RUNS

    def node_numbers(
        self, inputs: FrameInputs, tree_view: TreeView | None, painter: "PainterProgress | None"
    ) -> list[NodeNumber]:
        settings = inputs.state.presentation
        if not (settings.code or settings.node_numbers):
            return []
        if painter and painter.node is not None:
            path = painter.tree.path_to(painter.node)[::-1]
            key = (painter.tree, painter.node)
            return self._memo.get("numbers", key, lambda: numbers_of(painter.tree, path, painter.node, {}))
        if not tree_view:
            return []
        with_overlay = settings.node_numbers and tree_view.overlay is not None
        ray = tree_view.ray_step and (tree_view.ray_step.log.steps.tobytes(), tree_view.ray_step.taken)
        numbers = self._jobs.request(
            "node numbers",
            tree_view.tree,
            lambda: numbers_of_view(tree_view, with_overlay),
            revision=(tree_view.focus, tree_view.levels, tree_view.build_step is None, ray, with_overlay),
            kernels=kernels_of(tree_view.tree, SELECT),
        )
        return numbers.value or []

    def draw_panel(self, inputs: FrameInputs, moment: Moment | None) -> Drawing:
        settings = inputs.state.presentation
        size = (panel_width(settings, inputs.size[0]), inputs.size[1] - caption_height(inputs))
        if min(size) < 1:
            return Drawing()
        listing = None
        if settings.listing.strip():
            listing = Listing(settings.listing, settings.language, settings.listing_lines)
        contents = PanelContents(settings.formula, listing, moment)
        arguments = (contents, size, inputs.state.background)
        image = self._jobs.request("side panel", size, lambda: draw_side_panel(*arguments), revision=arguments)
        if image.error:  # While someone types a formula, it is often not yet valid.
            mistake = PanelContents("", Listing(str(image.error), "text"), None)
            shown = (mistake, size, inputs.state.background)
            panel = self._memo.get("mistake", shown, lambda: draw_side_panel(*shown))
        elif image.value:
            panel = image.value
        else:
            return Drawing()
        return Drawing(sprites=(Sprite(panel, inputs.size[0] - size[0], 0),))

    def _ray_moment(self, tree: "Tree", step: RayStep) -> Moment | None:
        log = step.log

        def run() -> "RayRun":
            from viewer.views.code.ray import RayRun

            return RayRun(tree, log)

        revision = (tree, log.origin.tobytes(), log.direction.tobytes(), log.steps.tobytes())
        ray_run = self._jobs.request("ray code", None, run, revision=revision, kernels=kernels_of(tree, FOLLOW_RAY))
        return ray_run.value.moment(step.taken) if ray_run.value else None

    def _request(self, subject: Hashable, revision: Hashable, work: Callable[[], Moment]) -> Moment | None:
        def within_recursion_limit() -> Moment:
            try:
                return work()
            except RecursionError:
                return TOO_DEEP

        return self._jobs.request("code", subject, within_recursion_limit, revision=revision).value

"""Where a scene's parts are, and the buffers that draw them."""

from dataclasses import replace

import numpy as np

from viewer.jobs.scheduler import JobResult, Jobs, Memo
from viewer.rendering.frame import Frame
from viewer.rendering.geometry.batches import Batches, make_batches, optimized, submitted
from viewer.rendering.geometry.submission import Submission
from viewer.scene.animation import Channel, Clip
from viewer.scene.draw_list import DrawList
from viewer.scene.model import Choice, Scene
from viewer.scene.pose import Pose
from viewer.settings.view_state import ViewState
from viewer.views.mesh.lesson import Lesson
from viewer.views.mesh.view import OF_THE_BUFFERS, Explainer

_USUAL = ("best", Submission())


class Geometry:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._scene, self._jobs, self._memo = scene, jobs, Memo()
        self.explainer = Explainer(jobs)

    def pose(self, state: ViewState) -> Pose:
        scene, revision = (
            self._with_normals(state),
            (Choice(state.scene, state.variant, state.clip), state.time, state.mesh.moves),
        )
        return self._memo.get("pose", (scene, revision), lambda: scene.pose(*revision))

    def motion(self, state: ViewState) -> Clip | None:
        """A clip that touches every node that is away from its rest. It stays the same while a node is dragged."""
        clip = None if state.time is None else self._scene.clip(state.clip)
        if not (nodes := frozenset(int(move[0]) for move in state.mesh.moves)):
            return clip

        def joined() -> Clip:
            rest = self._scene.graph.translation
            held = [Channel(node, "translation", "STEP", np.zeros(1, np.float32), rest[[node]]) for node in nodes]
            return Clip("", [*held, *(clip.channels if clip else [])])

        return self._memo.get("motion", (clip, nodes), joined)

    def batches(self, state: ViewState) -> Batches:
        """In file order at first. A picture does not depend on the order, so headless output waits only if asked."""
        draw_list = self.pose(state).draw_list
        asked = _recipe(state) != _USUAL or state.mesh.explain in OF_THE_BUFFERS
        better = self.optimize(state) if asked or not self._jobs.wait else self._jobs.peek("batches", draw_list, _USUAL)
        if better.value and not better.current and self._jobs.wait:
            better = self.optimize(state)
        if not better.value:
            return self._in_file_order(draw_list)
        self._memo.forget("batches")
        return better.value

    def optimize(self, state: ViewState) -> JobResult[Batches]:
        draw_list, (order, submission) = self.pose(state).draw_list, _recipe(state)
        at_hand: Batches = self._jobs.peek("batches", draw_list).value or self._in_file_order(draw_list)

        def work() -> Batches:
            # The glass stays the same object, so that its tree is kept.
            plain = make_batches(draw_list)._replace(transparent=at_hand.transparent) if at_hand.acmr else at_hand
            return submitted(optimized(plain, order), submission)

        kernels = "mesh" if (order, submission) == _USUAL else "orders"
        return self._jobs.request("batches", draw_list, work, "Optimising buffers", (order, submission), kernels)

    def lesson(self, state: ViewState) -> JobResult[Lesson]:
        batches = self.optimize(state) if state.mesh.explain in OF_THE_BUFFERS else JobResult()
        return self.explainer.lesson(state, self.pose(state), batches)

    def aimed(self, state: ViewState, aspect: float) -> ViewState:
        """The state, with a camera for what is explained if it has none of its own."""
        lesson = self.lesson(state).value
        return self.explainer.aimed(state, self.pose(state), lesson, aspect) if lesson else state

    def explain(self, frame: Frame) -> None:
        """Add what the mesh settings ask to see."""
        self.explainer.show(frame, self.lesson(frame.state))

    def _with_normals(self, state: ViewState) -> Scene:
        if (normals := state.mesh.normals) == "file":
            return self._scene

        def work() -> Scene:
            from viewer.scene.welded import with_normals

            scene = replace(self._scene, meshes=with_normals(self._scene.meshes, normals == "smooth"))
            scene.draw_list(state.scene, state.variant)
            return scene

        return self._jobs.request("normals", None, work, "Making normals", normals, "topology").value or self._scene

    def _in_file_order(self, draw_list: DrawList) -> Batches:
        return self._memo.get("batches", draw_list, lambda: make_batches(draw_list))


def _recipe(state: ViewState) -> tuple[str, Submission]:
    return state.mesh.triangle_order, Submission.of(state.mesh)

"""Where a scene's parts are, and the buffers that draw them."""

from dataclasses import replace

import numpy as np

from viewer.app.explaining import OF_THE_BUFFERS, Explainer
from viewer.app.jobs import Derived, Jobs, Latest
from viewer.render.batches import Batches, make_batches, optimized, submitted
from viewer.render.frame import Frame
from viewer.render.lessons.lesson import Lesson
from viewer.render.state import ViewState
from viewer.render.submission import Submission
from viewer.scene.animation import Channel, Clip
from viewer.scene.model import Choice, Scene
from viewer.scene.pose import Pose
from viewer.scene.stage import Stage

_USUAL = ("best", Submission())


class Geometry:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._scene, self._jobs, self._latest = scene, jobs, Latest()
        self.explainer = Explainer(jobs)

    def pose(self, state: ViewState) -> Pose:
        scene, moment = (
            self._with_normals(state),
            (Choice(state.scene, state.variant, state.clip), state.time, state.mesh.moves),
        )
        return self._latest.get("pose", (scene, moment), lambda: scene.pose(*moment))

    def motion(self, state: ViewState) -> Clip | None:
        """A clip that touches every node that is away from its rest. It stays the same while a node is dragged."""
        clip = None if state.time is None else self._scene.clip(state.clip)
        if not (nodes := frozenset(int(move[0]) for move in state.mesh.moves)):
            return clip

        def joined() -> Clip:
            rest = self._scene.graph.translation
            held = [Channel(node, "translation", "STEP", np.zeros(1, np.float32), rest[[node]]) for node in nodes]
            return Clip("", [*held, *(clip.channels if clip else [])])

        return self._latest.get("motion", (clip, nodes), joined)

    def batches(self, state: ViewState) -> Batches:
        """In file order at first. A picture does not depend on the order, so headless output waits only if asked."""
        stage = self.pose(state).stage
        asked = _recipe(state) != _USUAL or state.mesh.explain in OF_THE_BUFFERS
        better = self.optimize(state) if asked or not self._jobs.wait else self._jobs.peek("batches", stage, _USUAL)
        if better.value and not better.current and self._jobs.wait:
            better = self.optimize(state)
        if not better.value:
            return self._in_file_order(stage)
        self._latest.forget("batches")
        return better.value

    def optimize(self, state: ViewState) -> Derived[Batches]:
        stage, (order, submission) = self.pose(state).stage, _recipe(state)
        at_hand: Batches = self._jobs.peek("batches", stage).value or self._in_file_order(stage)

        def work() -> Batches:
            # The glass stays the same object, so that its tree is kept.
            plain = make_batches(stage)._replace(glass=at_hand.glass) if at_hand.acmr else at_hand
            return submitted(optimized(plain, order), submission)

        kernels = "mesh" if (order, submission) == _USUAL else "orders"
        return self._jobs.request("batches", stage, work, "Optimising buffers", (order, submission), kernels)

    def lesson(self, state: ViewState) -> Derived[Lesson]:
        batches = self.optimize(state) if state.mesh.explain in OF_THE_BUFFERS else Derived()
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
            scene.stage(state.scene, state.variant)
            return scene

        return self._jobs.request("normals", None, work, "Making normals", normals, "topology").value or self._scene

    def _in_file_order(self, stage: Stage) -> Batches:
        return self._latest.get("batches", stage, lambda: make_batches(stage))


def _recipe(state: ViewState) -> tuple[str, Submission]:
    return state.mesh.triangle_order, Submission.of(state.mesh)

"""Where a scene's parts are, and the buffers that draw them."""

from viewer.app.jobs import Derived, Jobs, Latest
from viewer.render.batches import Batches, make_batches, optimized
from viewer.render.frame import Frame
from viewer.render.state import ViewState
from viewer.scene.model import Choice, Scene
from viewer.scene.pose import Pose
from viewer.scene.stage import Stage

#: Groups of kernels, each with view settings that run them all.
REHEARSALS: dict[str, dict[str, object]] = {}


class Geometry:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._scene, self._jobs, self._latest = scene, jobs, Latest()

    def pose(self, state: ViewState) -> Pose:
        choice = Choice(state.scene, state.variant, state.clip)
        return self._latest.get("pose", (choice, state.time), lambda: self._scene.pose(choice, state.time))

    def batches(self, state: ViewState) -> Batches:
        """In file order at first. A picture does not depend on the order, so headless output never waits for better."""
        stage = self.pose(state).stage
        better: Derived[Batches] = self._jobs.peek("batches", stage)
        if better.value:
            self._latest.forget("batches")
            return better.value
        if not self._jobs.wait:
            self.optimize(state)
        return self._in_file_order(stage)

    def optimize(self, state: ViewState) -> None:
        stage = self.pose(state).stage
        plain = self._in_file_order(stage)
        self._jobs.request("batches", stage, lambda: optimized(plain), "Optimising buffers", kernels="mesh")

    def explain(self, frame: Frame) -> None:
        """Add what the mesh settings ask to see."""

    def _in_file_order(self, stage: Stage) -> Batches:
        return self._latest.get("batches", stage, lambda: make_batches(stage))

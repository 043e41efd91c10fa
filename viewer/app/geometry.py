"""Where a scene's parts are, and the buffers that draw them."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from viewer.jobs.scheduler import JobResult, Jobs, Memo
from viewer.rendering.geometry.batches import Batches, make_batches, optimized, submitted, with_occlusion_culling
from viewer.rendering.geometry.submission import Submission
from viewer.scene.animation import Channel, Clip
from viewer.scene.draw_list import DrawList
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.settings.mesh import TriangleOrder
from viewer.settings.view_state import ViewState
from viewer.views.mesh.kernels import BUFFER_KERNELS, TOPOLOGY_KERNELS, TRIANGLE_ORDER_KERNELS
from viewer.views.mesh.lesson import Lesson
from viewer.views.mesh.topics import reads_buffers
from viewer.views.mesh.view import MeshExplainer


class _BufferOptions(NamedTuple):
    order: TriangleOrder
    submission: Submission

    @classmethod
    def of(cls, state: ViewState) -> "_BufferOptions":
        return cls(state.mesh.triangle_order, Submission.of(state.mesh))


_DEFAULT_OPTIONS = _BufferOptions("best", Submission())


class Geometry:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._scene = scene
        self._jobs = jobs
        self._memo = Memo()
        self.explainer = MeshExplainer(jobs)

    @staticmethod
    def buffer_settings(state: ViewState) -> Hashable:
        """The settings whose buffers stay in use after them. While these are the same, no state leaves a trace."""
        return _BufferOptions.of(state), state.mesh.explain

    def pose(self, state: ViewState) -> Pose:
        scene = self._with_normals(state)
        choice = state.choice
        key = (scene, choice, state.time, state.mesh.moves)
        return self._memo.get("pose", key, lambda: scene.pose(choice, state.time, state.mesh.moves))

    def motion(self, state: ViewState) -> Clip | None:
        """A clip that touches every node that is away from its rest. It stays the same while a node is dragged."""
        clip = None if state.time is None else self._scene.clip(state.clip)
        moved_nodes = frozenset(int(move[0]) for move in state.mesh.moves)
        if not moved_nodes:
            return clip

        def with_moved_nodes() -> Clip:
            rest = self._scene.graph.translation
            times = np.zeros(1, np.float32)
            channels = [Channel(node, "translation", "STEP", times, rest[[node]]) for node in moved_nodes]
            if clip:
                channels += clip.channels
            return Clip("", channels)

        return self._memo.get("motion", (clip, moved_nodes), with_moved_nodes)

    def batches(self, state: ViewState) -> Batches:
        """The optimised batches, or those in file order until they are ready.

        A picture does not depend on the order, so headless output optimises only if the settings ask about it.
        """
        draw_list = self.pose(state).draw_list
        asked_for = _BufferOptions.of(state) != _DEFAULT_OPTIONS or reads_buffers(state.mesh.explain)
        if asked_for or not self._jobs.wait:
            better = self.optimize(state)
        else:
            better = self._jobs.peek("batches", draw_list, _DEFAULT_OPTIONS)
            if better.value and not better.current:  # An earlier picture asked for other options.
                better = self.optimize(state)
        if not better.value:
            return self._in_file_order(draw_list)
        self._memo.forget("batches")
        return better.value

    def optimize(self, state: ViewState) -> JobResult[Batches]:
        draw_list = self.pose(state).draw_list
        options = _BufferOptions.of(state)
        latest: Batches = self._jobs.peek("batches", draw_list).value or self._in_file_order(draw_list)

        def work() -> Batches:
            in_file_order = latest
            if latest.acmr:
                # These have been reordered, so start again. Keeping the transparent batch keeps its BSP.
                in_file_order = make_batches(draw_list)._replace(transparent=latest.transparent)
            batches = submitted(optimized(in_file_order, options.order), options.submission)
            # Other options are there to be seen and timed, so their buffers are drawn as they are.
            return with_occlusion_culling(batches) if options == _DEFAULT_OPTIONS else batches

        kernels = BUFFER_KERNELS if options == _DEFAULT_OPTIONS else TRIANGLE_ORDER_KERNELS
        return self._jobs.request("batches", draw_list, work, "Optimising buffers", revision=options, kernels=kernels)

    def lesson(self, state: ViewState) -> JobResult[Lesson]:
        """The lesson on the mesh topic that the state asks about."""
        batches = self.optimize(state) if reads_buffers(state.mesh.explain) else JobResult()
        return self.explainer.lesson(state, self.pose(state), batches)

    def aimed(self, state: ViewState, aspect: float) -> ViewState:
        """The state, with a camera that frames what is explained if it has none of its own."""
        lesson = self.lesson(state).value
        return self.explainer.aimed(state, self.pose(state), lesson, aspect) if lesson else state

    def _with_normals(self, state: ViewState) -> Scene:
        normals = state.mesh.normals
        if normals == "file":
            return self._scene

        def work() -> Scene:
            from viewer.scene.welded import with_normals  # This loads Numba, which the first frame does without.

            scene = replace(self._scene, meshes=with_normals(self._scene.meshes, normals == "smooth"))
            scene.draw_list(state.scene, state.variant)  # It is made now, so that no frame has to.
            return scene

        made = self._jobs.request("normals", None, work, "Making normals", revision=normals, kernels=TOPOLOGY_KERNELS)
        return made.value or self._scene

    def _in_file_order(self, draw_list: DrawList) -> Batches:
        return self._memo.get("batches", draw_list, lambda: make_batches(draw_list))

"""Where the trees on show come from: built, refitted, or read from a file."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.base.errors import SettingError
from viewer.formats.file_watcher import stamp_of
from viewer.formats.registry import open_tree
from viewer.jobs.scheduler import JobResult, Jobs, Memo
from viewer.scene.draw_list import DrawList
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.settings.tree import OWN_TREE, TREE_PARAMETERS
from viewer.settings.view_state import ViewState
from viewer.trees import registry
from viewer.trees.records import Objects
from viewer.trees.tree import Tree
from viewer.views.transparency.bsp_config import CONVEX_SET


class TreeKey(NamedTuple):
    kind: str
    method: str
    parameters: tuple[tuple[str, float], ...]
    transparent_only: bool

    @classmethod
    def of(cls, state: ViewState) -> "TreeKey":
        """A BSP over the transparent part is built as the one that orders it is, and so is the same tree."""
        transparent_only, parameters = state.trees.scope == "transparent", dict[str, float]()
        if state.trees.tree == "bsp":
            parameters = {"sliver": state.ordering.sliver} | ({"leaf_size": CONVEX_SET} if transparent_only else {})
        parameters |= {name: value for name in TREE_PARAMETERS if (value := getattr(state.trees, name)) is not None}
        return cls(state.trees.tree, state.tree_method, tuple(parameters.items()), transparent_only)


def kernels_of(tree: Tree, job: str) -> str:
    """The group that a job on a tree needs compiled; see rehearsal.py."""
    return f"{job}-{tree.kind}-{tree.method}"


class TreeSource:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._scene, self._jobs, self._memo = scene, jobs, Memo()
        self._last: dict[str, tuple[Hashable, Tree | None]] = {}

    def first(self, pose: Pose, state: ViewState) -> JobResult[Tree]:
        if state.trees.tree == OWN_TREE:
            return self._own()
        return self.built("tree", pose, TreeKey.of(state), state.trees.refit)

    def second(self, pose: Pose, state: ViewState) -> JobResult[Tree]:
        """The one to compare with. It has the default parameters, and is never refitted."""
        wanted = state.trees.versus or ""
        if wanted == OWN_TREE:
            return self._own()
        if Path(wanted).suffix:
            return self._request(
                "versus",
                (wanted, stamp_of(Path(wanted))),
                lambda: open_tree(Path(wanted)),
                "Reading the tree",
                "show-file-imported",
            )
        kind, _, method = wanted.partition(":")
        return self.built(
            "versus", pose, TreeKey.of(ViewState().edit(tree=kind, method=method or None, scope=state.trees.scope))
        )

    def built(self, slot: str, pose: Pose, recipe: TreeKey, refit: bool = False, kernels: str = "") -> JobResult[Tree]:
        draw_list, kind = pose.draw_list, recipe.kind
        parts = draw_list.transparent_parts if recipe.transparent_only else draw_list.triangle_parts

        def build(pose: Pose) -> Tree:
            from viewer.trees.io.cache import cached_build

            builder = cached_build if pose.at_rest and not self._jobs.wait else registry.build
            if self._scene.own_tree and not self._scene.maps and pose.at_rest and not recipe.transparent_only:
                # The scene has them only as float32, and without those that are not finite.
                return builder(kind, self._scene.own_tree().triangles, recipe.method, None, **dict(recipe.parameters))
            return builder(
                kind,
                pose.triangles(parts),
                recipe.method,
                objects_for(kind, self._scene, draw_list, parts),
                **dict(recipe.parameters),
            )

        def work() -> Tree:
            if refit and kind == "bvh" and not pose.at_rest:
                at_rest = self._memo.get("at rest", (draw_list, recipe), lambda: build(Pose(draw_list, [], 0.0)))
                return at_rest.refitted(pose.triangles(parts)) or build(pose)
            return build(pose)

        label, group = f"Building the {registry.KINDS[kind].title}", kernels or f"show-{kind}-{recipe.method}"
        asked = self._request((slot, kind), (draw_list, recipe, refit), work, label, group, pose)
        # While a parameter's slider is dragged, the last tree stays on show.
        family, (last_family, last) = (draw_list, recipe._replace(parameters=())), self._last.get(slot, (None, None))
        if asked.value or asked.error or family != last_family:
            self._last[slot] = family, asked.value
            return asked
        return JobResult(last)

    def _own(self) -> JobResult[Tree]:
        def work() -> Tree:
            if self._scene.own_tree is None:
                raise SettingError(f"{self._scene.name} has no tree of its own")
            tree: Tree = self._scene.own_tree()
            return tree

        group = "show-file-doom" if self._scene.maps else "show-file-imported"
        return self._request("own tree", None, work, "Reading the tree", group)

    def _request(
        self,
        slot: Hashable,
        key: Hashable,
        make: Callable[[], Tree],
        label: str,
        kernels: str,
        pose: Pose | None = None,
    ) -> JobResult[Tree]:
        def work() -> Tree:
            from viewer.trees.analysis.dfs_index import depth_first_index

            depth_first_index(tree := make().indexed())  # now, so that no frame has to
            return tree

        return self._jobs.request(slot, key, work, label, pose, kernels)


def objects_for(kind: str, scene: Scene, draw_list: DrawList, parts: Array) -> Objects | None:
    """Each part is an object. It is loose if its mesh is repeated, or if any clip moves it."""
    if kind not in registry.KINDS or not registry.KINDS[kind].uses_objects:
        return None
    shapes = draw_list.part_shape[parts]
    moving = draw_list.moved_by([channel for clip in scene.clips for channel in clip.channels])[parts]
    return Objects(offsets(draw_list.face_counts(parts)), (np.bincount(shapes)[shapes] > 1) | moving)

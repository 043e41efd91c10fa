"""Where the trees on show come from: built, refitted, or read from a file."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.app.jobs import Derived, Jobs, Latest
from viewer.app.opening import open_tree
from viewer.app.order_settings import CONVEX_SET
from viewer.app.watch import stamp_of
from viewer.base.arrays import Array, offsets
from viewer.base.errors import SettingError
from viewer.render.pane import OWN_TREE, TREE_PARAMETERS, Pane
from viewer.render.state import ViewState
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.scene.stage import Stage
from viewer.trees import registry
from viewer.trees.records import Objects
from viewer.trees.tree import Tree


class Recipe(NamedTuple):
    kind: str
    method: str
    parameters: tuple[tuple[str, float], ...]
    glass_only: bool

    @classmethod
    def of(cls, pane: Pane) -> "Recipe":
        """A BSP over the transparent part is built as the one that orders it is, and so is the same tree."""
        glass_only, parameters = pane.scope == "transparent", dict[str, float]()
        if pane.tree == "bsp":
            parameters = {"sliver": pane.sliver} | ({"leaf_size": CONVEX_SET} if glass_only else {})
        parameters |= {name: value for name in TREE_PARAMETERS if (value := getattr(pane, name)) is not None}
        return cls(pane.tree, pane.tree_method, tuple(parameters.items()), glass_only)


def kernels_of(tree: Tree, job: str) -> str:
    """The group that a job on a tree needs compiled; see rehearsal.py."""
    return f"{job}-{tree.kind}-{tree.method}"


class TreeSource:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._scene, self._jobs, self._latest = scene, jobs, Latest()
        self._last: dict[str, tuple[Hashable, Tree | None]] = {}

    def first(self, pose: Pose, state: ViewState) -> Derived[Tree]:
        if state.pane.tree == OWN_TREE:
            return self._own()
        return self.built("tree", pose, Recipe.of(state.pane), state.pane.refit)

    def second(self, pose: Pose, state: ViewState) -> Derived[Tree]:
        """The one to compare with. It has the default parameters, and is never refitted."""
        wanted = state.pane.versus or ""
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
        return self.built("versus", pose, Recipe.of(Pane(tree=kind, method=method or None, scope=state.pane.scope)))

    def built(self, slot: str, pose: Pose, recipe: Recipe, refit: bool = False, kernels: str = "") -> Derived[Tree]:
        stage, kind = pose.stage, recipe.kind
        parts = stage.glass_parts if recipe.glass_only else stage.triangle_parts

        def build(pose: Pose) -> Tree:
            from viewer.trees.cache import cached_build

            builder = cached_build if pose.at_rest and not self._jobs.wait else registry.build
            if self._scene.own_tree and not self._scene.maps and pose.at_rest and not recipe.glass_only:
                # The scene has them only as float32, and without those that are not finite.
                return builder(kind, self._scene.own_tree().triangles, recipe.method, None, **dict(recipe.parameters))
            return builder(
                kind,
                pose.triangles(parts),
                recipe.method,
                objects_for(kind, self._scene, stage, parts),
                **dict(recipe.parameters),
            )

        def work() -> Tree:
            if refit and kind == "bvh" and not pose.at_rest:
                at_rest = self._latest.get("at rest", (stage, recipe), lambda: build(Pose(stage, [], 0.0)))
                return at_rest.refitted(pose.triangles(parts)) or build(pose)
            return build(pose)

        label, group = f"Building the {registry.KINDS[kind].title}", kernels or f"show-{kind}-{recipe.method}"
        asked = self._request((slot, kind), (stage, recipe, refit), work, label, group, pose)
        # While a parameter's slider is dragged, the last tree stays on show.
        family, (last_family, last) = (stage, recipe._replace(parameters=())), self._last.get(slot, (None, None))
        if asked.value or asked.error or family != last_family:
            self._last[slot] = family, asked.value
            return asked
        return Derived(last)

    def _own(self) -> Derived[Tree]:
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
    ) -> Derived[Tree]:
        def work() -> Tree:
            from viewer.trees.census import census_of

            census_of(tree := make().indexed())  # now, so that no frame has to
            return tree

        return self._jobs.request(slot, key, work, label, pose, kernels)


def objects_for(kind: str, scene: Scene, stage: Stage, parts: Array) -> Objects | None:
    """Each part is an object. It is loose if its mesh is repeated, or if any clip moves it."""
    if kind not in registry.KINDS or not registry.KINDS[kind].uses_objects:
        return None
    shapes = stage.part_shape[parts]
    moving = stage.moved_by([channel for clip in scene.clips for channel in clip.channels])[parts]
    return Objects(offsets(stage.face_counts(parts)), (np.bincount(shapes)[shapes] > 1) | moving)

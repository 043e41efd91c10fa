"""Where the trees on show come from: they are built, refitted, or read from a file."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.base.errors import SettingError
from viewer.formats.file_watcher import stamp_of
from viewer.formats.registry import open_tree
from viewer.jobs.precompile import KernelGroup
from viewer.jobs.scheduler import JobResult, Jobs, Memo
from viewer.scene.draw_list import DrawList
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.settings.tree import OWN_TREE
from viewer.settings.view_state import ViewState
from viewer.trees import registry
from viewer.trees.kinds import KINDS
from viewer.trees.records import Objects
from viewer.trees.tree import Tree
from viewer.views.transparency.bsp_config import CONVEX_SET
from viewer.views.tree.comparison import MeshSignature, file_names, versus_file
from viewer.views.tree.instances import placed_triangles
from viewer.views.tree.kernels import LIKE_DOOM, SHOW, Builder, TreeKernels


class TreeKey(NamedTuple):
    """Everything that decides which tree is built from a pose."""

    kind: str
    method: str
    parameters: tuple[tuple[str, float], ...]
    transparent_only: bool

    @classmethod
    def of(cls, state: ViewState) -> "TreeKey":
        transparent_only = state.trees.scope == "transparent"
        parameters: dict[str, float] = {}
        if state.trees.orders_transparency:
            # With these parameters, a BSP of the transparent triangles is the very tree that orders them.
            parameters["sliver"] = state.ordering.sliver
            if transparent_only:
                parameters["leaf_size"] = CONVEX_SET
        parameters |= state.trees.parameters
        return cls(state.trees.tree, state.tree_method, tuple(parameters.items()), transparent_only)


class _LastTree(NamedTuple):
    family: Hashable  # all that decided it, apart from the builder's parameters
    tree: Tree | None


class TreeSource:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._scene = scene
        self._jobs = jobs
        self._memo = Memo()
        self._last: dict[str, _LastTree] = {}

    def first(self, pose: Pose, state: ViewState) -> JobResult[Tree]:
        return self._with_instance_open(self._in_child_order("first", self._first(pose, state), state), state)

    def second(self, pose: Pose, state: ViewState) -> JobResult[Tree]:
        """The tree to compare with. One from a file is refused unless it has the first tree's mesh."""
        second = self._second(pose, state)
        if second.value and versus_file(state):
            second = self._if_same_mesh(self._first(pose, state).value, second.value, state)
        return self._in_child_order("second", second, state)

    def _if_same_mesh(self, first: Tree | None, second: Tree, state: ViewState) -> JobResult[Tree]:
        if first is None:
            return JobResult()

        def check() -> Tree:
            MeshSignature.of(first).check_same(MeshSignature.of(second), *file_names(self._scene, state))
            return second

        return self._jobs.request("same mesh", second, check, revision=first)

    def _in_child_order(self, slot: str, result: JobResult[Tree], state: ViewState) -> JobResult[Tree]:
        """A new child order needs no new build. The tree that has it is kept, since views know a tree by identity."""
        tree = result.value
        order = state.tracing.child_order
        if tree is None or order is None:
            return result
        return result._replace(value=self._memo.get(slot, (tree, order), lambda: tree.with_child_order(order)))

    def _with_instance_open(self, result: JobResult[Tree], state: ViewState) -> JobResult[Tree]:
        """The bottom tree is shown under the selected instance, or else under that of the marked triangle."""
        tree = result.value
        if tree is None or tree.placed is None:
            return result
        instance = state.trees.instance
        instance_count = len(tree.instance_nodes)
        if instance is not None and instance >= instance_count and self._jobs.wait:
            raise SettingError(f"there is no instance {instance}; the tree has {instance_count:,}")
        if state.trees.node is not None and state.trees.node in tree.instance_nodes:
            instance = tree.instance_at(state.trees.node)
        elif instance is None and state.trees.triangle is not None:
            instance = tree.instance_of(state.trees.triangle)
        if instance is None:
            return result

        def work() -> Tree:
            opened = tree.opened(instance).indexed()
            _ = opened.depth_first
            return opened

        same_nodes = (tree.kind, len(tree.children))
        opened = self._jobs.request("open instance", same_nodes, work, revision=(tree, instance))
        return result._replace(value=opened.value or tree)

    def _first(self, pose: Pose, state: ViewState) -> JobResult[Tree]:
        if state.trees.tree == OWN_TREE:
            return self.own()
        return self.built("tree", pose, TreeKey.of(state), state.trees.refit)

    def _second(self, pose: Pose, state: ViewState) -> JobResult[Tree]:
        """The tree to compare with. It has the default parameters, and is never refitted."""
        wanted = state.trees.versus or ""
        if wanted == OWN_TREE:
            return self.own()
        path = Path(wanted)
        if path.suffix:
            key = (wanted, stamp_of(path))
            return self._request("versus", key, lambda: open_tree(path), "Reading the tree", TreeKernels(SHOW, None))
        kind, _, method = wanted.partition(":")
        defaults = ViewState().edit(tree=kind, method=method or None, scope=state.trees.scope)
        return self.built("versus", pose, TreeKey.of(defaults))

    def built(
        self, slot: str, pose: Pose, key: TreeKey, refit: bool = False, kernels: KernelGroup | None = None
    ) -> JobResult[Tree]:
        """With `refit`, the tree is built once for the rest pose and refitted to each other, if its kind can be."""
        draw_list = pose.draw_list
        kind = KINDS[key.kind]

        def work() -> Tree:
            if kind.uses_instances:
                return self._build_instanced(pose, key)
            if not refit or not kind.can_refit or pose.at_rest:
                return self._build(pose, key)
            at_rest = self._memo.get("at rest", (draw_list, key), lambda: self._build(Pose(draw_list, [], 0.0), key))
            return at_rest.refitted(pose.triangles(_parts_in_scope(draw_list, key))) or self._build(pose, key)

        kernels = kernels or TreeKernels(SHOW, Builder(key.kind, key.method))
        label = f"Building the {kind.title}"
        result = self._request((slot, key.kind), (draw_list, key, refit), work, label, kernels, pose)

        # While a parameter's slider is dragged, the last tree stays on show.
        family = (draw_list, key._replace(parameters=()))
        last = self._last.get(slot)
        if not result.value and not result.error and last and last.family == family:
            return JobResult(last.tree)
        self._last[slot] = _LastTree(family, result.value)
        return result

    def _build(self, pose: Pose, key: TreeKey) -> Tree:
        from viewer.trees.io.cache import cached_build  # This loads Numba, so only a job imports it.

        scene = self._scene
        build = cached_build if pose.at_rest and not self._jobs.wait else registry.build
        is_whole_scene = pose.draw_list is pose.draw_list.whole and not key.transparent_only
        if scene.own_tree and not scene.maps and pose.at_rest and is_whole_scene:
            # The scene has a tree file's triangles only as float32, and without those that are not finite.
            triangles = scene.own_tree().triangles
            objects = None
        else:
            parts = _parts_in_scope(pose.draw_list, key)
            triangles = pose.triangles(parts)
            objects = objects_for(key.kind, scene, pose.draw_list, parts)
        return build(key.kind, triangles, key.method, objects, **dict(key.parameters))

    def _build_instanced(self, pose: Pose, key: TreeKey) -> Tree:
        """The bottom trees are built once, for the rest pose. Any other pose keeps those whose meshes are rigid."""
        scene = self._scene
        draw_list = pose.draw_list
        parts = _parts_in_scope(draw_list, key)

        def build_at_rest() -> Tree:
            is_whole_scene = draw_list is draw_list.whole and not key.transparent_only
            if scene.own_tree and not scene.maps and is_whole_scene:
                own: Tree = scene.own_tree()
                geometry = own.triangles if own.placed is None else own.placed
            else:
                geometry = placed_triangles(Pose(draw_list, [], 0.0), parts)
            return registry.build(key.kind, geometry, key.method, None, **dict(key.parameters))

        at_rest = self._memo.get("instanced at rest", (draw_list, key), build_at_rest)
        if pose.at_rest:
            return at_rest
        placed = placed_triangles(pose, parts)
        return at_rest.refitted(placed) or registry.build(key.kind, placed, key.method, None, **dict(key.parameters))

    def own(self) -> JobResult[Tree]:
        """The tree that came in the scene's file."""

        def work() -> Tree:
            if self._scene.own_tree is None:
                raise SettingError(f"{self._scene.name} has no tree of its own")
            tree: Tree = self._scene.own_tree()
            return tree

        kernels = TreeKernels(SHOW, LIKE_DOOM if self._scene.maps else None)
        return self._request("own tree", None, work, "Reading the tree", kernels)

    def _request(
        self,
        slot: Hashable,
        key: Hashable,
        make: Callable[[], Tree],
        label: str,
        kernels: KernelGroup,
        pose: Pose | None = None,
    ) -> JobResult[Tree]:
        def work() -> Tree:
            # The tree's indexes are made now, so that no frame has to make them.
            tree = make().indexed()
            _ = tree.depth_first
            return tree

        return self._jobs.request(slot, key, work, label, revision=pose, kernels=kernels)


def objects_for(kind: str, scene: Scene, draw_list: DrawList, parts: Array) -> Objects | None:
    """For a kind of tree that groups triangles by object. Each part is one, and is loose if it is repeated or moves."""
    if kind not in KINDS or not KINDS[kind].uses_objects:
        return None
    shapes = draw_list.part_shape[parts]
    repeated = np.bincount(shapes)[shapes] > 1
    moving = draw_list.moved_by([channel for clip in scene.clips for channel in clip.channels])[parts]
    return Objects(offsets(draw_list.face_counts(parts)), repeated | moving)


def _parts_in_scope(draw_list: DrawList, key: TreeKey) -> Array:
    return draw_list.transparent_parts if key.transparent_only else draw_list.triangle_parts

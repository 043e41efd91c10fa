"""The groups of kernels that work on trees. There is one for each job on each sort of tree."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.settings.sketch import EXAMPLE_NAME
from viewer.settings.tree import OWN_TREE
from viewer.settings.view_state import ViewState
from viewer.trees.kinds import Source, choose_method
from viewer.trees.tree import Tree
from viewer.views.kernels import SAMPLE_TRIANGLES, FeatureKernels, Sample, SampledKernels, SampleView, sample_scene


@dataclass(frozen=True, eq=False)
class TreeJob:
    """Something that is done to a tree, and the view settings that do it.

    Each job is a group of its own, so that an overlay does not wait for the ray inspector's kernels.
    """

    name: str
    settings: Mapping[str, object]
    extra_calls: Callable[[Pose, Tree | None], None] | None = None
    low_priority: bool = False


def _measure_and_validate(_pose: Pose, tree: Tree | None) -> None:
    """What `reports.measure` calls, except for the timing of rays, which is slow and runs no other kernel."""
    from viewer.trees.analysis.costs import EQUAL_COSTS
    from viewer.trees.analysis.metrics import work_per_ray

    assert tree is not None
    tree.stats()
    work_per_ray(tree, EQUAL_COSTS)
    tree.diagnose()
    if tree.traits.has_back_and_front:  # an imported BSP shares this group, and has a check of its own
        imported = Tree.from_arrays(
            triangles=tree.triangles, planes=[[1, 0, 0, 0]], children=[[-1, -1]], first=[0], count=[SAMPLE_TRIANGLES]
        )
        imported.validate()
    if tree.placed is not None:  # an imported tree of two levels shares it too
        _import_misplaced_instance(tree).validate()


def _import_misplaced_instance(tree: Tree) -> Tree:
    """An instance's vertices are checked only when its box sticks out of its leaf."""
    return Tree.from_arrays(
        triangles=tree.triangles,
        bounds=[[[0, 0, 0], [1, 1, 1]]],
        children=[[-1, -1]],
        first=[0],
        count=[SAMPLE_TRIANGLES],
        instance_root=[0],
        instance_matrix=[np.eye(4)],
        top_bounds=[[[0.0, 0.0, 0.0], [0.5, 0.5, 0.5]]],
        top_children=[[-1, -1]],
        top_first=[0],
        top_count=[1],
        top_items=[0],
    )


def _count_overlaps(_pose: Pose, tree: Tree | None) -> None:
    assert tree is not None
    _ = tree.instance_overlap


SHOW = TreeJob("show", {"overlay": True})
TRACE = TreeJob("trace", {"heatmap": "nodes", "rays": "shadow"})
SELECT = TreeJob("select", {"node": 0, "triangle": 0, "replay": 0, "color": "overlap"}, _count_overlaps)
FOLLOW_RAY = TreeJob("follow-ray", {"ray": (0, 0, 0, 1, 1, 1), "step": 1, "color": "visits"})
MEASURE = TreeJob("measure", {"overlay": True}, _measure_and_validate, low_priority=True)


class Builder(NamedTuple):
    kind: str
    method: str

    @classmethod
    def default_of(cls, kind: str) -> "Builder":
        return cls(kind, choose_method(kind, None))


#: A Doom map's stored tree has the node layout of a BSP that is built here, and so runs the same kernels.
LIKE_DOOM = Builder.default_of("bsp")
#: In the same way, an imported tree of two levels runs the kernels of one that is built here.
TWO_LEVELS = Builder.default_of("tlas")


@dataclass(frozen=True)
class TreeKernels(SampledKernels):
    job: TreeJob
    builder: Builder | None  # None for an imported tree

    @property
    def name(self) -> str:
        builder = self.builder or ("imported",)
        return "-".join([self.job.name, *builder])

    @property
    def is_urgent(self) -> bool:
        return not self.job.low_priority

    def sample(self) -> Sample:
        scene = sample_scene()
        state = ViewState().edit(**self.job.settings)
        if self.builder:
            state = state.edit(tree=self.builder.kind, method=self.builder.method)
        else:
            scene.own_tree = partial(_import_one_leaf, scene)
            state = state.edit(tree=OWN_TREE)
        # Rays that run close together are traced in packets, by kernels of their own.
        coherent_rays = SampleView(state.edit(fov=1), (16, 16))
        return Sample(scene, [coherent_rays, SampleView(state)], self.job.extra_calls)


def kernels_of(tree: Tree, job: TreeJob) -> TreeKernels:
    """The group that a job on this tree needs."""
    if tree.source is Source.IMPORTED and tree.placed is not None:
        return TreeKernels(job, TWO_LEVELS)
    if tree.source is Source.IMPORTED:
        # An imported kd-tree or BSP has no boxes to overlap, and runs the kernels of a BSP as well.
        return TreeKernels(job, None if tree.overlaps else LIKE_DOOM)
    if tree.source is Source.DOOM:
        return TreeKernels(job, LIKE_DOOM)
    return TreeKernels(job, Builder(tree.kind, tree.method))


def sketch_kernels(kind: str, method: str) -> FeatureKernels:
    """The group that the sketch pad needs for a builder."""
    settings = {"sketch": EXAMPLE_NAME, "tree": kind, "method": method, "weigh": "A"}
    return FeatureKernels(f"sketch-{kind}-{method}", settings)


def _import_one_leaf(scene: Scene) -> Tree:
    return Tree.from_arrays(
        triangles=scene.triangles(),
        bounds=[[[0, 0, 0], [1, 1, 1]]],
        children=[[-1]],
        first=[0],
        count=[SAMPLE_TRIANGLES],
        items=range(SAMPLE_TRIANGLES),
    )

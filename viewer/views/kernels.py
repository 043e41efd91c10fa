"""How a feature declares the kernels that its jobs need, so that a child process can compile them first.

A group does not list its kernels. It describes views of a tiny scene, and the child draws them by the same calls as
the window makes. Exactly the kernels that the window will call are then compiled, for exactly the same types.

A new group also goes in the list of `viewer.app.compile_ahead`.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from viewer.jobs.precompile import KernelGroup
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.settings.view_state import ViewState
from viewer.trees.tree import Tree

SAMPLE_TRIANGLES = 40


def sample_scene() -> Scene:
    """A few random triangles in the unit cube."""
    return Scene.from_triangles(np.random.default_rng(0).random((SAMPLE_TRIANGLES, 3, 3)))


class SampleView(NamedTuple):
    state: ViewState
    size: tuple[int, int] = (8, 8)


class Sample(NamedTuple):
    """What the child does to compile a group."""

    scene: Scene
    views: list[SampleView]
    #: Calls the kernels that no view does. It is given the last view's pose, and its tree if it shows one.
    extra_calls: Callable[[Pose, Tree | None], None] | None = None


class SampledKernels(KernelGroup):
    """A group that is compiled by drawing a sample. It is pickled, so it holds only module-level functions."""

    @abstractmethod
    def sample(self) -> Sample: ...


@dataclass(frozen=True, eq=False)
class FeatureKernels(SampledKernels):
    """The kernels that a few views of a sample scene run."""

    feature: str
    settings: Mapping[str, object] = field(default_factory=dict)
    make_scene: Callable[[], Scene] = sample_scene
    extra_calls: Callable[[Pose, Tree | None], None] | None = None
    low_priority: bool = False  # No picture waits for this group.
    variations: Sequence[Mapping[str, object]] = ()  # Each is one more view, with these changes to the settings.

    @property
    def name(self) -> str:
        return self.feature

    @property
    def is_urgent(self) -> bool:
        return not self.low_priority

    def sample(self) -> Sample:
        state = ViewState().edit(**self.settings)
        views = [SampleView(state.edit(**changes)) for changes in ({}, *self.variations)]
        return Sample(self.make_scene(), views, self.extra_calls)

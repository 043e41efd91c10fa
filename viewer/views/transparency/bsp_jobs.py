"""The background work behind an exact order. Importing this imports Numba, so only jobs do."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError, SettingError
from viewer.formats.registry import open_tree
from viewer.scene.animation import Clip
from viewer.scene.pose import Pose
from viewer.trees import registry
from viewer.trees.bsp.tree import Bsp
from viewer.trees.bsp.variants import LazyBsp, VisibilityTest
from viewer.trees.io.cache import cached_build
from viewer.trees.tree import Tree
from viewer.views.transparency.bsp_config import OrderSettings
from viewer.views.transparency.bsp_order import BspOrder, MovingOrder, still_order
from viewer.views.transparency.depth_sort import TransparentBatch

MOTION_SAMPLES = 12
#: The bounds of the sampled motion are widened by this share, for what happens between the samples.
MOTION_MARGIN = 0.05


def build_tree(triangles: Array, settings: OrderSettings) -> Bsp:
    build = cached_build if settings.cached else registry.build
    tree = build("bsp", triangles, settings.planes, **settings.parameters._asdict())
    assert isinstance(tree, Bsp)
    return tree


def build_still(transparent: TransparentBatch, settings: OrderSettings, offered: Tree | None = None) -> BspOrder:
    """An offered tree is used if it is a BSP of the same triangles."""
    triangles = transparent.pose.triangles(transparent.batch.parts)
    if isinstance(offered, Bsp) and _holds(offered, triangles):
        return still_order(transparent, offered)
    tree = _saved_tree(Path(settings.saved), triangles) if settings.saved else build_tree(triangles, settings)
    return still_order(transparent, tree, quantise=settings.variant == "quantised")


def build_moving(transparent: TransparentBatch, moving: Array, clip: Clip, settings: OrderSettings) -> MovingOrder:
    """The motion is bounded by sampling the clip. A mover that strays past its bound has it widened then."""
    parts = transparent.batch.parts
    samples = []
    for time in np.linspace(0, clip.duration, MOTION_SAMPLES):
        progress.report(None)
        samples.append(Pose(transparent.pose.draw_list, clip.channels, time).boxes[parts[moving]])
    low = np.min(samples, axis=0)[:, 0]
    high = np.max(samples, axis=0)[:, 1]
    margin = MOTION_MARGIN * (high - low)
    motion_bounds = np.stack([low - margin, high + margin], axis=1)
    fixed = build_tree(transparent.pose.triangles(parts[~moving]), settings)
    return MovingOrder(transparent, moving, motion_bounds, fixed, settings.parameters)


class GrownOrder(NamedTuple):
    order: BspOrder
    unbuilt_boxes: Array  # round the subtrees that are not ordered yet


class LazyOrder:
    """An order whose BSP is built only where it has been seen."""

    def __init__(self, transparent: TransparentBatch, settings: OrderSettings) -> None:
        self._transparent = transparent
        self._lazy = LazyBsp(transparent.pose.triangles(transparent.batch.parts), settings.planes, settings.parameters)
        registry.loaded_builder("bsp", settings.planes)

    def grown_for(self, is_visible: VisibilityTest) -> GrownOrder:
        """An order that is exact for what is in view."""
        tree, waiting = self._lazy.grown_for(is_visible)
        order = still_order(self._transparent, tree)
        order.figures["Subtrees not built yet"] = len(waiting)
        return GrownOrder(order, waiting)


def _saved_tree(path: Path, triangles: Array) -> Bsp:
    tree = open_tree(path)
    if not isinstance(tree, Bsp):
        raise SettingError(f"{path} holds a {tree.kind}, and only a bsp can order transparency")
    if not _holds(tree, triangles):
        raise SapwoodError(f"{path} was not built from this scene's transparent triangles (--scope transparent)")
    return tree


def _holds(tree: Tree, triangles: Array) -> bool:
    slack = 1e-9 * float(np.abs(triangles).max())
    return tree.triangles.shape == triangles.shape and np.allclose(tree.triangles, triangles, rtol=0, atol=slack)

"""The kinds of tree, and the front door to their builders. A builder is imported only when it is used."""

import time
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.errors import SettingError
from viewer.trees.records import Objects
from viewer.trees.tree import Parameters, Soup, Tree


class Method(NamedTuple):
    title: str
    parameters: tuple[str, ...]  # those that it reads


class Kind(NamedTuple):
    title: str
    module: str  # has `build(soup, method, parameters)` and `restore(soup, tables)`, which return a Tree
    defaults: Parameters
    about: dict[str, Method]  # the default first
    uses_objects: bool = False

    @property
    def methods(self) -> tuple[str, ...]:
        return tuple(self.about)


_LIMITS = ("leaf_size", "max_depth")
_COSTS = (*_LIMITS, "bins", "node_cost")
_CUTS = ("leaf_size", "sliver")
_LAYERS = ("cells", *_CUTS, "bins", "node_cost")

KINDS = {
    "bvh": Kind(
        "BVH",
        "viewer.trees.bvh.build",
        Parameters(),
        {
            "sah": Method("Binned SAH", _COSTS),
            "median": Method("Object median", _LIMITS),
            "midpoint": Method("Spatial midpoint", _LIMITS),
            "morton": Method("Morton codes (LBVH)", _LIMITS),
            "sbvh": Method("Spatial splits (SBVH)", (*_COSTS, "overlap")),
        },
    ),
    "kd": Kind(
        "kd-tree",
        "viewer.trees.kd.build",
        Parameters(node_cost=2.0),
        {"sah": Method("SAH", _COSTS), "median": Method("Cycling median", _LIMITS)},
    ),
    "bsp": Kind(
        "BSP",
        "viewer.trees.bsp.build",
        Parameters(leaf_size=8),
        {
            "cost": Method("Balance and cuts", _CUTS),
            "axis": Method("Axis planes", _CUTS),
            "random": Method("Best of random orders", (*_CUTS, "tries")),
            "input": Method("Input order", _CUTS),
        },
    ),
    "grid": Kind("Grid", "viewer.trees.grid.build", Parameters(), {"uniform": Method("Uniform", ("density",))}),
    "octree": Kind(
        "Octree", "viewer.trees.octree.build", Parameters(leaf_size=16), {"middle": Method("Cubes", _LIMITS)}
    ),
    "hybrid": Kind(
        "Hybrid",
        "viewer.trees.hybrid.build",
        Parameters(leaf_size=8),
        {"grid": Method("Coarse grid", _LAYERS), "octree": Method("Coarse octree", _LAYERS)},
        uses_objects=True,
    ),
    "solid": Kind(
        "Solid BSP",
        "viewer.trees.solid_bsp.build",
        Parameters(leaf_size=1024),
        {"edges": Method("Nearest box edge", _LIMITS)},
        uses_objects=True,
    ),
}


def choose_method(kind: str, method: str | None) -> str:
    if kind not in KINDS:
        raise SettingError(f"there is no tree {kind!r}; choose from {', '.join(KINDS)}")
    methods = KINDS[kind].methods
    if method is not None and method not in methods:
        raise SettingError(f"the {KINDS[kind].title} has no method {method!r}; choose from {', '.join(methods)}")
    return method or methods[0]


def module_of(kind: str) -> ModuleType:
    return import_module(KINDS[kind].module)


@cache
def loaded_builder(kind: str, method: str) -> ModuleType:
    """Imported and tried once, so that loading its kernels does not count as the time of a build."""
    builder = module_of(kind)
    builder.build(Soup.of(np.eye(3)[None]), method, KINDS[kind].defaults)
    return builder


def build(
    kind: str, triangles: ArrayLike, method: str | None = None, objects: Objects | None = None, **parameters: Any
) -> Tree:
    method = choose_method(kind, method)
    chosen = KINDS[kind].defaults.changed(**parameters)
    builder = loaded_builder(kind, method)
    started = time.perf_counter()
    with np.errstate(all="ignore"):
        tree: Tree = builder.build(Soup.of(triangles, objects), method, chosen)
    return tree.labelled(kind, method, time.perf_counter() - started, chosen)

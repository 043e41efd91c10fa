"""Builds a tree of any kind in `kinds.KINDS`. A builder is imported only when it is used."""

import time
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from viewer.trees.kinds import KINDS, choose_method
from viewer.trees.placed import PlacedTriangles
from viewer.trees.records import Objects
from viewer.trees.soup import Soup
from viewer.trees.tree import Tree


def build(
    kind: str,
    triangles: ArrayLike | PlacedTriangles,
    method: str | None = None,
    objects: Objects | None = None,
    **parameters: Any,
) -> Tree:
    method = choose_method(kind, method)
    chosen = KINDS[kind].defaults.changed(**parameters)
    builder = loaded_builder(kind, method)
    started = time.perf_counter()
    with np.errstate(all="ignore"):
        if not isinstance(triangles, PlacedTriangles):
            tree: Tree = builder.build(Soup.of(triangles, objects), method, chosen)
        elif KINDS[kind].uses_instances:
            tree = builder.build_instanced(triangles, method, chosen)
        else:
            tree = builder.build(Soup.of(triangles.listed(), objects), method, chosen)
    return tree.labelled(kind, method, time.perf_counter() - started, chosen)


@cache
def loaded_builder(kind: str, method: str) -> ModuleType:
    """The builder's module. It is run once on a single triangle, so that no build's time includes loading kernels."""
    builder = KINDS[kind].load_module()
    one_triangle = np.eye(3)[None]
    builder.build(Soup.of(one_triangle), method, KINDS[kind].defaults)
    return builder

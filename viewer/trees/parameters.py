"""What steers a builder."""

from typing import Any, NamedTuple

import numpy as np

from viewer.base.errors import SettingError


class Parameters(NamedTuple):
    """Each method reads only some of these; the registry says which."""

    leaf_size: int = 4
    max_depth: int = 0  # zero leaves it to the builder
    bins: int = 32
    node_cost: float = 1.0  # of one traversal step, where one triangle test costs 1
    overlap: float = 1e-5  # an SBVH tries a spatial split where children share more than this of the root's area
    density: float = 2.0  # a grid's cells for each triangle
    cells: int = 4  # a hybrid's coarse cells along its longest side
    sliver: float = 1e-6  # a BSP spares what crosses a plane by this share of the scene's size; less near fine detail
    tries: int = 5  # random orders to take the best of
    max_fragments: int = 40_000_000  # sheets that all cross each other need a cubic number, so a BSP gives up here

    def changed(self, **values: Any) -> "Parameters":
        for name, value in values.items():
            if name not in PARAMETER_RANGES:
                raise SettingError(f"there is no tree parameter {name!r}; choose from {', '.join(PARAMETER_RANGES)}")
            low, high = PARAMETER_RANGES[name]
            if not isinstance(value, int | float | np.number) or not low <= value <= high:
                raise SettingError(f"{name} must lie between {low} and {high}")
        return self._replace(**{name: type(getattr(self, name))(value) for name, value in values.items()})


PARAMETER_RANGES = {
    "leaf_size": (1, 4096),
    "max_depth": (0, 128),
    "bins": (2, 256),
    "node_cost": (0.0, 100.0),
    "overlap": (1e-8, 1.0),
    "density": (0.001, 64.0),
    "cells": (1, 32),
    "sliver": (1e-9, 1e-2),
    "tries": (1, 100),
    "max_fragments": (1, 100_000_000),
}

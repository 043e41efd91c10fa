"""The order in which a ray takes the children of a box. `records.ChildOrder` describes the choices."""

from typing import get_args

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.trees.records import ChildOrder


def check_child_order(order: ChildOrder) -> ChildOrder:
    if order not in get_args(ChildOrder):
        raise SettingError(f"there is no child order {order!r}; choose from {', '.join(get_args(ChildOrder))}")
    return order


def sorted_along_axes(children: Array, bounds: Array) -> tuple[Array, Array]:
    """Each node's children in order along the axis on which they spread most, and those axes."""
    inner = np.flatnonzero((children >= 0).any(axis=1))
    below = children[inner]
    with np.errstate(all="ignore"):
        centres = np.nan_to_num(bounds[:, 0] + bounds[:, 1])[below]  # doubled, which does not change their order
        centres[below < 0] = np.nan
        spread = np.fmax.reduce(centres, axis=1) - np.fmin.reduce(centres, axis=1)
    axes = np.zeros(len(children), np.int32)
    axes[inner] = np.argmax(spread, axis=1)

    along = np.take_along_axis(centres, axes[inner, None, None], axis=2)[..., 0]
    ordered = children.copy()
    ordered[inner] = np.take_along_axis(below, np.argsort(along, axis=1, kind="stable"), axis=1)
    return ordered, axes

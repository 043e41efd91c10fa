"""Finds the object that a triangle belongs to."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array, offsets
from viewer.base.errors import SettingError
from viewer.scene.draw_list import DrawList


class Location(NamedTuple):
    """Numbers in the scene's lists, with one entry for each triangle that was asked about. A miss has -1."""

    node: Array
    mesh: Array
    material: Array


def locate(draw_list: DrawList, parts: Array, triangles: ArrayLike) -> Location:
    """`triangles` count through those of `parts`, laid end to end. A negative number stands for a miss."""
    numbers = np.asarray(triangles)
    if numbers.size and numbers.dtype.kind not in "iu":
        raise SettingError(f"triangles are given by their numbers, not as {numbers.dtype}")
    starts = offsets(draw_list.face_counts(parts))
    if (numbers >= starts[-1]).any():
        raise SettingError(f"there is no triangle {numbers.max()}; the scene has {starts[-1]:,}")

    is_hit = numbers >= 0
    owners = parts[starts.searchsorted(numbers[is_hit], "right") - 1]
    distinct_nodes, inverse = np.unique(draw_list.part_node[owners], return_inverse=True)
    meshes = np.array([draw_list.nodes[node].mesh for node in distinct_nodes.tolist()], int)

    location = Location(*(np.full(numbers.shape, -1) for _ in Location._fields))
    location.node[is_hit] = draw_list.part_node[owners]
    location.mesh[is_hit] = meshes[inverse]
    location.material[is_hit] = draw_list.part_material[owners]
    return location

"""Which of the scene's objects each node of a small tree holds, so that the node can have its name and its colour."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import offsets
from viewer.rendering.hud.legend import Color, as_colors
from viewer.scene.draw_list import DrawList
from viewer.trees.tree import Tree

MOST_NODES = 63


class NodeObject(NamedTuple):
    name: str
    color: Color


def objects_in_nodes(tree: Tree, draw_list: DrawList) -> dict[int, NodeObject]:
    """For the nodes of a small tree whose triangles all come from one object, that object."""
    covers_the_scene = len(tree.soup.triangles) == draw_list.triangle_count
    if len(tree.children) > MOST_NODES or not covers_the_scene:
        return {}
    if len(np.unique(draw_list.part_node[draw_list.triangle_parts])) < 2:  # one name would tell no nodes apart
        return {}
    part_starts = offsets(draw_list.face_counts(draw_list.triangle_parts))
    found = {}
    for node, (first, count) in enumerate(zip(tree.first.tolist(), tree.count.tolist(), strict=True)):
        triangles = tree.items[first : first + count]
        parts = draw_list.triangle_parts[part_starts.searchsorted(triangles, "right") - 1]
        objects = set(draw_list.part_node[parts])
        if len(objects) == 1:
            name = draw_list.nodes[objects.pop()].name
            linear = np.clip(draw_list.materials[draw_list.part_material[parts[0]]].base_color[:3], 0, 1)
            found[node] = NodeObject(name, as_colors(linear[None] ** (1 / 2.2))[0])
    return found

"""Which parts of a scene are shown: those that the file makes visible, less those that the user hides."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.scene.draw_list import DrawList

#: A node's number, and the number of a primitive within that node's mesh.
PrimitiveOfNode = tuple[int, int]


class Subset(NamedTuple):
    """Some of a scene. A part belongs to it if it is below one of the nodes, or matches any other entry."""

    nodes: tuple[int, ...] = ()
    primitives: tuple[PrimitiveOfNode, ...] = ()
    materials: tuple[int, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not (self.nodes or self.primitives or self.materials)

    def mask(self, draw_list: DrawList) -> Array:
        """For each part, whether it belongs to the subset."""
        self._check(draw_list)
        belongs = np.isin(draw_list.part_node, draw_list.graph.below(self.nodes))
        belongs |= np.isin(draw_list.part_material, self.materials)
        if self.primitives:
            nodes, primitives = np.array(self.primitives, np.int64).T
            belongs |= np.isin(_paired(draw_list.part_node, draw_list.part_primitive), _paired(nodes, primitives))
        return belongs

    def _check(self, draw_list: DrawList) -> None:
        for node in (*self.nodes, *(node for node, _ in self.primitives)):
            _check_node(draw_list, node)
        for node, primitive in self.primitives:
            mesh = draw_list.nodes[node].mesh
            count = 0 if mesh is None else len(draw_list.meshes[mesh].primitives)
            if primitive >= count:
                raise SettingError(f"there is no primitive {primitive} on node {node}; it has {count or 'none'}")
        last = len(draw_list.materials) - 1
        for material in self.materials:
            if material > last:
                raise SettingError(f"there is no material {material}; the last is {last}")


class Visibility(NamedTuple):
    hide: Subset = Subset()
    only: Subset = Subset()  # An empty one leaves everything on show.
    unhide: tuple[int, ...] = ()  # Nodes to show although the file marks them as invisible.

    def applied_to(self, draw_list: DrawList, invisible: Collection[int]) -> DrawList:
        """What is left of a whole draw list. `invisible` has the nodes that the file hides at the moment."""
        for node in self.unhide:
            _check_node(draw_list, node)
        hidden_by_file = set(invisible).difference(self.unhide)
        hidden = self.hide._replace(nodes=(*self.hide.nodes, *hidden_by_file))
        if hidden.is_empty and self.only.is_empty:
            return draw_list
        shown = ~hidden.mask(draw_list)
        if not self.only.is_empty:
            shown &= self.only.mask(draw_list)
        # Isolating something leaves the lights on, or it would look different on its own.
        unlit_nodes = set(draw_list.graph.below(hidden.nodes))
        return draw_list.restricted_to(shown, unlit_nodes)


def _check_node(draw_list: DrawList, node: int) -> None:
    if node >= len(draw_list.nodes):
        raise SettingError(f"there is no node {node}; the file has {len(draw_list.nodes)}")


def _paired(nodes: Array, primitives: Array) -> Array:
    """One number for each pair, so that pairs can be looked up together."""
    return np.asarray(nodes << 32 | primitives)

"""A level's potentially visible sets (PVS): for each part of its empty space, what might be seen from there.

After Teller and Séquin, "Visibility Preprocessing for Interactive Walkthroughs" (1991), in the form that Quake gave it.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.scene.draw_list import DrawList


class VisibleSets(NamedTuple):
    """A BSP whose leaves are solid or empty. Each empty leaf is in a *cluster*, and each cluster has a set.

    The first four arrays have a row for each node, numbered as in the scene's own tree. A *surface* is a primitive of
    one of the scene's meshes.
    """

    planes: Array  # (normal, offset), in an inner node
    children: Array  # behind, then in front; -1 in a leaf
    clusters: Array  # negative in a solid leaf and in an inner node
    boxes: Array  # of the leaves
    #: Bit j of row i is set if cluster j might be seen from cluster i. None if the sets were never computed.
    bits: Array | None
    # Pairs of an empty leaf and a surface that shows in it.
    listing_leaves: Array
    listed_surfaces: Array
    first_surface: Array  # of each of the scene's nodes that has a mesh, and lastly the number of surfaces

    @property
    def empty_leaves(self) -> Array:
        """A mask over the nodes."""
        return np.asarray(self.clusters >= 0)

    def leaf_at(self, point: Array) -> int:
        homogeneous = np.append(point, 1.0)
        node = 0
        while self.children[node, 0] >= 0:
            in_front = self.planes[node] @ homogeneous > 0
            node = int(self.children[node, int(in_front)])
        return node

    def leaves_seen_from(self, leaf: int) -> Array:
        """A mask over the nodes. From inside a wall, or from outside the level, anything might be seen."""
        cluster = self.clusters[leaf]
        if cluster < 0 or self.bits is None:
            return self.empty_leaves
        seen_clusters = np.unpackbits(self.bits[cluster], bitorder="little").astype(bool)
        seen_clusters[cluster] = True
        return np.asarray(self.empty_leaves & seen_clusters[np.maximum(self.clusters, 0)])

    def parts_in(self, leaves: Array, draw_list: DrawList) -> Array:
        """A mask of the parts that some leaves list. Those that no leaf lists, such as doors, are always in it."""
        is_drawn = np.ones(self.first_surface[-1], bool)
        is_drawn[self.listed_surfaces] = False
        is_drawn[self.listed_surfaces[leaves[self.listing_leaves]]] = True
        return np.asarray(is_drawn[self.first_surface[draw_list.part_node] + draw_list.part_primitive])

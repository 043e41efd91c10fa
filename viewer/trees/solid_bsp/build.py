"""Builds a solid BSP: first a tree of planes that separates the objects' boxes, then the triangles of its leaves."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import kernel
from viewer.base.simd import WIDTH, less_equal, load, store
from viewer.base.tables import enlarged
from viewer.trees.geometry.aabb import HIGH
from viewer.trees.parameters import Parameters
from viewer.trees.planetree.cells import cell_boxes
from viewer.trees.solid_bsp.clusters import Clusters
from viewer.trees.solid_bsp.tree import SolidBsp
from viewer.trees.soup import Soup

_ALL_LANES = (1 << WIDTH) - 1

restore = SolidBsp.from_tables


def build(soup: Soup, method: str, parameters: Parameters) -> SolidBsp:
    clusters = Clusters.of(soup, parameters.leaf_size)
    nodes, planes, leaf_clusters = clusters.builder(parameters).build()
    cells = cell_boxes(nodes, planes, soup.box)
    items = _fill_leaves(nodes, leaf_clusters, cells, clusters)
    return SolidBsp(soup, nodes, planes, items, slack=0.0)


@kernel
def _fill_leaves(nodes: Array, leaf_clusters: Array, cells: Array, clusters: Clusters) -> Array:
    """Return the triangles of each leaf's clusters whose boxes touch its cell, and point the nodes at them."""
    items = np.empty(16, np.int32)
    item_count = 0
    limits = np.empty((1, WIDTH), np.float32)
    store(limits, 0, 0.0)
    for node in range(len(nodes)):
        # A box touches the cell if low <= cell's high and -high <= -(cell's low), which is one comparison of lanes.
        for axis in range(3):
            limits[0, axis] = cells[node, 1, axis]
            limits[0, HIGH + axis] = -cells[node, 0, axis]
        first_item = item_count
        first_cluster = nodes[node]["first"]
        cluster_count = nodes[node]["count"]
        for cluster in leaf_clusters[first_cluster : first_cluster + cluster_count]:
            start = clusters.starts[cluster]
            end = clusters.starts[cluster + 1]
            if item_count + end - start > len(items):
                items = enlarged(items, item_count + end - start)
            for row in range(start, end):
                touches_cell = less_equal(load(clusters.boxes, row), load(limits, 0)) == _ALL_LANES
                items[item_count] = clusters.triangles[row]
                item_count += touches_cell
        if cluster_count > 0 and item_count == first_item:
            # A leaf deep inside a box touches no triangle. It keeps the last one written, to show that it is solid.
            item_count += 1
        nodes[node]["first"] = first_item
        nodes[node]["count"] = item_count - first_item
    return items[:item_count].copy()

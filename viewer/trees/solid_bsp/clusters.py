"""The boxes that a solid BSP is built over."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.bvh.lbvh import morton_order
from viewer.trees.geometry.aabb import triangle_boxes
from viewer.trees.kd.top_down import NEAREST_FACE, KdBuilder
from viewer.trees.parameters import Parameters
from viewer.trees.soup import Soup


class Clusters(NamedTuple):
    """Groups of triangles that each count as one solid box.

    An object is one cluster. If it has too many triangles for a leaf, it is cut into runs along the Morton curve.
    """

    starts: Array  # cluster k has the rows from starts[k] to starts[k + 1] of the other two arrays
    triangles: Array  # their numbers
    boxes: Array  # of those triangles

    @classmethod
    def of(cls, soup: Soup, max_size: int) -> "Clusters":
        boxes = triangle_boxes(soup)
        owners = soup.owners()  # already in rising order
        order, _ = morton_order(soup, boxes)
        order = order[np.argsort(owners[order], kind="stable")]
        rank_in_object = np.arange(len(order)) - owners.searchsorted(owners)
        starts = np.flatnonzero(rank_in_object % max_size == 0)
        return cls(np.append(starts, len(order)), soup.usable[order], boxes[order])

    def builder(self, parameters: Parameters) -> KdBuilder:
        """A builder that splits until each leaf has at most one cluster."""
        cluster_boxes = np.minimum.reduceat(self.boxes, self.starts[:-1]) if len(self.boxes) else self.boxes
        numbers = np.arange(len(cluster_boxes), dtype=np.int32)
        no_triangles = np.empty((0, 3, 3))
        return KdBuilder.of(no_triangles, cluster_boxes, numbers, NEAREST_FACE, parameters._replace(leaf_size=1))

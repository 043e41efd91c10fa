"""The groups of kernels that work on meshes and their buffers."""

import numpy as np

from viewer.rendering.geometry.batches import CLUSTERED_TRIANGLES, make_batches, optimized
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.trees.tree import Tree
from viewer.views.kernels import FeatureKernels


def _optimize_a_clustered_mesh(_pose: Pose, _tree: Tree | None) -> None:
    """Only a large mesh is split into clusters."""
    large = Scene.from_triangles(np.zeros((2 * CLUSTERED_TRIANGLES, 3, 3)))
    optimized(make_batches(large.draw_list()))


#: The default triangle order, which every scene gets.
BUFFER_KERNELS = FeatureKernels("buffers", extra_calls=_optimize_a_clustered_mesh, low_priority=True)
#: The other triangle orders, strips and fans, and the simulated vertex cache.
TRIANGLE_ORDER_KERNELS = FeatureKernels(
    "triangle-orders", {"explain": "misses", "cache_model": "lru", "primitive": "strips"}
)
#: Welding, adjacency and smooth normals.
TOPOLOGY_KERNELS = FeatureKernels("topology", {"explain": "adjacency", "normals": "smooth"})

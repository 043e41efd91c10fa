"""The groups of kernels that work on meshes and their buffers."""

import numpy as np

from viewer.rendering.geometry.batches import CLUSTERED_TRIANGLES, make_batches, optimized, with_occlusion_culling
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.trees.tree import Tree
from viewer.views.kernels import FeatureKernels


def _optimize_a_large_mesh(_pose: Pose, _tree: Tree | None) -> None:
    """Only a large mesh is split into clusters, and ordered on several cores."""
    from viewer.mesh.optimize import THREADED_TRIANGLES

    triangle_count = max(2 * CLUSTERED_TRIANGLES, THREADED_TRIANGLES)
    large = Scene.from_triangles(np.random.default_rng(0).random((triangle_count, 3, 3)))
    with_occlusion_culling(optimized(make_batches(large.draw_list())))


def _time_a_tiled_array(_pose: Pose, _tree: Tree | None) -> None:
    from viewer.base.locality import compare_with_row_major

    compare_with_row_major(dimensions=2, tile=4)


#: The default triangle order, which every scene gets.
BUFFER_KERNELS = FeatureKernels("buffers", extra_calls=_optimize_a_large_mesh, low_priority=True)
#: The other triangle orders, strips and fans, and the simulated vertex cache.
TRIANGLE_ORDER_KERNELS = FeatureKernels(
    "triangle-orders", {"explain": "misses", "cache_model": "lru", "primitive": "strips"}
)
#: Welding, adjacency, connected components and smooth normals.
TOPOLOGY_KERNELS = FeatureKernels(
    "topology", {"explain": "adjacency", "normals": "smooth"}, variations=[{"explain": "topology"}]
)
#: Timing reads from a tiled array.
TILE_KERNELS = FeatureKernels("tiles", extra_calls=_time_a_tiled_array)

"""The figures of a two-level tree. Each bottom tree is measured once, however many instances it has."""

from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import kernel
from viewer.trees.analysis import metrics
from viewer.trees.analysis.costs import Costs
from viewer.trees.placed import PlacedTriangles
from viewer.trees.tlas.levels import Levels

#: Boxes overlap if they share more than this much of their coordinates' size, so that tiles which touch do not.
TOUCHING = 1e-6


def counts(levels: Levels) -> dict[str, int]:
    placed, top, forest = levels
    bottom = _bottom_nodes(levels)
    leaves = _leaves(levels)
    return {
        "triangles": len(placed),
        "instances": len(placed.mesh_of),
        "meshes": len(forest.roots),
        "stored_triangles": len(placed.stored),
        "nodes": len(top.depth_first.order) + len(placed.mesh_of) + len(bottom),
        "top_nodes": len(top.depth_first.order),
        "leaves": len(leaves),
        "depth": int(_leaf_depths(levels).max(initial=len(top.levels) - 1)),
        "references": int(forest.tree.count.sum()),
        "largest_leaf": int(forest.tree.count[leaves].max(initial=0)),
    }


def quality(levels: Levels, costs: Costs) -> dict[str, Any]:
    """The overlap of siblings is that of the top tree. The EPO is not estimated."""
    placed, top, forest = levels
    dfs = forest.tree.depth_first
    leaves = _leaves(levels)
    with np.errstate(all="ignore"):
        cost = sah_cost(levels, costs)
        overlap = np.where(top.depth_first.size > 1, top.areas, 0) @ top.sibling_overlap / top.areas[0]
    return {
        "sah_cost": cost if np.isfinite(cost) else None,
        "epo": None,
        "sibling_overlap": float(overlap) if np.isfinite(overlap) else None,
        "instance_overlap": float(overlapping_instances(placed).sum() / max(len(placed.mesh_of), 1)),
        "sah_node_cost": costs.node,
        "sah_triangle_cost": costs.triangle,
        "duplicates": len(dfs.references) - int(np.count_nonzero(np.bincount(dfs.references))),
        "leaves_by_depth": np.bincount(_leaf_depths(levels)).tolist(),
        "leaves_by_size": np.bincount(np.minimum(forest.tree.count[leaves], metrics.LARGEST_COUNTED_SIZE)).tolist(),
    }


def sah_cost(levels: Levels, costs: Costs) -> float:
    """Entering an instance costs as much as a step through a node. A bottom box counts with its area in the world."""
    placed, top, forest = levels
    top_cost = metrics.visit_costs(top, Costs(costs.node, costs.node))
    total = np.where(top_cost > 0, top.areas, 0) @ top_cost

    # A transform scales all the faces that are normal to one axis alike. So three sums for each mesh are enough.
    dfs = forest.tree.depth_first
    node_costs = metrics.visit_costs(forest.tree, costs)[dfs.order, None]
    sides = np.diff(forest.tree.bounds[dfs.order].astype(float), axis=1)[:, 0]
    face_areas = 2 * sides[:, [1, 2, 0]] * sides[:, [2, 0, 1]]
    before = np.cumsum(np.vstack([np.zeros(3), np.where(node_costs > 0, face_areas * node_costs, 0)]), axis=0)
    starts = dfs.place[forest.roots]
    mesh_sums = before[starts + dfs.size[forest.roots]] - before[starts]

    axes = placed.matrices[:, :3]
    face_scales = np.linalg.norm(np.cross(axes[:, [1, 2, 0]], axes[:, [2, 0, 1]]), axis=2)
    total += (mesh_sums[placed.mesh_of] * face_scales).sum()
    return float(total / top.areas[0])


def overlapping_instances(placed: PlacedTriangles) -> Array:
    """For each instance, the number of others whose boxes overlap its own. A ray there has to enter them all."""
    usable = np.flatnonzero(np.isfinite(placed.boxes).all(axis=(1, 2)) & (placed.counts > 0))
    boxes = placed.boxes[usable]
    overlaps = np.zeros(len(placed.boxes), np.int64)
    if len(usable):
        # Sweeping along the axis on which the boxes spread most leaves the fewest pairs to test.
        axis = int(np.argmax(np.ptp(boxes[:, 0], axis=0)))
        margins = np.minimum(TOUCHING * np.abs(boxes).max(axis=1), np.ptp(boxes, axis=1) / 4)
        shrunk = boxes + margins[:, None] * [[1], [-1]]
        order = np.argsort(shrunk[:, 0, axis], kind="stable")
        overlaps[usable[order]] = _sweep(shrunk[order], axis)
    return overlaps


@kernel
def _sweep(boxes: Array, sorted_axis: int) -> Array:
    overlaps = np.zeros(len(boxes), np.int64)
    for one in range(len(boxes)):
        for other in range(one + 1, len(boxes)):
            if boxes[other, 0, sorted_axis] > boxes[one, 1, sorted_axis]:
                break
            meet = True
            for axis in range(3):
                meet &= max(boxes[one, 0, axis], boxes[other, 0, axis]) <= min(
                    boxes[one, 1, axis], boxes[other, 1, axis]
                )
            overlaps[one] += meet
            overlaps[other] += meet
    return overlaps


def _bottom_nodes(levels: Levels) -> Array:
    order = levels.forest.tree.depth_first.order
    return np.asarray(order[(order >= 1) & (order <= levels.forest.size)])


def _leaves(levels: Levels) -> Array:
    bottom = _bottom_nodes(levels)
    return np.asarray(bottom[levels.forest.tree.depth_first.is_leaf[bottom]])


def _leaf_depths(levels: Levels) -> Array:
    """The depth of each bottom leaf under the deepest instance of its mesh."""
    placed, top, forest = levels
    dfs = forest.tree.depth_first
    root_depths = np.zeros(len(forest.roots), np.int64)
    np.maximum.at(root_depths, placed.mesh_of[top.depth_first.references], top.depth[top.depth_first.holders] + 2)

    # In depth-first order, a bottom tree is one unbroken run of nodes.
    shifts = np.zeros(len(dfs.order), np.int64)
    for root, depth in zip(forest.roots.tolist(), root_depths.tolist(), strict=True):
        shifts[dfs.place[root] : dfs.place[root] + dfs.size[root]] = depth - forest.tree.depth[root]
    leaves = _leaves(levels)
    return np.asarray(forest.tree.depth[leaves] + shifts[dfs.place[leaves]])

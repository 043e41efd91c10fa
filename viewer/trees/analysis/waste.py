"""Finds what makes a tree slow without making it wrong. These are remarks, and never count as faults."""

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.analysis.blame import AXES, SIDES
from viewer.trees.analysis.faults import Fault
from viewer.trees.analysis.fitted import OUTWARDS, fitted_boxes
from viewer.trees.analysis.metrics import visit_costs
from viewer.trees.hierarchy import Hierarchy, box_areas
from viewer.trees.kinds import KINDS

#: Boxes are called loose when they raise the SAH cost by this factor. Padding and quantisation stay below it.
LOOSE_COST = 1.25
#: A side of a box is loose when its gap is this share of the longest side of what the box holds.
LOOSE_GAP = 0.1
#: A leaf with more triangles than this is huge, unless the builder was asked for such leaves.
HUGE_LEAF = 64
#: A tree is called costly when its SAH cost is this many times that of Sapwood's own BVH.
COSTLY = 2.0
#: FLT_MIN and DBL_MIN are the smallest positive numbers, and are below this.
NEARLY_ZERO = 1e-37


def huge_leaves(tree: Hierarchy, leaf_size: int) -> list[Fault]:
    """`leaf_size` is what the builder was asked for, or 0 if that is not known."""
    limit = max(HUGE_LEAF, leaf_size)
    huge = np.flatnonzero(tree.depth_first.is_leaf & (tree.count > limit))
    if not len(huge):
        return []
    largest = int(huge[np.argmax(tree.count[huge])])
    leaves = "1 leaf holds" if len(huge) == 1 else f"{len(huge):,} leaves hold"
    message = f"{leaves} over {limit:,} triangles; the largest is node {largest}, with {tree.count[largest]:,}"
    return [Fault("huge leaf", message, largest, alike=len(huge))]


def waste_in_boxes(tree: Hierarchy) -> list[Fault]:
    """For a box tree from another builder: empty leaves, loose boxes, and a cost that Sapwood's own BVH would beat."""
    remarks = _empty_leaves(tree)
    if not tree.depth_first.held[0]:
        return remarks
    fitted = fitted_boxes(tree)
    cost = _weighted_area(tree, tree.boxes)
    fitted_cost = _weighted_area(tree, fitted)
    if not np.isfinite(cost) or not fitted_cost > 0:
        return remarks

    if cost > LOOSE_COST * fitted_cost:
        remarks += _loose_boxes(tree, fitted, cost / fitted_cost)
    kind = KINDS["bvh"]
    own = kind.load_module().build(tree.soup, kind.methods[0], kind.defaults)
    own_cost = _weighted_area(own, own.boxes)
    if cost > COSTLY * own_cost > 0:
        # The ratio is the product of what the boxes add to the splits, and what the splits add to Sapwood's.
        cause = "loose boxes" if cost / fitted_cost > fitted_cost / own_cost else "poor splits"
        message = f"the SAH cost is {_times(cost / own_cost)} that of Sapwood's BVH, mostly because of {cause}"
        remarks.append(Fault("high cost", message, amount=cost / own_cost))
    return remarks


def _times(ratio: float) -> str:
    """A box that reaches to FLT_MAX gives a ratio with some eighty digits."""
    return f"{ratio:,.1f} times" if ratio < 1e6 else f"{ratio:.2g} times"


def _weighted_area(tree: Hierarchy, boxes: Array) -> float:
    """The SAH cost before it is divided by the root's area, because a root that is too large would flatter it."""
    costs = visit_costs(tree)
    counted = (costs > 0) & (tree.depth_first.held > 0)
    return float(box_areas(boxes[counted]) @ costs[counted])


def _empty_leaves(tree: Hierarchy) -> list[Fault]:
    """Only those that a ray can enter are counted. The unused slots of a wide node have inside-out boxes."""
    can_be_entered = (tree.boxes[:, 0] <= tree.boxes[:, 1]).all(axis=1)
    empty = np.flatnonzero(tree.depth_first.is_leaf & (tree.count == 0) & can_be_entered)
    if not len(empty):
        return []
    leaves = "1 leaf holds" if len(empty) == 1 else f"{len(empty):,} leaves hold"
    message = f"{leaves} no triangles; the first is node {empty[0]}"
    return [Fault("empty leaf", message, int(empty[0]), alike=len(empty))]


def _loose_boxes(tree: Hierarchy, fitted: Array, cost_ratio: float) -> list[Fault]:
    nodes = np.flatnonzero(np.isfinite(fitted).all(axis=(1, 2)))
    gaps = (tree.boxes[nodes] - fitted[nodes]) * OUTWARDS
    sizes = np.ptp(fitted[nodes], axis=1).max(axis=1)
    is_loose = gaps > LOOSE_GAP * sizes[:, None, None]
    loose = np.flatnonzero(is_loose.any(axis=(1, 2)))
    if not len(loose):
        is_loose = gaps > 0
        loose = np.flatnonzero(is_loose.any(axis=(1, 2)))

    sides = [SIDES[side] + AXES[axis] for side, axis in np.argwhere(is_loose.any(axis=0))]
    where = "on all sides" if len(sides) == 6 else f"at {', '.join(sides)}"
    boxes = "1 box is" if len(loose) == 1 else f"{len(loose):,} boxes are"
    message = f"{boxes} too large {where}, which makes the SAH cost {_times(cost_ratio)} that of tight boxes"
    walls = (tree.boxes[nodes] + tree.soup.origin)[is_loose]
    if (np.abs(walls) < NEARLY_ZERO).all():
        only_maxima = not is_loose[:, 0].any()
        start = "maxima start at FLT_MIN or 0 in place of -FLT_MAX" if only_maxima else "boxes start at 0, not empty"
        message += f"; those sides all lie at 0, as when {start}"

    added_area = box_areas(tree.boxes[nodes[loose]]) - box_areas(fitted[nodes[loose]])
    worst = loose[np.argmax(added_area)]
    side, axis = np.unravel_index(np.argmax(gaps[worst]), (2, 3))
    highest = nodes[loose[np.argmin(tree.depth[nodes[loose]])]]
    remark = Fault(
        "loose boxes",
        message,
        int(nodes[worst]),
        alike=len(loose),
        axis=AXES[axis],
        side=SIDES[side],
        amount=float(gaps[worst, side, axis]),
        blame=int(highest),
    )
    return [remark]

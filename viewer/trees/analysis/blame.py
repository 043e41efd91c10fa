"""Says where a box falls short of what it should hold, and which node is the first to do so."""

import numpy as np

from viewer.base.arrays import Array, enclosing_box
from viewer.trees.analysis.faults import Fault
from viewer.trees.analysis.fitted import OUTWARDS
from viewer.trees.hierarchy import Hierarchy

SIDES = "-+"
AXES = "xyz"
#: A large triangle can have thousands of holders, and only the nearest can be meant.
HOLDERS_TRIED = 32


def with_shortfall(fault: Fault, tree: Hierarchy, node: int, contents: Array) -> Fault:
    """Add to a fault the side on which the box `contents` reaches farthest out of a node's box, and by how much."""
    overhangs = np.nan_to_num((contents - tree.boxes[node]) * OUTWARDS, nan=-np.inf, posinf=-np.inf)
    side, axis = np.unravel_index(np.argmax(overhangs), overhangs.shape)
    amount = float(overhangs[side, axis])
    if amount <= 0:
        return fault
    message = f"{fault.message} by {amount:.3g} in {SIDES[side]}{AXES[axis]}"
    return fault._replace(message=message, axis=AXES[axis], side=SIDES[side], amount=amount)


def with_blame(fault: Fault, tree: Hierarchy, contents: Array, tolerance: float) -> Fault:
    """Add the highest node above the fault's own that cuts off the box `contents` on the fault's side."""
    if fault.node is None or fault.axis is None or fault.side is None:
        return fault
    side = SIDES.index(fault.side)
    axis = AXES.index(fault.axis)
    path = tree.path_to(fault.node)
    overhangs = (contents[side, axis] - tree.boxes[path, side, axis]) * OUTWARDS[side]
    too_small = np.flatnonzero(overhangs > tolerance)
    if not len(too_small):
        return fault._replace(blame=fault.node)  # nothing is cut off, so the node's own box is too large

    depth = int(too_small[0])
    if not tree.overlaps:
        depth = max(depth - 1, 0)  # the wall of a cell is the splitting plane of its parent
    blame = path[depth]
    if blame == fault.node:
        return fault._replace(blame=blame)
    return fault._replace(blame=blame, message=f"{fault.message}; the highest node to blame is {blame}")


def by_likelihood(tree: Hierarchy, holders: list[int], point: Array) -> list[int]:
    """Puts first the holder that should have covered a point: the one that the point gets farthest towards.

    `holders` come nearest first. In a tree of cells, the nearest may lie across a splitting plane that is right.
    """

    def depth_reached(holder: int) -> int:
        boxes = tree.boxes[tree.path_to(holder)]
        contains = ((boxes[:, 0] <= point) & (point <= boxes[:, 1])).all(axis=1)
        return int(np.logical_and.accumulate(contains).sum())

    if tree.overlaps:
        return holders
    return sorted(holders[:HOLDERS_TRIED], key=depth_reached, reverse=True) + holders[HOLDERS_TRIED:]


def box_below(tree: Hierarchy, node: int) -> Array:
    """The AABB of the triangles below a node, as far as they lie within the node's own box."""
    whole = enclosing_box(tree.soup.triangles[tree.depth_first.triangles_below(node)])
    low, high = tree.boxes[node]
    return np.asarray(np.fmin(np.fmax(whole, low), high))

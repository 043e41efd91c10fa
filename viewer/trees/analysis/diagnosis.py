"""Sums up thousands of faults in a few sentences that point at the slip in the builder."""

from collections.abc import Sequence

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.analysis.blame import AXES, SIDES
from viewer.trees.analysis.faults import Diagnosis, Fault
from viewer.trees.analysis.fitted import OUTWARDS, fitted_boxes
from viewer.trees.analysis.validation import rounding_tolerances
from viewer.trees.analysis.waste import huge_leaves, waste_in_boxes
from viewer.trees.hierarchy import Hierarchy

#: The kinds of fault that a box which is too small gives.
SHORTFALLS = ("triangle not covered", "child outside parent")
#: Amounts within this factor of each other are reported as one.
SAME_AMOUNT = 1.02


def diagnose(tree: Hierarchy, faults: list[Fault], is_imported: bool, leaf_size: int) -> Diagnosis:
    """`leaf_size` is what the builder was asked for, or 0 if that is not known."""
    with np.errstate(all="ignore"):
        remarks = [*tree.remarks, *huge_leaves(tree, leaf_size)]
        if is_imported and tree.overlaps:
            remarks += waste_in_boxes(tree)
        shortfalls = [fault for fault in faults if fault.kind in SHORTFALLS]
        short_boxes = _short_boxes(tree) if shortfalls else None

    if short_boxes is None:
        return summarize(faults, remarks)
    others = [fault for fault in faults if fault.kind not in SHORTFALLS]
    return Diagnosis([short_boxes, *summarize(others, remarks).findings], faults, remarks)


def summarize(faults: list[Fault], remarks: Sequence[Fault]) -> Diagnosis:
    """A finding for each kind of fault, made from the listed faults alone."""
    by_kind: dict[str, list[Fault]] = {}
    for fault in faults:
        by_kind.setdefault(fault.kind, []).append(fault)
    return Diagnosis([_finding_of(alike) for alike in by_kind.values()], faults, list(remarks))


def _finding_of(alike: list[Fault]) -> Fault:
    first = alike[0]
    if first.alike == 1:
        return first
    sides = {f"{fault.side}{fault.axis}" for fault in alike}
    is_one_side = first.axis is not None and len(sides) == 1 and len(alike) == first.alike
    where = f", all at {sides.pop()}" if is_one_side else ""
    return first._replace(message=f"{first.kind} ({first.alike:,} in all{where}); for example, {first.message}")


def _short_boxes(tree: Hierarchy) -> Fault | None:
    """One finding for all the nodes that fall short of the triangles below them, or None if there are none."""
    fitted = fitted_boxes(tree)
    nodes = np.flatnonzero(np.isfinite(fitted).all(axis=(1, 2)) & np.isfinite(tree.boxes).all(axis=(1, 2)))
    overhangs = (fitted[nodes] - tree.boxes[nodes]) * OUTWARDS
    is_short = overhangs > rounding_tolerances(tree, fitted[nodes])[:, None, None]
    short = np.flatnonzero(is_short.any(axis=(1, 2)))
    if not len(short):
        return None

    highest = short[np.argmin(tree.depth[nodes[short]])]
    side, axis = np.unravel_index(np.argmax(overhangs[highest]), (2, 3))
    node = int(nodes[highest])
    # The wall of a cell is the splitting plane of its parent.
    blame = node if tree.overlaps else max(int(tree.parent[node]), 0)

    one, many = ("box", "boxes") if tree.overlaps else ("cell", "cells")
    subject = f"1 {one} is" if len(short) == 1 else f"{len(short):,} {many} are"
    message = f"{subject} {_short_sides(is_short)}, {_amounts(overhangs[is_short])}"
    message += f"; the highest node to blame is {blame}, at depth {tree.depth[blame]}"
    amount = float(overhangs[highest, side, axis])
    return Fault(
        "short boxes", message, blame, alike=len(short), axis=AXES[axis], side=SIDES[side], amount=amount, blame=blame
    )


def _short_sides(is_short: Array) -> str:
    """`is_short` has the shape (nodes, 2, 3)."""
    counts = is_short.sum(axis=0)
    sides = {SIDES[side] + AXES[axis]: int(counts[side, axis]) for side, axis in np.argwhere(counts)}
    if len(sides) == 6:
        return "short, and no side is spared"
    if is_short.any(axis=(1, 2)).sum() == 1:
        return f"short at {', '.join(sides)}"
    if len(sides) == 1:
        return f"all short at {next(iter(sides))}"
    return "short: " + ", ".join(f"{count:,} at {side}" for side, count in sides.items())


def _amounts(amounts: Array) -> str:
    if amounts.max() <= SAME_AMOUNT * amounts.min():
        return f"by {amounts.mean():.3g}"
    return f"by up to {amounts.max():.3g}"

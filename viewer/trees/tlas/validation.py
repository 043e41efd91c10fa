"""Finds what is wrong with a two-level tree: in its bottom trees, in its top tree, and in its instances' transforms.

Each level is validated as the box tree that it is. What joins them is checked here: an instance, as its transform
places it, has to lie inside the top leaf that holds it.
"""

import re
from collections.abc import Callable, Iterable

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.trees.analysis.blame import AXES, SIDES
from viewer.trees.analysis.diagnosis import summarize
from viewer.trees.analysis.faults import Diagnosis, Fault, listed, merged
from viewer.trees.analysis.fitted import OUTWARDS
from viewer.trees.analysis.validation import rounding_tolerances
from viewer.trees.kinds import Source
from viewer.trees.placed import are_invertible, transformed_boxes
from viewer.trees.tlas.levels import Levels
from viewer.trees.trace.brute_force_placed import exact_box
from viewer.trees.tree import Tree

TRANSFORM = "instance transform"
#: A top leaf is loose if it passes the boxes of its instances by this share of its longest side.
LOOSE_GAP = 0.05
#: The cause is looked for in this many of the instances that do not fit.
EXPLAINED = 20


def diagnose(tree: Tree, levels: Levels) -> Diagnosis:
    is_imported = tree.source is Source.IMPORTED
    with np.errstate(all="ignore"):
        bottom = levels.forest.tree.diagnose()
        joining = _lost_instances(levels) + _misplaced_instances(tree, levels)
        remarks: list[Fault] = []
        if is_imported:
            loose_faults, remarks = _loose_leaves(levels)
            joining += _unusable_transforms(levels) + loose_faults
        # What is said of the top tree's triangles is about the stand-ins, and the checks above replace it.
        top = [fault for fault in levels.top.validate() if fault.triangle is None]

    above = _by_kind([tree.cut_faults, _in_top(levels, top), joining])
    return Diagnosis(
        findings=summarize(above, ()).findings + _in_bottom(levels, bottom.findings),
        faults=_by_kind([above, _in_bottom(levels, bottom.faults)]),
        remarks=[*tree.remarks, *remarks, *_in_top(levels, levels.top.remarks), *_in_bottom(levels, bottom.remarks)],
    )


def _by_kind(lists: Iterable[Iterable[Fault]]) -> list[Fault]:
    """One list, in which the faults of a kind stand together and are counted together."""
    groups: dict[str, dict[tuple[int, int], list[Fault]]] = {}
    for number, faults in enumerate(lists):
        for fault in faults:
            groups.setdefault(fault.kind, {}).setdefault((number, fault.alike), []).append(fault)
    return [fault for of_a_kind in groups.values() for fault in merged(*of_a_kind.values())]


def _in_top(levels: Levels, faults: Iterable[Fault]) -> list[Fault]:
    """Faults of the top tree alone, as faults of the whole. Their words keep the top tree's own numbers."""

    def of_top(node: int | None) -> int | None:
        return None if node is None else int(levels.of_top(np.array(node)))

    return [
        fault._replace(
            message=f"in the top tree, {fault.message.replace('triangle', 'instance')}",
            node=of_top(fault.node),
            blame=of_top(fault.blame),
        )
        for fault in faults
    ]


def _in_bottom(levels: Levels, faults: Iterable[Fault]) -> list[Fault]:
    """Faults of the forest, as faults of the whole. Each is shown in the first instance that it affects."""
    placed, _, forest = levels
    _, first_instances = np.unique(placed.mesh_of, return_index=True)
    found = []
    for fault in faults:
        if fault.node is not None and forest.is_joint(fault.node):
            fault = fault._replace(node=None)
        if fault.blame is not None and forest.is_joint(fault.blame):
            fault = fault._replace(blame=fault.node)
        if re.search(rf"(node|parent|child|blame is) {forest.size}\b", fault.message):
            fault = fault._replace(message=f"{fault.message} (node {forest.size} here is bottom node 0)")

        copies = placed.number_of(first_instances, -1 if fault.triangle is None else fault.triangle)
        if not (copies >= 0).any():
            found.append(fault._replace(triangle=None, ray=None))
            continue
        mesh = int(np.argmax(copies >= 0))
        matrix = placed.matrices[first_instances[mesh]]
        ray = None
        if fault.ray:
            with np.errstate(all="ignore"):
                origin, direction = np.reshape(fault.ray, (2, 3)) @ matrix[:3]
                ray = (*(origin + matrix[3]).tolist(), *direction.tolist())
        found.append(fault._replace(triangle=int(copies[mesh]), ray=ray))
    return found


def _about(levels: Levels, kind: str, what: str) -> Callable[[int], Fault]:
    return lambda instance: Fault(
        kind, f"{levels.placed.label(instance)} {what}", levels.first_instance_node + instance
    )


def _lost_instances(levels: Levels) -> list[Fault]:
    placed, top, _ = levels
    is_held = np.bincount(top.depth_first.references, minlength=len(placed.mesh_of)) > 0
    lost = np.flatnonzero(~is_held & (placed.counts > 0) & are_invertible(placed.matrices))
    return listed(lost, _about(levels, "lost instance", "is in no leaf of the top tree"))


def _unusable_transforms(levels: Levels) -> list[Fault]:
    unusable = np.flatnonzero(~are_invertible(levels.placed.matrices))
    what = "has a transform that is singular or not finite, so no ray can enter it"
    return listed(unusable, _about(levels, "singular transform", what))


def _leaf_boxes(levels: Levels) -> tuple[Array, Array]:
    """For each instance, a top node that holds it or else -1, and the box in world space round all that do."""
    placed, top, _ = levels
    instances = top.depth_first.references
    holders = top.depth_first.holders
    leaves = np.full(len(placed.mesh_of), -1)
    leaves[instances] = holders
    outwards = np.full((len(leaves), 2, 3), -np.inf)
    np.maximum.at(outwards, instances, (top.bounds[holders] + top.soup.origin) * OUTWARDS)
    return leaves, outwards * OUTWARDS


def _tolerances(levels: Levels) -> Array:
    """A tracer transforms its boxes in float32, which is several roundings."""
    top = levels.top
    tolerances = 4 * rounding_tolerances(top, top.soup.triangles)
    return np.asarray(tolerances + 4 * np.finfo(np.float32).eps * np.abs(levels.placed.matrices[:, 3]).max(axis=1))


def _exact_box(levels: Levels, instance: int, matrix: Array) -> Array:
    placed = levels.placed
    return exact_box(placed.stored, placed.members_of(placed.mesh_of[instance]), np.ascontiguousarray(matrix))


def _misplaced_instances(tree: Tree, levels: Levels) -> list[Fault]:
    """The instances with a vertex outside their top leaf."""
    placed = levels.placed
    leaves, leaf_boxes = _leaf_boxes(levels)
    tolerances = _tolerances(levels)

    # The box of a turned box is loose, and a tracer may have fitted its leaves tighter. So the vertices decide.
    overhangs = (placed.boxes - leaf_boxes) * OUTWARDS
    can_be_entered = (leaves >= 0) & are_invertible(placed.matrices)
    suspects = np.flatnonzero(can_be_entered & (overhangs.max(axis=(1, 2)) > tolerances))
    for instance in suspects.tolist():
        overhangs[instance] = (
            _exact_box(levels, instance, placed.matrices[instance]) - leaf_boxes[instance]
        ) * OUTWARDS
    misplaced = suspects[overhangs[suspects].max(axis=(1, 2)) > tolerances[suspects]]
    explained = set(misplaced[:EXPLAINED].tolist())

    def describe(instance: int) -> Fault:
        side, axis = np.unravel_index(np.argmax(overhangs[instance]), (2, 3))
        amount = float(overhangs[instance, side, axis])
        message = f"{placed.label(instance)} sticks out of its leaf, top node {leaves[instance]},"
        message += f" by {amount:.3g} in {SIDES[side]}{AXES[axis]}"
        node = levels.first_instance_node + instance
        fault = Fault(TRANSFORM, message, node, axis=AXES[axis], side=SIDES[side], amount=amount, blame=node)
        if instance not in explained:
            return fault
        cause = _likely_cause(levels, instance, leaf_boxes[instance], tolerances[instance])
        message += f": {cause or 'its transform is not the one that the top tree was built with'}"
        return fault._replace(message=message, ray=_missing_ray(tree, levels, instance, int(side), int(axis)))

    return listed(misplaced, describe)


def _likely_cause(levels: Levels, instance: int, leaf_box: Array, tolerance: float) -> str | None:
    """A usual slip, if undoing it puts the instance inside its leaf and against a wall of it on two axes or more."""
    matrix = levels.placed.matrices[instance]
    if not are_invertible(matrix[None])[0]:
        return None
    inverse_axes = np.linalg.inv(matrix[:3])
    slips = {
        "it would fit with the inverse of its matrix": np.vstack([inverse_axes, -matrix[3] @ inverse_axes]),
        "it would fit with the 3×3 part of its matrix transposed": np.vstack([matrix[:3].T, matrix[3]]),
    }
    mesh_box = levels.placed.mesh_boxes[levels.placed.mesh_of[instance]]
    for cause, mended in slips.items():
        if np.allclose(mended, matrix):
            continue
        # The tracer may have made its leaf from the mesh's box or from its vertices.
        for box in (transformed_boxes(mesh_box[None], mended[None])[0], _exact_box(levels, instance, mended)):
            gaps = (leaf_box - box) * OUTWARDS
            if gaps.min() >= -tolerance and (gaps <= tolerance).any(axis=0).sum() >= 2:
                return cause
    return None


def _missing_ray(tree: Tree, levels: Levels, instance: int, side: int, axis: int) -> tuple[float, ...] | None:
    """A ray at the triangle that sticks out farthest, if the tree does miss it."""
    placed = levels.placed
    corners = placed[placed.starts[instance] : placed.starts[instance + 1]]
    reach = np.nan_to_num(corners[:, :, axis] * (2 * side - 1), nan=-np.inf)
    row, corner = np.unravel_index(np.argmax(reach), reach.shape)
    point = 0.97 * corners[row, corner] + 0.03 * corners[row].mean(axis=0)

    # It runs along the wall of the leaf, and so stays outside.
    direction = unit(np.array([0.53, 0.71, 0.46]) * (np.arange(3) != axis))
    distance = float(np.ptp(corners[row], axis=0).max())
    origin = point - direction * distance
    if not np.isfinite(origin).all() or tree.intersect(origin, direction, 1.001 * distance).triangle >= 0:
        return None
    return (*origin.tolist(), *direction.tolist())


def _loose_leaves(levels: Levels) -> tuple[list[Fault], list[Fault]]:
    """Faults and remarks for the top leaves that are much larger than their instances.

    A wrong transform may leave an instance inside its leaf. That is a fault if a usual slip explains it. Otherwise it
    is a remark, since the leaf may have been padded on purpose, as for motion blur.
    """
    placed, top, forest = levels
    leaves, leaf_boxes = _leaf_boxes(levels)
    held = np.flatnonzero(leaves >= 0)
    root_boxes = forest.tree.bounds[levels.instance_roots] + forest.tree.soup.origin
    boxes = transformed_boxes(root_boxes, placed.matrices)
    contents = np.full((len(top.children), 2, 3), -np.inf)
    np.maximum.at(contents, leaves[held], boxes[held] * OUTWARDS)

    gaps = leaf_boxes * OUTWARDS - contents[leaves]
    tolerances = _tolerances(levels)
    is_loose = gaps.max(axis=(1, 2)) > LOOSE_GAP * np.ptp(leaf_boxes, axis=1).max(axis=1) + tolerances
    sticks_out = gaps.min(axis=(1, 2)) < -tolerances
    loose = held[(is_loose & ~sticks_out & are_invertible(placed.matrices))[held]]

    causes = {
        each: _likely_cause(levels, each, leaf_boxes[each], tolerances[each]) for each in loose[:EXPLAINED].tolist()
    }
    explained = np.array([instance for instance, cause in causes.items() if cause], int)

    def describe(kind: str, instance: int) -> Fault:
        cause = causes.get(instance) or "its transform may not be the one that the top tree was built with"
        what = f"leaves a gap of {gaps[instance].max():.3g} in its leaf, top node {leaves[instance]}: {cause}"
        return _about(levels, kind, what)(instance)

    return (
        listed(explained, lambda instance: describe(TRANSFORM, instance)),
        listed(np.setdiff1d(loose, explained), lambda instance: describe("loose instance", instance)),
    )

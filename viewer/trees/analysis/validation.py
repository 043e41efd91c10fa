"""Finds what is wrong with a tree: in its boxes, in what they hold, and in the answers that it gives."""

from functools import reduce

import numpy as np

from viewer.base.arrays import Array, enclosing_box, unit
from viewer.trees.analysis.blame import box_below, by_likelihood, with_blame, with_shortfall
from viewer.trees.analysis.depth_first import DepthFirstIndex
from viewer.trees.analysis.faults import LISTED_OF_A_KIND, Fault, listed
from viewer.trees.analysis.metrics import points_on, triangle_areas
from viewer.trees.analysis.ray_log import RayLog
from viewer.trees.analysis.triangle_coverage import uncovered_points
from viewer.trees.hierarchy import Hierarchy
from viewer.trees.trace.brute_force import brute_force

#: A box may fall short of what it holds by a share of that thing's own size, or of the scene's if that is less.
OWN_SHARE = 1e-3
SCENE_SHARE = 4e-6
#: It may also fall short by this share of the coordinates there, which is two roundings to float32.
ROUNDING = 2 * float(np.finfo(np.float32).eps)
#: Brute force gets as many rays as this many triangle tests allow, within these bounds.
TESTS = 60_000_000
FEWEST_RAYS = 32
MOST_RAYS = 4096
#: This many of the rays that go wrong are traced again, to find the node at fault.
RAYS_EXPLAINED = 10


def find_faults(tree: Hierarchy) -> list[Fault]:
    """Causes come before their effects.

    The checks of the boxes also yield *suspects*: triangles that a ray is likely to miss, each with the point where it
    would. Rays are aimed at those, so that a fault in a box comes with a ray that shows it.
    """
    dfs = tree.depth_first
    with np.errstate(all="ignore"):
        areas = triangle_areas(tree.soup)
        tolerances = rounding_tolerances(tree, tree.soup.triangles)
        misplaced, suspects, points = _misplaced_triangles(tree, dfs, areas, tolerances)
        escaped = _escaped_children(tree, dfs)
        below_escaped = [_outermost(tree, dfs, fault.node) for fault in escaped if fault.node is not None]
        suspects = np.concatenate([suspects, *(triangle for triangle, _ in below_escaped)])
        points = np.concatenate([points, *(point for _, point in below_escaped)])
        wrong = _wrong_hits(tree, areas, tolerances, suspects, points)
    return [*tree.cut_faults, *_unsound_boxes(tree, dfs), *escaped, *misplaced, *wrong]


def rounding_tolerances(tree: Hierarchy, shapes: Array) -> Array:
    """How far each triangle or box, given by its corners, may reach out of a box that should hold it.

    Each has its own, so that a small model on wide ground is judged by its own measure.
    """
    corners = shapes.transpose(1, 0, 2)
    # NumPy is slow to reduce along a short axis, so here and below the few slices are combined in turn.
    low = reduce(np.minimum, corners)
    high = reduce(np.maximum, corners)
    sizes = reduce(np.maximum, (high - low).T)
    magnitudes = reduce(np.maximum, np.maximum(-low, high).T)

    scene_size = np.ptp(tree.soup.box, axis=0).max()
    negligible = np.minimum(OWN_SHARE * sizes, SCENE_SHARE * scene_size)
    rounding = ROUNDING * magnitudes + 1e-15 * np.abs(tree.soup.origin).max()
    return np.asarray(negligible + rounding + tree.slack, float)


def _unsound_boxes(tree: Hierarchy, dfs: DepthFirstIndex) -> list[Fault]:
    """A node that holds nothing may have the empty box that builders start from, inside out and infinite."""
    holding = dfs.held > 0
    reachable = dfs.size > 0
    inside_out = (tree.boxes[:, 0] > tree.boxes[:, 1]).any(axis=1)
    unsound = ~np.isfinite(tree.boxes).all(axis=(1, 2)) & reachable & (holding | ~inside_out)
    return [
        *listed(np.flatnonzero(unsound), lambda n: Fault("non-finite bounds", f"node {n}'s box is not finite", n)),
        *listed(
            np.flatnonzero(inside_out & holding & ~unsound),
            lambda n: Fault("inverted bounds", f"node {n}'s low corner lies above its high one", n),
        ),
    ]


def _escaped_children(tree: Hierarchy, dfs: DepthFirstIndex) -> list[Fault]:
    """The nodes whose boxes stick out of their parents' by more than they may."""
    nodes = np.flatnonzero((tree.parent >= 0) & (dfs.held > 0))
    own = tree.boxes[nodes]
    above = tree.boxes[tree.parent[nodes]]
    is_finite = np.isfinite(own[:, 0]) & np.isfinite(own[:, 1])
    overhangs = np.where(is_finite, np.fmax(above[:, 0] - own[:, 0], own[:, 1] - above[:, 1]), 0)
    overhang = reduce(np.fmax, overhangs.T)
    outside = np.flatnonzero(overhang > 0)
    escaped = nodes[outside[overhang[outside] > rounding_tolerances(tree, own[outside])]]

    def describe(node: int) -> Fault:
        parent = tree.parent[node]
        fault = Fault("child outside parent", f"node {node} sticks out of its parent {parent}", node)
        fault = with_shortfall(fault, tree, parent, tree.boxes[node])
        contents = box_below(tree, node)
        return with_blame(fault, tree, contents, rounding_tolerances(tree, contents[None])[0])

    return listed(escaped, describe)


def _misplaced_triangles(
    tree: Hierarchy, dfs: DepthFirstIndex, areas: Array, tolerances: Array
) -> tuple[list[Fault], Array, Array]:
    """Returns the faults, the suspects and their points. A triangle with no area cannot be missed."""
    triangles = tree.soup.triangles
    points = uncovered_points(triangles, tolerances, dfs.references, dfs.holders, tree.boxes)
    uncovered = np.flatnonzero(~np.isnan(points[:, 0]) & (areas > 0))
    lost = np.flatnonzero((np.bincount(dfs.references, minlength=len(areas)) == 0) & (areas > 0))

    def not_covered(triangle: int) -> Fault:
        nearest_first = tree.holders_near(triangle, points[triangle] + tree.soup.origin)
        node, *holders = by_likelihood(tree, nearest_first, points[triangle])
        others = f" and its {len(holders)} other leaves" if holders else ""
        message = f"triangle {triangle} reaches outside node {node}{others}"
        # Of a triangle that was split, only the point that no leaf covers is known to belong to this one.
        contents = enclosing_box(points[triangle] if holders else triangles[triangle])
        fault = with_shortfall(Fault("triangle not covered", message, node, triangle), tree, node, contents)
        return with_blame(fault, tree, contents, tolerances[triangle])

    faults = listed(uncovered, not_covered)
    faults += listed(
        lost, lambda triangle: Fault("lost triangle", f"no leaf holds triangle {triangle}", None, triangle)
    )
    uncovered = uncovered[:LISTED_OF_A_KIND]
    lost = lost[:LISTED_OF_A_KIND]
    suspects = np.concatenate([uncovered, lost])
    suspect_points = np.concatenate([points[uncovered], triangles[lost].mean(axis=1)])
    return faults, suspects, suspect_points


def _outermost(tree: Hierarchy, dfs: DepthFirstIndex, node: int) -> tuple[Array, Array]:
    """The triangle below a node that reaches farthest out of its parent's box, and a point near that corner."""
    numbers = dfs.triangles_below(node)[:100_000]
    corners = tree.soup.triangles[numbers]
    low, high = tree.boxes[tree.parent[node]]
    beyond = np.nan_to_num(np.maximum(low - corners, corners - high)).max(axis=2)
    row, corner = np.unravel_index(np.argmax(beyond), beyond.shape)
    return numbers[row, None], 0.97 * corners[row, corner, None] + 0.03 * corners[row].mean(axis=0)


def _test_rays(tree: Hierarchy, areas: Array, suspects: Array, suspect_points: Array) -> tuple[Array, Array]:
    """Origins and directions, always the same. Up to half go to the suspects, and the rest all over the surface."""
    random = np.random.default_rng(0)
    count = int(np.clip(TESTS // len(areas), FEWEST_RAYS, MOST_RAYS))
    aimed = random.permutation(len(suspects))[: count // 6].repeat(3)  # three rays for each suspect
    # By area alone, every ray would go to the ground and none to the model that stands on it.
    weights = areas / areas.sum() + (areas > 0) / np.count_nonzero(areas)
    targets, points = points_on(tree.soup, weights, count - len(aimed))
    targets = np.concatenate([suspects[aimed], targets])
    points = np.concatenate([suspect_points[aimed], points])

    directions = random.normal(size=(count, 3))
    # A ray that runs along a wall of a box stays outside it, if it starts there. So each of a suspect's three rays
    # is made parallel to one pair of walls.
    directions[: len(aimed)] *= np.resize(1 - np.eye(3), (len(aimed), 3))
    directions = unit(directions)

    # A ray from close by reaches a hidden triangle. One from afar tries the order in which nodes are visited.
    from_afar = (np.arange(count) >= len(aimed)) & (np.arange(count) % 2 == 1)
    sizes = np.ptp(tree.soup.triangles[targets], axis=1).max(axis=1)
    distances = np.where(from_afar, np.ptp(tree.soup.box, axis=0).max(), sizes)
    return tree.soup.origin + points - directions * distances[:, None], directions


def _distances_outside(tree: Hierarchy, triangles: Array, points: Array) -> Array:
    """How far a point on each triangle lies outside any box on the way to its nearest holder; infinite without one."""
    holders = [tree.holders_near(triangle, point) for triangle, point in zip(triangles, points, strict=True)]
    nodes = np.array([each[0] if each else -1 for each in holders], int)
    distances = np.where(nodes < 0, np.inf, 0.0)
    local = points - tree.soup.origin
    while (nodes >= 0).any():
        rows = np.flatnonzero(nodes >= 0)
        low, high = tree.boxes[nodes[rows]].transpose(1, 0, 2)
        outside = np.maximum(low - local[rows], local[rows] - high).max(axis=1)
        distances[rows] = np.maximum(distances[rows], outside)
        nodes[rows] = tree.parent[nodes[rows]]
    return distances


def _wrong_hits(
    tree: Hierarchy, areas: Array, tolerances: Array, suspects: Array, suspect_points: Array
) -> list[Fault]:
    """The rays for which the tree and brute force disagree."""
    if not areas.any():
        return []
    origins, directions = _test_rays(tree, areas, suspects, suspect_points)
    truth, true_t = brute_force(tree.soup, origins, directions)
    hits = tree.intersect(origins, directions, counts=True)
    wrong = np.flatnonzero(~np.isclose(hits.t, true_t, rtol=1e-9, atol=tolerances[truth]))
    if not tree.clips:
        # A box that falls short by no more than it may is sound, though a ray can slip past it.
        points = origins[wrong] + directions[wrong] * true_t[wrong, None]
        outside = _distances_outside(tree, truth[wrong], points)
        excused = (outside > 0) & (outside <= tolerances[truth[wrong]])
        wrong = wrong[~excused]

    def describe(at: int) -> Fault:
        log = RayLog.of(tree, origins[at], directions[at])
        verdict = log.verdict(tree)
        ray = (*origins[at].tolist(), *directions[at].tolist())
        return Fault("wrong hit", verdict.text, verdict.faulty_node, int(truth[at]), ray, len(wrong))

    _, first_of_each_triangle = np.unique(truth[wrong], return_index=True)
    explained = wrong[np.sort(first_of_each_triangle)[:RAYS_EXPLAINED]]
    return [describe(at) for at in explained.tolist()]

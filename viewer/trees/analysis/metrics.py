"""How good a tree is, in the figures that papers and other tools give."""

import time
from typing import Any

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.base.jit import inline, kernel
from viewer.base.tables import group_by
from viewer.base.threads import parallel_map
from viewer.trees.analysis.costs import EQUAL_COSTS, Costs
from viewer.trees.geometry.polygons import area_of, minus
from viewer.trees.hierarchy import Hierarchy
from viewer.trees.soup import Soup

#: The end-point overlap (EPO) is estimated from this many points of the surface.
EPO_POINTS = 1 << 17
POINTS_PER_TASK = 1 << 12
#: The work that the estimate may do, in nodes visited. A broken tree can send every point to every node.
MOST_VISITS = 1 << 28
#: Rays are timed in growing batches, until one is this large or takes this long.
MOST_RAYS = 1 << 18
TIMED_SECONDS = 0.1
#: The trace cost is the mean over this many rays. The first few tell how many can be afforded.
COUNTED_RAYS = 1 << 15
PROBE_RAYS = 32
#: Larger leaves share the last bar of the histogram of sizes.
LARGEST_COUNTED_SIZE = 64


def quality(tree: Hierarchy, costs: Costs = EQUAL_COSTS) -> dict[str, Any]:
    """A figure is None where it means nothing, as in a tree whose boxes are not finite."""
    dfs = tree.depth_first
    epo = None
    sibling_overlap = None
    if tree.overlaps:
        with np.errstate(all="ignore"):
            epo = _if_finite(_end_point_overlap(tree, visit_costs(tree, costs)))
            sibling_overlap = _if_finite(_visit_probabilities(tree) @ tree.sibling_overlap)

    leaves = np.flatnonzero(dfs.is_leaf)
    distinct_triangles = int(np.count_nonzero(np.bincount(dfs.references)))
    return {
        "sah_cost": _if_finite(sah_cost(tree, costs)),
        "epo": epo,
        "sibling_overlap": sibling_overlap,
        "sah_node_cost": costs.node,
        "sah_triangle_cost": costs.triangle,
        "duplicates": len(dfs.references) - distinct_triangles,
        "memory_bytes": tree.memory_bytes,
        "leaves_by_depth": np.bincount(tree.depth[leaves]).tolist(),
        "leaves_by_size": np.bincount(np.minimum(tree.count[leaves], LARGEST_COUNTED_SIZE)).tolist(),
    }


def _if_finite(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


def sah_cost(tree: Hierarchy, costs: Costs = EQUAL_COSTS) -> float:
    """The expected cost of a random ray through the root, by the surface area heuristic."""
    with np.errstate(all="ignore"):
        return float(_visit_probabilities(tree) @ visit_costs(tree, costs))


def visit_costs(tree: Hierarchy, costs: Costs = EQUAL_COSTS) -> Array:
    """What a visit to each node costs. It is nothing for a node that the root does not reach."""
    is_inner = tree.depth_first.size > 1
    return np.asarray(costs.node * is_inner + costs.triangle * tree.count, float)


def _visit_probabilities(tree: Hierarchy) -> Array:
    """The chance that a ray through the root meets each node. Nodes that cost nothing may have any box, and get 0."""
    probabilities: Array = np.where(visit_costs(tree) > 0, tree.areas, 0) / tree.areas[0]
    return probabilities


def rays_per_second(tree: Hierarchy) -> float:
    """Measured on all cores, with rays in random directions from random points in the scene's box."""
    random = np.random.default_rng(0)
    first_count = 16
    count = first_count
    while True:
        origins, directions = random_rays(tree, random, count)
        started = time.perf_counter()
        tree.intersect(origins, directions, counts=True)  # so every kind of tree is timed on its own nodes
        seconds = time.perf_counter() - started
        # The time of the first batch never counts, because it may include loading the kernel.
        if count >= MOST_RAYS or (seconds > TIMED_SECONDS and count > first_count):
            return count / seconds
        count *= 4


def random_rays(tree: Hierarchy, random: np.random.Generator, count: int) -> tuple[Array, Array]:
    """Origins all through the scene's box, and directions all round."""
    low, high = tree.soup.box + tree.soup.origin
    return random.uniform(low, high, (count, 3)), unit(random.normal(size=(count, 3)))


def standard_rays(tree: Hierarchy, count: int) -> tuple[Array, Array]:
    """Random rays that are always the same for one scene. A tree that is broken enough to be very slow gets fewer."""
    origins, directions = random_rays(tree, np.random.default_rng(0), count)
    probe = tree.intersect(origins[:PROBE_RAYS], directions[:PROBE_RAYS], counts=True)
    steps_a_ray = 1 + probe.nodes.mean() + probe.tests.mean()
    affordable = max(int(MOST_VISITS / steps_a_ray), PROBE_RAYS)
    return origins[:affordable], directions[:affordable]


def work_per_ray(tree: Hierarchy, costs: Costs = EQUAL_COSTS) -> dict[str, float]:
    """The mean counts of a random ray. The trace cost is its visits and triangle tests, each weighed by its cost."""
    hits = tree.intersect(*standard_rays(tree, COUNTED_RAYS), counts=True)
    nodes = float(hits.nodes.mean())
    tests = float(hits.tests.mean())
    return {
        "trace_cost": costs.node * nodes + costs.triangle * tests,
        "nodes_per_ray": nodes,
        "boxes_per_ray": float(hits.boxes.mean()),
        "tests_per_ray": tests,
    }


def triangle_areas(soup: Soup) -> Array:
    areas = np.zeros(len(soup.triangles))
    _fill_areas(soup.triangles, soup.usable, areas)
    return areas


def points_on(soup: Soup, weights: Array, count: int) -> tuple[Array, Array]:
    """Stratified samples of the triangles, by weight and always the same. Returns each one's triangle and position."""
    random = np.random.default_rng(0)
    cumulative = np.cumsum(weights)
    strata = (np.arange(count) + random.random(count)) / count
    numbers = cumulative.searchsorted(strata * cumulative[-1]).clip(max=len(weights) - 1)
    a, b, c = soup.triangles[numbers].transpose(1, 0, 2)
    barycentric = random.dirichlet((1, 1, 1), count)
    # Unlike a weighted sum of the corners, this keeps the points of an axis-aligned triangle exactly in its flat box.
    return numbers, a + barycentric[:, :1] * (b - a) + barycentric[:, 1:2] * (c - a)


def _end_point_overlap(tree: Hierarchy, costs: Array) -> float:
    """The cost of the nodes that contain a point of the surface without holding its triangle, on average.

    After Aila, Karras and Laine, "On Quality Metrics of Bounding Volume Hierarchies" (2013).
    """
    areas = triangle_areas(tree.soup)
    if not areas.any():
        return 0.0
    dfs = tree.depth_first
    triangles, points = points_on(tree.soup, areas, EPO_POINTS)
    order, starts = group_by(dfs.references, len(areas))
    holder_places = dfs.place[dfs.holders[order]]
    tasks = EPO_POINTS // POINTS_PER_TASK

    def estimate(task: int) -> float:
        chosen = triangles[task::tasks]
        return _mean_overlap_cost(
            tree.boxes,
            dfs.order,
            dfs.size,
            costs,
            points[task::tasks].copy(),
            starts[chosen],
            starts[chosen + 1],
            holder_places,
            MOST_VISITS // tasks,
        )

    return float(np.mean(parallel_map(estimate, range(tasks))))


@kernel
def _mean_overlap_cost(
    boxes: Array,
    order: Array,
    size: Array,
    costs: Array,
    points: Array,
    starts: Array,
    ends: Array,
    holder_places: Array,
    visits_left: int,
) -> float:
    """Walk the tree in depth-first order for each point. Returns NaN if that takes too many visits.

    The nodes that hold the triangle of point p stand at `holder_places[starts[p] : ends[p]]` in that order, rising.
    """
    total = 0.0
    for point in range(len(points)):
        place = 0
        holder = starts[point]
        while place < len(order):
            node = order[place]
            visits_left -= 1
            subtree_end = place + size[node]
            if not _contains(boxes, node, points, point):
                place = subtree_end
                continue
            while holder < ends[point] and holder_places[holder] < place:
                holder += 1
            subtree_holds_triangle = holder < ends[point] and holder_places[holder] < subtree_end
            if not subtree_holds_triangle:
                total += costs[node]
            place += 1
        if visits_left < 0:
            return np.nan
    return total / len(points)


@inline
def _contains(boxes: Array, node: int, points: Array, point: int) -> bool:
    inside = True
    for axis in range(3):
        inside &= (boxes[node, 0, axis] <= points[point, axis]) & (points[point, axis] <= boxes[node, 1, axis])
    return inside


@kernel
def _fill_areas(triangles: Array, numbers: Array, areas: Array) -> None:
    for triangle in numbers:
        a = _corner(triangles, triangle, 0)
        b = _corner(triangles, triangle, 1)
        c = _corner(triangles, triangle, 2)
        areas[triangle] = area_of(minus(b, a), minus(c, a))


@inline
def _corner(triangles: Array, triangle: int, corner: int) -> tuple[float, float, float]:
    return triangles[triangle, corner, 0], triangles[triangle, corner, 1], triangles[triangle, corner, 2]

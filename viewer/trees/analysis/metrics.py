"""How good a tree is, in the figures that papers and other tools give."""

import time
from typing import Any

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.base.jit import inline, kernel
from viewer.base.tables import group_by
from viewer.base.threads import parallel_map
from viewer.trees.analysis.depth_first import DepthFirstIndex
from viewer.trees.geometry.polygons import area_of, minus
from viewer.trees.hierarchy import Hierarchy
from viewer.trees.soup import Soup

#: What a step through an inner node and a triangle test cost, the same for every tree so that they can be compared.
NODE_COST, TRIANGLE_COST = 1.0, 1.0
EPO_POINTS, POINTS_PER_TASK = 1 << 17, 1 << 12
#: Work that an estimate may do, in nodes visited. A broken tree can send everything everywhere.
MOST_VISITS = 1 << 28
MOST_RAYS, TIMED_SECONDS = 1 << 18, 0.1


def quality(tree: Hierarchy) -> dict[str, Any]:
    """A figure is None where it means nothing, as in a tree whose boxes are not finite."""
    dfs = tree.depth_first
    costs = _costs(tree, dfs)
    leaves, distinct = np.flatnonzero(dfs.is_leaf), int(np.count_nonzero(np.bincount(dfs.references)))
    with np.errstate(all="ignore"):
        figures = {
            "sah_cost": sah_cost(tree),
            "epo": _end_point_overlap(tree, dfs, costs) if tree.overlaps else None,
            "sibling_overlap": _chances(tree, dfs) @ tree.sibling_overlap if tree.overlaps else None,
        }
    return {
        name: None if value is None or not np.isfinite(value) else float(value) for name, value in figures.items()
    } | {
        "sah_node_cost": NODE_COST,
        "sah_triangle_cost": TRIANGLE_COST,
        "duplicates": len(dfs.references) - distinct,
        "memory_bytes": tree.memory_bytes,
        "leaves_by_depth": np.bincount(tree.depth[leaves]).tolist(),
        "leaves_by_size": np.bincount(np.minimum(tree.count[leaves], 64)).tolist(),
    }


def sah_cost(tree: Hierarchy) -> float:
    """The expected cost of a random ray through the root, by the surface area heuristic."""
    dfs = tree.depth_first
    with np.errstate(all="ignore"):
        return float(_chances(tree, dfs) @ _costs(tree, dfs))


def _costs(tree: Hierarchy, dfs: DepthFirstIndex) -> Array:
    """What a visit to each node costs. It is nothing for a node that the root does not reach."""
    costs: Array = NODE_COST * (dfs.size > 1) + TRIANGLE_COST * tree.count
    return costs


def _chances(tree: Hierarchy, dfs: DepthFirstIndex) -> Array:
    """The chance that a ray through the root meets each node. Nodes that cost nothing may have any box, and get 0."""
    chances: Array = np.where(_costs(tree, dfs) > 0, tree.areas, 0) / tree.areas[0]
    return chances


def rays_per_second(tree: Hierarchy) -> float:
    """Measured on all cores, with rays between random points in the scene's box."""
    random, (low, high), count = np.random.default_rng(0), tree.soup.box + tree.soup.origin, 16
    while True:
        origins, directions = random.uniform(low, high, (count, 3)), unit(random.normal(size=(count, 3)))
        started = time.perf_counter()
        tree.intersect(origins, directions)
        seconds = time.perf_counter() - started
        if count >= MOST_RAYS or (seconds > TIMED_SECONDS and count > 16):  # the first may have loaded the kernel
            return count / seconds
        count *= 4


def triangle_areas(soup: Soup) -> Array:
    areas = np.zeros(len(soup.triangles))
    _fill_areas(soup.triangles, soup.usable, areas)
    return areas


def points_on(soup: Soup, weights: Array, count: int) -> tuple[Array, Array]:
    """Points shared out among the triangles by weight, always the same: the triangle of each, and where it is."""
    random, totals = np.random.default_rng(0), np.cumsum(weights)
    numbers = totals.searchsorted((np.arange(count) + random.random(count)) / count * totals[-1]).clip(
        max=len(weights) - 1
    )
    (a, b, c), shares = soup.triangles[numbers].transpose(1, 0, 2), random.dirichlet((1, 1, 1), count)
    return numbers, a + shares[:, :1] * (b - a) + shares[:, 1:2] * (c - a)  # so a level triangle's stay in its flat box


def _end_point_overlap(tree: Hierarchy, dfs: DepthFirstIndex, costs: Array) -> float:
    """The cost of the nodes that contain a point of the surface without holding its triangle, on average.

    After Aila, Karras and Laine, "On Quality Metrics of Bounding Volume Hierarchies" (2013).
    """
    if not (areas := triangle_areas(tree.soup)).any():
        return 0.0
    numbers, points = points_on(tree.soup, areas, EPO_POINTS)
    order, starts = group_by(dfs.references, len(areas))
    places = dfs.place[dfs.holders[order]]  # for each triangle, in rising order
    tasks = EPO_POINTS // POINTS_PER_TASK

    def some(task: int) -> float:
        chosen = numbers[task::tasks]
        return _mean_foreign_cost(
            tree.boxes, dfs.order, dfs.size, costs, points[task::tasks].copy(),
            starts[chosen], starts[chosen + 1], places, MOST_VISITS // tasks,
        )  # fmt: skip

    return float(np.mean(parallel_map(some, range(tasks))))


@kernel
def _mean_foreign_cost(
    boxes: Array,
    order: Array,
    size: Array,
    costs: Array,
    points: Array,
    starts: Array,
    ends: Array,
    places: Array,
    budget: int,
) -> float:
    total = 0.0
    for point in range(len(points)):
        place, holder = 0, starts[point]
        while place < len(order):
            node, budget = order[place], budget - 1
            if not _contains(boxes, node, points, point):
                place += size[node]
                continue
            while holder < ends[point] and places[holder] < place:
                holder += 1
            if holder == ends[point] or places[holder] >= place + size[node]:
                total += costs[node]
            place += 1
        if budget < 0:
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
    for at in numbers:
        a, b, c = _corner(triangles, at, 0), _corner(triangles, at, 1), _corner(triangles, at, 2)
        areas[at] = area_of(minus(b, a), minus(c, a))


@inline
def _corner(triangles: Array, at: int, corner: int) -> tuple[float, float, float]:
    return triangles[at, corner, 0], triangles[at, corner, 1], triangles[at, corner, 2]

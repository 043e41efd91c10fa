"""The tuned traversal of a uniform grid for incoherent rays. Its hits and counts equal those of `reference`.

It is the same algorithm, with the three axes written out so that they stay in registers, and with only the wall that
was crossed computed again after a step.
"""

from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.trees.grid.lattice import X, Y, Z, cell_index
from viewer.trees.grid.reference import GridArrays, first_cell, step_along, t_next_wall
from viewer.trees.records import Hit, HitArrays, NodeWork
from viewer.trees.trace.dispatch import Rays
from viewer.trees.trace.intersect import Ray, intersect_aabb, intersect_leaf, is_valid, ray_of
from viewer.trees.trace.recording import count_work


@kernel
def trace_grid(grid: GridArrays, rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
    for index in range(len(hits.t)):
        ray = ray_of(rays, index)
        hit = Hit(widen(hits.triangle[index]), hits.t[index])
        if is_valid(ray) and not (rays.any_hit and hit.triangle >= 0):
            hit, visits, tests = _traverse(grid, ray, hit, rays.any_hit, work)
            hits.triangle[index] = hit.triangle
            hits.t[index] = hit.t
            hits.nodes[index] += visits
            hits.boxes[index] += 1  # the grid's own box
            hits.tests[index] += tests


@inline
def _traverse(grid: GridArrays, ray: Ray, hit: Hit, any_hit: bool, work: NodeWork | None) -> tuple[Hit, int, int]:
    """Returns the nearest hit, the number of nodes visited and the number of triangles tested."""
    visits = 0
    tests = 0
    t_enter, t_exit = intersect_aabb(ray, grid.box, hit.t)
    if t_enter > t_exit:
        return hit, visits, tests

    lattice = grid.lattice
    size_x, size_y, size_z = lattice.shape
    x = first_cell(lattice, ray, X, t_enter)
    y = first_cell(lattice, ray, Y, t_enter)
    z = first_cell(lattice, ray, Z, t_enter)
    step_x = step_along(ray, X)
    step_y = step_along(ray, Y)
    step_z = step_along(ray, Z)
    t_x = t_next_wall(lattice, ray, X, x)
    t_y = t_next_wall(lattice, ray, Y, y)
    t_z = t_next_wall(lattice, ray, Z, z)

    while (0 <= x < size_x) and (0 <= y < size_y) and (0 <= z < size_z):
        t_exit = min(t_x, t_y, t_z)

        cell = unsigned(cell_index(lattice, x, y, z))
        first = grid.starts[cell]
        count = grid.starts[cell + 1] - first
        visits += 1
        count_work(work, grid.first_cell_node + cell, 1, 0)
        if count:  # most cells are empty
            hit, cell_tests = intersect_leaf(grid, first, count, ray.sheared, hit, any_hit)
            tests += cell_tests
            count_work(work, grid.first_cell_node + cell, 0, cell_tests)
            if any_hit and hit.triangle >= 0:
                break
        if hit.t <= t_exit:
            break

        # Step through the wall that the ray reaches first.
        if t_x == t_exit:
            x += step_x
            t_x = t_next_wall(lattice, ray, X, x)
        elif t_y == t_exit:
            y += step_y
            t_y = t_next_wall(lattice, ray, Y, y)
        else:
            z += step_z
            t_z = t_next_wall(lattice, ray, Z, z)
    return hit, visits, tests

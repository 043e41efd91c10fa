"""Holds the packet traversals to the reference ones, on rays that are chosen to be awkward for a packet."""

import numpy as np
from numpy.testing import assert_array_equal

from support.trees import no_work, rays_at
from viewer.trees.records import NO_TRIANGLE, Hit, is_box_test, is_triangle_test, is_visit
from viewer.trees.trace.dispatch import Rays, local_rays, trace_all

#: The rays form a picture with two whole tiles, four that overhang its edges, and a last row that is not full.
ROW_LENGTH = 19
RAY_COUNT = 10 * ROW_LENGTH + 5


def awkward_rays(triangles, rng):
    """Origins and directions, by name. A single row is shared by all the rays."""
    low = triangles.min(axis=(0, 1))
    high = triangles.max(axis=(0, 1))
    size = (high - low).max()
    a, b, c = triangles[rng.integers(len(triangles), size=RAY_COUNT)].transpose(1, 0, 2)
    rows, columns = np.divmod(np.arange(RAY_COUNT), ROW_LENGTH)
    across = np.stack([columns - 4, rows - 4, 0 * rows], axis=1) / 10  # some components are exactly zero
    middle = (low + high)[None] / 2
    eye = middle + size * rng.normal(size=3)
    axes = np.eye(3)[rng.integers(3, size=RAY_COUNT)] * rng.choice([-1, 1], (RAY_COUNT, 1))

    origins, directions = rays_at(triangles, rng, RAY_COUNT)
    spoilt_origins = origins.copy()
    spoilt_origins[::7, 0] = np.resize([np.nan, np.inf, 1e39], len(origins[::7]))
    spoilt_directions = directions * np.resize([1, 0, 1e-200, 1, 1e200, np.nan, 1], (RAY_COUNT, 1))
    return {
        "from inside": (middle, across + (0, 0, -0.5)),
        "orthographic": (middle + size * (across / 2 + (0, 0, 1)), np.array([[0, -0.0, -1]])),
        "narrow, round a corner": (eye, a[0] - eye + across * size / 20),
        "narrow, in a plane": (a[:1] * 2 - b[:1], (b[0] - a[0]) + across[:, :1] * (c[0] - a[0])),
        "parallel and slanted": (a[0] + (eye - middle) * (1 + across[:, :1]) + across * size / 20, middle - eye),
        "at corners and edges": (eye, np.where(columns[:, None] % 2, a, (a + b) / 2) - eye),
        "along axes through corners": (a - axes * size * rng.integers(2, size=(RAY_COUNT, 1)), axes),
        "nearly along axes": (a - axes * size, axes + rng.choice([1e-9, -1e-17, 1e-320], (RAY_COUNT, 3))),
        "in the planes of triangles": (a + (a - b), (b + c) / 2 - (a + (a - b))),
        "scattered": (origins, directions),
        "partly invalid": (spoilt_origins, spoilt_directions),
    }


def assert_packets_match_reference(tree, rng):
    """Every ray has the reference's hit and counts, and every node its work, however unlike the rays are."""
    for number, (name, (origins, directions)) in enumerate(awkward_rays(tree.triangles, rng).items()):
        for any_hit in (False, True):
            is_limited = (number + any_hit) % 2
            t_min = rng.uniform(0, 1, RAY_COUNT) if is_limited else np.zeros(1)
            t_max = rng.uniform(0.5, 3, RAY_COUNT) if is_limited else np.full(RAY_COUNT, np.inf)
            given = Rays(origins, directions, any_hit, ROW_LENGTH, t_min)
            expected, expected_work = _by_reference(tree, local_rays(tree.soup, given), t_max)
            work = no_work(tree)
            for work_wanted in (None, work):
                hits = trace_all(tree.tracer(), tree.soup, given, RAY_COUNT, t_max, work_wanted, largest_leaf=0)
                found = np.transpose([hits.triangle, hits.t, hits.nodes, hits.boxes, hits.tests])
                assert_array_equal(found, expected, err_msg=f"{name}, {any_hit=}")
            assert_array_equal(work, expected_work, err_msg=f"{name}, {any_hit=}")


def _by_reference(tree, rays, t_max):
    results = []
    work = no_work(tree)
    for index in range(RAY_COUNT):
        own_rows = {name: _row(getattr(rays, name), index) for name in ("origins", "directions", "t_min")}
        steps, hit = tree.trace_reference(rays._replace(**own_rows), Hit(NO_TRIANGLE, t_max[index]))
        visited = steps["node"][is_visit(steps)]
        tested = steps["node"][is_triangle_test(steps)]
        np.add.at(work.visits, visited, 1)
        np.add.at(work.tests, tested, 1)
        t = hit.t if hit.triangle != NO_TRIANGLE else np.inf
        results.append((hit.triangle, t, len(visited), is_box_test(steps).sum(), len(tested)))
    return results, work


def _row(rows, index):
    return rows if len(rows) == 1 else rows[index : index + 1]

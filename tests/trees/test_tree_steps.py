"""The tuned traversals against the reference ones, whose steps define a ray's counts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import truth
from support.trees import (
    BUILDERS,
    SCENES,
    assert_steps_tell_the_hits,
    built,
    no_work,
    rays_at,
)

import viewer
from viewer.trees.boxtree.tree import BoxTree
from viewer.trees.building.parallel import NODE
from viewer.trees.geometry.polygons import PLANE
from viewer.trees.grid.lattice import Lattice
from viewer.trees.grid.tree import Grid
from viewer.trees.kinds import KINDS
from viewer.trees.planetree.tree import PlaneTree
from viewer.trees.records import Event, Objects
from viewer.trees.registry import build
from viewer.trees.soup import Soup

QUERIES = [{}, {"reach": 0.7}, {"any_hit": True}]


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize(("kind", "method"), BUILDERS)
def test_steps_and_work_add_up_to_the_hits(kind, method, query):
    tree = built(kind, method, "tori")
    assert_steps_tell_the_hits(tree, *rays_at(SCENES["tori"], np.random.default_rng(4), 40), **query)


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("kind", KINDS)
def test_tuned_traversals_equal_the_reference_on_awkward_scenes_and_rays(kind, scene):
    triangles = SCENES[scene]
    origins, directions = rays_at(triangles, np.random.default_rng(7), 30)
    origins[:3] = triangles[0]  # on a vertex, and so on the faces of boxes
    directions[4] *= 1e-200  # too short for float32
    directions[5] *= 1e200  # too long
    directions[7, 0] = 1e-320  # its inverse overflows
    directions[8] = 0
    origins[10, 1] = np.nan
    tree = built(kind, None, scene)
    assert_steps_tell_the_hits(tree, origins, directions)

    # Each ray many times over is coherent, so a box tree now traces them as packets.
    repeated = tree.intersect(origins.repeat(8, axis=0), directions.repeat(8, axis=0))
    assert_array_equal(np.array(repeated)[:, ::8], tree.intersect(origins, directions))


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize("kind", KINDS)
def test_a_pixels_heat_is_the_number_of_its_rays_steps(kind, query):
    eye, directions = truth.pixel_rays((1.3, 0.1, 1.3), (0.9, 0.1, 0.9), 8, (19, 11))
    assert_steps_tell_the_hits(built(kind, None, "tori"), eye, directions * 2, **query)


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize("kind", ["bvh", "hybrid"])
def test_streams_packets_and_single_rays_agree_to_the_last_bit(kind, query):
    triangles, rng = np.concatenate([SCENES["tori"], SCENES["duplicates"]]), np.random.default_rng(11)
    tree = build(kind, triangles, objects=Objects(np.array([0, 200, len(triangles)]), np.array([False, True])))
    eye, directions = truth.pixel_rays((0.1, 0.2, 0.9), (0, 0, 0), 110, (150, 101))
    directions[rng.integers(len(directions), size=50)] = rng.choice([0, np.nan, np.inf], (50, 1))
    order, works = rng.permutation(len(directions)), (no_work(tree), no_work(tree))
    packets = np.array(tree.intersect(eye, directions, work=works[0], **query))[:, order]
    assert_array_equal(tree.intersect(eye, directions[order], **query), packets)
    assert_array_equal(tree.intersect(eye, directions[order], work=works[1], **query), packets)
    assert_array_equal(*works)


@pytest.mark.parametrize(("kind", "method"), BUILDERS)
def test_reach_bounds_a_ray_and_any_hit_finds_a_real_one_with_less_work(kind, method):
    tree, rays = built(kind, method, "soup"), rays_at(SCENES["soup"], np.random.default_rng(5))
    full, short, first = tree.intersect(*rays), tree.intersect(*rays, 0.4), tree.intersect(*rays, 0.4, any_hit=True)
    assert_array_equal(short.t, np.where(full.t < 0.4, full.t, np.inf))
    assert_array_equal(first.triangle >= 0, full.t < 0.4)
    struck = np.flatnonzero(first.triangle >= 0)
    assert_allclose(first.t[struck], truth.all_hits(SCENES["soup"], *rays)[0][struck, first.triangle[struck]])
    assert first.tests.sum() < short.tests.sum() < full.tests.sum()


@pytest.mark.parametrize("kind", KINDS)
def test_each_ray_can_have_a_reach_of_its_own(kind):
    """There are enough rays for several tasks, and each must get its own share of the reaches."""
    tree, rng = built(kind, None, "soup"), np.random.default_rng(6)
    origins, directions = rays_at(SCENES["soup"], rng, 100)
    nearest = truth.all_hits(SCENES["soup"], origins, directions)[0].min(axis=1)
    reach = rng.uniform(0, 1, (90, 100))
    reach[0] = np.inf
    expected = np.where(nearest < reach, nearest, np.inf)
    assert 0.1 < np.isfinite(expected).mean() < 0.9

    origins = np.broadcast_to(origins, (90, 100, 3))
    assert_allclose(tree.intersect(origins, directions, reach).t, expected)
    assert_array_equal(tree.intersect(origins, directions, reach, any_hit=True).triangle >= 0, np.isfinite(expected))
    assert_allclose(tree.intersect(origins, directions, reach[1]).t, np.broadcast_to(expected[1], (90, 100)))
    for one_reach in (np.array(0.4), [0.4]):
        ray = origins[0, 0], directions[0]
        assert_array_equal(tree.steps(*ray, one_reach), tree.steps(*ray, 0.4))


@pytest.mark.parametrize("reach", [[1, 2], [[1] * 3] * 2, [], [1, np.nan, 1], [1, -1, 1], -1])
def test_a_reach_that_is_negative_or_does_not_fit_the_rays_is_refused(reach):
    tree = built("bvh", None, "soup")
    with pytest.raises(viewer.SettingError, match="reach"):
        tree.intersect([0, 0, 0], np.eye(3), reach)
    with pytest.raises(viewer.SettingError, match="reach"):
        tree.steps([0, 0, 0], [1, 0, 0], reach)


def events_of(steps):
    return " ".join(f"{Event(event).name}:{node}" for event, node in steps[["event", "node"]].tolist())


def test_the_steps_through_boxes_worked_out_by_hand():
    tree = viewer.build("bvh", [truth.pane()[0] + (0, 0, z) for z in (0, -50)], leaf_size=1)
    steps = tree.steps([0.5, 0, 1], [0, 0, -2])
    assert events_of(steps) == "BOX_HIT:0 PUSH:0 POP:0 BOX_HIT:1 PUSH:1 BOX_HIT:2 PUSH:2 POP:2 TRIANGLE_HIT:2 SKIP:1"
    assert_allclose(steps[["enter", "leave"]][0].tolist(), (0.5, 25.5), rtol=1e-5)


def wall_at(x):
    """A triangle across the x axis."""
    return [(x, -1, -1), (x, 1, -1), (x, 0, 1)]


def test_the_steps_through_planes_worked_out_by_hand():
    """The root's plane is x = 0 and holds triangle 1. Leaf 1 behind it has triangle 0, and leaf 2 has triangle 2."""
    nodes = np.zeros(3, NODE)
    nodes["split"] = [0, -1, -1]
    nodes["child"] = [1, -1, -1]
    nodes["first"] = [1, 0, 2]
    nodes["count"] = 1
    soup = Soup.of([wall_at(-2), wall_at(0), wall_at(2)])
    tree = PlaneTree(soup, nodes, np.array([(1, 0, 0, 0)], PLANE), np.arange(3, dtype=np.int32), slack=0.0)

    assert events_of(tree.steps([-3, 0, 0], [1, 0, 0])) == "BOTH_SIDES:0 PUSH:2 CELL:1 TRIANGLE_HIT:1 SKIP:2"
    assert events_of(tree.steps([1, 0, 0], [1, 0, 0])) == "FAR_ONLY:0 CELL:2 TRIANGLE_HIT:2"
    assert events_of(tree.steps([1, 0, 0], [-1, 0, 0], reach=0.5)) == "NEAR_ONLY:0 CELL:2 TRIANGLE_MISS:2"
    assert events_of(tree.steps([0, 5, 0], [1, 0, 0])) == "BOX_MISS:0"
    steps = tree.steps([1, 0, 0], [-1, 0, 0])
    assert events_of(steps) == "BOTH_SIDES:0 PUSH:1 CELL:2 TRIANGLE_MISS:2 POP:1 TRIANGLE_HIT:0 CELL:1 TRIANGLE_MISS:1"
    assert_allclose(steps[["enter", "leave"]][[0, 1, 2]].tolist(), [(0, 3), (1, 3), (0, 1)])


def test_the_steps_through_a_grid_worked_out_by_hand():
    """Two cells, nodes 1 and 2, meet at x = 0. A slanted triangle spans both, and the ray hits it in the second."""
    soup = Soup.of([[(-2, -1, -1), (2, 1, -1), (2, 1, 1)], wall_at(0.5)])
    starts, items = np.array([0, 1, 3], np.int32), np.array([0, 0, 1], np.int32)
    tree = Grid(soup, Lattice.of(soup.box, (2, 1, 1)), starts, items)

    steps = tree.steps([-3, 0.5, -0.5], [1, 0, 0])
    assert events_of(steps) == "BOX_HIT:0 CELL:1 TRIANGLE_HIT:1 CELL:2 TRIANGLE_MISS:2 TRIANGLE_HIT:2"
    assert_allclose(steps["t"][[2, 5]], [4, 3.5])
    assert_allclose(steps[["enter", "leave"]][[1, 3]].tolist(), [(1, 3), (3, 5)])


@pytest.mark.parametrize("width", [1, 3, 8])
def test_a_box_tree_of_any_shape_with_any_bounds(width):
    """Inner nodes hold triangles, children have gaps, and the last node is unreachable."""
    rng, triangles = np.random.default_rng(width), SCENES["soup"][:60]
    children, bounds = (
        np.full((61, width), -1, np.int32),
        np.stack([triangles.min(1) - 1e-6, triangles.max(1) + 1e-6], 1),
    )
    for node in range(1, 60):
        children[tuple(rng.choice(np.argwhere(children[:node] < 0)))] = node
    for node in range(59, -1, -1):
        family = bounds[[node, *children[node][children[node] >= 0]]]
        bounds[node] = family[:, 0].min(0), family[:, 1].max(0)
    bounds, numbers = bounds[[*range(60), 0]].astype(np.float32), np.arange(61, dtype=np.int32) % 60

    def tree():
        axis = rng.integers(-1, 5, 61, np.int32)
        return BoxTree(Soup.of(triangles), bounds, children, numbers, np.ones(61, np.int32), numbers, axis)

    scattered, picture = rays_at(triangles, rng, 40), truth.pixel_rays((0, 0.2, 3), (0, 0, 0), 8, (11, 9))
    for rays in (scattered, picture):
        assert_allclose(tree().intersect(*rays).t, truth.all_hits(triangles, *rays)[0].min(axis=1))
    bounds.ravel()[rng.integers(6, bounds.size, 40)] = rng.choice([np.nan, np.inf, -np.inf, 5, -5], 40)
    for rays in (scattered, picture):
        assert_steps_tell_the_hits(tree(), *rays)

"""Every kind of tree, through the one interface, against brute force."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import truth
from support.trees import (
    BUILDERS,
    SCENES,
    assert_agrees_with_brute_force,
    built,
    rays_at,
)

import viewer
from viewer.trees.building import parallel
from viewer.trees.kinds import KINDS
from viewer.trees.records import Objects
from viewer.trees.registry import build


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize(("kind", "method"), BUILDERS)
def test_rays_agree_with_brute_force(kind, method, scene):
    triangles = SCENES[scene]
    tree = viewer.build(kind, triangles, method)
    assert_agrees_with_brute_force(tree, triangles, *rays_at(triangles, np.random.default_rng(2)))


@pytest.mark.parametrize(("kind", "method"), [(kind, None) for kind in KINDS] + [("bvh", "sbvh"), ("bvh", "median")])
def test_large_trees_are_right_and_the_same_on_any_number_of_threads(kind, method, monkeypatch):
    rng = np.random.default_rng(3)
    triangles = np.concatenate([truth.torus(160, 100), truth.soup(rng, 3000, 0.03)])
    tree = viewer.build(kind, triangles, method)
    assert_agrees_with_brute_force(tree, triangles, *rays_at(triangles, rng, 30))
    assert tree.intersect(*rays_at(triangles, rng)).tests.mean() < 150
    for threads in (1, 5):
        monkeypatch.setattr(parallel, "pool", ThreadPoolExecutor(threads))
        again = viewer.build(kind, triangles, method)
        assert_array_equal(again.children, tree.children)
        assert_array_equal(again.items, tree.items)


@pytest.mark.parametrize("kind", KINDS)
def test_a_ray_does_the_same_alone_as_among_others(kind):
    tree = viewer.build(kind, SCENES["tori"])
    eye, directions = truth.pixel_rays((0.2, 0.3, 3), (0.8, 0, 0), 15, (29, 17))
    alone = [tree.intersect(eye, direction) for direction in directions]
    assert_array_equal(tree.intersect(eye, directions), np.transpose(alone))


@pytest.mark.parametrize(("kind", "method"), BUILDERS)
def test_no_ray_leaks_through_the_edges_or_corners_of_a_closed_mesh(kind, method):
    triangles = truth.sphere(16)
    targets = np.concatenate([triangles, (triangles + np.roll(triangles, 1, axis=1)) / 2]).reshape(-1, 3)
    tree = viewer.build(kind, triangles, method)
    for origin in np.array([[0, 0, 0], [0.1, -0.2, 0.3]]):
        assert_allclose(tree.intersect(origin, targets - origin).t, 1)


@pytest.mark.parametrize(("kind", "method"), BUILDERS)
def test_what_is_not_finite_is_never_hit(kind, method):
    triangles = np.concatenate([truth.pane() * np.nan, truth.pane()])
    tree = viewer.build(kind, triangles, method)
    directions = [[0, 0, -2], [0, 0, 0], [np.nan, 0, -1], [0, np.inf, -1]]
    hits = tree.intersect([0.5, 0, 1], directions)
    assert (hits.triangle.tolist(), hits.t[0]) == ([2, -1, -1, -1], 0.5)
    assert viewer.build(kind, np.empty((0, 3, 3)), method).intersect([0, 0, 1], [0, 0, -1]).triangle == -1


@pytest.mark.parametrize("method", ["sah", "median", "midpoint", "morton"])
def test_bvh_boxes_hold_their_children_and_each_triangle_is_in_one_leaf(method):
    triangles = SCENES["soup"]
    tree = viewer.build("bvh", triangles, method, leaf_size=3)
    assert sorted(tree.items) == list(range(len(triangles)))
    assert tree.count.sum() == len(triangles)
    assert tree.count.max() <= 3
    for node, (low, high) in enumerate(tree.bounds):
        below = tree.children[node][tree.children[node] >= 0]
        held = tree.bounds[below] if len(below) else triangles[tree.items[tree.first[node] :][: tree.count[node]]]
        assert (low <= held).all()
        assert (held <= high).all()
        assert_allclose([low, high], [held.min(axis=(0, 1)), held.max(axis=(0, 1))], atol=1e-6)


@pytest.mark.parametrize(("kind", "method"), BUILDERS)
def test_rays_along_the_walls_of_cells_find_what_every_other_tree_finds(kind, method):
    """Origins and edges lie exactly on planes, so only the triangle test itself, with no tree, can be the judge."""
    steps = np.linspace(-1, 1, 5)
    corners = np.stack(np.meshgrid(steps, steps, steps), -1).reshape(-1, 3)
    triangles = np.concatenate([np.roll(truth.pane(), k, -1) / 4 + at for k, at in enumerate(corners[::2])])
    directions = np.stack(np.meshgrid(*[[-1, -0.0, 0.0, 1]] * 3), -1).reshape(-1, 1, 3)
    origins = np.concatenate([corners, corners + 0.25, corners * 1.25])
    expected = viewer.build("bvh", triangles, "median", leaf_size=4096).intersect(origins, directions)
    assert (expected.triangle >= 0).mean() > 0.3
    assert_array_equal(viewer.build(kind, triangles, method, leaf_size=2).intersect(origins, directions).t, expected.t)


@pytest.mark.parametrize(("kind", "method"), BUILDERS)
def test_triangles_at_every_power_of_two(kind, method):
    sizes = 2.0 ** np.arange(-80, 100)
    triangles = sizes[:, None, None] * [[1, -0.3, -0.2], [1, 0.3, -0.2], [1, 0, 0.3]]
    tree = viewer.build(kind, triangles, method, leaf_size=1)
    for way, start in ((1, 0.75), (-1, 1.5)):
        hits = tree.intersect(np.outer(sizes, (start, 0.01, -0.0)), [way, -0.0, 0])
        assert_array_equal(hits.triangle, np.arange(len(sizes)))


@pytest.mark.parametrize(("kind", "method"), BUILDERS)
def test_a_saved_tree_does_the_same_work(kind, method):
    triangles, objects = SCENES["far off"], Objects(np.array([0, 30, 70, 100]), np.array([False, True, False]))
    tree, rays = build(kind, triangles, method, objects=objects), rays_at(triangles, np.random.default_rng(6))
    tree.save("tree.npz")
    loaded = viewer.load_tree("tree.npz")
    assert_agrees_with_brute_force(loaded, triangles, *rays)
    assert_array_equal(loaded.intersect(*rays), tree.intersect(*rays))
    assert (loaded.figures, loaded.clips) == (tree.figures, tree.clips)
    assert_array_equal(loaded.boxes, tree.boxes)


def test_counts_on_a_tree_small_enough_to_follow_by_hand():
    tree = viewer.build("bvh", [truth.pane()[0] + (0, 0, z) for z in (0, -50)], leaf_size=1)
    hits = tree.intersect(
        [[0.5, 0, 1], [0.5, 0, -99], [-0.5, 0.5, 1], [9, 0, 1]], [[0, 0, -1], [0, 0, 1], [0, 0, -1], [0, 0, -1]]
    )
    assert hits.triangle.tolist() == [0, 1, -1, -1]
    assert hits.nodes.tolist() == [2, 2, 3, 0]
    assert hits.boxes.tolist() == [3, 3, 3, 1]
    assert hits.tests.tolist() == [1, 1, 2, 0]


@pytest.mark.parametrize("kind", ["kd", "bsp"])
def test_planes_are_clipped_to_their_cells(kind):
    tree = viewer.build(kind, SCENES["tori"])
    outlines = tree.outlines(np.concatenate(tree.levels[:10]))
    planes = tree.planes.view(float).reshape(-1, 4)[tree.nodes["split"]]
    assert len(outlines.nodes) > 20
    for node, points in zip(outlines.nodes, np.split(outlines.points, np.cumsum(outlines.counts)), strict=False):
        assert_allclose(points @ planes[node, :3] + planes[node, 3], 0, atol=1e-9)
        on_a_wall = (np.abs(points) > np.abs(tree.soup.box).min(axis=0)).any(axis=1)
        while (above := tree.parent[node]) >= 0:
            heights = (points @ planes[above, :3] + planes[above, 3]) * (1 if node == tree.children[above, 1] else -1)
            assert heights.min() > -1e-7
            on_a_wall, node = on_a_wall | (heights < 1e-7), above
        assert on_a_wall.all()


@pytest.mark.parametrize("kind", ["kd", "bsp"])
def test_a_cell_is_closed_lies_in_its_box_and_is_shared_out_between_its_children(kind):
    tree = built(kind, None, "tori")
    nodes, (volumes, areas) = np.concatenate(tree.levels[:9]), np.zeros((2, len(tree.children)))
    cells = tree.cell_outlines(nodes)
    for node, points in zip(cells.nodes, np.split(cells.points, np.cumsum(cells.counts)), strict=False):
        volumes[node] += np.cross(points, np.roll(points, -1, axis=0)).sum(axis=0) @ points[0] / 6
        areas[node] += np.linalg.norm(np.cross(points, np.roll(points, -1, axis=0)).sum(axis=0)) / 2
        assert (np.abs(points - np.clip(points, *tree.boxes[node])) < 1e-7).all()
    inner = nodes[(tree.depth[nodes] < 8) & (tree.children[nodes, 0] >= 0)]
    assert_allclose(volumes[tree.children[inner]].sum(axis=1), volumes[inner], atol=1e-7)
    assert_allclose(tree.areas[nodes], areas[nodes], atol=1e-6)
    assert (tree.areas[1:] <= tree.areas[tree.parent[1:]] + 1e-6).all()
    exact = nodes if kind == "kd" else nodes[:1]
    assert_allclose(volumes[exact], np.ptp(tree.boxes[exact], axis=1).prod(axis=1), atol=1e-7)


@pytest.mark.parametrize(
    "call",
    [
        lambda: viewer.build("quadtree", truth.pane()),
        lambda: viewer.build("bvh", truth.pane(), "guess"),
        lambda: viewer.build("bvh", truth.pane(), leaf_size=0),
        lambda: viewer.build("bvh", np.zeros((4, 3))),
        lambda: viewer.build("bvh", truth.pane()).intersect(np.zeros((2, 3)), np.ones((3, 3))),
    ],
)
def test_bad_arguments_are_value_errors(call):
    with pytest.raises(ValueError, match=r"choose from|must|need"):
        call()

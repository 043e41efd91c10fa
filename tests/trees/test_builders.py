"""Each builder against its own rule, worked out again here."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import truth
from support.trees import (
    BUILDERS,
    SCENES,
    assert_agrees_with_brute_force,
    assert_steps_tell_the_hits,
    built,
    rays_at,
)

import viewer
from viewer.trees.kinds import KINDS
from viewer.trees.records import Event, Objects
from viewer.trees.registry import build

OTHER_VALUES = {"leaf_size": 11, "max_depth": 2, "bins": 3, "node_cost": 9, "overlap": 1, "density": 9, "cells": 2}


def items_below(tree, node):
    below = [items_below(tree, child) for child in tree.children[node] if child >= 0]
    return np.concatenate([tree.items[tree.first[node] :][: tree.count[node]], *below])


def inner_nodes(tree, levels=5):
    return [node for node in np.concatenate(tree.levels[:levels]) if tree.children[node].max() >= 0]


def centroids(triangles):
    return (triangles.min(axis=1) + triangles.max(axis=1)) / 2


def half_area(points):
    x, y, z = np.ptp(points.reshape(-1, 3), axis=0)
    return x * y + y * z + z * x


def block(low, high):
    """The twelve triangles of a box."""
    faces = [np.roll(truth.pane() + (0, 0, side), axis, -1) for axis in range(3) for side in (-1, 1)]
    return np.where(np.concatenate(faces) > 0, high, low).astype(float)


@pytest.mark.parametrize(("kind", "method"), [each for each in BUILDERS if each[0] not in ("bsp", "hybrid")])
def test_a_method_reads_the_parameters_that_it_lists_and_no_others(kind, method):
    triangles, objects = SCENES["soup"], Objects(np.arange(0, 401, 20), np.zeros(20, bool))
    plain = build(kind, triangles, method, objects=objects)
    noticed = set()
    for name, value in [*OTHER_VALUES.items(), ("leaf_size", 1)]:
        tree = build(kind, triangles, method, objects=objects, **{name: value})
        assert getattr(tree.parameters, name) == value
        if not all(np.array_equal(table, plain.tables()[key]) for key, table in tree.tables().items()):
            noticed.add(name)
    assert noticed == set(KINDS[kind].about[method].parameters)


@pytest.mark.parametrize("method", ["sah", "median", "midpoint", "morton"])
def test_a_bvhs_split_is_the_one_that_it_reports(method):
    triangles, tree = SCENES["soup"], built("bvh", method, "soup")
    for node in inner_nodes(tree):
        split = tree.split_of(node)
        name, position, cost = split.chosen
        lower, upper = (triangles[items_below(tree, child)] for child in tree.children[node])
        own = np.concatenate([lower, upper])
        axis = "xyz".index(name)
        assert centroids(lower)[:, axis].max() - 1e-6 < position < centroids(upper)[:, axis].min() + 1e-6
        assert_allclose(
            cost, 1 + (half_area(lower) * len(lower) + half_area(upper) * len(upper)) / half_area(own), rtol=1e-5
        )
        assert split.leaf_cost == len(own)
        for at, reported_cost in zip(*split.curves["y"], strict=True):
            sides = (own[(centroids(own)[:, 1] < at) == side] for side in (True, False))
            assert_allclose(
                reported_cost, 1 + sum(half_area(side) * len(side) for side in sides) / half_area(own), rtol=1e-5
            )
        if method == "sah":
            assert cost == min(costs.min() for _, costs in split.curves.values())
        elif method == "median":
            assert len(upper) - len(lower) in (0, 1)
        elif method == "midpoint":
            assert_allclose(
                position, centroids(centroids(own)[None])[0, np.ptp(centroids(own), axis=0).argmax()], atol=1e-6
            )
    assert tree.split_of(int(tree.count.argmax())) is None


def test_morton_order_on_a_lattice():
    cells = np.array([[(code >> axis & 1) + 2 * (code >> 3 + axis & 1) for axis in range(3)] for code in range(64)])
    order = np.random.default_rng(0).permutation(64)
    tree = viewer.build("bvh", cells[order, None] + np.eye(3), "morton", leaf_size=1)
    assert (order[tree.items].tolist(), len(tree.levels)) == (list(range(64)), 7)


def test_spatial_splits_spare_work_among_long_thin_triangles():
    rng = np.random.default_rng(7)
    triangles = rng.uniform(-1, 1, (600, 2, 3))[:, [0, 1, 1]] + rng.normal(size=(600, 3, 3)) * 0.01
    whole, cut = (viewer.build("bvh", triangles, method) for method in ("sah", "sbvh"))
    rays = rays_at(triangles, rng)
    assert_agrees_with_brute_force(cut, triangles, *rays)
    assert cut.intersect(*rays).tests.sum() < 0.9 * whole.intersect(*rays).tests.sum()
    assert len(triangles) < len(cut.items) == cut.count.sum() <= 2 * len(triangles)
    splits = {node: cut.split_of(node) for node in inner_nodes(cut, 4)}
    assert any(split.chosen[0].startswith("spatial") for split in splits.values())
    for node, (name, position, _) in ((node, split.chosen) for node, split in splits.items()):
        if name.startswith("spatial"):
            axis, (lower, upper) = "xyz".index(name[-1]), cut.bounds[cut.children[node]]
            assert_allclose([lower[1, axis], upper[0, axis]], position, atol=1e-6)


@pytest.mark.parametrize("method", KINDS["bvh"].methods)
def test_a_refitted_bvh_keeps_its_shape_and_follows_the_triangles(method):
    tree, rng = built("bvh", method, "tori"), np.random.default_rng(8)
    moved = SCENES["tori"] @ truth.rotation(rng) * (1, 2, 3) + 1e6
    refitted = tree.refitted(moved)
    assert refitted.children is tree.children
    assert_agrees_with_brute_force(refitted, moved, *rays_at(moved, rng))
    moved[0] = np.nan
    assert tree.refitted(moved) is None
    assert built("kd", None, "tori").refitted(SCENES["tori"]) is None


@pytest.mark.parametrize("method", KINDS["kd"].methods)
def test_a_kd_trees_split_is_the_one_that_it_reports(method):
    triangles, tree = SCENES["soup"][:30], viewer.build("kd", SCENES["soup"][:30], method)
    for node in inner_nodes(tree):
        split = tree.split_of(node)
        assert_allclose(split.plane, tree.planes[tree.nodes["split"][node]].tolist())
        assert split.leaf_cost == len(set(items_below(tree, node)))
        assert method == "median" or split.chosen[2] == min(costs.min() for _, costs in split.curves.values())
    positions, costs = tree.split_of(0).curves["x"]
    assert len(positions) == 58
    for position, cost in zip(positions, costs, strict=True):
        lower = np.minimum(tree.soup.box, [position, np.inf, np.inf])
        upper = np.maximum(tree.soup.box, [position, -np.inf, -np.inf])
        below = (triangles[..., 0].min(1) < position - 1e-6).sum()
        above = (triangles[..., 0].max(1) > position).sum()
        assert_allclose(
            cost,
            tree.parameters.node_cost + (half_area(lower) * below + half_area(upper) * above) / half_area(triangles),
            rtol=1e-4,
        )
    if method == "median":
        assert [tree.split_of(node).chosen[0] for node in tree.path_to(tree.levels[2][0])] == ["x", "y", "z"]
        assert_allclose(tree.split_of(0).chosen[1], np.sort(centroids(triangles)[:, 0])[15], atol=1e-6)


@pytest.mark.parametrize("kind", ["kd", "grid", "octree"])
def test_a_leaf_lists_just_the_triangles_that_touch_it(kind):
    """By the separating axis theorem."""
    tree = built(kind, None, "soup")
    for node in np.flatnonzero((tree.children < 0).all(axis=1))[::5][:60]:
        box = tree.boxes[node].astype(float)
        corners = SCENES["soup"] - box.mean(axis=0)
        edges = np.roll(corners, 1, axis=1) - corners
        crossed = np.cross(edges[:, :, None], np.eye(3)).reshape(-1, 9, 3)
        axes = np.concatenate([crossed, truth.areas(corners)[:, None], np.broadcast_to(np.eye(3), edges.shape)], 1)
        axes /= np.linalg.norm(axes, axis=2, keepdims=True)
        spans = np.einsum("nai,nki->nak", axes, corners)
        gap = (np.maximum(spans.min(2), -spans.max(2)) - np.abs(axes) @ (box[1] - box[0]) / 2).max(axis=1)
        assert set(np.flatnonzero(gap < -1e-6)) <= set(items_below(tree, node)) <= set(np.flatnonzero(gap < 1e-6))


def test_a_ray_steps_through_a_grid_from_each_cell_to_a_neighbour():
    tree = built("grid", None, "sphere")
    steps = tree.steps([-0.3, 0.1, -0.2], [1, -0.4, 0.7])
    cells = steps[steps["event"] == Event.CELL]
    boxes = tree.boxes[cells["node"]]
    assert len(cells) > 8
    assert_allclose(np.abs(np.diff(boxes[:, 0], axis=0) / (boxes[0, 1] - boxes[0, 0])).sum(axis=1), 1)
    assert_array_equal(cells["leave"][:-1], cells["enter"][1:])
    assert cells["enter"][-1] <= steps["t"][-1] <= cells["leave"][-1]
    assert 0.7 < len(tree.levels[-1]) / (2 * len(SCENES["sphere"])) < 1.3


@pytest.mark.parametrize("kind", ["grid", "octree"])
def test_children_are_the_octants_of_their_parent(kind):
    tree = built(kind, None, "tori")
    parents, places = np.nonzero(tree.children >= 0)
    outer, inner = tree.boxes[parents], tree.boxes[tree.children[parents, places]]
    upper = places[:, None] >> np.arange(3) & 1
    assert_allclose(np.where(upper, inner[:, 1], inner[:, 0]), np.where(upper, outer[:, 1], outer[:, 0]))
    if kind == "octree":
        assert_allclose(np.ptp(inner, axis=1), np.ptp(outer, axis=1)[:, [0, 0, 0]] / 2, rtol=1e-5)


@pytest.mark.parametrize("kind", ["kd", "octree", "solid"])
def test_triangles_that_no_plane_can_separate_do_not_grow_a_tree_without_end(kind):
    triangles = np.repeat(SCENES["one"], 200, axis=0) + np.random.default_rng(0).normal(size=(200, 3, 3)) * 1e-4
    assert len(viewer.build(kind, triangles, leaf_size=1, max_depth=128).items) <= 256 * len(triangles)


@pytest.mark.parametrize("method", KINDS["hybrid"].methods)
def test_a_hybrid_keeps_loose_objects_in_a_bvh_and_cuts_the_rest_at_its_cells(method):
    triangles, rng = SCENES["tori"], np.random.default_rng(9)
    objects = Objects(np.array([0, 256, 400, 512]), np.array([False, True, False]))
    tree = build("hybrid", triangles, method, objects=objects)
    loose, static = tree.children[0]
    assert sorted(items_below(tree, loose)) == list(range(256, 400))
    assert set(items_below(tree, static)) == {*range(256), *range(400, 512)}
    low, high = tree.boxes[static]
    for node in tree.levels[5][tree.levels[5] >= static]:
        walls = (tree.boxes[node] - low) / (high - low) * 12
        assert_allclose(walls, walls.round(), atol=1e-9)
    assert_agrees_with_brute_force(tree, triangles, *rays_at(triangles, rng))
    for query in ({}, {"any_hit": True}):
        assert_steps_tell_the_hits(tree, *rays_at(triangles, rng, 30), **query)
    everything = np.arange(len(tree.children))
    assert set(tree.cell_outlines(everything).nodes) == set(everything)


def solid_by_hand(boxes, cell):
    """Boxes and cells are [[x low, x high], [y low, y high]]. Returns (axis, position, below, above), or a word."""
    if len(boxes) < 2:
        return "solid" if boxes else "empty"
    offers = []
    for axis, (low, high) in enumerate(cell):
        edges = [edge for box in boxes for edge in box[axis] if low < edge < high]
        for distance, edge in sorted((abs(edge - (low + high) / 2), edge) for edge in edges)[:1]:
            offers.append(
                (any(box[axis][0] < edge < box[axis][1] for box in boxes), distance / (high - low), axis, edge)
            )
    *_, axis, edge = min(offers)
    sides = []
    for ends in ((cell[axis][0], edge), (edge, cell[axis][1])):
        cut = [[np.clip(span, *ends) if k == axis else span for k, span in enumerate(box)] for box in (cell, *boxes)]
        sides.append(solid_by_hand([box for box in cut[1:] if np.ptp(box[axis])], cut[0]))
    return axis, edge, *sides


@pytest.mark.parametrize("up", [1, 2])
def test_the_solid_bsp_of_four_boxes(up):
    boxes = np.reshape([(4, 10, 4, 16), (10, 24, 4, 9), (7, 19, 23, 27), (22, 28, 13, 24)], (4, 2, 2))
    triangles = np.concatenate([block(*np.insert(box, up, (0, 3), axis=0).T) for box in boxes])
    tree = build("solid", triangles, objects=Objects(np.arange(0, 49, 12), np.zeros(4, bool)))

    def as_reported(node):
        split = tree.split_of(node)
        if not split:
            assert len(set(items_below(tree, node) // 12)) <= 1
            return "solid" if tree.count[node] else "empty"
        return min("xyz".index(split.chosen[0]), 1), split.chosen[1], *map(as_reported, tree.children[node])

    assert as_reported(0) == solid_by_hand(list(boxes), [(4, 28), (4, 27)])
    assert as_reported(0)[:2] == (1, 16)
    assert_agrees_with_brute_force(tree, triangles, *rays_at(triangles, np.random.default_rng(10)))


def test_a_cell_deep_inside_a_box_is_solid_too():
    triangles = np.concatenate([block((0, 0, 0), (9, 9, 9)), block((4, 4, 4), (5, 5, 5)), block((2, 2, 2), (7, 7, 7))])
    tree = build("solid", triangles, objects=Objects(np.array([0, 12, 24, 36]), np.zeros(3, bool)))
    assert tree.count[tree.children[:, 0] < 0].all()

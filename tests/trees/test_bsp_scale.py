"""BSPs of scenes that mix very different sizes, and of inputs that make a build large."""

import tracemalloc

import numpy as np
import pytest
from support import truth

import viewer
from viewer.trees.bsp import build as builder
from viewer.trees.bsp import top_down
from viewer.trees.bsp.kinetic import KineticBsp
from viewer.trees.bsp.variants import LazyBsp
from viewer.trees.kinds import KINDS
from viewer.trees.parameters import Parameters
from viewer.trees.records import Objects
from viewer.trees.registry import build
from viewer.trees.soup import Soup

SEA = truth.pane() * 10_000


def rings(rng):
    """Three that are 14 cm wide, and pass through each other and the plane z = 0."""
    return np.concatenate(
        [truth.torus(16, 8) @ truth.rotation(rng) * 0.05 + rng.uniform(-0.02, 0.02, 3) for _ in range(3)]
    )


def foils(rng):
    """Panes that are parallel to the sea, 0.1 mm apart and in no order."""
    return np.concatenate([truth.pane() * 0.07 + (0, 0, 1e-4 * level) for level in rng.permutation([-2, -1, 1, 2])])


def drawn(triangles, mesh):
    """The triangles as they are drawn, and the polygon of each."""
    made = np.einsum("vk,vki->vi", mesh.cut_weights, triangles[mesh.cut_sources])
    pieces = np.vstack([triangles.reshape(-1, 3), made])[mesh.faces]
    return pieces, np.repeat(np.arange(len(mesh.starts) - 1), np.diff(mesh.starts))


def misordered_rays(pieces, polygons, arrangement, rng, centre=(0, 0, 0)):
    """Of 300 rays at the small things, those along which something is drawn after what is 0.02 mm nearer."""
    wrong = 0
    for _ in range(4):
        eye = centre + rng.normal(size=3) * 0.2
        rank = arrangement.places((*eye, 1.0), np.ones(len(arrangement.owners), np.int32))[polygons]
        directions = centre + rng.uniform(-0.05, 0.05, (75, 3)) * (1, 1, 0.3) - eye
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        for distances in truth.all_hits(pieces[np.argsort(rank)], eye, directions)[0]:
            wrong += (np.diff(distances[distances < np.inf]) > 2e-5).any()
    return wrong


@pytest.mark.parametrize("method", KINDS["bsp"].methods)
@pytest.mark.parametrize(("small", "centre"), [(rings, (0, 0, 0)), (rings, (4000, -3000, 0)), (foils, (0, 0, 0))])
def test_small_glass_in_a_wide_sea_is_in_order(small, centre, method):
    rng = np.random.default_rng(1)
    tree = build("bsp", np.concatenate([SEA, small(rng) + centre]), method, leaf_size=256)
    pieces, polygons = drawn(tree.soup.triangles, tree.triangulate())
    assert misordered_rays(pieces, polygons, tree.arrangement, rng, centre) == 0


def test_a_wide_sea_neither_adds_many_cuts_nor_slows_rays():
    rng = np.random.default_rng(2)
    small = rings(rng)
    near, wide = (build("bsp", np.concatenate([sea, small])) for sea in (truth.pane() * 0.1, SEA))
    assert wide.figures["cuts"] < 1.3 * near.figures["cuts"]
    eye = np.array([0.1, 0.2, 0.3])
    directions = rng.uniform(-0.05, 0.05, (500, 3)) - eye
    assert wide.intersect(eye, directions).nodes.sum() < 1.5 * near.intersect(eye, directions).nodes.sum()


@pytest.mark.parametrize("sea_moves", [False, True])
@pytest.mark.parametrize("small", [rings, foils])
def test_movers_are_in_order_whichever_is_the_large_one(small, sea_moves):
    rng = np.random.default_rng(3)
    still, moving = (small(rng), SEA) if sea_moves else (SEA, small(rng))
    fixed, box = build("bsp", still, leaf_size=256), Soup.of(moving).box[None]
    kinetic = KineticBsp(fixed, np.arange(len(still)), box, Parameters(leaf_size=256))
    grafted = kinetic.graft(moving, len(still) + np.arange(len(moving)), box)
    still_pieces, still_polygons = drawn(still, fixed.triangulate())
    moving_pieces, moving_polygons = drawn(moving, grafted.triangulation)
    pieces = np.concatenate([still_pieces, moving_pieces])
    polygons = np.concatenate([still_polygons, len(fixed.items) + moving_polygons])
    assert misordered_rays(pieces, polygons, grafted.arrangement, rng) == 0


@pytest.mark.parametrize("seed", range(8))
def test_decals_stay_in_a_rounded_wall_though_a_speck_is_near(seed):
    rng = np.random.default_rng(seed)
    decals = [truth.pane() * 0.3 + (*rng.uniform(-0.2, 0.2, 2), 0) for _ in range(4)]
    flat = np.concatenate([*decals[:2], truth.pane() * 5, *decals[2:]])
    speck = truth.soup(rng, 3) * 1e-5 + (1, 1, 0.5)
    turn = truth.rotation(rng)
    tree = build("bsp", ((np.concatenate([flat, speck]) + (2, 1, 0)) @ turn).astype(np.float32))
    pieces, polygons = drawn(tree.soup.triangles, tree.triangulate())
    for side in (-3, 3):
        eye = np.array([2, 1, side]) @ turn
        order = np.argsort(np.argsort(tree.back_to_front(np.append(eye, 1)))[polygons])
        aims = (rng.uniform(-0.3, 0.3, (50, 3)) * (1, 1, 0) + (2, 1, 0)) @ turn
        for distances in truth.all_hits(pieces[order], eye, aims - eye)[0]:
            assert (np.diff(tree.items[polygons[order]][distances < np.inf]) > 0).all()


def bumpy_floor(rng, rows, roughness):
    points = np.mgrid[:rows, :rows, :1].reshape(3, -1).T / (rows - 1)
    points[:, 2] = rng.normal(size=len(points)) * roughness
    return points[truth.grid_faces(rows, rows)]


@pytest.mark.parametrize("seed", range(4))
def test_the_polygons_of_a_nearly_flat_floor_lie_in_their_nodes_boxes(seed):
    floor = bumpy_floor(np.random.default_rng(seed), 41, 1e-6)
    tree = build("bsp", np.concatenate([floor, np.eye(3)[None]]))
    corners, counts = tree.polygon_outlines(np.arange(len(tree.items)))
    boxes = tree.boxes[np.repeat(tree.arrangement.owners, counts)]
    assert np.maximum(boxes[:, 0] - corners, corners - boxes[:, 1]).max() <= tree.slack + 1e-12
    assert tree.validate() == []


def test_a_tree_saved_without_its_overshoot_gives_the_same_hits():
    rng = np.random.default_rng(4)
    tree = build("bsp", np.concatenate([SEA, rings(rng)]))
    tree.save("tree.npz")
    with np.load("tree.npz") as archive:
        np.savez("plain.npz", **{name: archive[name] for name in archive if name != "overshoot"})
    rays = (0, 0, 0.2), rng.normal(size=(300, 3))
    assert (viewer.load_tree("plain.npz").intersect(*rays).triangle == tree.intersect(*rays).triangle).all()


def test_a_tree_built_with_coarse_slack_is_replayed_with_it():
    def coarsely(task, faces, rules, whole):
        return top_down.build_subtree(task, faces, rules._replace(search=rules.search._replace(coarse=True)), whole)

    soup = Soup.of(np.concatenate([SEA, rings(np.random.default_rng(5))]))
    tables = builder.build(soup, "cost", KINDS["bsp"].defaults, coarsely).tables()
    del tables["overshoot"]
    tree = builder.restore(soup, tables)
    assert all(tree.split_of(node) for node in np.flatnonzero(tree.nodes["split"] >= 0)[::10])


@pytest.mark.parametrize("lazy", [False, True])
def test_a_tree_that_is_one_long_list_needs_memory_for_its_size_only(lazy, monkeypatch):
    """Every split of a ball by a face leaves an empty side, which must not keep a copy of the ball alive."""
    monkeypatch.setattr(builder, "WHOLE_SUBTREE", 64)
    ball = truth.sphere(16)
    build("bsp", ball[:100], "input")  # so that loading the kernels is not counted
    tracemalloc.start()
    if lazy:
        tree, _ = LazyBsp(ball, "input", Parameters()).grown_for(lambda boxes: np.ones(len(boxes), bool))
    else:
        tree = build("bsp", ball, "input")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert tree.figures["depth"] > len(ball) / 3
    assert peak < 12_000 * len(ball)


def test_axis_planes_do_not_shred_a_slanted_cylinder():
    angles = np.arange(1001) % 1000 * 2 * np.pi / 1000
    rim = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    cylinder = np.stack([rim, rim + (0, 0, 4)], axis=1).reshape(-1, 3)[truth.grid_faces(1001, 2)]
    tree = build("bsp", cylinder @ truth.rotation(np.random.default_rng(0)), "axis")
    assert len(tree.items) < 30 * len(cylinder)


def test_a_subtree_finished_in_several_pieces_is_the_same_tree(monkeypatch):
    sheets, eye = truth.sheets(8), np.array([0.3, 2, 1, 1])
    whole = build("bsp", sheets)
    build_subtree = top_down.build_subtree

    def small_pieces(task, faces, rules, whole):
        return build_subtree(task, faces, rules._replace(largest_subtree=60), whole)

    pieced = builder.build(Soup.of(sheets), "cost", KINDS["bsp"].defaults, small_pieces)
    for one, other in zip(*(tree.polygon_outlines(tree.back_to_front(eye)) for tree in (whole, pieced)), strict=True):
        assert np.array_equal(one, other)


def test_a_hopeless_build_is_refused_after_a_small_share_of_its_budget():
    held = []

    def counting(*arguments):
        piece = top_down.build_subtree(*arguments)
        held.append(piece.item_count)
        return piece

    with pytest.raises(viewer.SapwoodError, match="past its budget of 4,000,000 fragments"):
        builder.build(Soup.of(truth.sheets(300)), "cost", Parameters(max_fragments=4_000_000), counting)
    assert sum(held) < 2_000_000


def test_a_build_that_just_fits_is_not_refused():
    sheets = truth.sheets(36)
    needed = len(build("bsp", sheets).items)
    assert len(build("bsp", sheets, max_fragments=needed).items) == needed
    with pytest.raises(viewer.SapwoodError, match="past its budget"):
        build("bsp", sheets, max_fragments=needed - 1)


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("level", [0, 1, 0.3])
def test_a_solid_bsp_divides_a_flat_floor(axis, level):
    floor = np.roll(bumpy_floor(np.random.default_rng(0), 41, 0) + (0, 0, level), axis, -1)
    assert build("solid", floor).figures["largest_leaf"] <= 8
    one_object = Objects(np.array([0, len(floor)]), np.zeros(1, bool))
    assert build("solid", floor, objects=one_object, leaf_size=128).figures["largest_leaf"] < 256

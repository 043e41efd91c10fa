"""Properties of the BSP itself: fragments, order, T-junctions, collision and files."""

import json
import os
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import truth
from support.models import sapwood

import viewer
from viewer.trees.bsp import reference
from viewer.trees.bsp.collision import slide
from viewer.trees.bsp.comparison import compare_builds
from viewer.trees.bsp.painter_order import Painter
from viewer.trees.io import cache
from viewer.trees.kinds import KINDS

SCENES = truth.awkward_scenes(np.random.default_rng(7))
every_build = pytest.mark.parametrize(
    ("scene", "method"), [(scene, method) for scene in SCENES for method in KINDS["bsp"].methods]
)


def drawn_triangles(tree):
    """As they are drawn, with the polygon of each."""
    mesh, given = tree.triangulate(), tree.soup.triangles
    made = np.einsum("vk,vki->vi", mesh.cut_weights, given[mesh.cut_sources])
    return np.vstack([given.reshape(-1, 3), made])[mesh.faces], np.repeat(
        np.arange(len(tree.items)), np.diff(mesh.starts)
    )


@every_build
def test_fragments_keep_area_and_winding(scene, method):
    tree = viewer.build("bsp", SCENES[scene], method, leaf_size=256)
    pieces, polygons = drawn_triangles(tree)
    whole, parts, sources = truth.areas(tree.soup.triangles), truth.areas(pieces), tree.items[polygons]
    slack = 1e-8 * np.ptp(tree.soup.box) ** 2
    sums, sizes = np.zeros_like(whole), np.bincount(sources, np.linalg.norm(parts, axis=1), len(whole))
    np.add.at(sums, sources, parts)
    assert_allclose(sums, whole, atol=slack)
    assert_allclose(sizes, np.linalg.norm(whole, axis=1), atol=slack)  # so none is turned over


@every_build
def test_along_any_ray_the_order_never_goes_near_to_far(scene, method):
    rng, tree = np.random.default_rng(0), viewer.build("bsp", SCENES[scene], method, leaf_size=256)
    pieces, polygons = drawn_triangles(tree)
    size, middle = np.ptp(tree.soup.box, axis=0).max(), tree.soup.box.mean(axis=0)
    for reach in (0.1, 0.4, 3):
        eye = middle + rng.normal(size=3) * size * reach
        rank = np.argsort(tree.back_to_front(np.append(eye + tree.soup.origin, 1)))[polygons]
        aims = np.einsum("nk,nki->ni", rng.dirichlet([1, 1, 1], 40), pieces[rng.integers(len(pieces), size=40)])
        for ts in truth.all_hits(pieces[np.argsort(rank)], eye, aims - eye)[0]:
            assert (np.diff(ts[ts < np.inf]) < 1e-4).all()


def assert_orders_match_the_reference(tree):
    rng = np.random.default_rng(0)
    mesh = tree.triangulate()
    painter = Painter(tree.arrangement, mesh.faces, mesh.starts)
    size = np.ptp(tree.soup.box, axis=0).max()
    middle = tree.soup.box.mean(axis=0) + tree.soup.origin
    inside = np.append(middle + rng.normal(size=3) * size * 0.1, 1)
    outside = np.append(middle + rng.normal(size=3) * size * 3, 1)
    orthographic = np.append(rng.normal(size=3), 0)
    edge_on = np.array([1.0, 0, 0, 0])  # exactly in every plane that is square to y or z
    for viewpoint in (inside, outside, orthographic, edge_on):
        eye = tree.local(viewpoint)
        polygons = list(reference.back_to_front(tree, eye))
        assert tree.back_to_front(viewpoint).tolist() == polygons
        faces = [face for polygon in polygons for face in range(mesh.starts[polygon], mesh.starts[polygon + 1])]
        assert_array_equal(painter.back_to_front(eye), mesh.faces[faces])


@every_build
def test_the_tuned_order_is_the_reference_walk(scene, method):
    assert_orders_match_the_reference(viewer.build("bsp", SCENES[scene], method))


def test_the_tuned_order_of_a_solid_and_of_a_room_is_the_reference_walk():
    ball = truth.sphere(8)
    trees = [viewer.build("bsp", triangles, leaf_size=256) for triangles in (ball, ball[:, ::-1])]
    assert sorted(tree.nodes["split"].item() for tree in trees) == [-2, -1]  # one leaf of each kind
    for tree in trees:
        assert_orders_match_the_reference(tree)


def test_a_cut_closed_mesh_is_still_closed():
    """Without crack repair, an edge on one side of a cut would face two on the other."""
    rng = np.random.default_rng(0)
    tree = viewer.build("bsp", np.concatenate([truth.torus(24, 12) @ truth.rotation(rng) + 0.2 * n for n in range(3)]))
    assert tree.stats()["cuts"] > 500
    corners = (drawn_triangles(tree)[0] + 0.123456789).round(6)
    edges = Counter(
        (*a, *b) for triangle in corners.tolist() for a, b in zip(triangle, np.roll(triangle, 1, 0), strict=True)
    )
    unmatched = sum(edges[(*edge[3:], *edge[:3])] != count for edge, count in edges.items())
    assert unmatched < 0.01 * len(edges)  # rounding to compare them parts a few


def test_a_convex_mesh_does_not_become_a_list():
    stats = viewer.build("bsp", truth.sphere(70), leaf_size=256).stats()
    assert stats["depth"] < 20
    assert stats["cuts"] < 0.2 * stats["triangles"]
    assert viewer.build("bsp", truth.sphere(8), leaf_size=256).stats()["nodes"] == 1


def test_crossing_sheets_are_cut_about_as_often_as_they_must_be_and_stop_at_the_budget():
    k = 20
    tree = viewer.build("bsp", truth.sheets(k))
    assert k**3 < len(tree.items) < 2.5 * k**3
    assert tree.nodes.itemsize == 16
    with pytest.raises(viewer.SapwoodError, match="past its budget of 1,000 fragments"):
        viewer.build("bsp", truth.sheets(k), max_fragments=1000)


def test_a_face_is_preferred_where_others_pass_through_it():
    """A spike's plane cuts only the floor, but the floor's settles every crossing at once."""
    spikes = np.array([[[x, -1, -1], [x, 1, -1], [x, 0, 1]] for x in np.linspace(-0.9, 0.9, 7)])
    floor = np.array([[[-9.0, -9, 0], [9, -9, 0], [0, 9, 0]]])
    tree = viewer.build("bsp", np.concatenate([spikes, floor]))
    assert (tree.items == len(spikes)).sum() == 1
    assert tree.figures["cuts"] == len(spikes)


@pytest.mark.parametrize("method", KINDS["bsp"].methods)
def test_the_replay_gives_the_planes_that_were_weighed_and_the_one_taken(method):
    triangles = np.concatenate([truth.torus(70, 36), truth.soup(np.random.default_rng(0), 30)])  # in several pieces
    viewer.build("bsp", SCENES["far off"] if method != "cost" else triangles + 1e4, method).save("tree.npz")
    tree = viewer.load_tree("tree.npz")
    inner = np.flatnonzero(tree.nodes["split"] >= 0)
    for node in inner[:: len(inner) // 12]:
        split, (name, share, cost) = tree.split_of(node), tree.split_of(node).chosen
        assert (share, cost) in zip(*split.curves[name], strict=True)
        assert method != "cost" or cost == min(costs.min() for _, costs in split.curves.values())
        rises = []
        for child in tree.children[node]:
            below = (
                [at for at in np.flatnonzero(tree.count) if child in tree.path_to(at)] if method != "cost" else [child]
            )
            polygons = [at for each in below for at in range(tree.first[each], tree.first[each] + tree.count[each])]
            rises.append(tree.polygon_outlines(np.array(polygons, int))[0] @ split.plane[:3] + split.plane[3])
        assert rises[0].max(initial=0) < 1e-4 > -rises[1].min(initial=0)
    assert tree.split_of(int(np.flatnonzero(tree.nodes["split"] < 0)[0])) is None


def test_the_cost_of_the_first_plane_is_as_documented():
    split = viewer.build("bsp", SCENES["soup"], "axis").split_of(0)
    rises = SCENES["soup"] @ split.plane[:3] + split.plane[3]
    behind, in_front = rises.min(axis=1) < -1e-5, rises.max(axis=1) > 1e-5
    cost = behind.sum() ** 1.25 + in_front.sum() ** 1.25 + 1.5 * (behind & in_front).sum()
    assert_allclose(split.chosen[1:], (in_front.sum() / (behind.sum() + in_front.sum()), cost), rtol=1e-5)


def test_the_table_shows_what_each_choice_costs():
    rng = np.random.default_rng(0)
    trials = compare_builds(np.concatenate([truth.torus(40, 20) @ truth.rotation(rng) for _ in range(2)]), 256)
    cost, axis, random, first, *spared = trials
    assert cost.cuts < min(axis.cuts, random.cuts, first.cuts)
    assert spared[-1].cuts < cost.cuts
    one_try = viewer.build("bsp", SCENES["soup"], "random", tries=1)
    assert len(viewer.build("bsp", SCENES["soup"], "random", tries=8).nodes) < len(one_try.nodes)


def test_a_ball_slides_along_a_wall_and_stops_in_a_corner():
    tree = viewer.build("bsp", truth.sheets(2) * 10)  # walls at -8 and 8
    assert_allclose(slide(tree, np.zeros(3), np.array([500.0, 0, 3]), 1.0), [7, 0, 3], atol=0.01)
    assert_allclose(slide(tree, np.zeros(3), np.array([50.0, 30, -40]), 1.0), [7, 7, -7], atol=0.02)
    assert_allclose(slide(tree, np.zeros(3), np.array([1.0, 2, 3]), 1.0), [1, 2, 3])


@pytest.mark.parametrize("seed", range(3))
def test_a_ball_never_leaves_a_closed_room_full_of_shards(seed):
    rng = np.random.default_rng(seed)
    tree = viewer.build("bsp", np.concatenate([truth.sphere(8) * 2, truth.soup(rng, 150) * 1.5]))
    place, travelled = np.array([0, 0, 1.7]), 0
    for _ in range(400):
        reached = slide(tree, place, place + rng.normal(size=3) * 10 ** rng.uniform(-2, 2), 0.08)
        place, travelled = reached, travelled + np.linalg.norm(reached - place)
        assert np.linalg.norm(place) < 2 - 0.07
    assert travelled > 50


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scene", ["tori", "far off"])
def test_a_saved_tree_loads_the_same(kind, scene):
    tree, rng = viewer.build(kind, SCENES[scene]), np.random.default_rng(0)
    tree.save("tree.npz")
    loaded, rays = viewer.load_tree("tree.npz"), (SCENES[scene].mean(axis=(0, 1)), rng.normal(size=(200, 3)))
    assert loaded.stats() == tree.stats()
    assert_array_equal(loaded.intersect(*rays), tree.intersect(*rays))


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_tree_is_refused_or_reported_or_harmless(kind):
    viewer.build(kind, SCENES["tori"]).save("tree.npz")
    rng, refused = np.random.default_rng(0), 0
    with np.load("tree.npz") as archive:
        sound = dict(archive)
    for name in rng.choice(
        [name for name in sound if name in ("nodes", "polygons", "children", "first", "count", "items")], 60
    ):
        words = sound[name].copy().view(np.int32)
        words.flat[rng.integers(words.size)] = rng.choice([-5, -1, 0, 1, 7, 2**31 - 1])
        np.savez("bad.npz", **sound | {name: words.view(sound[name].dtype)})
        try:
            tree = viewer.load_tree("bad.npz")
            tree.intersect([0, 0, 0], rng.normal(size=(500, 3)))
            refused += kind.startswith("bvh") and bool(tree.validate())  # a broken box tree is opened, to be debugged
        except viewer.SapwoodError:
            refused += 1
    assert refused > 15
    for change, cause in (({"version": 99}, "format version 99"), ({"kind": np.array([print])}, "not a readable tree")):
        np.savez("bad.npz", **sound | change)
        with pytest.raises(viewer.SapwoodError, match=cause):
            viewer.load_tree("bad.npz")


def test_a_bsp_built_offline_orders_the_picture(model):
    model.node(mesh=model.mesh(SCENES["tori"].reshape(-1, 3), material=model.paint(1, 0.5, 0, 0.5)))
    model.square(model.paint(0, 0, 1, 0.5))
    model.square(model.paint(1, 1, 1), {"translation": [0, 0, -1]})
    done = sapwood("tree", model.glb(), "--tree", "bsp", "--scope", "transparent", "-o", "glass.npz", "--json")
    assert json.loads(done.stdout)["triangles"] == len(SCENES["tori"]) + 2
    assert_array_equal(model.picture((64, 64), saved_bsp="glass.npz"), model.picture((64, 64)))
    model.json["nodes"][1]["translation"] = [0, 0, 0.1]
    with pytest.raises(viewer.SapwoodError, match="was not built from this scene"):
        model.picture(saved_bsp="glass.npz")


def test_the_cache_is_keyed_by_content_mends_itself_and_stays_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(cache.platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    triangles, folder = SCENES["tori"], tmp_path / "cache" / "trees"

    def built_in(triangles=triangles, **parameters):
        return cache.cached_build("bsp", triangles, "cost", **parameters).build_seconds

    viewer.build("bsp", triangles)
    monkeypatch.setattr(cache, "SLOW_SECONDS", 1e9)
    assert built_in() != built_in()
    monkeypatch.setattr(cache, "SLOW_SECONDS", 0)
    first = built_in()
    (entry,) = folder.iterdir()
    assert built_in() == first
    assert first not in (built_in(triangles + 1), built_in(leaf_size=3))

    damaged = bytearray(entry.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    entry.write_bytes(damaged)
    assert first != built_in() == built_in()
    monkeypatch.setattr(cache, "code_digest", lambda: "a later version")
    monkeypatch.setattr(cache, "MAX_BYTES", 2.5 * len(damaged))
    os.utime(entry, (0, 0))
    built_in()
    assert len(list(folder.iterdir())) == 2
    assert not entry.exists()

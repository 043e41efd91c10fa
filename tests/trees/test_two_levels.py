"""Two-level trees, built and imported, against brute force over the triangles of the world."""

import json
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import truth
from support.builders import plain_arrays
from support.models import Model, sapwood
from support.packets import assert_packets_match_reference
from support.trees import assert_agrees_with_brute_force, no_work, rays_at
from support.user import user_of

import viewer
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState
from viewer.trees.analysis.ray_log import RayLog
from viewer.trees.bvh import build as bvh
from viewer.trees.records import Event, is_box_test, is_triangle_test, is_visit
from viewer.trees.trace.brute_force import brute_force
from viewer.ui import tree_actions
from viewer.views.tree.icicle import Icicle
from viewer.views.tree.source import TreeSource

MESHES = [truth.torus(10, 6) * (1, 0.6, 0.3) + 0.2, truth.soup(np.random.default_rng(0), 40)]
INSTANCES = 12


def scattered(folder):
    """Turned, stretched and mirrored copies of two meshes, of which one is squashed flat and one has no size."""
    rng = np.random.default_rng(1)
    model = Model(folder)
    meshes = [model.mesh(mesh.reshape(-1, 3)) for mesh in MESHES]
    scales = rng.uniform(0.5, 2, (INSTANCES, 3)) * rng.choice([-1, 1], (INSTANCES, 3))
    scales[4, 1] = 0
    scales[5] = 0
    for number, scale in enumerate(scales):
        turn = rng.normal(size=4)
        place = {"translation": rng.uniform(-3, 3, 3).tolist(), "rotation": (turn / np.linalg.norm(turn)).tolist()}
        model.node(mesh=meshes[number % 2], name=f"copy {number}", scale=scale.tolist(), **place)
    model.animate(2, "translation", [0, 1], [[0, 0, 0], [9, 0, 0]])
    return model.load()


def foreign(width=2, shift=0):
    """The arrays of another tracer's tree, and the triangles of its world."""
    rng = np.random.default_rng(2)
    first, second = (plain_arrays(mesh, width) for mesh in MESHES)
    root = len(first["first"])
    second["children"] = np.where(second["children"] < 0, -1, second["children"] + root)
    second["first"] = second["first"] + len(MESHES[0])
    second["items"] = second["items"] + len(MESHES[0])
    arrays = {name: np.concatenate([first[name], second[name]]) for name in first}

    matrices = np.tile(np.eye(4), (INSTANCES, 1, 1))
    for matrix in matrices:
        matrix[:3, :3] = truth.rotation(rng) * rng.uniform(0.7, 1.5)
        matrix[:3, 3] = rng.uniform(-5, 5, 3) + shift
    world = [MESHES[number % 2] @ matrix[:3, :3].T + matrix[:3, 3] for number, matrix in enumerate(matrices)]
    corners = np.array([[each.min(axis=(0, 1)), each.max(axis=(0, 1)), each.max(axis=(0, 1))] for each in world])
    top = plain_arrays(corners, width, leaf_size=1)
    arrays |= {f"top_{name}": table for name, table in top.items() if name != "triangles"}
    arrays["instance_root"] = np.arange(INSTANCES) % 2 * root
    arrays["instance_matrix"] = matrices
    arrays["instance_name"] = np.array([f"copy {number}" for number in range(INSTANCES)])
    return arrays, np.concatenate(world)


def test_hits_equal_brute_force_and_give_the_instance(tmp_path):
    scene = scattered(tmp_path)
    triangles = scene.triangles()
    tree = viewer.build("tlas", scene)
    assert_allclose(tree.triangles, triangles, atol=1e-12)
    assert tree.figures["meshes"] == 3  # the flat instance has one of its own
    assert not tree.validate()

    origins, directions = rays_at(triangles, np.random.default_rng(3))
    t, inside, _ = truth.all_hits(triangles, origins, directions)
    clear = (np.abs(inside) > 1e-6).all(axis=1, where=np.isfinite(t))
    hits = tree.intersect(origins, directions)
    assert_allclose(hits.t[clear], t.min(axis=1)[clear], rtol=1e-6)
    assert_allclose(brute_force(tree.soup, origins, directions)[1][clear], t.min(axis=1)[clear], rtol=1e-6)
    assert {2, 4} <= set(hits.instance.tolist())
    assert_array_equal(hits.instance, scene.locate(hits.triangle).node)

    beyond = tree.intersect(origins, directions, tmin=0.5, reach=3)
    assert_allclose(beyond.t[clear], np.where((t > 0.5) & (t < 3), t, np.inf).min(axis=1)[clear], rtol=1e-6)


@pytest.mark.parametrize("order", ["sign", "distance", "stored"])
def test_one_instance_costs_what_its_bvh_does_and_the_way_in(order):
    rays = rays_at(MESHES[0], np.random.default_rng(4))
    one, two = (viewer.build(kind, MESHES[0]).with_child_order(order).intersect(*rays) for kind in ("bvh", "tlas"))
    entered = one.nodes > 0
    assert_array_equal(two.tests, one.tests)
    assert_array_equal(two.nodes[entered], one.nodes[entered] + 2)  # the top leaf and the instance
    assert_array_equal(two.boxes[entered], one.boxes[entered] + 1)


def test_steps_add_up_to_the_counts_and_are_drawn_in_their_instances(tmp_path):
    tree = viewer.build("tlas", scattered(tmp_path))
    for origin, direction in zip(*rays_at(tree.triangles, np.random.default_rng(5), 30), strict=True):
        hits = tree.intersect(origin, direction)
        steps = tree.steps(origin, direction)
        counted = [is_counted(steps).sum() for is_counted in (is_visit, is_box_test, is_triangle_test)]
        assert counted == [hits.nodes, hits.boxes, hits.tests]

        drawn, steps = tree.unfolded(steps)
        for step in steps[steps["event"] == Event.TRIANGLE_HIT]:
            corners = drawn.cell_outlines(np.array([step["node"]])).points
            point = origin + direction * step["t"]
            assert (corners.min(axis=0) - 1e-5 <= point).all()
            assert (point <= corners.max(axis=0) + 1e-5).all()


def test_a_thousand_instances_take_the_memory_of_one(tmp_path):
    mesh = truth.torus(100, 50)

    def peak_of(count):
        model = Model(tmp_path)
        shared = model.mesh(mesh.reshape(-1, 3))
        for number in range(count):
            model.node(mesh=shared, translation=[number % 32 * 4, number // 32 * 4, 0])
        scene = model.load()
        viewer.build("tlas", scene).intersect([0, 0, 5], [0, 0, -1])  # loads the kernels
        tracemalloc.start()
        tree = viewer.build("tlas", scene)
        tree.opened(count - 1).depth_first.holders_of(0)
        tree.intersect([0, 0, 5], [0, 0, -1])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert tree.figures["triangles"] == count * len(mesh)
        return peak

    assert peak_of(1000) < 2 * peak_of(1)


def test_rigid_animation_builds_only_the_top(tmp_path, monkeypatch):
    scene = scattered(tmp_path)
    source = TreeSource(scene, Jobs(wait=True))
    state = ViewState().edit(tree="tlas")
    source.first(scene.pose(), state)

    sizes = []
    build = bvh.build
    monkeypatch.setattr(bvh, "build", lambda soup, *rest: sizes.append(len(soup.triangles)) or build(soup, *rest))
    tree = source.first(scene.pose(time=0.5), state).value
    assert sizes == [INSTANCES]
    assert_allclose(tree.triangles, scene.triangles(time=0.5), atol=1e-12)
    assert not tree.validate()


def test_a_saved_tree_is_the_same_and_has_each_mesh_once(tmp_path):
    tree = viewer.build("tlas", scattered(tmp_path))
    tree.save(tmp_path / "tree.npz")
    again = viewer.load_tree(tmp_path / "tree.npz")
    rays = rays_at(tree.triangles, np.random.default_rng(6))
    assert_array_equal(again.intersect(*rays), tree.intersect(*rays))
    assert again.stats() == tree.stats()
    assert len(np.load(tmp_path / "tree.npz")["triangles"]) == 2 * len(MESHES[0]) + len(MESHES[1])
    assert_allclose(viewer.load(tmp_path / "tree.npz").triangles(), tree.triangles, atol=1e-5)


def test_the_sah_cost_is_the_mean_work_of_random_lines():
    arrays, _ = foreign()
    tree = viewer.Tree.from_arrays(**arrays)
    expected = 0.0
    for instance in range(INSTANCES):
        opened = tree.opened(instance)
        below = np.flatnonzero(opened.depth_first.within(np.arange(len(tree.children)), tree.instance_nodes[instance]))
        nodes = below[below != tree.instance_nodes[instance]]
        faces = opened.cell_outlines(nodes).points.reshape(-1, 6, 4, 3)
        areas = np.linalg.norm(np.cross(faces[:, :, 1] - faces[:, :, 0], faces[:, :, 3] - faces[:, :, 0]), axis=2)
        expected += areas.sum(axis=1) @ np.maximum(opened.count[nodes], 1)
    x, y, z = np.ptp(arrays["top_bounds"], axis=1).T
    top_areas = 2 * (x * y + y * z + z * x)
    assert_allclose(tree.stats()["sah_cost"], (expected + top_areas.sum()) / top_areas[0], rtol=1e-5)


def test_instance_overlap_counts_boxes_that_share_space_and_not_those_that_touch(tmp_path):
    model = Model(tmp_path)
    mesh = model.mesh([[0, 0, 0], [1, 1, 0], [0, 1, 1]])
    for x in (0, 1, 5, 5.5, 6.2):
        model.node(mesh=mesh, translation=[x, 0, 0])
    tree = viewer.build("tlas", model.load())
    assert tree.instance_overlap[tree.instance_nodes].tolist() == [0, 0, 1, 2, 1]
    assert tree.stats()["instance_overlap"] == 0.8


def test_work_is_charged_to_the_instance_that_rays_enter(tmp_path):
    arrays, world = foreign()
    tree = viewer.Tree.from_arrays(**arrays)
    work = no_work(tree)
    hits = tree.charging_instances().intersect(*rays_at(world, np.random.default_rng(7)), work=work)
    assert work.tests[tree.instance_nodes].sum() == hits.tests.sum()
    tree.save(tmp_path / "tree.npz")
    report = json.loads(sapwood("tree", tmp_path / "tree.npz", "--objects", "--json").stdout)
    assert {row["name"] for row in report["objects"]} == set(arrays["instance_name"])
    assert_allclose(sum(row["share"] for row in report["objects"]), 1, atol=1e-3)


def test_keys_and_the_icicle_step_from_the_top_into_any_instance(tmp_path):
    with user_of(scattered(tmp_path), "Debug", tree="tlas", overlay=True) as user:
        session = user.session
        user.wait()
        for instance in (8, 2):
            tree_actions.select(session, int(session.view.tree.value.instance_nodes[instance]))
            user.wait()
            for _ in range(2):
                tree_actions.walk(session, "child")
                user.wait()
            tree = session.view.tree.value
            node = session.state.trees.node
            assert tree.role_of(node).endswith(f"in instance {instance} (copy {instance})")
            assert set(tree.placed.instance_of(tree.depth_first.triangles_below(node)).tolist()) == {instance}
            icicle = Icicle(tree)
            widths = (icicle.ends - icicle.starts)[tree.instance_nodes]
            assert_allclose(widths, tree.placed.counts / len(tree.placed))


@pytest.mark.parametrize(
    "view",
    [
        {"overlay": True, "color": "instances"},
        {"overlay": True, "color": "visits", "inset": "both"},
        {"leaf_colors": True, "instance": 3},
        {"overlay": True, "node": 1, "instance": 4, "isolate": True},
        {"overlay": True, "triangle": 500},
        {"heatmap": "nodes", "rays": "shadow", "versus": "bvh"},
        {"ray": (0, 0, 20, 0.1, 0, -1), "step": 6},
    ],
)
def test_every_view_draws_an_imported_tree(view):
    tree = viewer.Tree.from_arrays(**foreign()[0])
    plain = viewer.render(tree, (64, 48), overlay=False)
    assert (viewer.render(tree, (64, 48), **view) != plain).any()


@pytest.mark.parametrize(("width", "shift"), [(2, 0), (4, 0), (2, 1e4)])
def test_a_sound_imported_tree_has_no_faults_and_right_hits(width, shift):
    arrays, world = foreign(width, shift)
    arrays["instance_matrix"] = arrays["instance_matrix"][:, : 3 if width == 4 else 4]
    tree = viewer.Tree.from_arrays(**arrays)
    assert not tree.validate()
    assert not [remark for remark in tree.diagnose().remarks if "instance" in remark.kind]
    assert_agrees_with_brute_force(tree, world, *rays_at(world, np.random.default_rng(8)))


def transposed(matrix):
    matrix[:3, :3] = matrix[:3, :3].T.copy()


def inverted(matrix):
    matrix[:] = np.linalg.inv(matrix)


def wholly_transposed(matrix):
    matrix[:] = matrix.T.copy()


def moved(matrix):
    matrix[2, 3] += 0.25


def never_set(matrix):
    matrix[:3] = 0


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (transposed, "3×3 part of its matrix transposed"),
        (inverted, "inverse of its matrix"),
        (wholly_transposed, "last row"),
        (moved, "by 0.25 in +z"),
        (never_set, "singular"),
    ],
)
def test_a_wrong_transform_is_found_and_named(slip, words):
    arrays, _ = foreign()
    slip(arrays["instance_matrix"][6])
    tree = viewer.Tree.from_arrays(**arrays)
    faults = tree.validate()
    assert any(words in fault.message for fault in faults)
    for fault in faults:
        assert fault.message.startswith("instance 6 (copy 6)")
        assert fault.node == tree.instance_nodes[6]
        if fault.ray:
            origin, direction = np.reshape(fault.ray, (2, 1, 3))
            assert tree.intersect(origin, direction).t > truth.all_hits(tree.triangles, origin, direction)[0].min()


def test_a_short_bottom_box_is_named_by_the_users_number():
    arrays, _ = foreign()
    node = int(arrays["instance_root"][1]) + 2
    arrays["bounds"][node, 1, 2] -= 0.3
    findings = viewer.Tree.from_arrays(**arrays).diagnose().findings
    assert (findings[0].blame, findings[0].side, findings[0].axis) == (node, "+", "z")


def test_a_mesh_with_no_instance_is_a_remark_and_a_lost_subtree_is_a_fault():
    arrays, _ = foreign()
    arrays["instance_root"][:] = 0
    arrays["top_bounds"][:] = [[-20], [20]]
    diagnosis = viewer.Tree.from_arrays(**arrays).diagnose()
    assert not diagnosis.faults
    assert "unused tree" in {remark.kind for remark in diagnosis.remarks}

    arrays, world = foreign()
    arrays["children"][1, 1] = -1
    tree = viewer.Tree.from_arrays(**arrays)
    assert "lost triangle" in {fault.kind for fault in tree.validate()}
    assert_allclose(tree.triangles, world, atol=1e-12)


def test_an_instance_may_start_inside_another_instances_tree():
    arrays, _ = foreign()
    arrays["instance_root"][2] = 1
    tree = viewer.Tree.from_arrays(**arrays)
    assert not tree.validate()
    assert tree.placed.counts[2] == len(MESHES[0]) // 2
    assert tree.opened(2).parent[1] == tree.instance_nodes[2]
    assert_agrees_with_brute_force(tree, tree.triangles, *rays_at(tree.triangles, np.random.default_rng(9)))


@pytest.mark.parametrize("seed", range(40))
def test_a_tree_is_safe_to_walk_however_broken(seed):
    rng = np.random.default_rng(seed)
    arrays, world = foreign(int(rng.choice([2, 4])))
    breakable = sorted(arrays.keys() - {"instance_name", "instance_root"})
    for name in rng.choice(breakable, 3):
        values = arrays[name].reshape(-1)
        odd = [np.nan, np.inf, -1e30, 0, 7] if values.dtype == float else [-5, -1, 0, 1, 3, 40, 2**31 - 1]
        values[rng.integers(len(values), size=4)] = rng.choice(odd, 4)
    arrays["instance_root"][rng.integers(INSTANCES)] = rng.integers(len(arrays["first"]))

    tree = viewer.Tree.from_arrays(**arrays)
    hits = tree.intersect(*rays_at(world, rng, 50))
    assert (hits.triangle < len(tree.placed)).all()
    json.dumps([tree.stats(), [fault._asdict() for fault in tree.validate()]])
    for instance in range(0, INSTANCES, 3):
        opened = tree.opened(instance)
        links = opened.children[opened.children >= 0]
        assert len(set(links.tolist())) == len(links)
        assert ((opened.items >= 0) & (opened.items < len(tree.placed))).all()
        assert opened.depth_first.size[0] == sum(map(len, opened.levels))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"instance_root": [0] * 11 + [9999]}, "row 11 of `instance_root` is 9999"),
        ({"instance_matrix": np.zeros((INSTANCES, 4, 3))}, "`instance_matrix` must have the shape"),
        ({"instance_name": ["one"]}, "`instance_name` must have the shape"),
        ({"top_first": [0]}, "`top_first` must have the shape"),
    ],
)
def test_bad_arrays_get_one_line_with_the_key(change, words):
    with pytest.raises(viewer.SettingError, match=words):
        viewer.Tree.from_arrays(**foreign()[0] | change)


def test_without_a_top_tree_one_is_built():
    arrays, world = foreign()
    tree = viewer.Tree.from_arrays(**{name: table for name, table in arrays.items() if not name.startswith("top_")})
    assert not tree.validate()
    assert_agrees_with_brute_force(tree, world, *rays_at(world, np.random.default_rng(10)))


def test_a_rays_steps_name_the_instance_and_the_stored_triangle(tmp_path):
    model = Model(tmp_path)
    mesh = model.mesh(np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]]))
    for x in (0, 5, 10):
        model.node(mesh=mesh, translation=[x, 0, 0])
    tree = viewer.build("tlas", viewer.load(model.glb()))
    log = RayLog.of(tree, np.array([10.2, 0.2, 1]), np.array([0, 0, -1.0]))
    assert "hits instance 2, triangle 0 at t = 1" in [log.words(step) for step in range(len(log.steps))]


@pytest.mark.parametrize(("width", "order"), [(2, "distance"), (3, "sign"), (8, "distance"), (9, "distance")])
def test_packets_go_through_imported_levels_as_single_rays_do(width, order):
    arrays, _ = foreign(width, shift=1e6)
    assert_packets_match_reference(viewer.Tree.from_arrays(**arrays).with_child_order(order), np.random.default_rng(0))


def test_packets_go_through_flat_and_mirrored_instances_as_single_rays_do(tmp_path):
    assert_packets_match_reference(viewer.build("tlas", scattered(tmp_path)), np.random.default_rng(0))

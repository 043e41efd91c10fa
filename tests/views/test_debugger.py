"""The views of a tree, against the tree's own arrays, brute force and pixels."""

import os
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import builders, truth

import viewer
from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.app.preferences import Preferences
from viewer.app.session import Session
from viewer.formats import file_watcher
from viewer.jobs.scheduler import Jobs
from viewer.rendering.renderer import Renderer
from viewer.settings.view_state import ViewState
from viewer.trees.analysis.ray_log import RayLog
from viewer.trees.kinds import KINDS
from viewer.trees.records import Event
from viewer.ui import tree_actions
from viewer.views.tree import selection
from viewer.views.tree.icicle import Icicle
from viewer.views.tree.node_colors import color_trees
from viewer.views.tree.rays import inspector_draw
from viewer.views.tree.rays.heatmap import trace_workload

TRIANGLES = np.concatenate([truth.torus(24, 12), truth.soup(np.random.default_rng(1), 60, 0.25)])
SCENE = viewer.Scene.from_triangles(TRIANGLES)
SIZE = (40, 30)


@pytest.fixture
def session():
    with headless_renderer() as renderer:
        yield Session(renderer, Document(SCENE, Jobs(wait=True)), ViewState(), Preferences(), lambda: None)


def shown(session, **settings):
    session.edit(**settings)
    assert session.message is None or not session.message.is_error
    session.view = session.document.view(session.state, SIZE)
    return session.view


def amount(pixels, color):
    return int((np.abs(pixels.astype(int) - np.rint(255 * np.array(color[:3]))).max(axis=2) < 25).sum())


@pytest.mark.parametrize("rays", ["camera", "shadow"])
@pytest.mark.parametrize(("kind", "method"), [(kind, method) for kind in KINDS for method in KINDS[kind].methods])
def test_a_pixels_heat_is_the_inspectors_count(session, kind, method, rays):
    heat = shown(session, tree=kind, method=method, heatmap="nodes", rays=rays).heatmap.heats[0]
    pixels = np.argwhere(heat.nodes > 0)
    assert len(pixels) > 50
    for row, column in pixels[:: len(pixels) // 7]:
        assert tree_actions.click(session, (column + 0.2) / SIZE[0], (row + 0.9) / SIZE[1])
        ray_step = shown(session).tree_view.ray_step
        assert ray_step.log.counts() == (heat.nodes[row, column], heat.boxes[row, column], heat.tests[row, column])
        assert ray_step.verdict.right


def test_occlusion_sums_its_rays_and_none_meets_its_own_surface():
    floor = viewer.Scene.from_triangles(truth.pane() + 1e4)
    view = Document(floor, Jobs(wait=True)).view(ViewState().edit(heatmap="nodes", rays="occlusion"), SIZE)
    batches = view.ray_generator.batches(view.tree.value, SIZE, np.arange(SIZE[0]), np.arange(SIZE[1]))
    hits = [view.tree.value.intersect(each.origins, each.directions, each.reach) for each in batches]
    assert len(hits) == 8
    assert all(len(each.t) > 100 and (each.triangle < 0).all() for each in hits)
    assert view.heatmap.heats[0].nodes.sum() == sum(each.nodes.sum() for each in hits)


@pytest.mark.parametrize("kind", ["bvh", "kd"])
def test_the_stack_at_every_step(kind):
    log, stack = RayLog.of(viewer.build(kind, TRIANGLES), np.array([-3, 0.02, 0.01]), np.array([1, 0.0, 0.02])), []
    for taken, step in enumerate(log.steps, 1):
        if step["event"] == Event.PUSH:
            stack.append(step["node"])
        elif step["event"] in (Event.POP, Event.SKIP):
            assert stack.pop() == step["node"]
        assert log.stack(taken).tolist() == stack
    assert taken > 10


def test_work_by_node_adds_up_to_the_heatmap_and_finds_a_planted_leaf(session):
    view = shown(session, heatmap="nodes")
    work = trace_workload(view.tree.value, view.ray_generator, SIZE).work
    assert (work.visits.sum(), work.tests.sum()) == (
        view.heatmap.heats[0].nodes.sum(),
        view.heatmap.heats[0].tests.sum(),
    )
    arrays = builders.plain_arrays(TRIANGLES)
    arrays["children"][12], arrays["count"][12] = -1, len(TRIANGLES) // 8
    tree = viewer.Tree.from_arrays(**arrays)
    assert color_trees("time", [tree], [trace_workload(tree, view.ray_generator, SIZE)])[0].worst[0] == 12


def test_a_click_reaches_a_leaf_of_the_triangle_there_and_keys_walk_from_it(session):
    view = shown(session, tree="kd", overlay=True)
    tree = view.tree.value
    origin, directions = view.ray_generator.from_eye(SIZE, np.arange(SIZE[0]), np.arange(SIZE[1]))[:2]
    t, _, _ = truth.all_hits(TRIANGLES, *np.broadcast_arrays(origin, directions))
    pixel = np.flatnonzero(t.min(axis=1) < np.inf)[100]
    tree_actions.click(session, (pixel % SIZE[0] + 0.5) / SIZE[0], (pixel // SIZE[0] + 0.5) / SIZE[1])
    leaf, point = session.state.trees.node, origin[0] + directions[pixel] * t[pixel].min()
    assert session.state.trees.triangle == t[pixel].argmin()
    assert t[pixel].argmin() in tree.items[tree.first[leaf] :][: tree.count[leaf]]
    assert_allclose(point, point.clip(*tree.boxes[leaf]), atol=1e-6)
    parent = tree.parent[leaf]
    for way, expected in (("next", tree.children[parent].sum() - leaf), ("previous", leaf), ("parent", parent)):
        tree_actions.walk(session, way)
        assert session.state.trees.node == expected


def test_metrics_of_a_tree_small_enough_to_work_out():
    # Two unit right triangles, the second half a unit along and in the same plane; each leaf is a unit square.
    triangle = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0.0]])
    stats = viewer.Tree.from_arrays(
        triangles=[triangle, triangle + (0.5, 0, 0)],
        bounds=[[[0, 0, 0], [1.5, 1, 0]], [[0, 0, 0], [1, 1, 0]], [[0.5, 0, 0], [1.5, 1, 0]]],
        children=[[1, 2], [-1, -1], [-1, -1]],
        first=[0, 0, 1],
        count=[0, 1, 1],
        items=[0, 1],
    ).stats()
    assert_allclose([stats["sah_cost"], stats["sibling_overlap"]], [1 + 2 / 1.5, 0.5 / 1.5])
    assert_allclose(stats["epo"], 1 / 8 + 3 / 8, rtol=0.02)  # the area of each triangle in the other's box
    assert (stats["leaves_by_depth"], stats["leaves_by_size"], stats["duplicates"]) == ([0, 2], [0, 2], 0)
    assert viewer.build("kd", TRIANGLES).stats()["epo"] is None


def test_the_icicle_shows_one_hot_node_among_many_and_a_click_finds_it():
    tree = viewer.build("bvh", truth.torus(120, 80), leaf_size=1)
    (coloring,), icicle = color_trees("overlap", [tree], [None]), Icicle(tree)
    hot = int(tree.levels[12][777])
    coloring.values[:], coloring.values[hot] = 0.01, 1
    pixels = icicle.draw(coloring, (0, 0), (0, 1), (50, len(tree.levels))).pixels
    ((level, column),) = np.argwhere(pixels[..., 1] > 200)
    assert (level, icicle.node_at(level, (column / 50, (column + 1) / 50), coloring.values)) == (12, hot)


def test_side_by_side_has_one_camera_and_one_scale():
    view = {"heatmap": "tests", "legend": False, "eye": (1, 2, 4), "target": (0, 0, 0), "heat_max": 16}
    both = viewer.render(SCENE, (400, 300), versus="kd", **view)
    for half, kind in zip(np.split(both, 2, axis=1), ("bvh", "kd"), strict=True):
        assert_array_equal(half[60:], viewer.render(SCENE, (200, 300), tree=kind, **view)[60:])  # below the names
    same = viewer.render(SCENE, (200, 100), versus="bvh", heat_difference=True, **view)
    assert len(np.unique(same.reshape(-1, 3), axis=0)) == 1
    assert viewer.render(SCENE, (200, 100), versus="kd", heat_difference=True, **view).std(axis=(0, 1)).min() > 5


def test_isolating_and_cutting_show_just_those_triangles():
    view = {
        "eye": (0.5, 1, 5),
        "target": (0, 0, 0),
        "legend": False,
        "background": "000000",
        "samples": 1,
        "size": (120, 90),
    }
    tree, (eye, directions) = viewer.build("bvh", TRIANGLES), truth.pixel_rays((0.5, 1, 5), (0, 0, 0), 35, (120, 90))
    t, _, _ = truth.all_hits(TRIANGLES, *np.broadcast_arrays(eye, directions))
    with np.errstate(invalid="ignore"):
        kept = (t < np.inf) & (
            eye[0] + t * directions[:, :1] < TRIANGLES[..., 0].min() + np.ptp(TRIANGLES[..., 0]) * 0.4
        )
    for settings in ({}, {"leaf_colors": True}):
        drawn = viewer.render(SCENE, section="x", section_at=0.4, **view, **settings).any(axis=2).ravel()
        assert (drawn != kept.any(axis=1)).mean() < 0.003
    below = np.concatenate(
        [tree.items[tree.first[n] :][: tree.count[n]] for n in range(len(tree.first)) if 1 in tree.path_to(n)]
    )
    frame = Document(SCENE, Jobs(wait=True)).view(ViewState().edit(node=1, isolate=True), SIZE).frame
    assert frame.hide_scene
    assert_array_equal(np.flatnonzero(frame.face_colors[0].colors.rgba[:, 3]), np.sort(below))


def test_marks_and_rays_are_in_the_picture():
    plain = {"what": SCENE, "size": (300, 200), "legend": False}
    ray = {"ray": (-3, 0.02, 0.01, 1, 0, 0.02)}
    for settings, color in (
        ({"node": 1}, selection.CHOSEN),
        ({"triangle": 600}, selection.TRIANGLE),
        (ray, inspector_draw.HIT),
        ({"replay": 2}, selection.SIDES[1]),
    ):
        assert amount(viewer.render(**plain, **settings), color) > 20 + amount(viewer.render(**plain), color)
    with pytest.raises(viewer.SettingError, match="there is no node 99999"):
        viewer.render(**plain, node=99_999)


def test_the_replay_grows_the_tree_one_split_at_a_time(session):
    for number in (0, 1, 7):
        side = shown(session, replay=number).tree_view
        assert len(side.overlay.shapes.segments) == 12 * (number + 1)
        assert side.build_step.split.chosen[2] == pytest.approx(
            min(np.nanmin(costs) for _, costs in side.build_step.split.curves.values())
        )


def test_refitting_keeps_the_links_and_follows_the_pose():
    document = Document(viewer.load(), Jobs(wait=True))
    rest, moved = (
        document.view(ViewState().edit(overlay=True, refit=True, time=time), SIZE).tree.value for time in (None, 2.0)
    )
    assert_array_equal(rest.children, moved.children)
    assert_allclose(moved.triangles, document.scene.triangles(time=2.0))
    assert moved.validate() == []


def test_a_changed_file_is_noticed_once_it_has_settled(monkeypatch):
    monkeypatch.setattr(file_watcher, "SECONDS_BETWEEN_LOOKS", -1)
    np.savez("t.npz", **builders.plain_arrays(TRIANGLES))
    watcher = file_watcher.FileWatcher(viewer.load("t.npz"))
    assert not watcher.changed()
    os.utime(Path("t.npz"), (0, time.time() + 5))
    assert [watcher.changed(), watcher.changed()] == [False, True]
    watcher.acknowledge()
    assert not watcher.changed()


def test_epo_does_not_depend_on_how_a_level_floor_rounds():
    floor = truth.soup(np.random.default_rng(2), 200, 0.2) * (1, 0, 1)
    level, raised = (viewer.build("bvh", floor + (0, height, 0)).stats()["epo"] for height in (0, np.float32(0.7)))
    assert level == pytest.approx(raised)
    assert level > 1


@pytest.mark.parametrize(
    "settings",
    [
        {"heatmap": "nodes"},
        {"heatmap": "tests", "rays": "occlusion"},
        {"heatmap": "nodes", "versus": "kd"},
        {"heatmap": "nodes", "versus": "kd", "heat_difference": True},
        {"heatmap": "nodes", "overlay": True},
        {"difference": True},
        {"painter": 0.5},
    ],
    ids=str,
)
def test_the_picture_is_opaque_in_targets_that_are_new(session, settings):
    """The window blends it over a panel, and saved pictures drop its alpha, so they would not show a fault."""
    frame = shown(session, **settings).frame
    for anti_aliased in (True, False):
        fresh = Renderer(session.renderer.device.context)
        assert set(fresh.draw(frame, anti_aliased).framebuffer.read(components=4)[3::4]) == {255}

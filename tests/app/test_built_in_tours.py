"""Every step is drawn, and what its caption says of the scene is checked."""

import make_doom_level
import make_tours
import numpy as np
import pytest

import viewer
from viewer.app.document import Document
from viewer.app.tours.script import Script
from viewer.app.tours.tour import BUILT_IN, built_in
from viewer.app.tours.video import Film
from viewer.base.text import Font
from viewer.jobs.scheduler import Jobs
from viewer.rendering.hud.captions import MARGIN, TEXT_SIZE, USUAL_LINES
from viewer.rendering.hud.colormaps import DEPTH, for_light_background
from viewer.scene.traversal import Traversal
from viewer.settings.presentation import SLIDE
from viewer.trees.records import Event

FOLDER = built_in("bsp").parent


def step_titled(tour, title):
    return next(step for step in Script(built_in(tour)).tour.steps if step.settings["title"] == title)


def still_state(tour, title):
    step = step_titled(tour, title)
    return step, step.state(step.still, {})


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_step_shows_something_new_under_a_caption_that_fits(name):
    tour = Script(built_in(name)).tour
    assert 60 < sum(step.seconds for step in tour.steps) < 200
    pictures = np.array(list(Film(tour, (320, 180), None, {"samples": 1})), int)
    assert len(pictures) == len(tour.steps)
    assert (pictures[:, :140].reshape(len(pictures), -1, 3).std(axis=1).max(axis=1) > 8).all()
    # Above the caption, no two stills are alike.
    for number, picture in enumerate(pictures[:, :140]):
        assert (np.abs(pictures[:number, :140] - picture).max(axis=(1, 2, 3)) > 60).all(), number + 1
    for step in tour.steps:
        assert len(Font(TEXT_SIZE).wrapped(step.settings["caption"], SLIDE[0] - 2 * MARGIN)) <= USUAL_LINES


@pytest.mark.parametrize("make", make_tours.SCENES)
def test_the_scenes_are_what_their_script_makes(make, tmp_path):
    made, shipped = make().save(tmp_path / "made.glb"), FOLDER / make_tours.file_name(make)
    assert np.allclose(viewer.load(made).triangles(), viewer.load(shipped).triangles(), atol=1e-5)


def test_the_panes_overlap_in_a_cycle():
    tree = viewer.build("bvh", viewer.load(FOLDER / "panes.glb"))
    turns = np.radians([-30, 90, 210])
    crossings = 1.9 * np.stack([np.cos(turns), np.sin(turns), 0 * turns], axis=1)
    over, under = (tree.intersect(crossings + (0, 0, z), [0, 0, -z]).triangle // 2 for z in (9, -9))
    red, gold, blue = range(3)
    assert list(zip(over, under, strict=True)) == [(red, gold), (gold, blue), (blue, red)]


def test_the_five_walls_give_the_textbook_tree_and_the_order_that_is_told():
    step = step_titled("bsp", "Painting the walls")
    state = step.state(0, {})
    tree = viewer.build("bsp", viewer.load(step.path), state.tree_method, leaf_size=state.trees.leaf_size)

    def shape(node):
        """The wall, what is behind it, and what is in front."""
        walls = {"ABCDE"[triangle // 2] for triangle in tree.items[tree.first[node] :][: tree.count[node]]}
        return (*walls, *map(shape, tree.children[node])) if walls else None

    def alone(wall):
        return wall, None, None

    assert shape(0) == ("A", ("D", None, alone("E")), ("B", alone("C"), alone("C")))
    order = tree.items[tree.back_to_front(np.append(state.eye, 1))]
    assert "".join("ABCDE"[triangle // 2] for triangle in order[::2]) == "DEACBC"


def test_the_boxes_end_in_the_leaves_that_are_told():
    tree = viewer.build("solid", viewer.load(FOLDER / "boxes.glb"))
    leaves = np.flatnonzero(tree.children[:, 0] < 0)
    held = [
        (tree.depth[leaf], *{"PQRS"[each // 12] for each in tree.items[tree.first[leaf] :][: tree.count[leaf]]})
        for leaf in leaves
    ]
    assert sorted(held) == [(2, "P"), (2, "R"), (2, "S"), (3, "Q"), (3, "S")]


@pytest.mark.parametrize("kind", ["BVH", "grid", "kd-tree"])
def test_each_ray_is_followed_to_its_hit(kind):
    step = step_titled("rays", f"A ray through the {kind}")
    state = step.state(1, {})
    tree = viewer.build(state.trees.tree, viewer.load(step.path), **state.trees.parameters)
    steps = tree.steps(state.tracing.ray[:3], state.tracing.ray[3:])
    assert state.tracing.ray == step_titled("rays", "Try a box first").state(0, {}).tracing.ray
    assert len(tree.triangles) == 120
    assert len(steps) <= state.tracing.step < 1.5 * len(steps)
    assert np.isfinite(steps["t"][-1])


def test_the_ring_has_the_counts_that_are_told():
    corners = viewer.load(FOLDER / "meshes.glb").triangles(scene="torus").reshape(-1, 3)
    _, meeting = np.unique(corners, axis=0, return_counts=True)
    assert (len(corners), len(meeting), set(meeting)) == (3 * 576, 288, {6})


@pytest.mark.parametrize(("kind", "event"), [("BVH", Event.BOX_MISS), ("kd-tree", Event.BOTH_SIDES)])
def test_a_rays_still_is_taken_where_the_colours_of_its_caption_show(kind, event):
    step, state = still_state("rays", f"A ray through the {kind}")
    tree = viewer.build(state.trees.tree, viewer.load(step.path))
    events = tree.steps(state.tracing.ray[:3], state.tracing.ray[3:])["event"][: state.tracing.step]
    assert events[-1] == event
    assert (events == Event.PUSH).sum() > (events == Event.POP).sum()  # a node waits on the stack


def test_the_pieces_are_the_panes_cut_by_the_red_plane():
    panes, pieces = (viewer.load(FOLDER / name).triangles() for name in ("panes.glb", "pieces.glb"))

    def normals(triangles):
        return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])

    assert np.linalg.norm(normals(pieces), axis=1).sum() == pytest.approx(np.linalg.norm(normals(panes), axis=1).sum())
    distances = (pieces - panes[0, 0]) @ normals(panes)[0]
    assert ((distances.min(axis=1) > -1e-4) | (distances.max(axis=1) < 1e-4)).all()


def test_the_empty_leaf_is_behind_a_and_behind_d():
    step, state = still_state("bsp", "An empty leaf")
    tree = viewer.build("bsp", viewer.load(step.path), state.tree_method, leaf_size=1)
    behind = 0
    assert state.trees.node == tree.children[tree.children[0, behind], behind]
    assert tree.count[state.trees.node] == 0


def test_the_wheels_still_shows_the_matrices_of_a_wheel():
    step, state = still_state("scene-graph", "Down to the wheels")
    document = Document(viewer.load(step.path), Jobs(wait=True))
    pose = document.pose(state)
    names = [document.scene.nodes[level.node].name for level in Traversal(pose).stack(state.mesh.scrub, pose)]
    assert names == ["Ferry", "Yellow car", "Front right wheel"]


def test_the_doom_level_is_what_its_script_makes_and_has_the_tree_that_is_told():
    assert make_doom_level.make_wad() == (FOLDER / "keep.wad").read_bytes()
    scene = viewer.load(FOLDER / "keep.wad")
    tree = scene.own_tree()
    assert scene.notes == []
    assert np.bincount(tree.children[:, 0] < 0).tolist() == [7, 8]  # lines and subsectors

    # The floor under the player belongs to the leaf that the tour leads down to.
    _, state = still_state("doom", "Where is the player?")
    x, y = make_doom_level.PLAYER[:2]
    (floor,) = viewer.build("bvh", scene).intersect([[x / 32, 1, -y / 32]], [0, -1, 0]).triangle
    assert floor in tree.items[tree.first[state.trees.node] :][: tree.count[state.trees.node]]


def test_a_bsp_cuts_the_hair_into_several_times_as_many_pieces():
    triangles = viewer.load(FOLDER / "hair.glb").triangles()[-400 * 12 :]
    assert len(viewer.build("bsp", triangles).items) > 3 * len(triangles)


def test_a_pointer_keeps_its_colour_whether_or_not_it_is_followed():
    step = step_titled("meshes", "Half-edges")
    document = Document(viewer.load(step.path), Jobs(wait=True))

    def swatches(scrub):
        (card,) = document.view(step.state(0, {"scrub": scrub, "present": False}), (640, 360)).frame.legends
        return card.pixels[35:120, 14:27]

    assert np.array_equal(swatches(1), swatches(2))


def test_yellow_stays_bright_and_warm_on_a_light_background():
    view = {"overlay": True, "depth": (0, 0), "legend": False, "background": "f7f8fa", "present": True}
    pixels = viewer.render(viewer.load(FOLDER / "still-life.glb"), (640, 360), **view)[..., :3].reshape(-1, 3)
    line = pixels[np.ptp(pixels, axis=1).argmax()].astype(int)
    assert line[0] > 220 and 140 < line[1] < 190 and line[2] < 30
    assert np.abs(line - 255 * for_light_background(DEPTH[0])).max() < 3  # vector figures get the same colour

"""The code beside the picture, formulas and pins, and the room that they leave for the scene."""

import numpy as np
import pytest

import viewer
from viewer.app.document import Document
from viewer.base.errors import SettingError
from viewer.formats.registry import DEMO
from viewer.jobs.scheduler import Jobs
from viewer.mesh.adjacency import STRUCTURES
from viewer.mesh.adjacency.links import link
from viewer.mesh.adjacency.reference import WALKS
from viewer.rendering.hud.formulas import typeset
from viewer.rendering.hud.listings import Listing, rows_of
from viewer.scene.camera import Y_UP, Camera, Room
from viewer.scene.model import Scene
from viewer.scene.reference import traverse
from viewer.scene.traversal import Traversal
from viewer.settings.view_state import ViewState
from viewer.trees.analysis.ray_log import RayLog
from viewer.trees.building.reference import FinishedBuild, build_top_down
from viewer.trees.kinds import KINDS
from viewer.trees.records import Event
from viewer.views.code.ray import RayRun

SIZE = (320, 180)
_random = np.random.default_rng(5)
TRIANGLES = _random.uniform(-1, 1, (40, 1, 3)) + _random.uniform(-0.4, 0.4, (40, 3, 3))
SQUARE = np.array([[[-1, -1, 0], [1, -1, 0], [1, 1, 0]], [[-1, -1, 0], [1, 1, 0], [-1, 1, 0]]], float)


def lit_line(moment):
    return moment.listing.text.splitlines()[moment.listing.lit[0] - 1].strip()


def view_of(scene, **settings):
    return Document(scene, Jobs(wait=True)).view(ViewState().edit(code=True, **settings), SIZE)


@pytest.mark.parametrize("kind", KINDS)
def test_the_code_follows_every_step_of_a_ray(kind):
    tree = viewer.build(kind, TRIANGLES)
    for target in TRIANGLES[:4].mean(axis=1):
        origin = np.array([-3.0, 0.4, 0.2])
        log = RayLog.of(tree, origin, target - origin)
        run = RayRun(tree, log)
        for taken, step in enumerate(log.steps[1:-1], start=2):
            moment = run.moment(taken)
            assert "record_step" not in moment.listing.text
            line = lit_line(moment)
            if step["event"] == Event.TRIANGLE_HIT:
                assert "hit = " in line
                assert dict(moment.variables)["hit"].startswith(f"triangle {step['triangle']} ")
            if step["event"] == Event.PUSH and "stack.append" in line:
                assert moment.stack[-1] == str(step["node"])
        end = run.moment(len(log.steps))
        assert lit_line(end).startswith("return")
        assert dict(end.variables)["hit"].startswith(f"triangle {log.hit()[0]} ")


def test_a_node_has_one_number_in_the_code_and_in_the_scene():
    scene = Scene.from_triangles(TRIANGLES)
    ray = (-3, 0, 0, 1, 0.05, 0.02)
    steps = view_of(scene, ray=ray).tree_view.ray_step.log.steps
    taken = np.flatnonzero(steps["event"] == Event.POP)[2] + 1
    view = view_of(scene, ray=ray, step=taken)
    assert dict(view.code.variables)["node"] == str(steps["node"][taken - 1]) == str(view.tree_view.focus)


@pytest.mark.parametrize("kind", [name for name, kind in KINDS.items() if kind.can_replay and name != "grid"])
def test_the_plain_build_splits_in_the_order_of_the_replay(kind):
    tree = viewer.build(kind, TRIANGLES)
    assert list(build_top_down(FinishedBuild(tree, {}))) == tree.depth_first.splits.tolist()


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_the_painters_calls_are_the_path_to_the_lit_node(share):
    view = view_of(Scene.from_triangles(TRIANGLES), painter=share)
    progress = view.order.progress
    assert view.code.stack == tuple(map(str, progress.tree.path_to(progress.node)))
    assert lit_line(view.code).startswith("yield from")


def test_the_plain_matrix_stack_equals_the_one_drawn():
    pose = Document(viewer.load(DEMO), Jobs(wait=True)).pose(ViewState())
    drawn = Traversal(pose)
    graph = pose.draw_list.graph
    steps = []
    for root in (node for node in pose.draw_list.placed if graph.parent[node] < 0):
        stack = [np.eye(4)]
        for step in traverse(graph, pose.local, root, stack):
            assert np.allclose(stack[1:], [level.composite for level in drawn.stack(len(steps), pose)])
            steps.append(step)
    assert steps == drawn.steps


@pytest.mark.parametrize("name", STRUCTURES)
def test_the_plain_walks_equal_the_compiled_ones(name):
    fan = np.array([[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 1]], np.uint32)  # Vertex 0 is inside, and the rest are not.
    structure = STRUCTURES[name](link(fan))
    for vertex in range(5):
        assert list(WALKS[name](structure, vertex)) == [step.record.number for step in structure.steps(vertex)]


@pytest.mark.parametrize("orthographic", [False, True])
def test_rays_and_projection_agree_under_a_lens_shift(orthographic):
    camera = Camera(np.array([1.0, 2, 5]), np.zeros(3), Y_UP, 40, orthographic, 0.1, 50, Room(0.6, 0.8))
    assert np.allclose(camera.on_screen(np.zeros((1, 3)), 1.5), [[0.3, 0.4]])
    assert np.allclose(camera.on_screen(camera.point_at(0.5, -0.2, 3, 1.5)[None], 1.5), [[0.75, 0.6]])


@pytest.mark.parametrize("camera", [{}, {"eye": (0, 0, 3.3), "target": (0, 0, 0)}])
def test_neither_caption_nor_panel_covers_the_model(camera):
    view = view_of(Scene.from_triangles(SQUARE), title="Title", caption="Words", **camera)
    caption, panel = view.frame.sprites
    corners = view.frame.camera.on_screen(SQUARE.reshape(-1, 3), view.frame.aspect) * SIZE
    assert (corners > 0).all()
    assert (corners < (panel.left, caption.top)).all()


@pytest.mark.parametrize("setting", [{"grid": True}, {"shadows": True}])
def test_what_is_drawn_for_each_pixel_moves_with_the_scene(setting):
    """With a side panel, the picture is a shrunken copy of the one without."""
    view = {"eye": (2, 3, 6), "target": (0, 0, 0), "legend": False, "background": "f7f8fa"}

    def change(**more):
        on, off = (viewer.render(SQUARE, SIZE, **view, **more, **each).astype(int) for each in (setting, {}))
        return np.abs(on - off).max(axis=2)

    whole = change()
    shrunk = change(listing="x")
    rows, columns = np.nonzero(shrunk[40:140, :180] > 0.5 * shrunk.max())
    sources = np.rint((np.array([rows + 40.5 - 90, columns + 0.5 - 92.8]) / 0.58).T + (90, 160) - 0.5).astype(int)
    found = [whole[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3].max() > 0.2 * whole.max() for y, x in sources]
    assert np.mean(found) > 0.9


def test_an_arrow_runs_between_its_points():
    view = {"eye": (0, 0, 2), "target": (0, 0, 0), "fov": 90}  # A unit is 90 pixels.
    picture = viewer.render(SQUARE, (640, 360), pins="-1,1,0 -> 1,0,0 #ff0000", **view).astype(int)
    rows, columns = np.nonzero((picture[..., 0] > 200) & (picture[..., 1] < 80))
    assert np.allclose([columns.min(), columns.max(), rows.min(), rows.max()], [230, 410, 90, 180], atol=4)


@pytest.mark.parametrize("inset", ["diagram", "map"])
def test_an_inset_hides_no_part_of_a_pin(inset):
    view = {"eye": (0, 0, 2), "target": (0, 0, 0), "fov": 90, "pins": "0,0,0 -> 2.5,1.2,0 #ff0000"}
    alone, with_inset = (viewer.render(SQUARE, (640, 360), inset=each, **view) for each in (None, inset))
    is_arrow = (alone[..., :3] == (255, 0, 0)).all(axis=2)
    assert is_arrow[:, 450:].any()
    assert (with_inset[is_arrow] == alone[is_arrow]).all()


def test_wrapping_a_listing_loses_nothing():
    text = "float t = dot(normal, point_on_the_plane - origin) / dot(normal, direction);\n\n\treturn <b>t</b>;"
    runs = [run for row in rows_of(Listing(text, "glsl"), 24, False) for run in row.runs]
    assert "".join("".join(run.text for run in runs).split()) == "".join(text.split())
    assert max(run.column + len(run.text.rstrip()) for run in runs) <= 24


def test_a_formula_has_its_holes_and_rules():
    contours = typeset(r"\frac{8}{1}").contours
    assert sorted(contour.is_hole for contour in contours) == [False, False, False, True, True]


@pytest.mark.parametrize(
    "settings", [{"formula": r"\frac{"}, {"listing": "x", "language": "nonesuch"}, {"pins": "Nobody: here"}]
)
def test_a_mistake_names_its_setting(settings):
    with pytest.raises(SettingError, match=list(settings)[-1]):
        view_of(Scene.from_triangles(SQUARE), **settings)

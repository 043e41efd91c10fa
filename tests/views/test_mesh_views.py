import re
from itertools import product
from pathlib import Path

import moderngl
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import truth
from support.models import EXACT, FACING, SQUARE, SQUARE_FACES, picture
from support.screen import amount

import viewer
from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer, render
from viewer.base.errors import SettingError
from viewer.base.tiled import make_tiling
from viewer.jobs.scheduler import Jobs
from viewer.mesh.weld import weld
from viewer.rendering.passes.gpu_timer import gpu_milliseconds
from viewer.settings.view_state import ViewState, choices
from viewer.views.mesh.lesson import BLUE, ink
from viewer.views.mesh.triangle_order import MISS_COLORS

SIZE = (160, 120)


@pytest.fixture
def busy(model):
    """Merged, instanced, mirrored and morphed meshes, some out of sight, and glass."""
    points, faces = weld(truth.torus(40, 20))
    shiny = model.material((0.8, 0.5, 0.2))
    ring, others = (
        model.mesh(points, faces, material=shiny, COLOR_0=np.abs(points) / 2),
        model.mesh(points / 2, faces, material=shiny),
    )
    for k in range(24):
        model.node(mesh=ring, translation=[k % 6 * 3, k // 6 * 3, 0], scale=[(-1) ** k, 1, 1])
    for x in (0, 90, 3):
        model.node(mesh=others, translation=[x, 0, 1], scale=[1, 1, (-1) ** x])
    model.node(
        mesh=model.mesh(points, faces, targets=[{"POSITION": model.accessor(points / 3)}]),
        weights=[1],
        translation=[6, 3, 2],
    )
    model.crossed_panes()
    return Document(model.load(), Jobs(wait=True)), ViewState().edit(eye=(4, 2, 14), target=(4, 3, 0), **EXACT)


def test_every_order_and_way_of_submitting_draws_the_same_picture(busy):
    document, state = busy
    expected = render(document, state, SIZE).astype(int)
    names = ("submit", "attributes", "primitive")
    ways = [dict(zip(names, way, strict=True)) for way in product(*map(choices, names))]
    for way in [*ways, *({"triangle_order": order, "primitive": "strips"} for order in choices("triangle_order"))]:
        assert (np.abs(render(document, state.edit(**way), SIZE) - expected).max(axis=2) > 3).sum() <= 2, way


@pytest.mark.parametrize("submit", choices("submit"))
def test_the_switches_reach_the_gpu_and_the_memory_shown_is_what_it_holds(busy, submit):
    document, state = busy
    frame = document.view(state.edit(submit=submit, attributes="separate", primitive="fans"), SIZE).frame
    with headless_renderer() as renderer:
        assert gpu_milliseconds(renderer.device, frame, frame.batches.solid, 1) > 0
        for batch in frame.batches.solid:
            buffers = renderer.device.cached_resource(batch, "buffers", None)
            assert len(buffers.vertices) == len(batch.columns)
            assert (
                sum(each.size for each in buffers.vertices),
                buffers.indices.size if buffers.indices else 0,
            ) == batch.nbytes
            assert {array.mode for array in buffers._arrays.values()} == {moderngl.TRIANGLE_FAN}


def test_the_lessons_read_the_buffers_that_are_drawn(busy):
    document, state = busy
    acmr = {}
    for order in ("file", "shuffled", "forsyth", "tipsify"):
        mesh_view = document.view(state.edit(explain="misses", triangle_order=order), SIZE).mesh
        lesson, curves = mesh_view.lesson.value, mesh_view.curves
        acmr[order] = lesson.cache.acmr
        assert curves.acmr[order][curves.sizes == 16] == pytest.approx(acmr[order])
        drawn = lesson.merged.points(document.pose(state))[lesson.merged.faces].sum(axis=1)
        assert_allclose(np.sort(drawn, axis=0), np.sort(document.scene.triangles().sum(axis=1), axis=0), atol=1e-4)
    assert max(acmr["forsyth"], acmr["tipsify"]) < 0.8 < acmr["file"] < 2.8 < acmr["shuffled"]


def test_misses_are_painted_and_the_scrubber_stops_the_drawing(model):
    model.square(model.material())

    def hues(**view):
        pixels = model.picture((64, 64), explain="misses", legend=False, **view)[[48, 16], [48, 16]]
        return [pixel / max(pixel.max(), 1) for pixel in pixels]

    three, one = (np.array(ink(MISS_COLORS[misses])) / max(ink(MISS_COLORS[misses])) for misses in (3, 1))
    assert_allclose(hues(), [three, one], atol=0.04)
    assert_allclose(hues(scrub=1), [three, (0, 0, 0)], atol=0.04)


def test_a_boundary_is_outlined_and_a_closed_surface_is_not():
    outlined = [
        amount(viewer.render(each, SIZE, explain="topology", legend=False), ink(BLUE))
        for each in (truth.torus()[:99], truth.torus())
    ]
    assert outlined[0] > 20
    assert outlined[1] == 0


def test_each_instance_is_welded_by_itself(model):
    halves = [{"attributes": {"POSITION": model.accessor(half.reshape(-1, 3))}} for half in np.split(truth.torus(), 2)]
    copies = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": model.accessor(np.eye(3))}}}
    model.node(mesh=model.add("meshes", primitives=halves), extensions=copies)
    assert Document(model.load(), Jobs(wait=True)).geometry.lesson(
        ViewState().edit(explain="topology")
    ).value.kinds == {"closed manifold": 3}


@pytest.mark.parametrize("topic", choices("explain"))
def test_every_topic_shows_something_and_survives_odd_scenes(topic, model):
    torus = viewer.Scene.from_triangles(truth.torus())
    plain = viewer.render(torus, SIZE, samples=1)
    for scrub in (None, 0, 2**31):
        assert (viewer.render(torus, SIZE, samples=1, explain=topic, scrub=scrub, vertex=scrub) != plain).any()
    model.node(mesh=model.mesh(mode=0))
    model.node(mesh=model.mesh(), scale=[0, 0, 0])
    for odd in (np.empty((0, 3, 3)), np.zeros((2, 3, 3)), model.load()):
        assert viewer.render(odd, (40, 30), samples=1, explain=topic, scrub=1, glyphs=True, selection=0).shape == (
            30,
            40,
            3,
        )


def test_the_camera_goes_to_the_vertex():
    document = Document(viewer.Scene.from_triangles(truth.torus(60, 30)), Jobs(wait=True))
    state = ViewState().edit(explain="adjacency", vertex=700, legend=False)
    camera, point = (
        document.camera(state, 1.5),
        document.geometry.lesson(state).value.merged.points(document.pose(state))[700],
    )
    assert_allclose(camera.on_screen(point[None], 1.5), [[0.5, 0.5]], atol=0.1)
    assert camera.distance < 1


def test_normals_can_be_the_files_flat_or_smooth(model):
    roof = np.array([[-1, -1, -1], [0, -1, 0], [0, 1, 0], [-1, 1, -1]], float)
    points = np.vstack([roof, (roof * (-1, 1, 1))[::-1]])
    model.node(mesh=model.mesh(points, np.vstack([SQUARE_FACES, SQUARE_FACES + 4]), NORMAL=np.vstack([FACING, FACING])))
    across = {
        mode: model.picture((64, 64), channel="normals", normals=mode)[32, [0, 31, 63], 0] / 127.5 - 1
        for mode in choices("normals")
    }
    assert_allclose(
        [across["file"], across["flat"], across["smooth"]],
        np.array([[0, 0, 0], [-1, -1, 1], [-1, 0, 1]]) * 0.707,
        atol=0.03,
    )


def test_glyphs_stand_square_on_a_stretched_and_mirrored_surface(model):
    slope = SQUARE @ [[1, 0, 1], [0, 1, 0], [0, 0, 1]]
    for normals in ({}, {"NORMAL": np.tile([-1, 0, 1], (4, 1)) / np.sqrt(2)}):
        model.node(mesh=model.mesh(slope, SQUARE_FACES, **normals), scale=[-3, 1, 1])
    (glyphs,) = Document(model.load(), Jobs(wait=True)).view(ViewState().edit(glyphs=True), SIZE).frame.shapes
    ways = glyphs.segments["end"] - glyphs.segments["start"]
    assert_allclose(ways / ways[:, 2:], [[1 / 3, 0, 1]] * 6, atol=1e-4)
    assert (ways[:, 2] > 0).all()


def test_the_traversal_draws_only_what_it_has_reached(model):
    model.square(model.paint(1, 0, 0))
    model.square(model.paint(0, 0, 1, 0.5), {"translation": [0, 0, 0.1]})
    seen = [model.picture((64, 64), explain="stack", scrub=step, legend=False)[50, 14].tolist() for step in (1, 2)]
    assert seen == [[255, 0, 0], [188, 0, 188]]


def test_a_move_carries_the_children_and_the_tree():
    scene = viewer.load()
    car = next(number for number, node in enumerate(scene.nodes) if node.name == "Yellow car")
    document, state = Document(scene, Jobs(wait=True)), ViewState().edit(overlay=True, transparency="none")
    before, after = (document.view(each, SIZE) for each in (state, state.edit(moves=[(car, 0, 50, 0)])))
    lifted = np.isin(np.arange(len(scene.nodes)), scene.graph.below([car]))
    assert_allclose((after.frame.pose.world - before.frame.pose.world)[:, 3, 1], 50 * lifted, atol=1e-9)
    down = ([before.frame.pose.world[car, 3, :3] + (0, 60, 0)], [(0, -1, 0)])
    assert before.tree.value.intersect(*down).t[0] - after.tree.value.intersect(*down).t[0] == pytest.approx(50)


@pytest.mark.parametrize("time", [None, 0.5])
def test_moved_glass_is_ordered_as_exactly_as_by_peeling(model, time):
    model.crossed_panes()
    pane = model.square(model.paint(0, 1, 0, 0.5), {"translation": [0, 0, -3]})
    model.animate(0, "translation", [0, 1], [[0, 0, 0], [0.3, 0, 0]])
    document = Document(model.load(), Jobs(wait=True))
    state = ViewState().edit(eye=(0.3, 0.5, 5), target=(0, 0, 0), time=time, **EXACT)
    pictures = []
    for moves in (
        [],
        [(pane, 0, 0, 3, 50, 0, 0)],
        [(pane, 0, 0, 4.5)],
        [(pane, 0, 0, 3), (1, 0.2, 0, 0, 0, 70, 0)],
        [],
    ):
        ordered, peeled = (
            render(document, state.edit(moves=moves, transparency=mode), SIZE).astype(int) for mode in ("bsp", "peel")
        )
        assert (np.abs(ordered - peeled).max(axis=2) > 3).mean() < 0.002
        pictures.append(ordered.tobytes())
    assert pictures[0] == pictures[-1]
    assert len(set(pictures)) == 4


@pytest.mark.parametrize("moves", [[(0, 1, 2)], [(0.5, 1, 2, 3)], [(9, 1, 2, 3)], [(0, np.nan, 0, 0)]])
def test_bad_moves_are_refused(moves):
    with pytest.raises(SettingError, match="move"):
        picture(truth.torus(), moves=moves)


@pytest.mark.parametrize(("shape", "edges"), [((5, 7), ()), ((9, 14), (4,)), ((5, 9, 13), (2, 3)), ((8, 8, 8), (4, 2))])
def test_a_tiling_lays_out_whole_tiles_one_after_another(shape, edges):
    tiling, sizes = make_tiling(shape, *edges), np.cumprod([1, *edges])[::-1]
    in_memory = sorted(np.ndindex(shape), key=lambda cell: [tuple(np.array(cell) // size) for size in sizes])
    places = [tiling.places()[cell] for cell in in_memory]
    assert (np.diff([*places, tiling.size]) > 0).all()
    assert tiling.size == np.prod(-(-np.array(shape) // sizes[0]) * sizes[0])
    cells = np.random.default_rng(0).random((*shape, 2))
    assert_array_equal(tiling.unpack(tiling.pack(cells)), cells)


def test_the_examples_in_the_docs_run():
    examples = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/meshes.md").read_text("utf-8"), re.DOTALL
    )
    names = {}
    exec("\n".join(examples), names)
    assert names["after"].acmr < names["before"].acmr
    assert names["summary"].kind == "closed manifold"

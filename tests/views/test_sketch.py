"""The sketch pad, against plane geometry that is worked out here."""

import numpy as np
import pytest

import viewer
from viewer.app.document import Document
from viewer.base.errors import SapwoodError, SettingError
from viewer.formats.sketch_file import read_sketch, write_sketch
from viewer.jobs.scheduler import Jobs
from viewer.scene.sketch import EXAMPLE, Sketch, in_world, parse_sketch
from viewer.settings.view_state import ViewState
from viewer.trees import registry
from viewer.views.fronts import wall_fronts
from viewer.views.sketch.study import _triangles, painter_order, study_sketch, trace, weigh

FIVE_WALLS = parse_sketch(EXAMPLE)


def random_sketch(rng, count=12):
    """On a coarse lattice, so that walls often touch, overlap and share a line."""
    sketch = Sketch()
    while len(sketch.figures) < count:
        start, end = map(tuple, rng.integers(0, (17, 13), (2, 2)).astype(float).tolist())
        if start != end:
            sketch = sketch.with_figure((start, end))
    return sketch


def distance_to(segment, origin, direction):
    start, end = np.array([segment.start, segment.end])
    t, share = np.linalg.solve(np.column_stack([direction, start - end]), start - origin)
    return t if t > 0 and 0 <= share <= 1 else np.inf


def random_rays(rng, count):
    angles = rng.uniform(0, 2 * np.pi, count)
    return zip(rng.uniform(0, 12, (count, 2)), np.column_stack([np.cos(angles), np.sin(angles)]), strict=True)


def test_the_five_walls_give_the_textbooks_tree():
    study = study_sketch(FIVE_WALLS._replace(splitters=("A", "B", "D")), "bsp", "cost")
    names = {piece.node: piece.name for piece in study.pieces}

    def written(node):
        children = study.tree.children_of(node)
        return f"{names[node]}({written(children[0])},{written(children[1])})" if children else ""

    assert written(0) == "A(D(,E(,)),B(C1(,),C2(,)))"


@pytest.mark.parametrize("method", ["cost", "axis", "random", "input"])
def test_no_piece_is_painted_over_a_nearer_one(method):
    rng = np.random.default_rng(1)
    for splitters in ((), ("F",), ("L", "C", "A")):
        sketch = random_sketch(rng)._replace(splitters=splitters)
        study = study_sketch(sketch, "bsp", method)
        assert study.tree.validate() == []
        lengths = [sum(np.hypot(*np.subtract(each.end, each.start)) for each in whole) for whole in study[:2]]
        assert lengths[0] == pytest.approx(lengths[1])
        if splitters:
            assert splitters[0] in [piece.name for piece in study.pieces if piece.node == 0]
        for eye, direction in random_rays(rng, 20):
            order = painter_order(study.tree, (eye, eye + direction))
            distances = np.array([distance_to(study.pieces[number], eye, direction) for number in order])
            assert (np.diff(distances[np.isfinite(distances)]) < 1e-6).all()


@pytest.mark.parametrize("kind", ["bsp", "bvh", "kd", "grid"])
def test_the_ray_hits_the_nearest_wall(kind):
    rng = np.random.default_rng(2)
    for count in (1, 5, 12):
        sketch = random_sketch(rng, count)
        tree = study_sketch(sketch, kind, ViewState().edit(tree=kind).tree_method).tree
        for origin, direction in random_rays(rng, 40):
            nearest = min(distance_to(wall, origin, direction) for wall in sketch.walls)
            assert trace(tree, (origin, origin + direction)).hit()[1] == pytest.approx(nearest, abs=1e-5)


def test_a_walls_cost_is_the_one_that_the_builder_logs():
    sketch = random_sketch(np.random.default_rng(3), 7)
    triangles = _triangles(sketch.walls)
    costs = []
    for number, wall in enumerate(sketch.walls):
        logged = registry.build("bsp", np.roll(triangles, -number, axis=0), "input", leaf_size=1).split_of(0)
        costs.append(logged.chosen[2])
        assert weigh(sketch, "cost", wall.name).by_hand.cost == pytest.approx(costs[-1], rel=1e-5)
    assert weigh(sketch, "cost", "A").by_builder.cost == pytest.approx(min(costs), rel=1e-5)


def test_a_wall_is_weighed_in_the_cell_that_earlier_choices_leave():
    by_hand, by_builder = weigh(FIVE_WALLS._replace(splitters=("A",)), "cost", "B")
    assert by_hand[1:] == (1, 1, 1, 3.5)
    assert (FIVE_WALLS.walls[by_builder.wall].name, by_builder.cuts, by_builder.cost) == ("C", 0, 1.0)


@pytest.mark.parametrize("suffix", [".glb", ".gltf"])
def test_a_saved_sketch_is_a_model_and_opens_again(tmp_path, suffix):
    path = tmp_path / f"walls{suffix}"
    for sketch in (Sketch(), parse_sketch("wall A 2,6 8,6\nshape B 1,1 3,1 2,3.25\nray 0,0 1,1\nsplit Bb")):
        write_sketch(sketch, path)
        assert read_sketch(path) == sketch
    scene = viewer.load(path)
    assert (scene.notes, len(scene.triangles())) == ([], 8)
    centres, normals = wall_fronts(scene.pose())
    assert len(centres) == 4
    assert centres[0] == pytest.approx(in_world((5, 6), 1.0))
    assert normals[0] == pytest.approx(in_world((0, -1)))
    outwards = centres[1:] - in_world((2, 2), 1.0)
    assert ((outwards * normals[1:]).sum(axis=1) > 0).all()


def test_a_model_is_not_taken_for_a_sketch(tmp_path):
    path = tmp_path / "model.gltf"
    path.write_text('{"asset": {"version": "2.0", "extras": [1]}}')
    with pytest.raises(SapwoodError, match="not a sketch"):
        read_sketch(path)


@pytest.mark.parametrize(
    "text", ["wall A 1,1", "wall A 1,1 1,1", "wall A 1,1 99,1", "wall a 1,1 2,2", "eye nan,1 2,2", "split Q", "door"]
)
def test_a_bad_line_is_refused(text):
    with pytest.raises(SettingError, match="sketch"):
        ViewState().edit(sketch=text)


def test_the_eye_sees_the_nearer_wall_once_it_is_painted():
    settings = {"sketch": "wall A 2,8 14,8\nwall B 6,4 10,4\neye 8,1 8,2", "tree": "bsp", "samples": 1}
    size = (480, 270)
    area = Document(viewer.load(), Jobs(wait=True)).view(ViewState().edit(**settings), size).pad.layout.eye_view
    middle = (area.top + area.height // 2, area.left + area.width // 2)
    red_wall = viewer.render(np.eye(3)[None], size, painter=0.5, **settings)[middle]
    blue_wall = viewer.render(np.eye(3)[None], size, **settings)[middle]
    assert (red_wall.argmax(), blue_wall.argmax()) == (0, 2)


def test_the_diagram_of_any_small_scene_follows_the_painter(tmp_path):
    write_sketch(FIVE_WALLS, tmp_path / "walls.glb")
    document = Document(viewer.load(tmp_path / "walls.glb"), Jobs(wait=True))
    state = ViewState().edit(tree="bsp", method="input", leaf_size=1, inset="diagram")

    def red_pixels(share):
        """Of the diagram. Wall A is red, and is the root."""
        (sprite,) = document.view(state.edit(painter=share), (900, 600)).frame.sprites
        return int((np.abs(sprite.image.pixels[..., :3] - np.array([0xF2, 0x69, 0x5C])).max(axis=2) < 4).sum())

    assert red_pixels(1.0) > 2 * red_pixels(0.0) > 0


def test_a_crowded_plan_is_drawn_in_a_few_calls():
    sketch = random_sketch(np.random.default_rng(4), 100)
    state = ViewState().edit(sketch=sketch.text, tree="bsp")
    view = Document(viewer.load(), Jobs(wait=True)).view(state, (640, 360))
    assert len(view.pad.findings.study.pieces) > 500
    assert len(view.frame.shapes) < 10
    assert len(view.frame.sprites) < 150


def test_the_sides_of_a_shape_count_towards_the_limit_on_walls():
    sketch = random_sketch(np.random.default_rng(5), 97).with_figure(((1, 1), (3, 1), (2, 3)))
    assert len(parse_sketch(sketch.text).walls) == 100
    with pytest.raises(SettingError, match="at most 100 walls"):
        parse_sketch(sketch.with_figure(((0, 0), (1, 1))).text)

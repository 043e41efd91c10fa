"""A fault in one field, attribute or node costs at most that part, and leaves a note."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.models import FACING, SQUARE, SQUARE_FACES, TRIANGLE, picture
from support.mutation import fill_with_everything, places, put

import viewer

GREEN = [0, 255, 0]
NAN = float("nan")
PRIMITIVE = "meshes.0.primitives.0"


@pytest.mark.parametrize(
    ("where", "value", "note"),
    [
        ("scene", 3, "scene: index 3 is out of range"),
        ("scenes", [], "all root nodes are shown"),
        ("scenes", [{}], "all root nodes are shown"),
        ("scenes.0.nodes", [7, 0], "scenes[0].nodes: index 7 is out of range"),
        ("scenes.0.nodes", [-1, 0], "scenes[0].nodes[0]: expected int"),
        ("nodes.0.children", [0], "its own ancestor"),
        ("nodes.0.children", [5], "nodes[0].children: index 5 is out of range"),
        ("nodes", [{"children": [1]}, {"children": [2]}, {"children": [1], "mesh": 0}], "its own ancestor"),
        ("nodes", [{"children": [1]}, {"children": [0], "mesh": 0}], "nodes[1].children: node 0"),
        ("nodes", [{"children": [1, 2]}, {"children": [2]}, {"mesh": 0}], "two parents"),
        ("nodes.0.name", 12, "nodes[0].name"),
        ("nodes.0.camera", 0, "nodes[0].camera: index 0 is out of range"),
        ("nodes.0.skin", 0, "nodes[0].skin: index 0 is out of range"),
        ("nodes.0.weights", [NAN], "nodes[0].weights[0]"),
        ("nodes.0.extensions", {"KHR_lights_punctual": {"light": 0}}, "light left out"),
        (f"{PRIMITIVE}.attributes.NORMAL", 0, "attributes.NORMAL: accessors[0] is a VEC2"),
        (f"{PRIMITIVE}.attributes.NORMAL", -1, "attributes.NORMAL: expected int >= 0"),
        (f"{PRIMITIVE}.attributes.COLOR_0", 99, "attributes.COLOR_0: index 99 is out of range"),
        (f"{PRIMITIVE}.targets", [{"POSITION": 0}], "targets[0].POSITION"),
        ("accessors.0.count", 3, "TEXCOORD_0: it has 3 elements, and POSITION has 4"),
        ("accessors.0.type", "VEC9", "accessors[0].type"),
        ("materials.0.alphaMode", "opaque", "materials[0].alphaMode"),
        ("materials.0.pbrMetallicRoughness.roughnessFactor", NAN, "roughnessFactor"),
        ("materials.0.pbrMetallicRoughness.baseColorTexture", {"index": 4}, "texture left out"),
        ("materials.0.pbrMetallicRoughness.baseColorTexture", {"index": -1}, "baseColorTexture.index"),
        ("skins", [{"joints": [9]}], "skins[0].joints"),
        ("animations", [{"channels": [{"sampler": 0, "target": {"node": 0, "path": "scale"}}]}], "channels[0].sampler"),
        ("extensions", {"KHR_lights_punctual": {"lights": [{"type": "area"}]}}, "lights[0].type"),
    ],
)
def test_the_rest_is_drawn(model, where, value, note):
    model.square(model.paint(0, 1, 0))
    put(model.json, where, value)
    scene = model.load()
    assert_array_equal(scene.triangles(), SQUARE[SQUARE_FACES])
    assert picture(scene)[8, 8].tolist() == GREEN
    assert note in "\n".join(scene.notes)


@pytest.mark.parametrize("field", ["name", "children", "matrix", "rotation", "weights", "extensions", "skin"])
@pytest.mark.parametrize("value", [None, []])
def test_null_and_an_empty_array_mean_that_a_field_is_not_set(model, field, value):
    model.node(mesh=model.mesh())
    model.json["nodes"][0][field] = value
    scene = model.load()
    assert_array_equal(scene.triangles(), [TRIANGLE])
    assert scene.notes == []


@pytest.mark.parametrize(
    "transform",
    [{"rotation": [None] * 4}, {"scale": [NAN, 1, 1]}, {"translation": [0, float("inf"), 0]}, {"matrix": [1] * 12}],
)
def test_a_node_with_no_known_place_is_left_out_with_all_below_it(model, transform):
    mesh = model.mesh()
    model.node(model.node(mesh=mesh, **transform), mesh=mesh)
    model.node(mesh=mesh, translation=[0, 0, 5])
    scene = model.load()
    assert_array_equal(scene.triangles(), [TRIANGLE + (0, 0, 5)])
    (note,) = scene.notes
    assert note.startswith(f"node left out: nodes[0].{next(iter(transform))}")


@pytest.mark.parametrize(
    ("where", "value"),
    [
        (f"{PRIMITIVE}.indices", -1),
        (f"{PRIMITIVE}.mode", "strip"),
        ("accessors.0.bufferView", "first"),
        ("accessors.0.byteOffset", 0.5),
        ("bufferViews.0.byteStride", -12),
    ],
)
def test_geometry_is_left_out_rather_than_misread(model, where, value):
    model.node(mesh=model.mesh(SQUARE, SQUARE_FACES))
    model.node(mesh=model.mesh())
    put(model.json, where, value)
    scene = model.load()
    assert_array_equal(scene.triangles(), [TRIANGLE])
    assert where.rpartition(".")[2] in scene.notes[0]


def test_an_index_out_of_range_costs_its_triangle(model):
    model.node(mesh=model.mesh(SQUARE, [0, 1, 900, 0, 2, 3]))
    scene = model.load()
    assert_array_equal(scene.triangles(), [SQUARE[[0, 2, 3]]])
    assert "index 900 is out of range for 4 vertices" in scene.notes[0]


@pytest.mark.parametrize("weights", [{}, {"WEIGHTS_0": np.eye(4)}], ids=["no weights", "no such joint"])
def test_a_mesh_that_cannot_be_skinned_is_drawn_rigid(model, weights):
    skin = model.add("skins", joints=[model.node(translation=[9, 0, 0])])
    joints = model.accessor(np.full((4, 4), 3), "uint8")
    model.square(model.material(), {"skin": skin}, JOINTS_0=joints, NORMAL=FACING, **weights)
    scene = model.load()
    assert_array_equal(scene.triangles(), SQUARE[SQUARE_FACES])
    assert scene.notes[0].startswith("skin")


def test_notes_are_capped(model):
    mesh = model.mesh()
    for _ in range(500):
        model.node(mesh=mesh, camera=1)
    notes = model.load().notes
    assert (len(notes), notes[-1]) == (101, "and 400 more notes")


@pytest.mark.parametrize("number", [b"NaN", b"-Infinity", b"nan", b"-nan", b"-nan(ind)", b"inf", b"1e999", b"null"])
def test_bounds_that_are_not_finite_cost_nothing(model, number):
    model.node(mesh=model.mesh(), name='a "NaN, inf] b')
    model.json["accessors"][0]["min"] = ["here"] * 3
    path = model.gltf()
    path.write_bytes(path.read_bytes().replace(b'"here"', number))
    scene = viewer.load(path)
    assert_array_equal(scene.triangles(), [TRIANGLE])
    assert (scene.nodes[0].name, scene.notes) == ('a "NaN, inf] b', [])


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (b"T\xfcr", "T\ufffdr"),
        (b"a\tb", "a b"),
        (rb"cut \ud83d", "cut \ufffd"),
        (rb"\ud83d\ude00 \\ud83d", "\U0001f600 \\ud83d"),
    ],
)
def test_odd_names_and_padding_with_zeros(model, written, read):
    model.node(mesh=model.mesh(), name="here")
    path = model.gltf()
    path.write_bytes(path.read_bytes().replace(b"here", written) + b"\0\0\0")
    assert viewer.load(path).nodes[0].name == read


def test_linked_files_are_listed_whether_used_or_not(model):
    model.node(mesh=model.mesh())
    (model.folder / "data.bin").write_bytes(model.data)
    (model.folder / "a b.png").touch()
    for uri in ("a%20b.png", "gone.png", "data:,"):
        model.add("images", uri=uri)
    linked = viewer.load(model.gltf(uri="data.bin")).linked_files
    assert linked == [model.folder / "data.bin", model.folder / "a b.png"]


def test_no_one_value_costs_an_unrelated_mesh(model):
    fill_with_everything(model)
    shared = ("asset", "buffers", "scene")
    damageable = [where for where in places(model.json) if "." in where and not where.startswith(shared)]
    bystander = TRIANGLE + (7, 8, 9)
    model.node(mesh=model.mesh(bystander))
    sound, rng = model.json, np.random.default_rng(0)
    odd = [None, NAN, float("inf"), -1, 0.5, 99, 1e300, True, "", "text", [], {}, [None], {"a": None}]
    for where in damageable:
        for choice in rng.choice(len(odd), 4, replace=False):
            model.json = copy.deepcopy(sound)
            put(model.json, where, odd[choice])
            triangles = model.load().triangles(time=0.5, clip="all")
            assert np.isfinite(triangles).all(), (where, odd[choice])
            assert_array_equal(triangles[-1], bystander, str((where, odd[choice])))

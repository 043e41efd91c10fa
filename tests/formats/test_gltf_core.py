"""Core glTF geometry, against values worked out from the specification."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.models import SQUARE, TRIANGLE
from support.truth import areas

import viewer

QUARTER_TURN_Z = [0, 0, 0.5**0.5, 0.5**0.5]


def test_three_containers_give_the_same_triangle(model):
    model.node(mesh=model.mesh())
    (model.folder / "data.bin").write_bytes(model.data)
    for path in (model.glb(), model.gltf(), model.gltf("apart.gltf", "data.bin")):
        assert_array_equal(viewer.load(path).triangles(), [TRIANGLE])


def test_strided_accessor_with_an_offset(model):
    rows = np.column_stack([[9, 9, 9], TRIANGLE, [7, 7, 7]]).astype("f4")
    view = model.view(rows.tobytes()[:-4], byteStride=20)
    model.node(
        mesh=model.mesh(model.add("accessors", bufferView=view, byteOffset=4, componentType=5126, count=3, type="VEC3"))
    )
    assert_array_equal(model.load().triangles(), [TRIANGLE])


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16"])
@pytest.mark.parametrize("normalized", [False, True])
def test_integer_positions(model, dtype, normalized):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    stored = np.array([[low, 0, 0], [high, 0, 0], [0, 100, 0]])
    model.node(mesh=model.mesh(model.accessor(stored, dtype, normalized=normalized)))
    assert_allclose(model.load().triangles()[0], np.maximum(stored / high, -1) if normalized else stored, rtol=1e-6)


@pytest.mark.parametrize("has_view", [True, False])
def test_sparse_accessor(model, has_view):
    sparse = {
        "count": 2,
        "indices": {"bufferView": model.view(bytes([1, 2])), "componentType": 5121},
        "values": {"bufferView": model.view(np.array([[5, 0, 0], [0, 6, 0]], "f4").tobytes())},
    }
    model.node(mesh=model.mesh(model.accessor(TRIANGLE + 1, sparse=sparse)))
    if not has_view:
        del model.json["accessors"][0]["bufferView"]
    assert_array_equal(model.load().triangles()[0], [[has_view] * 3, [5, 0, 0], [0, 6, 0]])


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(
    ("mode", "elements"),
    [
        (0, [[0], [1], [2], [3], [4]]),
        (1, [[0, 1], [2, 3]]),
        (2, [[0, 1], [1, 2], [2, 3], [3, 4], [4, 0]]),
        (3, [[0, 1], [1, 2], [2, 3], [3, 4]]),
        (4, [[0, 1, 2]]),
        (5, [[0, 1, 2], [1, 3, 2], [2, 3, 4]]),
        (6, [[1, 2, 0], [2, 3, 0], [3, 4, 0]]),
    ],
)
def test_primitive_modes(model, mode, elements, indexed):
    points = np.arange(15.0).reshape(5, 3) ** 2
    model.node(mesh=model.mesh(points[::-1], [4, 3, 2, 1, 0], mode=mode) if indexed else model.mesh(points, mode=mode))
    (primitive,) = model.load().meshes[0].primitives
    assert_array_equal(primitive.attributes["POSITION"][primitive.elements], points[elements])


@pytest.mark.parametrize("mode", [0, 1, 2, 3])
def test_points_and_lines_are_drawn_unlit(model, mode):
    model.node(mesh=model.mesh(SQUARE * 0.53, mode=mode, COLOR_0=[[1, 0, 0]] * 4))
    picture = model.picture((32, 32))
    assert {tuple(pixel) for pixel in picture.reshape(-1, 3)} == {(0, 0, 0), (255, 0, 0)}
    assert not picture[12:20, 12:20].any()


@pytest.mark.parametrize("mode", [0, 1])
@pytest.mark.parametrize(
    ("unlit", "channel", "seen"),
    [(False, "shaded", (255, 255, 0)), (False, "base", (255, 0, 0)), (True, "shaded", (255, 0, 0))],
)
def test_points_and_lines_glow_unless_their_material_is_unlit(model, mode, unlit, channel, seen):
    material = model.material((1, 0, 0), unlit=unlit, emissiveFactor=[0, 1, 0])
    model.node(mesh=model.mesh(SQUARE * 0.53, mode=mode, material=material))
    assert {tuple(pixel) for pixel in model.picture((32, 32), channel=channel).reshape(-1, 3)} == {(0, 0, 0), seen}


def test_a_child_is_scaled_turned_and_moved_and_then_follows_its_parent(model):
    parent = model.node(matrix=[2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 10, 20, 30, 1])
    model.node(parent, mesh=model.mesh(), scale=[3, 1, 1], rotation=QUARTER_TURN_Z, translation=[1, 0, 0])
    model.node(parent, mesh=0)
    expected = [[[12, 20, 30], [12, 23, 30], [10, 20, 30]], [[10, 20, 30], [12, 20, 30], [10, 21, 30]]]
    assert_allclose(model.load().triangles(), expected, atol=1e-12)


@pytest.mark.parametrize("mirrors", [1, 2, 3])
def test_mirrors_keep_the_front_in_front(model, mirrors):
    node = None
    for _ in range(mirrors - 1):
        node = model.node(node, scale=[-1, 1, 1])
    model.square(model.material((0, 1, 0), unlit=True), {"parent": node, "scale": [-1, 1, 1]})
    assert (areas(model.load().triangles())[:, 2] > 0).all()
    assert model.middle() == [0, 255, 0]
    assert model.middle(eye=(0, 0, -1)) == [0, 0, 0]


def test_scenes_by_default_number_and_name(model):
    mesh = model.mesh()
    nodes = [model.add("nodes", mesh=mesh, translation=[x, 0, 0]) for x in (1, 2)]
    model.json |= {"scenes": [{"nodes": nodes[:1], "name": "near"}, {"nodes": nodes[1:]}], "scene": 1}
    scene = model.load()
    assert [scene.triangles(scene=choice)[0, 0, 0] for choice in (None, 0, "near", "1")] == [2, 1, 1, 2]
    del model.json["scene"]
    assert model.load().triangles()[0, 0, 0] == 1
    with pytest.raises(viewer.SettingError, match=r"no scene 'far'; the file has 0 \(near\), 1"):
        scene.triangles(scene="far")


@pytest.mark.parametrize(
    "lens",
    [
        {"perspective": {"yfov": 2 * np.arctan(0.5), "znear": 0.1}},
        {"orthographic": {"xmag": 2, "ymag": 2, "znear": 0, "zfar": 9}},
    ],
)
def test_the_files_cameras(model, lens):
    model.square(model.paint(1, 1, 1))
    model.node(
        model.node(translation=[0, 0, 3]), camera=model.add("cameras", **lens), translation=[1, 0, 1], scale=[3, 3, 3]
    )
    expected = np.zeros((16, 16), bool)
    expected[4:12, :8] = True
    assert_array_equal(model.picture(camera=0).any(axis=2), expected)
    next(iter(lens.values()))["zfar"] = 3.9
    assert not model.picture(camera=0).any()


def test_unused_vertices_do_not_count_towards_the_bounds(model):
    model.node(mesh=model.mesh([*TRIANGLE, (1e9, np.nan, 0)], [0, 1, 2]))
    scene = model.load()
    assert scene.draw_list().pool.boxes.tolist() == [[[0, 0, 0], [1, 1, 0]]]
    assert not scene.notes

"""Files as people really save them give the picture that a clean one gives."""

import io
import json
import re
import unicodedata

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from support import truth
from support.models import EXACT, SQUARE, SQUARE_FACES, TRIANGLE, Model, encoded, picture

import viewer

GREEN = [0, 255, 0]


def with_texture_at(model, uri):
    texture = {"index": model.add("textures", source=model.add("images", uri=uri))}
    model.square(model.material(unlit=True, pbr={"baseColorTexture": texture}))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: json.dumps(json.loads(text), indent=2).replace("\n", "\r\n").encode() + b"\r\n",
        lambda text: re.sub(rb"(?<=[:\[,])(\d+)(?=[,\]}])", rb"\1.0", text),
        lambda text: text.replace(b'"mesh":0', b'"mesh":0,"name":null,"extras":{"anything":[1]}'),
        lambda text: text.replace(b"application/octet-stream", b"application/gltf-buffer").replace(b'="', b'"'),
    ],
    ids=["byte-order mark", "CRLF", "1.0 for 1", "null and extras", "unpadded base64"],
)
def test_text_as_editors_leave_it(model, resave):
    model.square(model.paint(0, 1, 0))
    path = model.gltf("MODEL.GLTF")
    path.write_bytes(resave(path.read_bytes()))
    assert picture(path)[8, 8].tolist() == GREEN


@pytest.mark.parametrize(
    ("name", "uri"),
    [
        ("a b.png", "a%20b.png"),
        ("a b.png", "a b.png"),
        ("a%20b.png", "a%20b.png"),
        ("100%.png", "100%.png"),
        ("a+b#1.png", "a+b#1.png"),
        ("木纹❤.png", "木纹❤.png"),
        ("木.png", "%E6%9C%A8.png"),
        ("é.png", unicodedata.normalize("NFD", "é.png")),
        ("maps/wood.png", "maps\\wood.png"),
        ("maps/wood.png", ".\\maps%5Cwood.png"),
        ("Maps/Wood.PNG", "maps/wood.png"),
        ("../maps/wood.png", "../maps/wood.png"),
        ("really a png.jpg", "really a png.jpg"),
    ],
)
def test_texture_names(tmp_path, name, uri):
    model = Model(tmp_path / "model")
    model.folder.mkdir()
    (model.folder / name).parent.mkdir(exist_ok=True)
    (model.folder / name).write_bytes(encoded([[GREEN]]))
    with_texture_at(model, uri)
    assert model.middle() == GREEN


@pytest.mark.parametrize("mode", ["L", "LA", "P", "I;16"])
def test_grey_and_palette_images(model, mode):
    image = Image.new("I;16", (2, 2), 102 * 257) if mode == "I;16" else Image.new("L", (2, 2), 102).convert(mode)
    image.save(file := io.BytesIO(), "PNG")
    (model.folder / "grey.png").write_bytes(file.getvalue())
    with_texture_at(model, "grey.png")
    assert_allclose(model.middle(), 102, atol=1)


def test_a_hierarchy_fifty_thousand_deep(model):
    node = None
    for _ in range(50_000):
        node = model.node(node, translation=[0, 0, 1])
    model.node(node, mesh=model.mesh())
    model.animate(0, "translation", [0, 1], [[0, 0, 1], [4, 0, 1]])
    assert_array_equal(model.load().triangles(time=0.5), [TRIANGLE + (2, 0, 50_000)])


@pytest.mark.parametrize("normals", [False, True])
@pytest.mark.parametrize(
    ("in_vertices", "node"),
    [
        (1e-5, {}),
        (1e5, {}),
        (1, {"scale": [1e-5] * 3}),
        (1, {"scale": [1e5] * 3}),
        (1, {"translation": [1e7, -1e7, 1e7]}),
    ],
)
def test_any_scale_and_distance_gives_the_same_picture(tmp_path, in_vertices, node, normals):
    def drawn(factor, **fields):
        model, points = Model(tmp_path), truth.sphere().reshape(-1, 3)
        root, more = model.node(**fields), {"NORMAL": points} if normals else {}
        model.node(root, mesh=model.mesh(points * factor, material=model.material((0.8, 0.4, 0.2)), **more))
        glass = model.material((0.2, 0.4, 0.8, 0.5), alphaMode="BLEND", doubleSided=True)
        model.node(root, mesh=model.mesh((points + 0.4) * factor, material=glass, **more))
        return viewer.render(model.glb(), (96, 96)).astype(int)

    assert (np.abs(drawn(1) - drawn(in_vertices, **node)).max(axis=2) > 3).mean() < 0.003


def test_far_off_vertices_under_a_turning_node_stay_steady(model):
    turn = [0, 0, np.sin(0.3), np.cos(0.3)]
    mesh = model.mesh(SQUARE + (4e6, 0, 0), SQUARE_FACES, material=model.paint(1, 1, 1))
    model.node(model.node(rotation=turn), mesh=mesh)
    far = viewer.render(model.glb(), (64, 64), **EXACT)
    model.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = model.accessor(SQUARE)
    assert (far != viewer.render(model.glb(), (64, 64), **EXACT)).any(axis=2).sum() <= 2


@pytest.mark.parametrize("eye", [(0, 60, 120), (-45, 2, 45), (0, 1, 0.5)])
@pytest.mark.parametrize("alpha", [(), (0.999,)])
def test_surfaces_a_millimetre_apart_in_a_hundred_metres(model, eye, alpha):
    for height, color in ((0.001, (0, 1, 0)), (0, (1, 0, 0))):
        floor = SQUARE[:, [0, 2, 1]] * (50 if height else 49) + (0, height, 0)
        model.node(mesh=model.mesh(floor, SQUARE_FACES, material=model.paint(*color, *alpha)))
    seen = model.picture((200, 150), eye=eye, fov=50, orthographic=False)
    assert seen[..., 0].max() < 10
    assert (seen[..., 1] > 250).mean() > 0.1


@pytest.mark.parametrize("content", [{}, {"scenes": []}, {"scenes": [{}]}, {"nodes": [{}], "scenes": [{"nodes": [0]}]}])
def test_empty_scenes(model, content):
    model.json = {"asset": {"version": "2.0"}} | content
    assert model.load().triangles().shape == (0, 3, 3)
    assert (viewer.render(model.glb(), (8, 8), background="123456") == (0x12, 0x34, 0x56)).all()
    for tree in ("bvh", "kd", "bsp"):
        assert viewer.render(model.glb(), (8, 8), tree=tree, overlay=True, heatmap="tests", legend=False).max() < 5

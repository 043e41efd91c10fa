"""Compression, image formats and the scene extensions, each on a file made here."""

import struct

import DracoPy
import meshopt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.models import SQUARE, SQUARE_FACES, SQUARE_UVS, TRIANGLE, encoded

QUADRANTS = [[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]]


def textured(model, texture, **attributes):
    model.square(model.material(unlit=True, pbr={"baseColorTexture": texture}), **attributes)


def quadrants(model, **view):
    return model.picture(**view)[4::8, 4::8].tolist()


@pytest.mark.parametrize("mode", [4, 5])
def test_draco(model, mode):
    packed = DracoPy.encode(SQUARE, SQUARE_FACES, tex_coord=SQUARE_UVS, quantization_bits=16)
    ids = {
        ("POSITION" if each["data"].shape[1] == 3 else "TEXCOORD_0"): each["unique_id"]
        for each in DracoPy.decode(packed).attributes
    }
    described = {"POSITION": "VEC3", "TEXCOORD_0": "VEC2"}
    attributes = {
        name: model.add("accessors", componentType=5126, count=4, type=kind) for name, kind in described.items()
    }
    extension = {"KHR_draco_mesh_compression": {"bufferView": model.view(packed), "attributes": ids}}
    material = model.material(unlit=True, pbr={"baseColorTexture": model.texture(QUADRANTS)})
    model.node(
        mesh=model.mesh(attributes.pop("POSITION"), material=material, mode=mode, extensions=extension, **attributes)
    )
    assert len(model.load().triangles()) == 2
    assert quadrants(model) == QUADRANTS


@pytest.mark.parametrize("name", ["EXT_meshopt_compression", "KHR_meshopt_compression"])
def test_meshopt(model, name):
    def packed(rows, size, mode, **accessor):
        data = bytes(meshopt.encode_gltf_buffer(rows, mode))
        view = model.view(data)
        stored = model.json["bufferViews"][view] | {"count": len(rows), "byteStride": size, "mode": mode}
        model.json["bufferViews"][view] = {"buffer": 1, "byteLength": rows.nbytes, "extensions": {name: stored}}
        return model.add("accessors", bufferView=view, count=len(rows), **accessor)

    points = packed(SQUARE.astype("f4"), 12, "ATTRIBUTES", componentType=5126, type="VEC3")
    indices = packed(SQUARE_FACES.ravel().astype("u4"), 4, "TRIANGLES", componentType=5125, type="SCALAR")
    model.node(mesh=model.mesh(points, indices=indices))
    model.json["extensionsRequired"] = [name]
    assert_array_equal(model.load().triangles(), SQUARE[SQUARE_FACES])


def solid_ktx2(red, green, blue):
    """One UASTC block in its solid-colour mode."""
    block = (0x17 | int.from_bytes(bytes([red, green, blue, 255]), "little") << 5).to_bytes(16, "little")
    sample = struct.pack("<HBB4xII", 0, 127, 0, 0, 0xFFFFFFFF)
    descriptor = struct.pack("<IIHH4B4B8B", 44, 0, 2, 40, 166, 1, 2, 0, 3, 3, 0, 0, 16, *[0] * 7) + sample
    header = b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack(
        "<9I4I2Q3Q", 0, 1, 4, 4, 0, 0, 1, 1, 0, 104, 44, 0, 0, 0, 0, 160, 16, 16
    )
    return (header + descriptor).ljust(160, b"\0") + block


@pytest.mark.parametrize(
    ("extension", "data"),
    [
        ("EXT_texture_webp", encoded([[[200, 100, 50]]], "WEBP", lossless=True)),
        ("KHR_texture_basisu", solid_ktx2(200, 100, 50)),
    ],
    ids=["webp", "ktx2"],
)
def test_image_extensions(model, extension, data):
    image = model.add("images", bufferView=model.view(data))
    textured(model, {"index": model.add("textures", extensions={extension: {"source": image}})})
    assert_allclose(model.middle(), [200, 100, 50], atol=1)


def test_a_damaged_webp_gives_way_to_its_fallback(model):
    textured(model, model.texture(QUADRANTS))
    damaged = model.add("images", bufferView=model.view(b"RIFF...."))
    model.json["textures"][0]["extensions"] = {"EXT_texture_webp": {"source": damaged}}
    assert quadrants(model) == QUADRANTS


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        ({"offset": [0.5, 0]}, np.roll(QUADRANTS, 1, axis=1)),
        ({"offset": [0, 1], "scale": [1, -1]}, np.flipud(QUADRANTS)),
        ({"offset": [0, 1], "rotation": np.pi / 2}, np.rot90(QUADRANTS, -1)),  # the image turns clockwise
        ({"offset": [0, 1], "rotation": np.pi / 2, "scale": [0.5, 0.5]}, np.tile(QUADRANTS[1][0], (2, 2, 1))),
    ],
)
def test_texture_transform(model, transform, expected):
    textured(model, model.texture(QUADRANTS) | {"extensions": {"KHR_texture_transform": transform}})
    assert quadrants(model) == expected.tolist()


@pytest.mark.parametrize("uv_set", [1, 2, 3])
@pytest.mark.parametrize("by_transform", [False, True])
def test_uv_sets(model, uv_set, by_transform):
    choice = {"texCoord": uv_set}
    texture = model.texture(QUADRANTS) | ({"extensions": {"KHR_texture_transform": choice}} if by_transform else choice)
    textured(model, texture, **{f"TEXCOORD_{n}": SQUARE_UVS * (n == uv_set) for n in range(4)})
    assert quadrants(model) == QUADRANTS


def test_instances_are_placed_before_their_node(model):
    attributes = {
        "TRANSLATION": model.accessor([[1, 0, 0], [0, 0, 5]]),
        "ROTATION": model.accessor([[0, 0, 0, 127], [0, 0, 127, 0]], "int8", normalized=True),
    }
    model.node(mesh=model.mesh(), scale=[2, 2, 2], extensions={"EXT_mesh_gpu_instancing": {"attributes": attributes}})
    assert_allclose(model.load().triangles(), [2 * (TRIANGLE + (1, 0, 0)), 2 * ((0, 0, 5) - TRIANGLE)], atol=1e-12)


def test_many_instances_mirrored_or_not_all_show(model):
    side = 80
    centres = (np.mgrid[:side, :side, :1].reshape(3, -1).T + (0.5, 0.5, 0)) * 2 / side - (1, 1, 0)
    scales = np.where(np.arange(side**2)[:, None] % 3, (1, 1, 1), (-1, 1, 1)) / side
    attributes = {"TRANSLATION": model.accessor(centres), "SCALE": model.accessor(scales)}
    model.square(model.material(unlit=True), {"extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}})
    assert model.picture((side, side)).min() == 255
    assert model.picture((side, side), fov=40).min() == 255  # with most of them culled


def test_variants(model):
    model.square(model.paint(1, 0, 0))
    mappings = [
        {"material": model.paint(0, 1, 0), "variants": [0]},
        {"material": model.paint(0, 0, 1, 0.5), "variants": [2]},
    ]
    model.json["meshes"][0]["primitives"][0]["extensions"] = {"KHR_materials_variants": {"mappings": mappings}}
    model.json["extensions"] = {"KHR_materials_variants": {"variants": [{"name": name} for name in ("a", "b", "c")]}}
    seen = [model.middle(variant=variant) for variant in (None, "a", "b", 2)]
    assert_allclose(seen, [[255, 0, 0], [0, 255, 0], [255, 0, 0], [0, 0, 188]], atol=1)


@pytest.mark.parametrize("name", ["KHR_materials_iridescence", "KHR_materials_anisotropy"])
def test_a_finish_with_its_defaults_changes_nothing(model, name):
    model.square(model.material((0.8, 0.2, 0.1)))
    plain = model.middle()
    model.json["materials"][0]["extensions"][name] = {}
    model.json |= {"extensionsUsed": [name], "extensionsRequired": [name]}
    assert model.middle() == plain
    assert model.load().notes == []

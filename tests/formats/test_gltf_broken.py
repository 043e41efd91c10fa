"""A broken file gets one line that names it and the cause. A slightly damaged one is drawn, with a note."""

import copy
import os
import re
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from support.models import SQUARE, SQUARE_FACES, TRIANGLE, encoded, no_such_file
from support.mutation import blank_accessor, fill_with_everything, instanced, places, put

import viewer


def refusal(path):
    with pytest.raises(viewer.SapwoodError) as caught:
        viewer.load(path)
    message = str(caught.value)
    assert message.startswith(f"{path}: ")
    assert message.isprintable()
    return message


@pytest.mark.parametrize(
    ("where", "value", "cause"),
    [
        ("asset.version", "1.0", "asset.version: this is glTF 1.0"),
        (
            "extensionsRequired",
            ["ACME_\x1b[2Jholograms"],
            r"extensionsRequired: ACME_\x1b[2Jholograms is not supported",
        ),
        ("nodes.0.mesh", 2, "nodes[0].mesh: index 2 is out of range"),
        ("nodes.0.mesh", -1, "nodes[0].mesh: expected int >= 0"),
        ("nodes.0.translation", [1, 2], "nodes[0].translation: expected array of length 3"),
        ("meshes.0.primitives.0.mode", 7, "meshes[0].primitives[0].mode: expected int <= 6"),
        ("meshes.0.primitives.0.attributes.POSITION", 1, "attributes.POSITION: accessors[1] is a SCALAR"),
        ("accessors.0.byteOffset", -4, "accessors[0].byteOffset: expected int >= 0"),
        ("accessors.0.count", None, "accessors[0].count: it is missing"),
        ("accessors.0.count", 2, "meshes[0].primitives[0].indices: index 3 is out of range for 2 vertices"),
        ("accessors.0.count", 2**40, "accessors[0].count: 1,099,511,627,776 elements need"),
        ("accessors.0.componentType", 1, "accessors[0].componentType: 1 is not"),
        ("accessors.0.bufferView", 9, "accessors[0].bufferView: index 9 is out of range"),
        ("bufferViews.0.byteLength", 9999, "bufferViews[0] ends at byte 9,999"),
        ("bufferViews.0.byteStride", 4, "bufferViews[0].byteStride: 4 is less than"),
    ],
)
def test_a_fault_that_leaves_nothing_to_draw_is_named_by_its_path(model, where, value, cause):
    model.node(mesh=model.mesh(SQUARE, SQUARE_FACES))
    put(model.json, where, value)
    assert cause in refusal(model.glb())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
        (b"glTF\x01\0\0\0\x20\0\0\0", "glTF 1.0"),
        (b'{"asset": {"version": "1.0"}, "nodes": {"root": {}}}', "glTF 1.0"),
        (b'{"name": "package"}', "not a glTF file"),
        (b"solid cube\n", "not valid glTF"),
        (b'{"asset":{},"extras":' + b"[" * 100_000, "not valid glTF"),
    ],
    ids=range(7),
)
def test_other_kinds_of_file(tmp_path, content, cause):
    (tmp_path / "file.glb").write_bytes(content)
    assert cause in refusal(tmp_path / "file.glb")


def test_truncation_at_every_byte(model):
    model.node(mesh=model.mesh())
    for path in (model.glb(), model.gltf()):
        whole = path.read_bytes()
        for length in range(4, len(whole)):
            path.write_bytes(whole[:length])
            assert re.search("truncated|invalid number", refusal(path))
    (model.folder / "data.bin").write_bytes(model.data[:-1])
    assert "buffers[0] is truncated" in refusal(model.gltf(uri="data.bin"))


def test_uris_reach_only_regular_files_by_relative_path(model):
    model.node(mesh=model.mesh())
    real = model.folder / "data.bin"
    real.write_bytes(model.data)
    (model.folder / "pointer.bin").write_text("version https://git-lfs.github.com/spec/v1\n")
    elsewhere = [str(real), real.as_uri(), str(real).replace("/", "%2F"), "C:\\data.bin", "http://localhost/data.bin"]
    causes = {"gone.bin": no_such_file(), ".": "not a regular file", "pointer.bin": "LFS"}
    if hasattr(os, "mkfifo"):
        os.mkfifo(model.folder / "pipe")
        causes["pipe"] = "not a regular file"
    for uri, cause in (causes | dict.fromkeys(elsewhere, "only relative paths")).items():
        assert re.search(rf"buffers\[0\]\.uri: .*{cause}", refusal(model.gltf(uri=uri)))


@pytest.mark.parametrize("content", [None, b"not a picture", encoded(np.eye(64) * 255)[:60]], ids=range(3))
def test_a_lost_texture_is_left_out_and_reported(model, content):
    if content:
        (model.folder / "lost.png").write_bytes(content)
    texture = {"index": model.add("textures", source=model.add("images", uri="lost.png"))}
    model.square(model.material((1, 0, 0), {"baseColorTexture": texture}, unlit=True))
    assert model.middle() == [255, 0, 0]
    (note,) = model.load().notes
    assert note.startswith("texture left out: images[0]")


def test_what_is_not_finite_is_left_out_and_reported(model):
    model.node(
        mesh=model.mesh([*TRIANGLE, *TRIANGLE * np.nan, *TRIANGLE + (np.inf, 0, 0)], material=model.paint(0, 1, 0))
    )
    scene = model.load()
    assert scene.triangles().tolist() == [TRIANGLE.tolist()]
    assert scene.notes == ["meshes[0].primitives[0]: 2 triangles left out: their positions are not finite"]
    assert (viewer.render(scene, (16, 16)) == (0, 255, 0)).all(axis=2).any()


def claim_a_huge_image(model):
    png = bytearray(encoded([[0]]))
    png[16:24] = struct.pack(">II", 20_000, 2)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    texture = model.add("textures", source=model.add("images", bufferView=model.view(bytes(png))))
    model.material(emissiveTexture={"index": texture})


@pytest.mark.parametrize(
    ("fill", "what"),
    [
        (lambda model: model.mesh(blank_accessor(model, 2_000_000_000)), "accessors[0].count"),
        (lambda model: instanced(model, model.mesh(), 100_000_000), "instances"),
        (
            lambda model: instanced(model, model.mesh(TRIANGLE, [0, 1, 2] * 30_000), 10_000),
            "triangles, lines and points",
        ),
        (claim_a_huge_image, "pixels on a side"),
    ],
)
def test_limits_are_met_before_memory_is_taken(model, fill, what):
    fill(model)
    path = model.glb()
    tracemalloc.start()
    message = refusal(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert what in message
    assert "past the limit" in message
    assert peak < 30e6


def test_limits_on_file_size_and_nodes(model):
    os.truncate(path := model.glb(), 5 << 30)
    assert "bytes in the file: 5,368,709,120 is past the limit" in refusal(path)
    model.json["nodes"] = [{}] * 2_000_001
    assert "nodes: 2,000,001 is past the limit" in refusal(model.glb())


@pytest.mark.parametrize("seed", range(4))
def test_mutated_files_are_drawn_or_refused(model, seed):
    fill_with_everything(model)
    rng, outcomes = np.random.default_rng(seed), []
    sound, data, everywhere = model.json, model.data, list(places(model.json))
    odd = [
        0,
        1,
        2,
        3,
        5,
        -1,
        0.5,
        255,
        5121,
        5122,
        5125,
        2**31,
        1e30,
        -1e38,
        1e-40,
        1e300,
        None,
        "",
        "VEC4",
        [],
        {},
        [0],
    ]
    for trial in range(400):
        model.json, model.data = copy.deepcopy(sound), data
        if trial % 4:
            put(model.json, everywhere[rng.integers(len(everywhere))], odd[rng.integers(len(odd))])
        else:
            damaged = np.frombuffer(data, np.uint8).copy()
            damaged[rng.integers(len(data), size=12)] = rng.choice([0, 1, 127, 128, 255], 12)
            model.data = damaged.tobytes()
        try:
            scene = model.load()
        except viewer.SapwoodError as error:
            assert str(error).isprintable()
            outcomes.append(False)
            continue
        view = {"time": 0.5, "clip": "all", "camera": 0 if scene.cameras and trial % 2 else None}
        assert viewer.render(scene, (8, 8), samples=1, **view).shape == (8, 8, 3)
        assert np.isfinite(scene.triangles(time=0.5, clip="all")).all()
        outcomes.append(True)
    assert np.mean(outcomes) > 0.95  # no one value costs both of the file's meshes, bar the header and the buffer

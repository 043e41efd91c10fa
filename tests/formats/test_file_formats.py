"""A file is opened, or named, as what it is."""

import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support.models import TRIANGLE, encoded, sapwood

import viewer
from viewer.app.tours.script import Script
from viewer.cli.main import sapwood as command
from viewer.formats.registry import HEAD_BYTES


def zipped(name):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, "{}")
    return file.getvalue()


WRONG = [
    ("talk.toml", b"version = 1\n", "a tour"),
    ("wood.png", encoded([[0]]), "a PNG image"),
    ("wood.glb", encoded([[0]], "JPEG"), "a JPEG image"),
    ("cube.DAE", b"<COLLADA/>", "a COLLADA model"),
    ("cube.zip", zipped("scene.gltf"), "a zip archive"),
    ("cube.npz", zipped("scene.gltf"), "a zip archive"),
    ("cube.usdz", zipped("scene.usdc"), "a USD scene"),
    ("cube.gltf", b"\n\n<!DOCTYPE html>\n<html>", "a web page"),
    ("doom.wad", b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
    ("cube.bin", bytes(range(100)), "raw data"),
    ("notes", b"Buy milk.", "a file of an unknown format"),
]


@pytest.mark.parametrize(("name", "data", "sort"), WRONG, ids=[row[0] for row in WRONG])
@pytest.mark.parametrize(
    "arguments",
    [
        "info {}",
        "tree {}",
        "bench {}",
        "render {} -o out.png",
        "render model.glb -o out.png --size 16x16 --environment {}",
        "render model.glb -o out.png --size 16x16 --saved-bsp {}",
    ],
)
def test_a_file_of_the_wrong_sort_is_named(model, arguments, name, data, sort):
    model.crossed_panes()
    model.glb()
    Path(name).write_bytes(data)
    with pytest.raises(viewer.SapwoodError, match=f"{name}: this is {sort}"):
        command(arguments.format(name).split(), standalone_mode=False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tour model.glb -o out.gif", "model.glb: this is a glTF model, not a tour$"),
        ("tour model.toml -o out.gif", "model.toml: this is a glTF model, not a tour$"),
        ("tour talk.toml -o out.gif", "step 1: .*talk.toml: this is a tour, not a scene"),
        ("tree model.glb --versus model.glb", "model.glb: this is a glTF model, not a tree$"),
        ("render sky.hdr -o out.png", "this is an HDR panorama, not a scene; .*--environment"),
    ],
)
def test_so_is_one_that_belongs_elsewhere(model, arguments, message):
    model.square(model.paint(1, 0, 0))
    model.glb()
    model.glb("model.toml")
    Path("talk.toml").write_text("version = 1\n[[step]]\nfile = 'talk.toml'")
    Path("sky.hdr").write_bytes(b"#?RADIANCE\n")
    with pytest.raises(viewer.SapwoodError, match=message):
        command(arguments.split(), standalone_mode=False)


@pytest.mark.parametrize("name", ["model.json", "MODEL.JSON", "model.txt", "model", "model.npz"])
def test_a_gltf_opens_under_any_name(model, name):
    model.square(model.paint(1, 0, 0))
    assert np.array_equal(viewer.render(model.gltf(name), (16, 16)), viewer.render(model.glb(), (16, 16)))


def test_json_is_told_apart_wherever_its_keys_stand(model):
    model.square(model.paint(1, 0, 0))
    gltf = json.loads(model.gltf().read_text())
    gltf["accessors"] *= 2000
    text = json.dumps(gltf, sort_keys=True, indent=1)
    assert text.index('"asset"') > HEAD_BYTES
    Path("sorted.json").write_text(text, "utf-8-sig")
    assert len(viewer.load("sorted.json").triangles()) == 2

    tree = {"asset": {"by": "me"}, "triangles": [TRIANGLE.tolist()], "bounds": [[[0, 0, 0], [1, 1, 0]]]}
    Path("tree.json").write_text(json.dumps(tree | {"children": [[-1, -1]], "first": [0], "count": [1], "items": [0]}))
    assert viewer.load_tree("tree.json").validate() == []

    viewer.load_tree(Path("tree.json").rename("dump.txt")).save("arrays.json")
    assert np.array_equal(viewer.load_tree("arrays.json").triangles, [TRIANGLE])

    model.json["extras"] = {"bounds": [0, 1]}
    assert len(viewer.load(model.gltf()).triangles()) == 2


def test_a_tour_finds_files_as_windows_would_and_keeps_them_when_saved_elsewhere(model, tmp_path):
    for folder in ("models", "elsewhere"):
        Path(folder).mkdir()
    city, sky = model.glb("models/city.glb"), tmp_path / "models/sky.hdr"
    sky.touch()
    Path("talk.toml").write_text("version = 1\n[[step]]\nfile = 'Models\\City.GLB'\nenvironment = '.\\MODELS\\Sky.hdr'")
    script = Script(Path("talk.toml"))
    script.save(Path("elsewhere/talk.toml"))
    for path in ("talk.toml", "elsewhere/talk.toml"):
        (step,) = Script(Path(path)).tour.steps
        assert step.path.samefile(city)
        assert sky.samefile(step.settings["environment"])


def test_redirected_output_holds_any_name(model):
    """Windows redirects in its ANSI code page."""
    model.square(model.paint(1, 0, 0))
    model.json["scenes"][0]["name"] = "城市"
    ansi = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "encoding": "utf-8"}
    found = sapwood("info", model.glb("模型.glb"), **ansi)
    assert (found.returncode, found.stderr) == (0, "")
    assert "城市" in found.stdout
    assert sapwood("info", "没有.glb", **ansi).stderr.startswith("sapwood: 没有.glb: ")

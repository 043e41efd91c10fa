"""Going through a folder, and reading a scene again when its files change."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.user import user_of

import viewer
from viewer.app.folder import Folder
from viewer.base.errors import SapwoodError
from viewer.formats import file_watcher


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def test_a_folder_is_gone_through_in_natural_order_and_wraps_round():
    touch("f/b10.glb", "f/b2.GLB", "f/A.gltf", "f/notes.json", "f/._A.gltf", "f/deeper/c.glb")
    folder = Folder(Path("f"))
    assert [folder.step(way).name for way in (1, 1, 1, 1, -1)] == ["A.gltf", "b2.GLB", "b10.glb", "A.gltf", "b10.glb"]
    folder.current.unlink()
    assert folder.step(-1).name == "b2.GLB"


def test_a_folder_of_folders_is_searched_and_an_empty_one_is_refused():
    touch("f/duck/glTF/duck.gltf", "f/fox/glTF/fox.gltf", "empty/notes.txt")
    assert [path.name for path in Folder(Path("f")).files()] == ["duck.gltf", "fox.gltf"]
    with pytest.raises(SapwoodError, match="no scene in this folder"):
        Folder(Path("empty")).files()


def test_a_bad_file_is_reported_and_can_be_passed(model):
    model.square(model.paint(1, 0, 0))
    touch("f/1.glb", "f/3.glb")
    for name in ("f/2.glb", "f/4.glb"):
        shutil.copy(model.glb(), name)
    with user_of(model.load()) as user:
        session = user.session
        session.open(Path("f"), first=True)
        for name in ("1.glb", "2.glb", "3.glb", "4.glb"):
            while session.opening:
                user.wait()
            is_bad = name in ("1.glb", "3.glb")
            assert name in (session.message.text if is_bad else session.document.scene.name)
            session.open_neighbour(1)


def write_buffer(height):
    np.array([[0, 0, 0], [1, 0, 0], [0, height, 0]], np.float32).tofile("points.bin")
    os.utime("points.bin", (height, height))  # a file system's clock may be too coarse to tell two writes apart


def write_gltf(nodes):
    gltf = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "points.bin", "byteLength": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "nodes": [{"mesh": 0}] * nodes,
        "scenes": [{"nodes": list(range(nodes))}],
    }
    Path("scene.gltf").write_text(json.dumps(gltf))


@pytest.fixture
def user(monkeypatch):
    monkeypatch.setattr(file_watcher, "SECONDS_BETWEEN_LOOKS", -1)
    write_buffer(1)
    write_gltf(nodes=2)
    with user_of(viewer.load("scene.gltf"), size=(160, 100), selection=1) as user:
        yield user


def reloaded(user):
    user.wait(frames=3)
    while user.session.opening:
        user.wait()
    return user.session.document.scene


def test_a_changed_buffer_is_read_again_and_the_view_is_kept(user):
    eye = user.session.camera.eye
    write_buffer(5)
    assert reloaded(user).triangles()[..., 1].max() == 5
    assert user.session.camera.eye == pytest.approx(eye)
    assert user.session.state.selection == 1


def test_a_scene_is_read_again_even_if_the_selected_node_is_gone(user):
    eye = user.session.camera.eye
    write_gltf(nodes=1)
    assert len(reloaded(user).nodes) == 1
    assert user.session.camera.eye == pytest.approx(eye)


def test_a_broken_version_leaves_the_scene_open_until_it_is_mended(user):
    Path("scene.gltf").write_text("{")
    assert len(reloaded(user).nodes) == 2
    assert user.session.message.is_error
    write_gltf(nodes=3)
    assert len(reloaded(user).nodes) == 3

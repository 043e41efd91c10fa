"""No save loses anything: not an input, a link, or a file's permissions."""

import os
import stat
import sys
from pathlib import Path

import numpy as np
import pytest
from support.models import TRIANGLE, encoded, sapwood

import viewer
from viewer.app.tours.script import Script
from viewer.base.files import atomic_write, new_path
from viewer.cli.main import sapwood as command

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks and POSIX modes")

TOUR = """version = 1
[[step]]
file = "model.gltf"
seconds = 0.1
sweep.environment = ["sky.hdr", "dusk.hdr"]
"""


@pytest.fixture
def inputs(model):
    """A model with a buffer and two textures, of which one is unused; and a file for everything else that is read."""
    for name in ("wood.png", "unused.png"):
        Path(name).write_bytes(encoded([[[200, 100, 0]]]))
    model.add("images", uri="unused.png")
    texture = model.add("textures", source=model.add("images", uri="./WOOD.png"))
    model.square(model.paint(1, 1, 1, 0.5, pbr={"baseColorTexture": {"index": texture}}))
    path = model.gltf(uri="model.bin")
    Path("model.bin").write_bytes(model.data)
    viewer.build("bvh", path).save("mine.npz")
    for name in ("sky.hdr", "dusk.hdr"):
        Path(name).write_bytes(b"#?RADIANCE\n\n-Y 2 +X 4\n" + bytes([128] * 32))
    Path("talk.toml").write_text(TOUR)
    Path("folder").mkdir()


def contents():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def assert_refused(arguments):
    before = contents()
    with pytest.raises(viewer.SettingError, match="is one of the inputs"):
        command(arguments.split(), standalone_mode=False)
    assert contents() == before


@pytest.mark.parametrize(
    "arguments",
    [
        "render model.gltf -o wood.png",
        "render model.gltf -o unused.png",
        "render model.gltf -o folder/../wood.png",
        "render model.gltf -o absent/../wood.png",
        "tree mine.npz --tree kd -o mine.npz",
        "tree model.gltf --versus mine.npz -o ./mine.npz",
    ],
)
def test_an_output_that_is_an_input_is_refused(inputs, arguments):
    assert_refused(arguments)


@posix_only
@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(
    ("arguments", "source"),
    [
        ("render model.gltf -o out.png", "model.gltf"),
        ("render model.gltf -o out.png", "model.bin"),
        ("render model.gltf --environment sky.hdr -o out.png", "sky.hdr"),
        ("render model.gltf --versus mine.npz -o out.png", "mine.npz"),
        ("render model.gltf --saved-bsp mine.npz -o out.png", "mine.npz"),
        ("tree model.gltf --nodes out.csv", "model.bin"),
        ("tree mine.npz --mesh model.gltf -o out.npz", "model.gltf"),
        ("tour talk.toml -o out.gif", "talk.toml"),
        ("tour talk.toml -o out.gif", "wood.png"),
        ("tour talk.toml -o out.gif", "dusk.hdr"),
    ],
)
def test_so_is_a_link_to_one(inputs, link, arguments, source):
    link(source, arguments.split()[-1])
    assert_refused(arguments)


@posix_only
def test_a_tour_is_not_saved_over_its_scene(inputs):
    Path("other.toml").symlink_to("model.gltf")
    before = contents()
    with pytest.raises(viewer.SettingError, match="is one of the inputs"):
        Script(Path("talk.toml")).save(Path("other.toml"))
    assert contents() == before


def test_an_earlier_output_is_replaced(inputs):
    Path("out.png").write_bytes(Path("wood.png").read_bytes())
    assert sapwood("render", "model.gltf", "-o", "out.png", "--size", "16x16").returncode == 0
    assert Path("out.png").read_bytes() != Path("wood.png").read_bytes()


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_save_follows_a_symlink_and_keeps_the_mode(mode):
    Path("store").mkdir()
    real, link = Path("store/real.npz"), Path("link.npz")
    real.touch()
    real.chmod(mode)
    link.symlink_to(real)
    viewer.build("bvh", [TRIANGLE]).save(link)
    assert link.is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == mode
    assert np.array_equal(viewer.load_tree(real).triangles, [TRIANGLE])
    assert list(Path("store").iterdir()) == [real]


@posix_only
def test_the_draft_of_a_private_file_is_private():
    Path("private").touch(0o600)
    with atomic_write(Path("private")) as draft:
        assert stat.S_IMODE(os.fstat(draft.fileno()).st_mode) == 0o600


@posix_only
def test_only_a_regular_file_is_replaced():
    os.mkfifo("pipe")
    Path("to-pipe").symlink_to("pipe")
    Path("loop").symlink_to("loop")
    for name in ("to-pipe", "loop"):
        with pytest.raises(viewer.SapwoodError, match=f"cannot write {name}"), atomic_write(Path(name)):
            pass
    assert Path("pipe").is_fifo()
    assert Path("loop").is_symlink()


def test_a_read_only_file_stays():
    path = Path("kept")
    path.write_bytes(b"old")
    path.chmod(0o444)
    if os.access(path, os.W_OK):
        pytest.skip("root may write anything")
    with pytest.raises(viewer.SapwoodError, match="read-only"), atomic_write(path) as file:
        file.write(b"new")
    assert path.read_bytes() == b"old"


@posix_only
def test_the_windows_exports_take_no_name_that_a_file_or_a_link_has(tmp_path):
    taken = set()
    for _ in range(3):
        path = new_path(tmp_path)
        path.symlink_to("absent")
        taken.add(path)
    assert len(taken) == 3

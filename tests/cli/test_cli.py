import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import truth
from support.models import no_such_file, sapwood

import viewer

ROOT = Path(__file__).parents[2]


@pytest.fixture
def file(model):
    model.square(model.paint(1, 0, 0))
    model.square(model.paint(0, 0, 1, 0.5), {"translation": [0, 0, 0.5]})
    return model.glb()


def pixels(path):
    return np.asarray(Image.open(path))


def test_flags_and_keywords_give_the_same_picture(file):
    flags = "--size 90x60 --eye -1,2,4 --target 0,0,0 --fov 50. --exposure -.5 --background 102030"
    flags += " --overlay --depth 0:1 --no-legend"
    assert sapwood("render", file, "-o", "out.png", *flags.split()).returncode == 0
    view = {"eye": np.array([-1, 2, 4]), "target": (0, 0, 0), "fov": 50, "exposure": -0.5, "background": "102030"}
    assert (pixels("out.png") == viewer.render(file, (90, 60), overlay=True, depth=(0, 1), legend=False, **view)).all()


def test_info(model):
    model.square(model.paint(0, 0, 1, 0.5))
    faces = np.random.default_rng(0).permutation(truth.grid_faces(20, 20))
    mesh = model.mesh(np.mgrid[:20, :20, :1].reshape(3, -1).T, faces)
    model.node(model.node(mesh=mesh), mesh=mesh)
    model.node(mesh=model.mesh(mode=3))
    model.json["scenes"][0]["name"] = "\x1b]0;owned\a"
    report = json.loads(sapwood("info", model.glb(), "--json").stdout)
    assert (report["triangles"], report["blend_triangles"], report["nodes"]) == (2 * 722 + 2, 2, 4)
    assert report["acmr_after"] < 0.8 < 2.5 < report["acmr_before"]
    text = sapwood("info", model.glb()).stdout
    assert "1,446" in text
    assert "\x1b" not in text


def test_bench(file):
    report = json.loads(sapwood("bench", file, "--json", "--frames", 2, "--size", "64x64").stdout)
    assert min(report["first_frame_s"], report["frame_ms"], report["peak_rss_mb"]) > 0
    assert report["transparency"] == "bsp"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("render absent.glb -o out.png", 1, f"absent.glb: {no_such_file()}"),
        ("info . --json", 1, "not a regular file"),
        ("render model.glb -o nowhere/out.png", 1, f"cannot write {Path('nowhere/out.png')}"),
        ("render -o model.glb", 2, "must end in .png"),
        ("render model.glb", 2, "Missing option"),
        ("render model.glb -o out.png --size 0x5", 2, "size must be"),
        ("render model.glb -o out.png --size 16000x16000", 2, "no more pixels than"),
        ("render model.glb -o out.png --theme blue", 2, "choose from dark, light"),
        ("tour bps -o out.mp4", 2, "one of bsp, rays"),
        ("tour absent.toml -o out.gif", 1, f"absent.toml: {no_such_file()}"),
        ("tour bsp -o model.glb", 2, "must be an .mp4"),
        ("tour bsp -o out.gif --steps 0:99", 2, "steps cannot be"),
        ("tour bsp -o out.gif --fps nan", 2, "fps"),
        ("render model.glb -o out.png --eye 1,2", 2, "write it as X,Y,Z"),
        ("render model.glb -o out.png --eye nan,0,0", 2, "eye cannot be"),
        ("render model.glb -o out.png --fov wide", 2, "it must be a number"),
        ("render model.glb -o out.png --transparency best", 2, "choose from auto, bsp"),
        ("render model.glb -o out.png --camera 0", 2, "there is no camera 0"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_file(file, arguments, status, cause):
    before = file.read_bytes()
    done = sapwood(*arguments.split())
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (status, "", 1)
    assert cause in done.stderr
    assert (list(Path().iterdir()), file.read_bytes()) == ([Path(file.name)], before)


@pytest.mark.skipif(sys.platform != "linux", reason="hides the drivers from libglvnd")
def test_without_opengl_it_says_what_to_install(file):
    done = sapwood("render", file, "-o", "out.png", env=os.environ | {"__EGL_VENDOR_LIBRARY_FILENAMES": "absent.json"})
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "apt install libegl1" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
def test_without_a_display_the_demo_goes_to_a_new_picture():
    blind = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    said = [sapwood("--size", "160x90", env=blind).stdout for _ in range(2)]
    pictures = list(Path.cwd().glob("*.png"))
    assert len(pictures) == 2
    assert all("no display" in text and any(str(path) in text for path in pictures) for text in said)
    assert len(np.unique(pixels(pictures[0]).reshape(-1, 3), axis=0)) > 500


def test_the_first_frame_does_not_import_numba():
    program = """
import sys, viewer
from viewer.app import document
from viewer.app.output import headless
from viewer.jobs import scheduler as jobs
from viewer.settings.view_state import ViewState
headless.render(document.Document(viewer.load(), jobs.Jobs()), ViewState().edit(overlay=True), (32, 32))
print("numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def test_it_runs_on_plain_opengl_3_3(file):
    old = {"MESA_GL_VERSION_OVERRIDE": "3.3", "MESA_GLSL_VERSION_OVERRIDE": "330", "MESA_EXTENSION_MAX_YEAR": "2010"}
    flags = ["--size", "160x120", "--overlay", "--tree", "kd"]
    assert sapwood("render", "-o", "old.png", *flags, env=os.environ | old).stderr == ""
    assert np.abs(pixels("old.png").astype(int) - viewer.render(size=(160, 120), overlay=True, tree="kd")).mean() < 0.3


def test_panels_are_drawn_headless(file):
    seen = viewer.render(file, (900, 600), ui=True, background="00ff00")
    green = (seen == (0, 255, 0)).all(axis=2)
    assert green[50:550, 300:550].any()
    assert not green[:, :200].any()
    assert (seen[:, :200] > 150).all(axis=2).sum() > 100  # the outliner's text


def test_a_wheel_works_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    program = "import viewer; print(viewer.__file__, viewer.render(size=(64, 64), transparency='peel').std() > 10)"
    said = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path / "site", text=True)
    assert said == f"{tmp_path / 'site/viewer/__init__.py'} True\n"

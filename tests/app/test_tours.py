import os
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence
from support.models import Model, no_such_file, sapwood

import viewer
from viewer.app.tours import encoders
from viewer.app.tours.interpolate import between, value_at
from viewer.app.tours.script import Script, drafts, drafts_folder
from viewer.app.tours.tour import parse_tour
from viewer.app.tours.video import Film
from viewer.base.errors import SapwoodError
from viewer.formats.registry import DEMO
from viewer.scene.camera import Y_UP, Camera
from viewer.settings.view_state import ViewState

FREEDOOM = Path("/usr/share/games/doom/freedoom1.wad").absolute()
TOUR = """\
# A talk.
version = 1

[defaults]
file = "scenes/red.glb"  # the usual one
background = "000000"
eye = [0, 0, 4]
target = [0, 0, 0]
seconds = 1

# The opening.
[[step]]
ease = 0

[step.sweep]
orbit = [0, 60]

# The end.
[[step]]
file = "scenes/blue.glb"
"""


@pytest.fixture
def tour(tmp_path):
    (folder := tmp_path / "talk/scenes").mkdir(parents=True)
    for name, color in (("red", (1, 0, 0)), ("blue", (0, 0, 1))):
        model = Model(folder)
        model.square(model.paint(*color))
        model.glb(f"{name}.glb")
    (path := folder.parent / "tour.toml").write_text(TOUR)
    return path


def film(path, fps=5, size=(64, 48)):
    return Film(Script(path).tour, size, fps, {})


def test_sweeps_glide_count_or_take_turns():
    def along(values, count):
        return [value_at(values, (turn + 0.5) / count) for turn in range(count)]

    assert along([0.0, 1.0, 0.0], 4) == [0.25, 0.75, 0.75, 0.25]
    assert along([5, 2], 4) == [5, 4, 3, 2]
    assert along([(0, 0), (0, 2)], 3) == [[0, 0], [0, 1], [0, 2]]
    assert along([0, 9, 4], 3) == [0, 9, 4]
    assert along(["bvh", None], 4) == ["bvh", "bvh", None, None]
    assert [value_at(values, 1) for values in ([0.1, 0.7], [3, 8], ["a", "b"])] == [0.7, 8, "b"]


def test_a_camera_eases_from_one_view_to_the_other_without_leaps_or_roll():
    random = np.random.default_rng(0)
    from_above = Camera(np.array([0, 9.0, 0]), np.zeros(3), np.array([0, 0, -1.0]), 12)
    cameras = [from_above, *(Camera(*random.normal(size=(2, 3)), Y_UP, random.uniform(10, 90)) for _ in range(12))]
    for start, end in zip(cameras, cameras[1:] + cameras[:1], strict=True):
        path = [between(start, end, share) for share in np.linspace(0, 1, 41)]
        for camera, wanted in ((path[0], start), (path[-1], end)):
            assert np.allclose(camera.eye, wanted.eye)
            assert np.allclose(camera.axes, wanted.axes)
        axes = np.array([camera.axes for camera in path])
        assert np.abs(np.diff(axes, axis=0)).max() < 0.12
        assert np.abs(axes[:, 0, 1]).max() < 1e-9


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[step]]\n[[step]]\ncaptoin = 'x'", "step 2: there is no key 'captoin'; did you mean caption?"),
        ("[[step]]\nseconds = 0", "step 1: seconds is wrong"),
        ("[[step]]\nseconds = nan", "step 1: seconds is wrong"),
        ("[[step]]\nheatmap = 'hot'", "step 1: heatmap cannot be 'hot': choose from nodes, boxes, tests"),
        ("[[step]]\nsweep.painter = [0, 2]", "step 1: sweep.painter: painter cannot be 2"),
        ("[[step]]\nsweep.orbit = ['a', 'b']", "step 1: sweep.orbit is wrong"),
        ("[[step]]\nsweep.dept = [0, 2]", "did you mean sweep.depth?"),
        ("[[step]]\nfont = 'absent.ttf'", "step 1: font cannot be"),
        ("[[step]]\ncaption = '\U000f1234'", "step 1: caption has"),
        ("[[step]]\n[[step]]\nfile = 'absent.glb'", f"step 2: absent.glb: {no_such_file()}"),
        ("[[step]]\ncamera = 9", "step 1: there is no camera 9"),
        ("[[step]]\nlabels = 'Submarine'", "step 1: labels cannot have 'Submarine'"),
        ("[defaults]\ntheme = 'blue'", "defaults: theme cannot be 'blue'"),
        ("caption = 'x'", "caption cannot stand at the top"),
        ("[step]", "step is wrong"),
        ("[[step]", "not TOML"),
        ("", "no [[step]]"),
    ],
)
def test_a_mistake_is_reported_by_step_and_key_before_any_picture(text, cause):
    with pytest.raises(SapwoodError, match=r"^t\.toml: ") as raised:
        Film(parse_tour(f"version = 1\n{text}", "t.toml", Path()), (8, 8), 1, {})
    assert cause in str(raised.value)


def test_another_version_is_refused():
    with pytest.raises(SapwoodError, match="version must be 1"):
        parse_tour("version = 2", "t.toml", Path())


def test_stops_hold_a_sweep_still_between_jumps():
    (step,) = parse_tour("version = 1\n[[step]]\nstops = 3\nsweep.wipe = [0, 1]", "", Path()).steps
    assert [step.state(at, {}).ordering.wipe for at in (0, 0.3, 0.4, 0.6, 0.7, 1)] == [0, 0, 0.5, 0.5, 1, 1]


def test_false_takes_back_a_default():
    text = "version = 1\n[defaults]\nfile = 'a.glb'\nheatmap = 'nodes'\n[[step]]\nfile = false\nheatmap = false"
    (step,) = parse_tour(text, "", Path()).steps
    assert (step.path, step.state(0, {})) == (DEMO, ViewState())


def test_a_film_shows_each_moment_as_render_does(tour):
    pictures = list(film(tour))
    view = {"target": (0, 0, 0), "background": "000000"}
    turned = viewer.render(tour.parent / "scenes/red.glb", (64, 48), eye=(4 * np.sin(np.pi / 3), 0, 2), **view)
    assert len(pictures) == 10
    assert (pictures[4] == turned).all()
    assert (pictures[5] == viewer.render(tour.parent / "scenes/blue.glb", (64, 48), eye=(0, 0, 4), **view)).all()
    assert (np.diff([(each[24, :, 0] > 128).sum() for each in pictures[:4]]) < 0).all()


def test_a_narrow_picture_keeps_the_width_that_a_step_was_composed_for(tour):
    tour.write_text(TOUR + "aspect = 2\n")
    wide, square = (list(film(tour, None, size))[1] for size in ((200, 100), (200, 200)))
    assert (wide[50] == square[100]).all()


def test_every_format_holds_the_same_film(tour):
    imageio_ffmpeg = pytest.importorskip("imageio_ffmpeg")
    for output in ("frames", "out.gif", "out.mp4", "again.mp4"):
        done = sapwood("tour", tour, "-o", output, "--size", "66x50", "--fps", 5)
        assert (done.returncode, done.stderr) == (0, "")
    wanted = np.array(list(film(tour, size=(66, 50))), int)
    assert (np.array([Image.open(path) for path in sorted(Path("frames").iterdir())]) == wanted).all()

    gif = ImageSequence.Iterator(Image.open("out.gif"))
    shown = [np.array(frame.convert("RGB")) for frame in gif for _ in range(frame.info["duration"] // 200)]
    assert np.abs(shown - wanted).max() < 24

    about, *frames = imageio_ffmpeg.read_frames("out.mp4")
    decoded = np.frombuffer(b"".join(frames), np.uint8).reshape(wanted.shape)
    assert (about["size"], about["fps"]) == ((66, 50), 5)
    assert np.abs(decoded - wanted)[:, 22:28, 31:35].max() < 8
    assert Path("out.mp4").read_bytes() == Path("again.mp4").read_bytes()


def test_a_film_that_stops_halfway_leaves_what_was_there():
    def pictures():
        yield from np.zeros((3, 16, 16, 3), np.uint8)
        raise KeyboardInterrupt

    for name in ("old.mp4", "old.gif"):
        Path(name).write_text("old")
    for write in (
        lambda: encoders.write_mp4(pictures(), Path("old.mp4"), (16, 16), 5),
        lambda: encoders.write_gif(pictures(), Path("old.gif"), (16, 16), 5),
        lambda: encoders.write_pngs(pictures(), Path("frames")),
    ):
        with pytest.raises(KeyboardInterrupt):
            write()
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"old.mp4": "old", "old.gif": "old"}
    with pytest.raises(SapwoodError, match="not empty"):
        encoders.write_pngs(pictures(), Path())


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
@pytest.mark.parametrize("name", ["out.mp4", "out.gif"])
def test_a_full_disk_gets_one_line_and_no_broken_film(tour, name):
    import resource

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1200, 1200))

    quiet = os.environ | {"MESA_SHADER_CACHE_DISABLE": "true", "PYTHONDONTWRITEBYTECODE": "1"}
    done = sapwood("tour", tour, "-o", name, "--size", "64x48", "--fps", 10, preexec_fn=fill, env=quiet)
    assert (done.returncode, len(done.stderr.splitlines()), list(Path().iterdir())) == (1, 1, [Path("talk")])
    assert f"cannot write {name}" in done.stderr


def test_editing_keeps_comments_with_their_steps(tour):
    script = Script(tour)
    script.move(1, 0)
    head, opening, end = TOUR.replace("\n# The", "\0# The").split("\0")
    assert script.text == "\n".join([head, end, opening])
    script.put(1, "caption", 'Two\n"lines"')
    assert script.tour.steps[1].settings["caption"] == 'Two\n"lines"'
    assert script.tour.steps[1].orbit == [0, 60]
    script.undo()
    script.undo()
    assert (script.text, script.unsaved, drafts()) == (TOUR, False, [])


def test_a_bookmark_gives_back_the_whole_view_wherever_the_tour_is_saved(tour, tmp_path):
    state = ViewState().edit(
        camera=0, tree="kd", depth=(1, 3), legend=False, caption="é \\ 'x'", saved_bsp=tmp_path / "t.npz"
    )
    script = Script(tour)
    script.record(1, DEMO, state, 1.5, replacing=False)
    for path in (script.draft, tour, tmp_path / "elsewhere.toml"):
        if path != script.draft:
            script.save(path)
        steps = Script(path).tour.steps
        assert [step.path.resolve() for step in steps] == [
            tour.parent / "scenes/red.glb",
            DEMO,
            tour.parent / "scenes/blue.glb",
        ]
        back = steps[1].state(0, {})
        assert back.edit(saved_bsp=Path(back.ordering.saved_bsp).resolve()) == state
    assert tomllib.loads(script.text)["defaults"]["file"] == "talk/scenes/red.glb"
    assert "# the usual one" in script.text
    assert drafts() == []


def test_two_windows_never_write_over_each_other(tour):
    one, other = Script(tour), Script(tour)
    one.put(0, "title", "one")
    third = Script(one.draft)
    one.put(1, "title", "one more")
    third.put(1, "title", "third")
    other.put(0, "title", "other")
    titles = {tuple(step.state(0, {}).presentation.title for step in Script(path).tour.steps) for path in drafts()}
    assert titles == {("one", "one more"), ("one", "third"), ("other", "")}
    one.save(tour)
    assert (one.saves_in_place, other.saves_in_place) == (True, False)


def test_a_kill_during_a_save_loses_neither_the_file_nor_the_changes(tour):
    program = f"""
import os, pathlib
from viewer.app.tours.script import Script
script = Script(pathlib.Path({str(tour)!r}))
script.put(0, "title", "new")
os.fsync = lambda _: os._exit(9)
script.save(script.path)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9
    assert tour.read_text() == TOUR
    assert Script(*drafts()).tour.steps[0].settings["title"] == "new"


def test_changes_that_no_draft_can_hold_are_kept_and_flagged(tour):
    drafts_folder().parent.mkdir(parents=True, exist_ok=True)
    drafts_folder().write_text("a file where the folder should be")
    script = Script(tour)
    with pytest.raises(SapwoodError, match="cannot write"):
        script.put(0, "title", "new")
    assert script.at_risk
    script.save(tour)
    assert (script.at_risk, Script(tour).tour.steps[0].settings["title"]) == (False, "new")


@pytest.mark.skipif(not FREEDOOM.exists(), reason="needs Debian's freedoom")
def test_each_step_opens_its_own_map():
    text = f"version = 1\n[defaults]\nfile = '{FREEDOOM}'\n[[step]]\nmap = 'E1M1'\n[[step]]\nmap = 'E1M2'"
    first, second = Film(parse_tour(text, "", Path()), (48, 32), None, {})
    assert (second == viewer.render(FREEDOOM, (48, 32), map="E1M2")).all()
    assert (first != second).mean() > 0.5

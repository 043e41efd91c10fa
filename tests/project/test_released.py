"""Files that the released version, commit d08736d, saved must open whole.

That commit wrote everything in `released/`, so never make those files again with newer code. Its own reading of the
trees is in trees.json, and of the tour in steps.json. The tour uses every view setting that it had.
"""

import json
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from support import truth, wads
from support.models import sapwood

import viewer
from viewer.app.preferences import Preferences
from viewer.app.tours.tour import parse_tour, read_text
from viewer.base.text import font_file

RELEASED = Path(__file__).parents[1] / "released"
TREES = json.loads((RELEASED / "trees.json").read_text("utf-8"))
STEPS = json.loads((RELEASED / "steps.json").read_text("utf-8"))


@pytest.mark.parametrize("name", TREES)
def test_a_saved_tree_has_all_that_was_saved(name):
    path = RELEASED / "trees" / f"{name}.npz"
    tree = viewer.load_tree(path)
    stats = tree.stats()
    assert {figure: stats[figure] for figure in TREES[name]} == TREES[name]
    assert tree.validate() == []
    with np.load(path) as saved:
        assert_array_equal(tree.triangles, saved["triangles"])
        if "parameters" in saved:
            assert json.loads(str(saved["parameters"])).items() <= tree.parameters._asdict().items()


@pytest.mark.parametrize("name", TREES)
def test_a_saved_tree_hits_what_brute_force_does_and_saves_again(name):
    tree = viewer.load_tree(RELEASED / "trees" / f"{name}.npz")
    triangles = tree.triangles
    rng = np.random.default_rng(0)
    aimed_at = np.repeat(triangles, 10, axis=0)
    targets = np.einsum("nc,ncx->nx", rng.dirichlet([3, 3, 3], len(aimed_at)), aimed_at)
    origins = targets + rng.normal(scale=3, size=targets.shape)
    directions = targets - origins
    directions[::5] *= -1  # so that some miss
    expected = truth.all_hits(triangles, origins, directions)[0]
    nearest = expected.min(axis=1)

    hits = tree.intersect(origins, directions)
    assert_allclose(hits.t, nearest, rtol=1e-4)
    assert_array_equal(hits.triangle, np.where(np.isfinite(nearest), expected.argmin(axis=1), -1))

    tree.save("again.npz")
    assert_array_equal(viewer.load_tree("again.npz").intersect(origins, directions), hits)


@pytest.fixture
def tour_file(tmp_path):
    """The tour in the working folder, with the two files that are too large to keep."""
    shutil.copytree(RELEASED, tmp_path, copy_function=shutil.copyfile, dirs_exist_ok=True)
    shutil.copy(font_file("Roboto/Roboto-Regular.ttf"), "font.ttf")
    wads.write({"E1M1": wads.two_rooms(), "E1M2": wads.two_rooms()})
    return Path("talk.toml")


def as_json(state, names):
    """Some settings as JSON would hold them, with forward slashes in paths."""
    values = {name: state.get(name) for name in names}
    return json.loads(json.dumps(values).replace("\\\\", "/"))


def test_every_step_of_a_saved_tour_means_the_same(tour_file):
    tour = parse_tour(read_text(tour_file), tour_file.name, Path())
    for step, saved in zip(tour.steps, STEPS, strict=True):
        assert step.path.samefile(saved["file"])
        for staging in ("seconds", "ease", "aspect", "stops", "orbit"):
            assert getattr(step, staging) == saved[staging]
        start = step.state(0, {})
        assert as_json(start, start.changes()) == saved["settings"]
        assert as_json(step.state(0.5, {}), step.sweeps) == saved["halfway"]


def test_every_step_of_a_saved_tour_is_drawn(tour_file):
    done = sapwood("tour", tour_file, "-o", "slides", "--stills", "--size", "320x180")
    assert done.returncode == 0, done.stderr
    slides = [np.asarray(Image.open(path)) for path in Path("slides").iterdir()]
    assert len({slide.tobytes() for slide in slides}) == len(STEPS)
    above_the_captions = [slide[:120] for slide in slides]
    assert all(np.ptp(part, axis=(0, 1)).max() > 30 for part in above_the_captions)


def test_saved_settings_are_all_read_and_all_kept():
    saved = json.loads((RELEASED / "settings.json").read_text("utf-8"))
    Preferences.path().parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(RELEASED / "settings.json", Preferences.path())

    preferences = Preferences.load()
    assert saved.items() <= json.loads(msgspec.json.encode(preferences)).items()
    assert preferences.save() is None
    assert saved.items() <= json.loads(Preferences.path().read_bytes()).items()

"""Tours and files in a session, as the window has them, but with the clock in the test's hands."""

import gc
import time
import weakref

import moderngl
import numpy as np
import pytest
from support.models import Model

from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.app.preferences import Preferences
from viewer.app.session import Session
from viewer.app.tours.player import Player
from viewer.app.tours.script import drafts
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState

TOUR = """\
version = 1
[defaults]
file = "model.glb"
seconds = 2
ease = 0.5
eye = [0, 0, 4]
target = [0, 0, 0]
[[step]]
overlay = true
sweep.wipe = [0, 1]
sweep.orbit = [0, 90]
[[step]]
overlay = true
tree = "kd"
[[step]]
overlay = true
leaf_size = 1
[[step]]
transparency = "bsp"
planes = "axis"
"""


@pytest.fixture
def player(model, tmp_path):
    model.crossed_panes()
    (tmp_path / "tour.toml").write_text(TOUR)
    with headless_renderer() as renderer:
        session = Session(renderer, Document(model.load(), Jobs()), ViewState(), Preferences(), lambda: None)
        yield Player(session)
        session.close()


def tick(player, seconds=0.0):
    player.update(seconds)
    player.session.update((64, 36), 1.0, seconds)
    player.session.ui_jobs.dispatch()


def settle(player):
    tick(player)
    while player.preparing or player.session.opening:
        time.sleep(0.002)
        tick(player)
    tick(player)


@pytest.fixture
def playing(player, tmp_path):
    player.open(tmp_path / "tour.toml")
    settle(player)
    return player


def test_each_step_finds_its_trees_built_and_the_tour_plays_to_its_end(playing):
    seen = []
    while playing.playing:
        tick(playing, 0.5)
        view = playing.session.view
        assert view.transparency.mode == "bsp"
        assert view.tree.current == view.frame.state.trees.overlay
        seen.append(playing.current)
    assert seen == [0] * 3 + [1] * 4 + [2] * 4 + [3] * 5


def test_the_speaker_keeps_what_they_change_until_the_next_step(playing):
    session = playing.session
    tick(playing, 0.8)
    session.look_from(mine := session.camera.orbited(0, 0.5))
    session.edit(wireframe=True)
    tick(playing, 5)
    assert np.allclose(session.camera.eye, mine.eye)
    assert (session.state.wireframe, session.state.ordering.wipe, playing.current, playing.animating) == (
        True,
        1,
        0,
        False,
    )
    playing.advance(1)
    tick(playing, 0.25)
    assert 0.5 < np.linalg.norm(session.camera.eye - mine.eye) < np.linalg.norm(mine.eye - (0, 0, 4))
    tick(playing, 0.25)
    assert (session.state.eye, session.state.wireframe) == ((0, 0, 4), False)


def test_an_edited_file_is_read_again_and_a_broken_one_changes_nothing(playing, tmp_path):
    playing.advance(1)
    (tmp_path / "tour.toml").write_text(TOUR.replace('"kd"', '"bsp"'))
    settle(playing)
    assert (playing.current, playing.session.state.trees.tree) == (1, "bsp")
    (tmp_path / "tour.toml").write_text(TOUR + "camera = 3")
    settle(playing)
    assert "step 4: there is no camera 3" in playing.session.message.text
    assert (len(playing.steps), playing.session.state.trees.tree, playing.outdated) == (4, "bsp", False)


def test_bookmarks_outlive_another_scene_and_another_tour(player, tmp_path):
    session, other = player.session, Model(tmp_path)
    session.edit(eye=(1, 2, 3), target=(0, 0, 0), cuts=True)
    player.record(marked := session.state)
    other.square(other.paint(0, 1, 0))
    session.open(other.glb("other.glb"))
    settle(player)
    player.go(0)
    tick(player, 5)
    assert (session.document.scene.name, session.state) == ("model.glb", marked)
    for path in (tmp_path / "tour.toml", *drafts()):
        player.open(path)
        settle(player)
    tick(player, 2)
    assert session.document.scene.name == "model.glb"
    assert (session.state.ordering.cuts, session.camera.eye.tolist()) == (True, [1, 2, 3])


@pytest.mark.filterwarnings("ignore:Importing PyGLM")
def test_a_tour_that_is_dropped_with_its_scenes_is_played(player, tmp_path):
    from viewer.ui.window import UiContext, _open_dropped

    context = UiContext(player.session, "Explore")
    _open_dropped(context, [str(tmp_path / name) for name in ("model.glb", "tour.toml")])
    settle(context.player)
    assert (context.workspace, context.player.current, context.player.playing) == ("Present", 0, True)


def test_opening_many_files_keeps_none_of_them(player, tmp_path):
    session, model, scenes = player.session, Model(tmp_path), weakref.WeakSet()
    model.square(model.material(pbr={"baseColorTexture": model.texture(np.full((4, 4, 3), 200))}))
    model.crossed_panes()
    session.edit(overlay=True, samples=1)  # or the first slow frame would add the targets of a draft

    def gl_objects_after(files):
        for _ in range(files):
            session.open(model.glb())
            settle(player)
            while session.in_progress or session.outdated:
                tick(player)
            scenes.add(session.document.scene)
        gc.collect()
        kinds = moderngl.Buffer, moderngl.Texture, moderngl.VertexArray, moderngl.Framebuffer, moderngl.Sampler
        return sum(type(each) in kinds for each in gc.get_objects())

    assert gl_objects_after(3) >= gl_objects_after(20)
    assert len(scenes) == 1


def test_a_view_that_the_scene_cannot_give_is_reported_and_undone(player):
    session = player.session
    session.edit(wireframe=True)
    tick(player)
    session.edit(labels="Absent")
    tick(player)
    assert "labels cannot have 'Absent'" in session.message.text
    assert session.state == ViewState().edit(wireframe=True)

"""Quake 3 levels. The tests compile their own, and use OpenArena's too where it is installed."""

import io
import os
import struct
import zipfile
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from make_level import ROOMS, Compiler, level_bytes

import viewer
from viewer.app.document import Document
from viewer.app.output import headless
from viewer.app.tours.tour import parse_tour
from viewer.base.errors import SapwoodError
from viewer.formats.quake import files, lumps
from viewer.formats.quake.patches import tessellate
from viewer.formats.quake.scripts import Blend, parse_script
from viewer.jobs.scheduler import Jobs
from viewer.scene.camera import Y_UP, Camera
from viewer.settings.view_state import ViewState
from viewer.trees.trace.brute_force import brute_force
from viewer.views.pvs.leaves import slice_cells
from viewer.views.pvs.view import PvsView
from viewer.views.walk import walked

OPENARENA = Path("/usr/share/games/openarena/baseoa/pak1-maps.pk3")
#: The maps in which the PVS changes the picture. docs/quake.md says why.
CHANGED_PIXELS = {"ctf_compromise": 4, "czest2ctf": 2, "oa_bases7": 300}
ONE_ROOM = "### #S# ###"
SQUARE = 3.0  # in metres
SIZE = (96, 64)


def picture_bytes(color, form="TGA"):
    file = io.BytesIO()
    PIL.Image.fromarray(np.full((8, 8, len(color)), color, np.uint8)).save(file, form)
    return file.getvalue()


def write_archive(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def load(folder, contents, members=None):
    return viewer.load(
        write_archive(folder / "level.pk3", {"maps/level.bsp": level_bytes(contents), **(members or {})})
    )


def middle_pixel(scene, **view):
    return viewer.render(scene, size=(9, 9), samples=1, **view)[4, 4].astype(int)


@pytest.fixture(scope="module")
def plan():
    return Compiler(ROOMS)


@pytest.fixture(scope="module")
def rooms(plan, tmp_path_factory):
    return load(tmp_path_factory.mktemp("rooms"), plan.lumps())


@pytest.fixture
def room():
    return Compiler(ONE_ROOM).lumps()


def test_records_have_the_sizes_of_the_games_structures():
    records = lumps.SHADER, lumps.PLANE, lumps.NODE, lumps.LEAF, lumps.MODEL, lumps.VERTEX, lumps.SURFACE
    assert [record.itemsize for record in records] == [72, 16, 36, 48, 40, 44, 104]


def test_a_level_opens_at_the_start_with_its_walls_facing_in(tmp_path, room):
    scene = load(tmp_path, room)
    camera = Document(scene, Jobs(wait=True)).camera(ViewState(), 1.0)
    np.testing.assert_allclose(camera.eye, (4.5, 50 / 32, -4.5))
    np.testing.assert_allclose(camera.axes[2], (1, 0, 0), atol=1e-9)
    a, b, c = scene.triangles().swapaxes(0, 1)
    assert len(a) == 12
    assert (np.einsum("ti,ti->t", np.cross(b - a, c - a), camera.eye - a) > 0).all()
    assert len(scene.notes) == 1
    assert "textures/rooms/wall" in scene.notes[0]


def test_maps_are_chosen_by_name_and_textures_come_from_the_archives_beside(tmp_path, room):
    room["vertices"]["color"] = 255
    path = write_archive(tmp_path / "maps.pk3", {"maps/B.bsp": level_bytes(room), "maps/a.bsp": level_bytes(room)})
    write_archive(tmp_path / "pak0.pk3", {"textures/rooms/wall.tga": picture_bytes((200, 0, 0))})
    write_archive(tmp_path / "pak1.pk3", {"Textures/Rooms/Wall.TGA": picture_bytes((0, 200, 0))})
    (tmp_path / "pak2.pk3").write_bytes(b"PK damaged")
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps" / "loose.bsp").write_bytes(level_bytes(room))
    before = sorted(tmp_path.rglob("*"))

    scene = viewer.load(path, "B")
    assert (scene.maps, scene.layouts[0].name) == (["a", "b"], "b")
    assert scene.linked_files == [tmp_path / "pak1.pk3"]
    for each in (scene, viewer.load(tmp_path / "maps" / "loose.bsp")):
        np.testing.assert_allclose(middle_pixel(each), (0, 200, 0), atol=1)
    assert sorted(tmp_path.rglob("*")) == before
    with pytest.raises(viewer.SettingError, match="there is no map 'c'; the file has a, b"):
        viewer.load(path, "c")


@pytest.mark.parametrize("by_lightmap", [True, False])
def test_light_multiplies_the_texture_much_as_in_the_game(tmp_path, room, by_lightmap):
    light = (64, 32, 48)
    if by_lightmap:
        room["lightmaps"] = np.zeros((3, 128, 128, 3), np.uint8)
        room["lightmaps"][2, :64, 64:] = light
        room["surfaces"]["lightmap"] = 2
        room["vertices"]["lightmap_uv"] = (0.75, 0.25)
    else:
        room["vertices"]["color"][:, :3] = light
    scene = load(tmp_path, room, {"textures/rooms/wall.tga": picture_bytes((80, 80, 80))})
    np.testing.assert_allclose(middle_pixel(scene), 80 * 4 * np.array(light) / 255, atol=4)


def test_each_side_of_a_sky_box_is_where_the_game_puts_it(tmp_path, room):
    # The directions are in the world's axes, where the map's +Y is -Z.
    sides = {"rt": (1, 0, 0), "lf": (-1, 0, 0), "bk": (0, 0, -1), "ft": (0, 0, 1), "up": (0, 1, 0), "dn": (0, -1, 0)}
    colors = {name: 120 + 100 * np.array(direction) for name, direction in sides.items()}
    members = {f"env/box_{name}.png": picture_bytes(color, "PNG") for name, color in colors.items()}
    members["scripts/sky.shader"] = "textures/rooms/wall { skyParms env/box - - }"
    room["surfaces"]["shader"] = 1
    scene = load(tmp_path, room, members)
    eye = np.array([4.5, 2, -4.5])
    for name, direction in sides.items():
        np.testing.assert_allclose(middle_pixel(scene, eye=eye, target=eye + direction), colors[name], atol=1)


def test_scripts_give_the_image_the_blending_and_the_sides():
    shaders = parse_script("""
        // a comment { with a brace
        Grate { cull none { map g.tga alphaFunc GE128 depthWrite } { map $lightmap blendFunc filter } }
        flame
        {
            /* two
               frames */
            { animMap 10 f1.tga f2.tga
              blendFunc GL_ONE GL_ONE }
        }
        shiny { { map env.tga tcGen environment } { map s.tga blendFunc blend } }
        glass { { map w.tga blendfunc GL_SRC_ALPHA GL_ONE_MINUS_SRC_ALPHA rgbGen const (1 0.5 0) } }
    """)
    found = {name: (s.main_stage.image, s.blend, s.is_cut_out, s.is_double_sided) for name, s in shaders.items()}
    assert found == {
        "grate": ("g.tga", Blend.OPAQUE, True, True),
        "flame": ("f1.tga", Blend.ADD, False, False),
        "shiny": ("s.tga", Blend.OPAQUE, False, False),
        "glass": ("w.tga", Blend.ALPHA, False, False),
    }
    assert shaders["glass"].main_stage.color == (1, 0.5, 0, 1)


def test_a_shader_without_stages_is_not_drawn(tmp_path, room):
    scene = load(tmp_path, room, {"scripts/a.shader": "textures/rooms/wall { surfaceparm fog }"})
    assert len(scene.triangles()) == 4


def test_a_patch_lies_on_its_surface_and_meets_its_neighbour():
    # These control points give the surface z = x * x + y * y exactly.
    x, y = np.meshgrid([0, 0.5, 1], [0, 0.5, 1])
    bowl = np.dstack([x, y, np.add.outer([0, 0, 1], [0, 0, 1]), x, y])
    points, faces = tessellate(bowl)
    np.testing.assert_allclose(points[:, 2], points[:, 0] ** 2 + points[:, 1] ** 2, atol=1e-12)
    a, b, c = points[faces, :3].swapaxes(0, 1)
    assert np.cross(b - a, c - a)[:, 2].sum() / 2 == pytest.approx(-1)  # it covers the square, clockwise

    # The neighbour is straight one way, and has the shared edge along its other axis.
    skirt = bowl[-1][:, None] + np.multiply.outer([0, 1, 2], [0, 1, 0, 0, 0])
    others, _ = tessellate(skirt)
    np.testing.assert_array_equal(others[others[:, 1] == 1], points[points[:, 1] == 1])


def test_the_stored_tree_gives_the_hits_of_brute_force(tmp_path, plan):
    random = np.random.default_rng(1)
    contents = plan.lumps()
    # Moved corners make triangles that cross planes, and that lie inside walls.
    contents["vertices"]["position"][:200] += random.normal(0, 150, (200, 3))
    tree = load(tmp_path, contents).own_tree()
    origins = random.uniform((0, -1, -30), (51, 5, 0), (3000, 3))
    directions = random.normal(size=(3000, 3))
    _, distances = brute_force(tree.soup, origins, directions)
    np.testing.assert_allclose(tree.intersect(origins, directions).t, distances, rtol=1e-9)
    assert tree.validate() == []


def test_the_stored_tree_is_named_after_the_game(rooms):
    assert rooms.own_tree().full_title == "Quake's BSP"


def test_leaves_are_solid_where_the_plan_is(plan, rooms):
    sets = rooms.visible_sets
    for (x, y), is_empty in np.ndenumerate(plan.empty):
        assert sets.empty_leaves[sets.leaf_at(SQUARE * np.array([x + 0.5, 0.5, -y - 0.5]))] == is_empty

    empty_leaves = np.flatnonzero(sets.empty_leaves)
    starts, ends, _ = slice_cells(rooms.own_tree(), empty_leaves, np.array([0, 1.0, 0, -1]))
    area = abs(np.cross(starts, ends)[:, 1].sum()) / 2
    assert area == pytest.approx(plan.empty.sum() * SQUARE**2, rel=1e-4)


def test_a_walker_stops_at_a_wall(rooms):
    start = Camera(np.array([7.5, 1.6, -22.5]), np.array([0, 1.6, -22.5]), Y_UP)
    end = walked(viewer.build("bsp", rooms), start, start.moved(0, 0, 10), 1.6)
    assert 3 < end.eye[0] < 3.5


def test_the_pvs_draws_less_and_changes_no_pixel(plan, rooms):
    document = Document(rooms, Jobs(wait=True))
    random = np.random.default_rng(2)
    for x, y in random.permutation(np.argwhere(plan.empty))[:25]:
        eye = SQUARE * np.array([x + 0.4, 0.5, -y - 0.6])
        state = ViewState().edit(eye=eye, target=eye + random.normal(size=3) * (1, 0.1, 1), fov=100, samples=1)
        culled = state.edit(pvs=True)
        np.testing.assert_array_equal(headless.render(document, culled, SIZE), headless.render(document, state, SIZE))
        view = document.view(culled, SIZE)
        level, in_set, in_view = view.overlay_view(PvsView).stages
        assert level.surfaces > in_set.surfaces == view.frame.batches.shown.sum() >= in_view.surfaces > 0


def test_a_frozen_eye_keeps_what_its_rays_hit(rooms):
    eye = np.array([7.5, 1.6, -22.5])
    target = np.array([7.5, 1.6, -10])
    state = ViewState().edit(pvs=True, frozen_eye=eye, frozen_target=target, eye=(25, 60, 0), target=(25, 0, -15))
    view = Document(rooms, Jobs(wait=True)).view(state, SIZE)
    steps = np.linspace(-0.99, 0.99, 40)
    hits = rooms.own_tree().intersect(*Camera(eye, target, Y_UP).rays(steps, steps, SIZE[0] / SIZE[1]))
    shown = view.frame.batches.shown
    assert shown[hits.triangle // 2].all()  # each surface is two triangles
    assert shown.sum() < view.overlay_view(PvsView).stages[1].surfaces


def test_from_outside_the_pvs_hides_nothing(rooms):
    view = {"size": SIZE, "eye": (25, 60, 10), "target": (25, 0, -15)}
    np.testing.assert_array_equal(viewer.render(rooms, pvs=True, **view), viewer.render(rooms, **view))


def test_other_scenes_refuse_the_pvs():
    with pytest.raises(viewer.SettingError, match="for levels that have a PVS"):
        viewer.render(np.eye(3)[None], size=SIZE, pvs=True)


@pytest.mark.parametrize(
    ("lump", "field", "value", "words"),
    [
        ("nodes", "plane", 99, "a plane that is not there"),
        ("nodes", "children", 99, "a child that is not there"),
        ("nodes", "children", -99, "a leaf that is not there"),
        ("nodes", "children", 0, "do not make a tree"),
        ("planes", "normal", np.nan, "a plane is out of range"),
        ("leaves", "cluster", 9, "a cluster that is not there"),
        ("leaves", "surface_count", 2**31 - 1, "lacks its list"),
        ("leaf surfaces", ..., -1, "a surface that is not there"),
        ("models", "first_surface", -1, "lacks its surfaces"),
        ("surfaces", "shader", 2, "a shader that is not there"),
        ("surfaces", "first_vertex", 2**31 - 1, "vertices that are not there"),
        ("surfaces", "index_count", 9, "indices that are not there"),
        ("surfaces", "kind", lumps.PATCH, "do not make a grid"),
        ("indices", ..., 4, "a vertex that is not there"),
        ("vertices", "position", np.inf, "a vertex is out of range"),
    ],
)
def test_a_bad_index_is_named(tmp_path, room, lump, field, value, words):
    room[lump][field] = value
    with pytest.raises(SapwoodError, match=rf"level\.pk3: level: it is damaged: .*{words}"):
        load(tmp_path, room)


def test_other_versions_and_oversized_members_are_refused(tmp_path, room, monkeypatch):
    (tmp_path / "quake2.bsp").write_bytes(b"IBSP" + struct.pack("<i", 38) + bytes(200))
    with pytest.raises(SapwoodError, match="version 38"):
        viewer.load(tmp_path / "quake2.bsp")
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    with pytest.raises(SapwoodError, match="past the limit of 100 bytes"):
        load(tmp_path, room)


@pytest.mark.parametrize("suffix", [".bsp", ".pk3"])
def test_a_damaged_file_opens_or_gets_one_line(tmp_path, room, suffix):
    path = tmp_path / f"level{suffix}"
    sound = level_bytes(room)
    if suffix == ".pk3":
        sound = write_archive(path, {"maps/a.bsp": sound, "textures/rooms/wall.tga": picture_bytes((9, 9, 9))})
        sound = sound.read_bytes()
    random = np.random.default_rng(3)
    messages = []
    for trial in range(300):
        data = np.frombuffer(sound, np.uint8).copy()
        data[random.integers(4, len(data), 3)] = random.choice([0, 1, 127, 128, 255], 3)
        path.write_bytes(data[: random.integers(len(data))] if trial % 10 == 0 else data)
        try:
            assert np.isfinite(viewer.load(path).triangles()).all()
        except SapwoodError as error:
            messages.append(str(error))
    assert len(messages) > 30
    assert all(message.startswith(str(path)) and "\n" not in message for message in messages)


def test_a_tours_step_takes_another_file_if_it_is_found(tmp_path):
    text = 'version = 1\n[[step]]\ntitle = "A"\nfov = 20\n[step.if_found]\nfile = "real.pk3"\ntitle = "B"\n'
    assert parse_tour(text, "tour", tmp_path).steps[0].settings == {"title": "A", "fov": 20}
    (tmp_path / "real.pk3").touch()
    step = parse_tour(text, "tour", tmp_path).steps[0]
    assert (step.path.name, step.settings) == ("real.pk3", {"title": "B", "fov": 20})


def real_maps():
    """A few, or all 50 if SAPWOOD_ALL_MAPS is set, which takes minutes."""
    if not OPENARENA.exists():
        return []
    return viewer.load(OPENARENA).maps if os.environ.get("SAPWOOD_ALL_MAPS") else ["aggressor", "kaos", "oa_dm1"]


@pytest.mark.parametrize("name", real_maps())
def test_a_real_level_has_a_sound_tree_and_pvs(name):
    scene = viewer.load(OPENARENA, name)
    assert scene.own_tree().validate() == []
    document = Document(scene, Jobs(wait=True))
    for camera in range(len(scene.cameras)):
        state = ViewState().edit(camera=camera, samples=1)
        whole = headless.render(document, state, (128, 80))
        culled = headless.render(document, state.edit(pvs=True), (128, 80))
        assert (culled != whole).any(axis=2).sum() <= CHANGED_PIXELS.get(name, 0), f"from spawn point {camera}"

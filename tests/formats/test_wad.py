"""Doom levels: pixels against Doom's rules, floors against the linedefs, and the stored tree against brute force."""

import struct
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import truth, wads
from support.models import no_such_file
from support.wads import LOWER_UNPEGGED, UPPER_UNPEGGED, two_rooms

import viewer
from viewer.app.document import Document
from viewer.formats.wad.archive import Archive
from viewer.formats.wad.floors import floor_plans
from viewer.formats.wad.level import read_level
from viewer.formats.wad.partition import stored_partition
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState
from viewer.views.walk import walked

FREEDOOM = Path("/usr/share/games/doom").absolute()
needs_freedoom = pytest.mark.skipif(not (FREEDOOM / "freedoom2.wad").exists(), reason="Freedoom is not installed")
EYE = 128, 128, 41


def world(x, y, height):
    return np.array([x, 1.2 * height, -y]) / 32


def level(lumps=None, **settings):
    return viewer.load(wads.write({"E1M1": two_rooms(**settings) | (lumps or {})}))


def seen(scene, point, eye=EYE):
    """The colour at a point of the map. At full light its red is the palette's entry."""
    view = {"eye": world(*eye), "target": world(*point), "fov": 0.05, "background": "0000ff"}
    return viewer.render(scene, (5, 5), samples=1, **view)[2, 2].astype(int)


def texel(scene, point, eye=EYE):
    red, green, blue = seen(scene, point, eye)
    assert (red + green, blue) == pytest.approx((255, 0), abs=1)
    return round(red / 2)


@pytest.mark.parametrize(
    ("flags", "shift", "rows"),
    [
        (0, 0, (160 - 10, 24 - 10, 100 + 72 - 120)),
        (UPPER_UNPEGGED, 0, (160 - 10, 24 - 10, 160 - 120)),
        (LOWER_UNPEGGED, 0, (72 - 10, 160 - 10, 100 + 72 - 120)),
        (0, 5, (160 - 10 + 5, 24 - 10 + 5, 100 + 72 - 120 + 5)),
    ],
)
def test_walls_and_steps_are_pegged_as_in_doom(flags, shift, rows):
    scene = level(flags=flags, shift=(0, shift))
    wall, lower, upper = (0, 100, 9.5), (100, 256, 9.5), (100, 256, 119.5)
    assert [texel(scene, point) for point in (wall, lower, upper)] == [row % 72 for row in rows]


def test_textures_run_from_left_to_right_and_flats_follow_the_map():
    scene = level(wall="COLUMNS", shift=(7, 0), flat="COLUMNS")
    assert [texel(scene, point) for point in ((0, 30.5, 50), (256, 225.5, 50))] == [37, 37]
    assert texel(scene, (74.5, 200, 0)) == 10
    assert texel(scene, (100, 181.5, 160)) == 10  # rows run south


def test_a_distant_texture_does_not_mix_with_its_neighbours_in_the_atlas():
    scene, far = level(wall="SHORT", step="COLUMNS", flat="COLUMNS"), {"eye": world(20000, 128, 80), "fov": 4}
    pixel = viewer.render(scene, (5, 5), samples=1, target=world(0, 128, 80), **far)[2, 2].astype(int)
    assert pixel[0] <= 2 * 71  # the most that the wall has
    assert pixel[1] >= 255 - 2 * 71


def test_patches_are_laid_over_each_other():
    scene = level(wall="LAYERED")
    assert [texel(scene, (0, y, 160 - 55.5)) for y in (20.5, 40.5)] == [5, 40]


def test_a_column_of_one_patch_ignores_its_y_offset():
    scene = level(wall="SHIFTED")
    alone, under_another = (texel(scene, (0, y, 160 - 20.5)) for y in (40.5, 110.5))
    assert (alone, under_another) == (20, 28)


@pytest.mark.parametrize(("flags", "top"), [(0, 100), (LOWER_UNPEGGED, 24 + 32)])
def test_a_grate_is_drawn_once_on_both_sides_and_shows_what_is_behind(flags, top):
    scene, hide_scene = level(grate="GRATE", flags=flags), level(flags=flags)
    assert texel(scene, (150.5, 256, top - 10.5)) == 10
    assert texel(scene, (100.5, 256, top - 10.5), eye=(128, 400, 65)) == 10
    for beside in ((100.5, 256, top - 10.5), (150.5, 256, 62)):
        assert_array_equal(seen(scene, beside), seen(hide_scene, beside))


def test_light_follows_the_sector_and_the_way_a_wall_runs():
    bright, dim = level(), level(light=144)
    points = (100, 200, 0), (0, 100, 50), (100, 0, 50)
    shares = [seen(dim, point).sum() / seen(bright, point).sum() for point in points]
    assert_allclose(shares, np.array([18, 22, 14]) / 32, atol=0.04)


def test_the_sky_depends_only_on_direction_and_has_no_step():
    scene = level(ceilings=("F_SKY1", "F_SKY1"))
    for bearing, slope, expected in ((20.5, 0.6, 20), (128 + 256 + 20.5, 0.6 - 1 / 320, 4), (256.5, 0.61, 0)):
        way = np.array([np.cos(bearing / 1024 * 2 * np.pi), np.sin(bearing / 1024 * 2 * np.pi), slope]) * 10
        for eye in ((128, 128, 120), (100, 140, 150)):
            assert texel(scene, eye + way, eye) == expected
    assert texel(scene, (128 - 0.5, 256, 130), (128, 128, 125)) == 0  # over the low room, where the step would be


def test_the_first_view_is_the_players():
    camera = Document(level(), Jobs(wait=True)).camera(ViewState(), 4 / 3)
    assert_allclose(camera.eye, world(*EYE))
    assert_allclose(camera.axes[2], (0, 0, -1), atol=1e-9)
    assert camera.slope * 4 / 3 == pytest.approx(1)
    east = level({"THINGS": struct.pack("<5h", 50, 300, 0, 1, 7)})
    camera = Document(east, Jobs(wait=True)).camera(ViewState(), 1)
    assert_allclose([camera.eye, camera.axes[2]], [world(50, 300, 24 + 41), (1, 0, 0)], atol=1e-9)


def test_a_walker_climbs_the_step_and_stops_at_the_far_wall():
    document = Document(level(), Jobs(wait=True))
    view = document.view(ViewState().edit(walk=1.6), (8, 8))
    camera = view.frame.camera
    for _ in range(80):
        camera = walked(view.walk.tree.value, camera, camera.moved(0, 0, 0.2), 1.6)
    assert_allclose(camera.eye, world(128, 512, 24) + (0, 1.6, 0.18 * 1.6), atol=0.02)


def floor_area(scene):
    upwards = truth.areas(scene.triangles())[:, 1]
    return upwards[upwards > 0].sum() * 32**2


@pytest.mark.parametrize(
    ("lumps", "cause"),
    [
        ({"NODES": b"XNOD" + bytes(40), "SEGS": b"", "SSECTORS": b""}, "extended format"),
        ({"NODES": b"", "SEGS": b"", "SSECTORS": b""}, "have not been built"),
        ({"NODES": struct.pack("<4h16x2H", 0, 256, 256, 0, 0, 0x8001)}, "do not form a tree"),
        ({"NODES": struct.pack("<4h16x2H", 0, 256, 256, 0, 0x8000, 0x8009)}, "out of range"),
    ],
)
def test_without_usable_nodes_it_says_so_and_looks_the_same(lumps, cause):
    scene = level(lumps)
    assert cause in scene.notes[0]
    assert scene.own_tree is None
    assert floor_area(scene) == pytest.approx(2 * 256**2)
    assert (viewer.render(scene, (64, 48)) != viewer.render(level(), (64, 48))).any(axis=2).mean() < 0.01


@pytest.mark.parametrize("along_the_wall", [True, False])
def test_floors_end_at_walls_whose_segs_the_node_builder_dropped(along_the_wall):
    """The north room keeps a single seg, so nothing in its subsector stops the floor. The node's line may be askew."""
    lumps = {"SSECTORS": wads.rows_of("<HH", [(4, 0), (1, 4)])}
    if not along_the_wall:
        lumps["NODES"] = struct.pack("<4h16x2H", 0, 255, 256, 2, 0x8000, 0x8001)
    triangles = level(lumps).triangles()
    upwards = truth.areas(triangles)[:, 1] * 32**2
    for floor in (0, 24):
        at_height = np.isclose(triangles[:, 0, 1], world(0, 0, floor)[1])
        assert upwards[at_height & (upwards > 0)].sum() == pytest.approx(256**2)


def test_without_textures_it_says_so_and_shows_plain_colours():
    scene = viewer.load(wads.write({"MAP01": two_rooms(grate="GRATE")}, others=[]))
    assert "has no textures" in scene.notes[0]
    assert len({tuple(seen(scene, point)) for point in ((0, 100, 50), (100, 200, 0))} - {(0, 0, 255)}) == 2
    assert "has no ABSENT," in level(step="ABSENT").notes[0]
    assert level().notes == []


def test_maps_are_chosen_by_name():
    path = wads.write({"E1M1": two_rooms(), "E1M2": two_rooms(wall="COLUMNS")})
    assert viewer.load(path).maps == ["E1M1", "E1M2"]
    assert texel(viewer.load(path, "e1m2"), (0, 30.5, 50)) == 30
    with pytest.raises(viewer.SapwoodError, match="no map 'MAP01'; the file has E1M1, E1M2"):
        viewer.load(path, "MAP01")


def test_a_bad_file_is_named_and_left_as_it_was():
    sound = Path(wads.write({"E1M1": two_rooms()})).read_bytes()
    for data, cause in (
        (b"", "not a Doom WAD"),
        (sound[:-5], "cut short"),
        (Path(wads.write({})).read_bytes(), "holds no maps"),
        (Path(wads.write({"MAP01": {"TEXTMAP": b"x", "ENDMAP": b""}})).read_bytes(), "MAP01: it is in the UDMF"),
        (Path(wads.write({"MAP01": two_rooms() | {"SECTORS": b""}})).read_bytes(), "has no SECTORS"),
    ):
        Path("bad.wad").write_bytes(data)
        with pytest.raises(viewer.SapwoodError, match=f"^bad.wad: .*{cause}"):
            viewer.load("bad.wad")
        assert Path("bad.wad").read_bytes() == data
    with pytest.raises(viewer.SapwoodError, match=no_such_file()):
        viewer.load("absent.wad")
    assert not Path("absent.wad").exists()


def test_damage_anywhere_is_refused_or_harmless():
    rng, opened = np.random.default_rng(0), 0
    sound = [*two_rooms(grate="GRATE", wall="GRATE", step="GRATE").items(), *wads.graphics()]
    for _ in range(300):
        lumps, at = list(sound), rng.integers(len(sound))
        data = np.frombuffer(lumps[at][1] or b"x", np.uint8).copy()
        data[rng.integers(min(len(data), 160), size=3)] = rng.choice([0, 1, 127, 128, 255], 3)
        lumps[at] = lumps[at][0], data[: rng.choice([len(data), rng.integers(len(data))], p=[0.8, 0.2])].tobytes()
        try:
            scene = viewer.load(wads.write({"E1M1": {}}, lumps))
        except viewer.SapwoodError:
            continue
        assert np.isfinite(scene.triangles()).all()
        assert not scene.own_tree or sorted(scene.own_tree().items) == list(range(len(scene.triangles())))
        opened += 1
    assert opened > 250


def check_tree(scene, eye):
    tree, triangles = scene.own_tree(), scene.triangles()
    directions = np.random.default_rng(0).normal(size=(150, 3))
    assert_allclose(tree.intersect(eye, directions).t, truth.all_hits(triangles, eye, directions)[0].min(axis=1))
    assert tree.validate() == []
    tree.save("doom.npz")
    loaded = viewer.load_tree("doom.npz")
    assert (loaded.kind, loaded.method) == ("file", "doom")
    assert_array_equal(loaded.intersect(eye, directions), tree.intersect(eye, directions))
    size = 160, 120
    painted, tested = viewer.render(scene, size, tree="file", painter=1), viewer.render(scene, size)
    assert (np.abs(painted - tested.astype(int)).max(axis=2) > 24).mean() < 0.01
    return tree


def test_the_stored_tree_is_the_files_and_the_painter_follows_it():
    scene = level(grate="GRATE")
    tree = check_tree(scene, world(*EYE))
    assert tree.children.tolist() == [[1, 2], [-1, -1], [-1, -1]]
    assert tree.planes.tolist() == [(0, 0, 1, 8)]
    view = Document(scene, Jobs(wait=True)).view(ViewState().edit(tree="file", painter=0.3), (8, 8))
    assert (view.order.progress.node, view.order.progress.total) == (1, len(scene.triangles()))
    assert len({use.image for material in scene.materials for use in material.textures.values()}) == 1


@needs_freedoom
def test_freedoom_has_its_tree_and_no_holes():
    scene = viewer.load(FREEDOOM / "freedoom1.wad", "E1M1")
    check_tree(scene, Document(scene, Jobs(wait=True)).camera(ViewState(), 1).eye)
    assert (viewer.render(scene, (320, 240), background="ff00ff", samples=1) == (255, 0, 255)).all(axis=2).sum() < 5


@needs_freedoom
@pytest.mark.parametrize("file", ["freedoom1.wad", "freedoom2.wad"])
def test_every_map_of_freedoom_opens_with_nothing_left_out(file):
    for name in viewer.load(FREEDOOM / file).maps:
        scene = viewer.load(FREEDOOM / file, name)
        assert (scene.notes, scene.start_camera) == ([], 0)
        assert scene.own_tree


def area_within(edges):
    return sum(x * next_y - y * next_x for (x, y), (next_x, next_y) in edges) / 2


@needs_freedoom
@pytest.mark.parametrize("file", ["freedoom1.wad", "freedoom2.wad"])
def test_freedooms_floors_have_the_areas_of_their_sectors_outlines(file):
    with closing(Archive(FREEDOOM / file)) as archive:
        maps = {name: archive.map_lumps(name) for name in archive.maps}
    for name, lumps in maps.items():
        plan = read_level(lumps)
        outlined, floored, mixed = np.zeros(len(plan.sectors)), np.zeros(len(plan.sectors)), set()
        for side in plan.sides.values():
            outlined[side.sector.number] += area_within([(side.line.at(1), side.line.at(0))])
        for _, segs, floors in floor_plans(plan, stored_partition(plan, lumps)):
            for sector, corners in floors:
                floored[sector.number] += area_within(pairwise([*corners, corners[0]]))
            named = {seg.side.sector.number for seg in segs if seg.side.beyond is not seg.side.sector}
            if len(named) > 1:
                mixed |= named  # Doom draws such a subsector as one sector, so these trade some floor
        plain = np.delete(np.arange(len(outlined)), list(mixed))
        assert len(plain) > 0.9 * len(outlined)
        assert_allclose(floored[plain], outlined[plain], atol=0.01, rtol=0, err_msg=name)
        assert floored.sum() == pytest.approx(outlined.sum(), abs=0.01), name


def test_a_map_is_refused_for_a_file_that_has_none():
    with pytest.raises(viewer.SettingError, match="map is for Doom WADs"):
        viewer.load(map="E1M1")

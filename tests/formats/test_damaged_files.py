"""Seeded damage to a file of each format. It must open and be fit to use, or be refused in one line that names it.

For a longer search, set SAPWOOD_DAMAGE_ROUNDS to how many times the usual number of files to try.
"""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image
import pytest
from make_level import Compiler, level_bytes
from support import foreign_files
from support.damage import damaged_archive, damaged_arrays, damaged_bytes, damaged_text, npz, zipped

import viewer
from viewer.app.tours.script import Script
from viewer.formats.ray_files import open_rays
from viewer.formats.sketch_file import read_sketch, write_sketch
from viewer.scene.sketch import EXAMPLE, parse_sketch

ROUNDS = int(os.environ.get("SAPWOOD_DAMAGE_ROUNDS", "1"))

VERTICES = np.random.default_rng(0).integers(-40, 40, (36, 3)) / 8
FACES = np.arange(36).reshape(-1, 3)
POLYGONS = np.arange(36).reshape(-1, 6)
TRIANGLES = VERTICES[FACES]
ORIGINS = np.tile((0.0, 0, 9), (12, 1))
DIRECTIONS = TRIANGLES.mean(axis=1) - ORIGINS
MATRICES = np.array([np.eye(4)[:3], np.eye(4)[[1, 2, 0]] + 1])
MTL = (
    b"newmtl a\nKd 1 0 0\nKe 0 1 0\nNs 9\nd 0.5\nPm 1\nmap_Kd -bm 1 a.png\nmap_d a.png\nnewmtl b\nTr 0.1\nnorm a.png\n"
)
SHADER = b"""textures/rooms/wall
{
    cull none
    surfaceparm trans
    skyparms env/sky 512 -
    {
        animMap 5 textures/rooms/wall.tga
        blendFunc GL_ONE GL_ONE
        alphaFunc GE128
        tcMod scale 2 2
        rgbGen const ( 1 0.5 0 )
    }
}
"""
TOUR = b"""version = 1
[defaults]
file = "files/a.stl"
[[step]]
title = "One"
eye = [1, 2, 3]
fov = 30
tree = "bvh"
[[step]]
sketch = "example"
"""


def picture(form):
    file = io.BytesIO()
    PIL.Image.new("RGB", (4, 4), "red").save(file, form)
    return file.getvalue()


def bvh():
    return foreign_files.plain_arrays(viewer.build("bvh", TRIANGLES, leaf_size=2))


def plane_tree(**planes):
    links = {"children": [[1, 2], [-1, -1], [-1, -1]], "first": [0, 0, 12], "count": [0, 12, 12]}
    return npz({"vertices": VERTICES, "faces": FACES, "items": np.tile(np.arange(12), 2), **links, **planes})


def wide_tree():
    bounds = np.stack([TRIANGLES.min(axis=1), TRIANGLES.max(axis=1)], axis=1)
    children = np.full((13, 12), -1)
    children[0] = np.arange(1, 13)
    arrays = {"bounds": [[[-5] * 3, [5] * 3], *bounds], "first": [0, *range(12)], "count": [0] + [1] * 12}
    return npz({"triangles": TRIANGLES, "children": children, **arrays})


def two_levels():
    top = {"top_bounds": [[[-30] * 3, [30] * 3]], "top_children": [[-1, -1]], "top_first": [0], "top_count": [2]}
    return npz(bvh() | top | {"instance_root": [0, 0], "instance_matrix": MATRICES, "instance_name": ["a", "b"]})


def ray_arrays():
    reported = {"triangle": np.arange(12), "t": np.ones(12), "cost": np.arange(12), "pixel": FACES[:, :2]}
    limits = {"tmin": np.zeros(12), "tmax": np.full(12, 9), "any_hit": np.arange(12) % 2, "label": ["shadow"] * 12}
    return npz({"origins": ORIGINS, "directions": DIRECTIONS, **reported, **limits})


def ray_dump():
    return foreign_files.dump(bvh(), rays=np.tile(np.hstack([ORIGINS, DIRECTIONS]), (9, 1)))


def sketch(name):
    write_sketch(parse_sketch(EXAMPLE), Path(name))
    return Path(name).read_bytes()


def level():
    return level_bytes(Compiler("### #S# ###").lumps())


def level_archive():
    return zipped({"maps/a.bsp": level(), "scripts/a.shader": SHADER, "textures/rooms/wall.tga": picture("TGA")})


def use_scene(path):
    scene = viewer.load(path)
    assert np.isfinite(scene.triangles()).all()
    for material in scene.materials:
        assert np.isfinite(np.float32([*material.base_color, *material.emissive, material.roughness])).all()
    return scene


def use_level(path):
    scene = use_scene(path)
    if scene.own_tree:
        scene.own_tree().intersect(ORIGINS, DIRECTIONS)


def use_materials(_path):
    Path("a.png").write_bytes(picture("PNG"))
    Path("a.obj").write_bytes(b"mtllib a.mtl\nusemtl a\n" + foreign_files.obj(VERTICES, FACES))
    use_scene("a.obj")


def use_tree(path):
    tree = use_scene(path).own_tree()
    tree.validate()
    tree.intersect(ORIGINS, DIRECTIONS)


def use_rays(path):
    if open_rays(path).instance is None:  # or they would need a two-level tree
        viewer.check_rays(viewer.build("bvh", TRIANGLES), path)


class Case(NamedTuple):
    sound: Callable[[], bytes]
    damage: Callable
    use: Callable[[Path], object]
    trials: int = 60


#: OBJ and PLY each start a process, and so get few trials.
CASES = {
    "a.obj": Case(lambda: b"g a\nusemtl b\n" + foreign_files.obj(VERTICES, POLYGONS), damaged_text, use_scene, 8),
    "a.mtl": Case(lambda: MTL, damaged_text, use_materials, 8),
    "text.ply": Case(lambda: foreign_files.text_ply(VERTICES, FACES), damaged_text, use_scene, 8),
    "binary.ply": Case(lambda: foreign_files.binary_ply(VERTICES, FACES), damaged_bytes, use_scene, 6),
    "polygons.ply": Case(lambda: foreign_files.binary_ply(VERTICES, POLYGONS), damaged_bytes, use_scene, 6),
    "text.stl": Case(lambda: foreign_files.text_stl(VERTICES, FACES), damaged_text, use_scene),
    "binary.stl": Case(lambda: foreign_files.binary_stl(VERTICES, FACES), damaged_bytes, use_scene),
    "tree.sapwood": Case(lambda: foreign_files.dump(bvh()), damaged_bytes, use_tree),
    "instances.sapwood": Case(lambda: foreign_files.dump(bvh(), MATRICES), damaged_bytes, use_tree),
    "tree.bvh": Case(lambda: foreign_files.tinybvh(bvh()), damaged_bytes, use_tree),
    "bvh.npz": Case(lambda: npz(bvh()), damaged_arrays, use_tree),
    "wide.npz": Case(wide_tree, damaged_arrays, use_tree),
    "kd.npz": Case(lambda: plane_tree(axis=[0, -1, -1], split=[0.5, 0, 0]), damaged_arrays, use_tree),
    "bsp.npz": Case(lambda: plane_tree(planes=np.eye(4)[:3]), damaged_arrays, use_tree),
    "instances.npz": Case(two_levels, damaged_arrays, use_tree),
    "rays.npz": Case(ray_arrays, damaged_arrays, use_rays),
    "rays.csv": Case(lambda: foreign_files.ray_csv(ORIGINS, DIRECTIONS, range(12), [1] * 12), damaged_text, use_rays),
    "rays.sapwood": Case(ray_dump, damaged_bytes, use_rays),
    "sketch.glb": Case(lambda: sketch("sketch.glb"), damaged_bytes, read_sketch),
    "sketch.gltf": Case(lambda: sketch("sketch.gltf"), damaged_text, read_sketch),
    "talk.zip": Case(lambda: zipped({"tour.toml": TOUR, "files/a.stl": b"solid a"}), damaged_archive, Script),
    "level.bsp": Case(level, damaged_bytes, use_level),
    "level.pk3": Case(level_archive, damaged_archive, use_level),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CASES)
def test_a_damaged_file_opens_or_gets_one_line(name, capfd):
    case = CASES[name]
    path = Path(name)
    sound = case.sound()
    path.write_bytes(sound)
    case.use(path)

    for seed in range(case.trials * ROUNDS):
        path.write_bytes(case.damage(sound, np.random.default_rng(seed)))
        try:
            case.use(path)
        except viewer.SapwoodError as error:
            assert name in str(error) and str(error).isprintable() and len(str(error)) < 500, seed
    assert capfd.readouterr() == ("", "")

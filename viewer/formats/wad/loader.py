"""Reads one map of a Doom WAD into a `Scene`."""

import math
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError, SettingError
from viewer.formats.wad.archive import Archive
from viewer.formats.wad.level import Level, read_level
from viewer.formats.wad.materials import ASPECT, Looks
from viewer.formats.wad.partition import Partition, UnusableNodes, made_partition, segs_round, stored_partition
from viewer.formats.wad.surfaces import make_surfaces, to_world
from viewer.formats.wad.textures import Pictures
from viewer.scene.components import Mesh, Node, Projection, SceneRoots
from viewer.scene.graph import Graph, compose
from viewer.scene.model import Scene

EYE_HEIGHT = 41
#: Doom's screen was 320 by 200, and a right angle wide.
PLAYER_LENS = Projection("Player", 2 * math.atan(100 * ASPECT / 160), None, 0.0, math.inf)


def load_wad(path: Path, map_name: str | None = None) -> Scene:
    """By default the first map. Any fault is a `SapwoodError` of one line, which starts with the file's name."""
    where = str(path)
    try:
        with closing(Archive(path)) as archive:
            name = _choose(list(archive.maps), map_name)
            where = f"{path}: {name}"
            scene = _read(archive, name)
    except OSError as error:
        raise SapwoodError(f"{where}: {error.strerror or error}") from None
    except SapwoodError as error:
        raise type(error)(f"{where}: {error}") from None
    scene.path = path
    return scene


def _choose(maps: list[str], wanted: str | None) -> str:
    if not maps:
        raise SapwoodError("it holds no maps")
    if wanted is not None and wanted.upper() not in maps:
        listed = ", ".join(maps if len(maps) <= 12 else [*maps[:10], "...", maps[-1]])
        raise SettingError(f"there is no map {wanted!r}; the file has {listed}")
    return maps[0] if wanted is None else wanted.upper()


def _read(archive: Archive, name: str) -> Scene:
    lumps, looks = archive.map_lumps(name), Looks(Pictures(archive), name)
    level, notes = read_level(lumps), []
    try:
        partition, stored = stored_partition(level, lumps), True
    except UnusableNodes as cause:
        partition, stored = made_partition(level), False
        notes.append(f"the nodes of {name} {cause}, so it is shown without a tree of its own")
    primitives, leaves = make_surfaces(level, partition, looks)
    if not primitives:
        raise SapwoodError("it has no walls")
    if looks.missing:
        notes.append(_missing_note(list(dict.fromkeys(looks.missing)), len(looks.missing) == len(looks.materials)))
    if level.broken_lines:
        notes.append(
            f"{level.broken_lines:,} lines name vertices, sides or sectors that are not there, and are left out"
        )

    nodes = [Node(name, mesh=0), *([Node("Player's start", camera=0)] if level.start else [])]
    scene = Scene(_graph(level, partition), nodes, [Mesh(primitives)], looks.finished(), [SceneRoots(name, [0])])
    scene.maps, scene.notes = list(archive.maps), notes
    if level.start:
        scene.cameras, scene.start_camera = [PLAYER_LENS], 0

    @cache
    def own_tree() -> Any:
        from viewer.formats.wad.stored_tree import stored_tree

        return stored_tree(partition, scene.triangles(), leaves)

    scene.own_tree = own_tree if stored else None
    return scene


def _missing_note(names: list[str], all_of_them: bool) -> str:
    what = "textures" if all_of_them else f"{', '.join(names[:3])}{f' or {len(names) - 3} more' * (len(names) > 3)}"
    return f"the WAD has no {what}, so plain colours stand in and missing grates are left out"


def _graph(level: Level, partition: Partition) -> Graph:
    """The map, and below it the player's eye if there is a start."""
    places: list[Array] = [np.zeros(3)]
    turns = [(0.0, 0.0, 0.0, 1.0)]
    if level.start:
        point, bearing = level.start
        floor = segs[0].side.sector.floor if (segs := segs_round(partition, point)) else 0
        half_turn = math.radians(bearing - 90) / 2  # unturned, a camera looks north
        places.append(to_world(np.array([*point, floor + EYE_HEIGHT], float)))
        turns.append((0.0, math.sin(half_turn), 0.0, math.cos(half_turn)))
    pose = np.array(places), np.array(turns), np.ones((len(places), 3))
    return Graph([[1], []] if level.start else [[]], np.arange(len(places)) - 1, *pose, compose(*pose))

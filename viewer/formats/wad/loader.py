"""Reads one map of a Doom WAD into a `Scene`."""

import math
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.formats.maps import choose_map, some_names
from viewer.formats.wad.archive import Archive
from viewer.formats.wad.level import Level, read_level
from viewer.formats.wad.materials import ASPECT, MaterialLibrary
from viewer.formats.wad.partition import Partition, UnusableNodes, build_partition, stored_partition, subsector_at
from viewer.formats.wad.surfaces import make_surfaces, to_world
from viewer.formats.wad.textures import TextureReader
from viewer.scene.components import Mesh, Node, Projection, SceneRoots
from viewer.scene.graph import Graph, compose
from viewer.scene.model import Scene

EYE_HEIGHT = 41  # in the map's units
#: Doom's screen was 320 by 200, and a right angle wide.
PLAYER_PROJECTION = Projection("Player", 2 * math.atan(100 * ASPECT / 160), None, 0.0, math.inf)


def load_wad(path: Path, map_name: str | None = None) -> Scene:
    """Load a map, by default the first. Any fault is a one-line `SapwoodError` that starts with the path."""
    where = str(path)
    try:
        with closing(Archive(path)) as archive:
            name = choose_map(list(archive.maps), map_name)
            where = f"{path}: {name}"
            scene = _read(archive, name)
    except OSError as error:
        raise SapwoodError(f"{where}: {error.strerror or error}") from None
    except SapwoodError as error:
        raise type(error)(f"{where}: {error}") from None
    scene.path = path
    return scene


def _read(archive: Archive, name: str) -> Scene:
    lumps = archive.map_lumps(name)
    library = MaterialLibrary(TextureReader(archive), name)
    level = read_level(lumps)
    notes = []
    try:
        partition = stored_partition(level, lumps)
        is_stored = True
    except UnusableNodes as cause:
        partition = build_partition(level)
        is_stored = False
        notes.append(f"the nodes of {name} {cause}, so it is shown without a tree of its own")

    primitives, leaves = make_surfaces(level, partition, library)
    if not primitives:
        raise SapwoodError("it has no walls")
    if library.missing:
        notes.append(_missing_note(library))
    if level.broken_lines:
        notes.append(
            f"{level.broken_lines:,} lines name vertices, sides or sectors that are not there, and are left out"
        )

    nodes = [Node(name, mesh=0)]
    if level.start:
        nodes.append(Node("Player's start", camera=0))
    scene = Scene(_graph(level, partition), nodes, [Mesh(primitives)], library.finished(), [SceneRoots(name, [0])])
    scene.maps = list(archive.maps)
    scene.notes = notes
    if level.start:
        scene.cameras = [PLAYER_PROJECTION]
        scene.start_camera = 0

    geometry = replace(scene)  # A scene that referred to itself would not be freed when it is dropped.

    @cache
    def own_tree() -> Any:
        from viewer.formats.wad.stored_tree import stored_tree  # the first frame must not wait for Numba

        return stored_tree(partition, geometry.triangles(), leaves)

    scene.own_tree = own_tree if is_stored else None
    return scene


def _missing_note(library: MaterialLibrary) -> str:
    all_missing = len(library.missing) == len(library.materials)
    what = "textures" if all_missing else some_names(library.missing)
    return f"the WAD has no {what}, so plain colours stand in and missing grates are left out"


def _graph(level: Level, partition: Partition) -> Graph:
    """A node for the map, and below it one for the player's eye if the map has a start."""
    children: list[list[int]] = [[]]
    translations: list[Array] = [np.zeros(3)]
    rotations = [(0.0, 0.0, 0.0, 1.0)]
    if level.start:
        point, bearing = level.start
        segs = subsector_at(partition, point)
        floor = segs[0].side.sector.floor if segs else 0
        half_angle = math.radians(bearing - 90) / 2  # a camera that is not turned looks north
        children = [[1], []]
        translations.append(to_world(np.array([*point, floor + EYE_HEIGHT], float)))
        rotations.append((0.0, math.sin(half_angle), 0.0, math.cos(half_angle)))
    parents = np.arange(len(children)) - 1
    transforms = np.array(translations), np.array(rotations), np.ones((len(children), 3))
    return Graph(children, parents, *transforms, compose(*transforms))

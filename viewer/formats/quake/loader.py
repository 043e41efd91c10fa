"""Reads a Quake 3 level into a `Scene`, from a .bsp file or from a .pk3 archive."""

import math
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.base.errors import SapwoodError
from viewer.formats.maps import choose_map, some_names
from viewer.formats.quake.files import Listing, list_archive, list_neighbours, loose_file, noting_sources
from viewer.formats.quake.lumps import METRES, Entity, Lumps, read_lumps, to_world
from viewer.formats.quake.materials import MaterialLibrary
from viewer.formats.quake.scripts import as_numbers
from viewer.formats.quake.stored_tree import read_visible_sets, stored_tree
from viewer.formats.quake.surfaces import make_primitives
from viewer.scene.components import Mesh, Node, Projection, SceneRoots
from viewer.scene.graph import Graph, compose
from viewer.scene.model import Scene

EYE_HEIGHT = 26  # above a spawn point, in the map's units
#: The game's screen was 4 by 3, and a right angle wide.
PLAYER_FOV = 2 * math.atan(3 / 4)
#: The entities at which a player can appear. The view opens at the first one of the first class that the level has.
SPAWN_CLASSES = (
    "info_player_start",
    "info_player_deathmatch",
    "team_ctf_redplayer",
    "team_ctf_blueplayer",
    "team_ctf_redspawn",
    "team_ctf_bluespawn",
)


class _Placed(NamedTuple):
    node: Node
    position: Array = np.zeros(3)  # in metres
    turn: float = 0.0  # about the vertical, in radians


def load_level(path: Path, map_name: str | None = None) -> Scene:
    """Load a map, by default an archive's first. Any fault is a one-line `SapwoodError` that starts with the path."""
    where = str(path)
    linked_files: set[Path] = set()
    try:
        with ExitStack() as resources:
            if path.exists() and not path.is_file():  # reading a pipe could wait for ever
                raise SapwoodError("this is not a file")
            is_archive = _is_archive(path)
            own_files = list_archive(path, resources) if is_archive else {}
            maps = _maps_in(own_files) if is_archive else {path.stem: loose_file(path)}
            name = choose_map(list(maps), map_name)
            if is_archive:
                where = f"{path}: {name}"
            lumps = read_lumps(maps[name].read())
            neighbours = noting_sources(list_neighbours(path, resources), linked_files)
            scene = _make_scene(name, lumps, neighbours | own_files)
    except OSError as error:
        raise SapwoodError(f"{where}: {error.strerror or error}") from None
    except SapwoodError as error:
        raise type(error)(f"{where}: {error}") from None
    scene.path = path
    scene.linked_files = sorted(linked_files)
    scene.maps = list(maps)
    return scene


def _is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _maps_in(files: Listing) -> Listing:
    names = sorted(name for name in files if name.endswith(".bsp"))
    return {name.removeprefix("maps/").removesuffix(".bsp"): files[name] for name in names}


def _make_scene(name: str, lumps: Lumps, files: Listing) -> Scene:
    library = MaterialLibrary(lumps, files)
    primitives = make_primitives(lumps, library)

    # The world is the root. Each other model, such as a door, is a child of it, and so is each spawn point.
    placed: list[_Placed] = []
    surfaces_of_node: list[list[int]] = []
    owners = {entity.get("model"): entity for entity in lumps.entities}
    for number, model in enumerate(lumps.models):
        first = int(model["first_surface"])
        surfaces = [each for each in range(first, first + int(model["surface_count"])) if each in primitives]
        entity = owners.get(f"*{number}", {})
        class_name = entity.get("classname", "model")
        if number == 0:
            if not surfaces:
                raise SapwoodError("it has no surfaces to draw")
            placed.append(_Placed(Node(name, mesh=0)))
        elif surfaces and not class_name.startswith("trigger_"):
            placed.append(_Placed(Node(f"{class_name} {number}", mesh=len(placed)), _origin(entity)))
        else:
            continue
        surfaces_of_node.append(surfaces)
    spawn_points = _spawn_points(lumps.entities)
    placed += spawn_points

    meshes = [Mesh([primitives[each] for each in surfaces]) for surfaces in surfaces_of_node]
    scene = Scene(_graph(placed), [each.node for each in placed], meshes, library.materials, [SceneRoots(name, [0])])
    scene.cameras = [Projection(each.node.name, PLAYER_FOV, None, 0.0, math.inf) for each in spawn_points]
    scene.start_camera = 0 if spawn_points else None
    if library.missing:
        scene.notes.append(f"there is no picture for {some_names(library.missing)}, so plain colours stand in")

    drawn_surfaces = [each for surfaces in surfaces_of_node for each in surfaces]
    sets = read_visible_sets(lumps, drawn_surfaces, offsets([len(each) for each in surfaces_of_node]))
    scene.visible_sets = sets

    geometry = replace(scene)  # A scene that referred to itself would not be freed when it is dropped.

    @cache
    def own_tree() -> Any:
        return stored_tree(sets, geometry.triangles())

    scene.own_tree = own_tree
    return scene


def _origin(entity: Entity) -> Array:
    return to_world(np.array(as_numbers(entity.get("origin", "").split(), (0.0, 0.0, 0.0)))) * METRES


def _spawn_points(entities: list[Entity]) -> list[_Placed]:
    spawns = [each for name in SPAWN_CLASSES for each in entities if each.get("classname", "").lower() == name]
    placed = []
    for number, entity in enumerate(spawns):
        _, yaw, _ = as_numbers(entity.get("angles", "").split(), (0.0, 0.0, 0.0))
        (yaw,) = as_numbers(entity.get("angle", "").split(), (yaw,))
        eye = _origin(entity) + np.array([0, EYE_HEIGHT * METRES, 0])
        turn = math.radians(yaw - 90)  # a camera that is not turned looks along the map's Y axis
        placed.append(_Placed(Node(f"Spawn point {number}", camera=number), eye, turn))
    return placed


def _graph(placed: list[_Placed]) -> Graph:
    children: list[list[int]] = [[] for _ in placed]
    children[0] = list(range(1, len(placed)))
    parents = np.array([-1] + [0] * (len(placed) - 1))
    translations = np.array([each.position for each in placed])
    rotations = np.array([(0, math.sin(each.turn / 2), 0, math.cos(each.turn / 2)) for each in placed])
    transforms = translations, rotations, np.ones((len(placed), 3))
    return Graph(children, parents, *transforms, compose(*transforms))

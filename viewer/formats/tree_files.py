"""Files that hold a tree: Sapwood's own, plain arrays as .npz or .json, and tinybvh's."""

import json
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.formats.instanced_scene import instanced_scene
from viewer.scene.model import Scene
from viewer.trees.io import npz
from viewer.trees.io.imported_schema import checked_tables
from viewer.trees.io.index_checks import table
from viewer.trees.io.restore import restore, stored_kind
from viewer.trees.kinds import IMPORTED
from viewer.trees.tree import Tree

MAX_JSON_BYTES = 1 << 30
#: How printf spells numbers that are not finite. Old versions of MSVC pad theirs with zeros, or round the letters.
_PRINTF_INFINITY = re.compile(r"(?<![\w\\])\+?(?:inf(?:inity)?\b|1\.#(?:INF|IO|J)0*(?:e\+0+)?)", re.IGNORECASE)
_PRINTF_NAN = re.compile(r"(?<![\w\\])[-+]?(?:nan\b(?:\(\w*\))?|1\.#[A-Z]+0*(?:e\+0+)?)", re.IGNORECASE)

#: Reads a tree's arrays from a file of one format. The triangles are for a format that holds none, such as tinybvh's.
TableReader = Callable[[Path, Array | None], Mapping[str, Any]]


def load_tree(path: Path, read: TableReader, triangles: Array | None = None) -> Tree:
    with npz.naming_faults(path):
        return restore(_tables(path, read, triangles))


def load_as_scene(path: Path, read: TableReader) -> Scene:
    """A scene of the file's triangles. Its own tree is made on first use, because that needs kernels."""
    with npz.naming_faults(path):
        tables = _tables(path, read, None)
        if "instance_root" in tables:
            # Only the bottom trees say which triangles make up each mesh, so this tree cannot wait.
            scene = scene_of(restore(tables))
            scene.path = path
            return scene
        if stored_kind(tables) is IMPORTED:
            tables = checked_tables(tables)
        scene = Scene.from_triangles(table(tables, "triangles", float, 3, 3))

    @cache
    def restored() -> Tree:
        with npz.naming_faults(path):
            return restore(tables)

    scene.path = path
    scene.own_tree = restored
    return scene


def scene_of(tree: Tree) -> Scene:
    scene = Scene.from_triangles(tree.triangles) if tree.placed is None else instanced_scene(tree.placed)
    scene.own_tree = lambda: tree
    return scene


def read_npz(path: Path, _triangles: Array | None) -> Mapping[str, Any]:
    return npz.read_arrays(path)


def read_json(path: Path, _triangles: Array | None) -> Mapping[str, Any]:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise SapwoodError(f"it is past the limit of {MAX_JSON_BYTES:,} bytes for JSON; use .npz")
    tables = _parse_dump(path.read_bytes())
    if not isinstance(tables, dict):
        raise SapwoodError("not a tree: it should be an object with the keys of `Tree.from_arrays`")
    return tables


def _tables(path: Path, read: TableReader, triangles: Array | None) -> Mapping[str, Any]:
    if path.exists() and not path.is_file():
        raise SapwoodError("not a file")
    return read(path, triangles)


def _parse_dump(data: bytes) -> object:
    """JSON, in which a C program may have printed `nan` or `inf`. Those are what a broken tree is full of."""
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        # Respelling takes longer than parsing, so a sound file is spared it.
        return json.loads(_PRINTF_NAN.sub("NaN", _PRINTF_INFINITY.sub("Infinity", error.doc)))

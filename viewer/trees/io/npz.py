"""Trees in .npz files. docs/debugging.md describes the format."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.base.files import atomic_write
from viewer.trees import registry
from viewer.trees.io.index_checks import require, table
from viewer.trees.tree import Parameters, Soup, Tree

FORMAT_VERSION = 1
MAX_BYTES = 16 << 30
#: For trees that came in another program's file, by method, the kind whose tables they have.
_STORED_LIKE = {"doom": "bsp"}


def save_tree(tree: Tree, path: Path) -> None:
    about = {"version": FORMAT_VERSION, "kind": tree.kind, "method": tree.method, "build_seconds": tree.build_seconds}
    contents: dict[str, Any] = about | {"triangles": tree.triangles} | tree.tables()
    if tree.parameters:
        contents["parameters"] = json.dumps(tree.parameters._asdict())
    with atomic_write(path) as file:
        np.savez(file, **contents)


def load_tree(path: Path) -> Tree:
    with naming_faults(path):
        return restore(read_arrays(path))


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    """Whatever goes wrong becomes one line that names the file."""
    try:
        yield
    except OSError as error:
        raise SapwoodError(f"{path}: {error.strerror or error}") from None
    except SapwoodError as error:
        raise SapwoodError(f"{path}: {error}") from None
    except Exception as error:  # zipfile, json and NumPy share no exception type
        raise SapwoodError(f"{path}: not a readable tree: {error}") from None


def read_arrays(path: Path) -> dict[str, Array]:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        assert archive.zip
        if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_BYTES:
            raise SapwoodError(f"its arrays are past the limit of {MAX_BYTES:,} bytes")
        return {name: np.asarray(archive[name]) for name in archive.files}


def is_imported(tables: Mapping[str, Any]) -> bool:
    """Whether to take the arrays as `Tree.from_arrays` does, faults and all."""
    if not {"version", "kind", "method", "build_seconds"} <= tables.keys():
        return True
    if tables["version"] != FORMAT_VERSION:
        raise SapwoodError(f"it has format version {tables['version']}, and this Sapwood reads {FORMAT_VERSION}")
    return str(tables["method"]) == "imported"


def restore(tables: Mapping[str, Any]) -> Tree:
    from viewer.trees.io.imported import ImportedTree

    if is_imported(tables):
        return ImportedTree(tables)
    kind, method = str(tables["kind"]), str(tables["method"])
    known = method in (
        registry.KINDS[kind].methods if kind in registry.KINDS else _STORED_LIKE if kind == "file" else ()
    )
    require(known, "its kind or method is unknown")
    soup = Soup.of(table(tables, "triangles", float, 3, 3))
    try:
        tree: Tree = registry.module_of(_STORED_LIKE.get(method, kind)).restore(soup, tables)
    except SapwoodError:
        if kind != "bvh":
            raise
        return ImportedTree({**tables, "bounds": tables["bounds"] + soup.origin})  # edited since, and broken
    parameters = Parameters().changed(**json.loads(str(tables["parameters"]))) if "parameters" in tables else None
    return tree.labelled(kind, method, float(tables["build_seconds"]), parameters)

"""Trees in .npz files. docs/transparency.md describes the format."""

from pathlib import Path
from typing import Any

import numpy as np

from viewer.base.errors import SapwoodError
from viewer.base.files import atomic_write
from viewer.trees import registry
from viewer.trees.checks import require, table
from viewer.trees.tree import Soup, Tree

FORMAT_VERSION = 1
MAX_BYTES = 16 << 30


def save_tree(tree: Tree, path: Path) -> None:
    about = {"version": FORMAT_VERSION, "kind": tree.kind, "method": tree.method, "build_seconds": tree.build_seconds}
    contents: dict[str, Any] = about | {"triangles": tree.triangles} | tree.tables()
    with atomic_write(path) as file:
        np.savez(file, **contents)


def load_tree(path: Path) -> Tree:
    try:
        return _read(path)
    except OSError as error:
        raise SapwoodError(f"{path}: {error.strerror or error}") from None
    except SapwoodError as error:
        raise SapwoodError(f"{path}: {error}") from None
    except Exception as error:  # zipfile and NumPy share no exception type
        raise SapwoodError(f"{path}: not a readable tree: {error}") from None


def _read(path: Path) -> Tree:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        assert archive.zip
        if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_BYTES:
            raise SapwoodError(f"its arrays are past the limit of {MAX_BYTES:,} bytes")
        tables = {name: np.asarray(archive[name]) for name in archive.files}
    if not {"version", "kind", "method", "build_seconds"} <= tables.keys():
        raise SapwoodError("not a tree that Sapwood saved")
    if tables["version"] != FORMAT_VERSION:
        raise SapwoodError(f"it has format version {tables['version']}, and this Sapwood reads {FORMAT_VERSION}")
    kind, method = str(tables["kind"]), str(tables["method"])
    require(kind in registry.KINDS and method in registry.KINDS[kind].methods, "its kind or method is unknown")
    tree: Tree = registry.module_of(kind).restore(Soup.of(table(tables, "triangles", float, 3, 3)), tables)
    return tree.labelled(kind, method, float(tables["build_seconds"]))

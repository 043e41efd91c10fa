"""Keeps the trees that were slow to build in the user's cache folder."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.base.kernel_cache import code_digest
from viewer.trees import registry
from viewer.trees.io.npz import naming_faults, read_arrays
from viewer.trees.io.restore import restore
from viewer.trees.kinds import KINDS
from viewer.trees.records import Objects
from viewer.trees.tree import Tree

SLOW_SECONDS = 0.5
MAX_BYTES = 2 << 30


def cached_build(kind: str, triangles: Array, method: str, objects: Objects | None = None, **parameters: Any) -> Tree:
    """Load a tree from the cache, or build it if there is no entry that loads."""
    path = _entry_path(kind, triangles, method, objects, parameters)
    with suppress(SapwoodError, OSError):
        with naming_faults(path):
            tree = restore(read_arrays(path))
        path.touch()  # the time of the last change says which entries were used least recently
        tree.parameters = KINDS[kind].defaults.changed(**parameters)
        return tree
    tree = registry.build(kind, triangles, method, objects, **parameters)
    size = triangles.nbytes + tree.memory_bytes
    if tree.build_seconds >= SLOW_SECONDS and size < MAX_BYTES:
        with suppress(SapwoodError, OSError):  # without the cache it is only slower
            path.parent.mkdir(parents=True, exist_ok=True)
            tree.save(path)
            _drop_least_used(path.parent)
    return tree


def _entry_path(kind: str, triangles: Array, method: str, objects: Objects | None, parameters: dict[str, Any]) -> Path:
    """The name is a digest of all that decides the tree: the triangles, the settings and the builders' code."""
    digest = hashlib.sha256(repr((code_digest(), kind, method, sorted(parameters.items()))).encode())
    digest.update(triangles.ravel().data)
    if objects and KINDS[kind].uses_objects:
        digest.update(b"".join(np.asarray(column, np.int64).tobytes() for column in objects))
    return platformdirs.user_cache_path("sapwood") / "trees" / f"{digest.hexdigest()[:32]}.npz"


def _drop_least_used(folder: Path) -> None:
    """Bring the cache within its limit. Half-written files that a killed process left count as entries."""
    total = 0
    for entry in sorted(folder.iterdir(), key=lambda entry: -entry.stat().st_mtime):
        total += entry.stat().st_size
        if total > MAX_BYTES:
            entry.unlink(missing_ok=True)

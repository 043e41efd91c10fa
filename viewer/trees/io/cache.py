"""Slow builds, kept in the user's cache folder."""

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
from viewer.trees.io.npz import load_tree
from viewer.trees.records import Objects
from viewer.trees.tree import Tree

SLOW_SECONDS = 0.5
MAX_BYTES = 2 << 30


def cached_build(kind: str, triangles: Array, method: str, objects: Objects | None = None, **parameters: Any) -> Tree:
    """The key covers the triangles, the settings and the builders' code. An entry that does not load is built anew."""
    digest = hashlib.sha256(repr((code_digest(), kind, method, sorted(parameters.items()))).encode())
    digest.update(triangles.ravel().data)
    if objects and registry.KINDS[kind].uses_objects:
        digest.update(b"".join(np.asarray(column, np.int64).tobytes() for column in objects))
    path = platformdirs.user_cache_path("sapwood") / "trees" / f"{digest.hexdigest()[:32]}.npz"
    with suppress(SapwoodError, OSError):
        tree = load_tree(path)
        path.touch()
        tree.parameters = registry.KINDS[kind].defaults.changed(**parameters)
        return tree
    tree = registry.build(kind, triangles, method, objects, **parameters)
    size = triangles.nbytes + tree.memory_bytes
    if tree.build_seconds >= SLOW_SECONDS and size < MAX_BYTES:
        with suppress(SapwoodError, OSError):  # without the cache it is only slower
            path.parent.mkdir(parents=True, exist_ok=True)
            tree.save(path)
            _drop_least_used(path.parent)
    return tree


def _drop_least_used(folder: Path) -> None:
    """Half-written files that a killed process left count too, and go in their turn."""
    total = 0
    for entry in sorted(folder.iterdir(), key=lambda entry: -entry.stat().st_mtime):
        total += entry.stat().st_size
        if total > MAX_BYTES:
            entry.unlink(missing_ok=True)

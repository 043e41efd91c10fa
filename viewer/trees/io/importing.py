"""Makes a tree from the arrays that another program wrote. docs/debugging.md describes their keys."""

from collections.abc import Callable, Mapping
from typing import Any

from viewer.trees.io.imported import ImportedTree
from viewer.trees.io.imported_planes import ImportedPlaneTree
from viewer.trees.tlas.imported import ImportedTwoLevelTree
from viewer.trees.tree import Tree

#: What makes each layout of tree, by a key that marks that layout. The first key that is among the arrays decides.
LAYOUTS: dict[str, Callable[[Mapping[str, Any]], Tree]] = {
    "instance_root": ImportedTwoLevelTree,
    "bounds": ImportedTree,
    "planes": ImportedPlaneTree,
    "split": ImportedPlaneTree,
}


def import_tree(tables: Mapping[str, Any]) -> Tree:
    """The tree may be broken, and is still safe to traverse. Arrays of the wrong shape raise a `SettingError`."""
    for key, make_tree in LAYOUTS.items():
        if key in tables:
            return make_tree(tables)
    return ImportedTree(tables)  # it says which key is missing

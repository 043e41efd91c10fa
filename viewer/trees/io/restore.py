"""Makes a tree of the right kind from the arrays of a file."""

from collections.abc import Mapping
from typing import Any

from viewer.base.errors import SapwoodError
from viewer.trees.io.index_checks import require, table
from viewer.trees.io.npz import has_header, read_header
from viewer.trees.kinds import IMPORTED, UNLABELLED, Kind, kind_of
from viewer.trees.soup import Soup
from viewer.trees.tree import Tree


def stored_kind(tables: Mapping[str, Any]) -> Kind:
    """The kind of tree that the arrays hold. Without a header, they are those of `Tree.from_arrays`."""
    if not has_header(tables):
        return IMPORTED
    kind = kind_of(str(tables["kind"]), str(tables["method"]))
    require(kind is not UNLABELLED, "its kind or method is unknown")
    return kind


def restore(tables: Mapping[str, Any]) -> Tree:
    from viewer.trees.io.importing import import_tree  # the first frame must not wait for Numba

    kind = stored_kind(tables)
    if kind is IMPORTED:
        return import_tree(tables)

    soup = Soup.of(table(tables, "triangles", float, 3, 3))
    try:
        tree: Tree = kind.load_module().restore(soup, tables)
    except SapwoodError:
        if not kind.saves_plain_arrays:
            raise
        # The file was broken after it was saved. As an imported tree it opens, and validation shows its faults.
        return import_tree({**tables, "bounds": tables["bounds"] + soup.origin})
    return tree.labelled(*read_header(tables))

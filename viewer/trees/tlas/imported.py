"""A two-level tree that was built elsewhere, and may be broken. docs/two-levels.md describes its keys.

Each level is imported as a box tree of its own, which makes it safe to traverse.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from viewer.base.arrays import Array, enclosing_box, offsets
from viewer.base.errors import SettingError, printable
from viewer.trees.analysis.faults import Fault, listed
from viewer.trees.boxtree.tree import BoxTree
from viewer.trees.io.imported import ImportedTree
from viewer.trees.io.imported_links import REFERENCES_A_TRIANGLE, SPARE_REFERENCES
from viewer.trees.io.imported_schema import checked_tables, float_table, tables_to_save, without_unused_memory
from viewer.trees.kinds import FILE_KIND
from viewer.trees.placed import PlacedTriangles
from viewer.trees.soup import MAX_COORDINATE
from viewer.trees.tlas.forest import Forest, joined, renumbered
from viewer.trees.tlas.levels import Levels, build_top, stand_ins
from viewer.trees.tlas.tree import TwoLevelTree

_TOP_KEYS = ("bounds", "children", "first", "count", "items")


class ImportedTwoLevelTree(TwoLevelTree):
    kind = FILE_KIND
    method = "imported"

    def __init__(self, tables: Mapping[str, Any]) -> None:
        if "bounds" not in tables:
            raise SettingError("the tree has no `bounds`; the bottom trees of a two-level tree must be box trees")
        given = checked_tables(tables)
        size = len(given["children"])
        roots, matrices, names = _checked_instances(tables, size)
        mesh_roots, mesh_of = np.unique(roots, return_inverse=True)

        # A link past the last bottom node would lead to a joint of the forest, so it is cut first.
        links = given["children"]
        astray = (links < -1) | (links >= size)
        forest, unused_roots = _forest_of(given | {"children": np.where(astray, -1, links)}, mesh_roots)
        members, mesh_starts, mesh_boxes = _meshes_of(forest, given["triangles"])
        row_vector_matrices = matrices[:, :3].transpose(0, 2, 1).copy()
        placed = PlacedTriangles(
            given["triangles"], members, mesh_starts, mesh_boxes, mesh_of, row_vector_matrices, names
        )
        top = _top_tree(tables, placed)
        super().__init__(Levels(placed, top, forest))

        self.cut_faults = _astray_links(links, astray) + self._projective_matrices(matrices)
        self.remarks = listed(
            unused_roots,
            lambda node: Fault("unused tree", f"no instance has the bottom tree at node {node}", node or size),
        )
        given = without_unused_memory(given, _is_reached(forest.tree, size))
        top_tables = top.tables()
        top_bytes = top_tables.pop("memory_bytes")
        self._tables = tables_to_save(given) | {f"top_{name}": table for name, table in top_tables.items()}
        self._tables |= {"instance_root": roots, "instance_matrix": matrices, "instance_name": np.array(names, str)}
        if "memory_bytes" not in tables:
            # An instance is taken to be a matrix of float32 and the number of its root.
            self._tables["memory_bytes"] = given["memory_bytes"] + top_bytes + 4 * (matrices.size + len(roots))

    def _projective_matrices(self, matrices: Array) -> list[Fault]:
        if matrices.shape[1] == 3:
            return []

        def describe(instance: int) -> Fault:
            row = ", ".join(f"{value:.3g}" for value in matrices[instance, 3])
            message = f"{self.two_levels.placed.label(instance)} has a matrix whose last row is {row}"
            message += " and not 0, 0, 0, 1, as when it is transposed"
            return Fault("instance transform", message, int(self.instance_nodes[instance]))

        return listed(np.flatnonzero(~np.isclose(matrices[:, 3], (0, 0, 0, 1), atol=1e-5).all(axis=1)), describe)

    @property
    def memory_bytes(self) -> int:
        return int(self._tables["memory_bytes"])

    def tables(self) -> dict[str, Array]:
        """As they were given, so that saving mends nothing."""
        return self._tables


def _checked_instances(tables: Mapping[str, Any], node_count: int) -> tuple[Array, Array, list[str]]:
    """The root, the matrix for column vectors, and the name of each instance."""
    roots = float_table(tables, "instance_root")
    if roots.ndim != 1 or not len(roots):
        raise SettingError(f"`instance_root` must list a node for each of one or more instances, not {roots.shape}")
    astray = np.flatnonzero(~((roots >= 0) & (roots < node_count) & (roots == np.floor(roots))))
    if len(astray):
        row = astray[0]
        raise SettingError(f"row {row} of `instance_root` is {roots[row]:.12g}, and there are {node_count:,} nodes")

    count = len(roots)
    matrices = float_table(tables, "instance_matrix")
    if matrices.shape not in ((count, 3, 4), (count, 4, 4)):
        raise SettingError(
            f"`instance_matrix` must have the shape ({count}, 3, 4) or ({count}, 4, 4), not {matrices.shape}"
        )

    names = np.asarray(tables.get("instance_name", [""] * count), object)
    if names.shape != (count,):
        raise SettingError(f"`instance_name` must have the shape ({count}), not {names.shape}")
    texts = [name.decode(errors="replace") if isinstance(name, bytes) else str(name) for name in names.tolist()]
    return roots.astype(np.int64), matrices, [printable(text) for text in texts]


def _astray_links(links: Array, astray: Array) -> list[Fault]:
    def describe(at: list[int]) -> Fault:
        node, slot = at
        message = f"node {node} has the child {links[node, slot]}, and there are {len(links):,} nodes"
        return Fault("index out of range", message, node or len(links))

    return listed(np.argwhere(astray), describe)


def _forest_of(given: Mapping[str, Array], roots: Array) -> tuple[Forest, Array]:
    """Returns the forest, and the roots of the bottom trees that no instance uses."""
    links = given["children"]
    size = len(links)

    def imported(tops: Array) -> BoxTree:
        return ImportedTree({"triangles": given["triangles"], "items": given["items"], **joined(given, tops)})

    # A root that another node links to is an inner node of another instance's tree, if that tree reaches it.
    is_linked = np.zeros(size, bool)
    is_linked[links[links >= 0]] = True
    tops = roots[~is_linked[roots]]
    tree = imported(tops)
    is_reached = _is_reached(tree, size)
    more_tops = roots[~is_reached[roots]]
    if len(more_tops):
        tops = np.concatenate([tops, more_tops])
        tree = imported(tops)
        is_reached = _is_reached(tree, size)

    unused = np.empty(0, np.int64)
    if _lacks_only_whole_meshes(tree, renumbered(tops, size)):
        has_contents = (given["count"] > 0) | (links > 0).any(axis=1)
        unused = np.flatnonzero(~is_reached & ~is_linked & has_contents)
    if len(unused):
        tree = imported(np.concatenate([tops, unused]))
    return Forest(tree, size, renumbered(roots, size)), unused


def _is_reached(joined_trees: BoxTree, size: int) -> Array:
    """For each of the file's bottom nodes, whether a root leads to it."""
    return np.asarray(joined_trees.depth_first.size[renumbered(np.arange(size), size)] > 0)


def _lacks_only_whole_meshes(tree: BoxTree, roots: Array) -> bool:
    """Whether the triangles that no instance has are meshes of their own, and not parts cut off from another."""
    dfs = tree.depth_first
    is_held = np.bincount(dfs.references, minlength=len(tree.soup.triangles)) > 0
    if is_held.all() or any(fault.kind != "unreachable node" for fault in tree.cut_faults):
        return False
    # A lost link leaves a node with one child, or with nothing at all.
    below_roots = dfs.order[dfs.place[roots].min() :]
    child_counts = (tree.children[below_roots] >= 0).sum(axis=1)
    if ((child_counts == 1) | (dfs.held[below_roots] == 0)).any():
        return False
    meshes = (dfs.triangles_below(root) for root in roots.tolist())
    return all(is_held[mesh.min() : mesh.max()].all() for mesh in meshes)


def _meshes_of(forest: Forest, triangles: Array) -> tuple[Array, Array, Array]:
    """The members, starts and boxes of `PlacedTriangles`. A mesh has the triangles that its tree holds.

    A triangle that no tree holds goes to the mesh of the one before it, so that the picture shows what was lost.
    """
    dfs = forest.tree.depth_first
    if dfs.held[forest.roots].sum() > REFERENCES_A_TRIANGLE * len(triangles) + SPARE_REFERENCES:
        raise SettingError(f"the trees of `instance_root` hold the triangles over {REFERENCES_A_TRIANGLE} times each")
    is_held = np.bincount(dfs.references, minlength=len(triangles)) > 0
    held = np.flatnonzero(is_held)
    lost = np.flatnonzero(~is_held) if len(held) else held
    neighbours = held[(held.searchsorted(lost) - 1).clip(0)]

    meshes = []
    boxes = np.empty((len(forest.roots), 2, 3))
    is_usable = np.asarray((np.abs(triangles) < MAX_COORDINATE).all(axis=(1, 2)))
    for mesh, root in enumerate(forest.roots.tolist()):
        members = np.unique(dfs.triangles_below(root))
        if len(lost):
            members = np.union1d(members, lost[np.isin(neighbours, members)])
        meshes.append(members)
        boxes[mesh] = enclosing_box(triangles[members[is_usable[members]]])
    return np.concatenate(meshes).astype(np.int32), offsets([len(each) for each in meshes]), boxes


def _top_tree(tables: Mapping[str, Any], placed: PlacedTriangles) -> BoxTree:
    top_tables = {name: tables[f"top_{name}"] for name in _TOP_KEYS if f"top_{name}" in tables}
    if not top_tables:
        built = build_top(placed)
        top_tables = built.tables() | {"bounds": built.bounds + built.soup.origin}
    if "bounds" not in top_tables:
        raise SettingError("the tree has no `top_bounds`")
    try:
        return ImportedTree({"triangles": stand_ins(placed), **top_tables})
    except SettingError as error:
        message = str(error)
        for name in _TOP_KEYS:
            message = message.replace(f"`{name}`", f"`top_{name}`")
        raise SettingError(message) from None

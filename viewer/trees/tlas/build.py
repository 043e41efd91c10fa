"""Builds a BVH for each mesh, and then a BVH over the boxes of the instances."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array, enclosing_box, offsets
from viewer.base.errors import SettingError
from viewer.trees.boxtree.tree import BoxTree
from viewer.trees.bvh import build as bvh
from viewer.trees.io.index_checks import require, table
from viewer.trees.parameters import Parameters
from viewer.trees.placed import PlacedTriangles
from viewer.trees.soup import Soup
from viewer.trees.tlas.forest import Forest, joined, renumbered, without_joints
from viewer.trees.tlas.imported import ImportedTwoLevelTree
from viewer.trees.tlas.levels import Levels, build_top, stand_ins
from viewer.trees.tlas.tree import TwoLevelTree

_NODE_TABLES = ("bounds", "children", "first", "count", "items", "axis")


class BuiltTwoLevelTree(TwoLevelTree):
    #: The tree of each mesh, kept for `refitted`. A tree that was read from a file has none.
    bottoms: tuple[BoxTree, ...] = ()

    def refitted(self, triangles: ArrayLike | PlacedTriangles) -> "BuiltTwoLevelTree":
        """A new top tree. A bottom tree is built again only if its mesh has changed, as a skinned one does."""
        started = time.perf_counter()
        placed = triangles if isinstance(triangles, PlacedTriangles) else _as_one_instance(Soup.of(triangles))
        if len(placed) != len(self.soup.triangles):
            raise SettingError(f"refitting needs the same {len(self.soup.triangles):,} triangles")
        tree = _build(placed, self.method, self.parameters or Parameters(), self)
        return tree.labelled(self.kind, self.method, time.perf_counter() - started, self.parameters)

    def tables(self) -> dict[str, Array]:
        """The keys of an imported two-level tree, and each node's `axis`."""
        placed, top, forest = self.two_levels
        top_tables = top.tables() | {"bounds": top.bounds + top.soup.origin}
        return {
            **without_joints(forest),
            **{f"top_{name}": each for name, each in top_tables.items()},
            "instance_root": (self.two_levels.instance_roots % forest.size).astype(np.int32),
            "instance_matrix": placed.matrices.transpose(0, 2, 1),
            "instance_name": np.array(placed.names, str),
        }

    @property
    def memory_bytes(self) -> int:
        return sum(each.nbytes for name, each in self.tables().items() if name != "instance_name")


def build(soup: Soup, method: str, parameters: Parameters) -> BuiltTwoLevelTree:
    """Plain triangles, which say nothing of meshes, become a single instance."""
    return _build(_as_one_instance(soup), method, parameters, None)


def build_instanced(placed: PlacedTriangles, method: str, parameters: Parameters) -> BuiltTwoLevelTree:
    return _build(placed, method, parameters, None)


def _build(
    placed: PlacedTriangles, method: str, parameters: Parameters, earlier: BuiltTwoLevelTree | None
) -> BuiltTwoLevelTree:
    if not len(placed.mesh_of):
        placed = _as_one_instance(Soup.of(np.empty((0, 3, 3))))
    if earlier and _have_same_meshes(placed, earlier.two_levels.placed):
        bottoms = earlier.bottoms
        forest = earlier.two_levels.forest
    else:
        reusable = earlier.bottoms if earlier else ()
        stored = _in_object_space(placed.stored)
        soups = enumerate(_soups_of_meshes(placed, stored))
        bottoms = tuple(_bottom_tree(soup, method, parameters, reusable[mesh : mesh + 1]) for mesh, soup in soups)
        forest = _forest_of(stored, bottoms)
    tree = BuiltTwoLevelTree(Levels(placed, build_top(placed), forest))
    tree.bottoms = bottoms
    return tree


def _have_same_meshes(one: PlacedTriangles, other: PlacedTriangles) -> bool:
    return all(
        np.array_equal(getattr(one, name), getattr(other, name)) for name in ("mesh_starts", "members", "stored")
    )


def _soups_of_meshes(placed: PlacedTriangles, stored: Soup) -> Iterator[Soup]:
    """Each has all the stored triangles, of which only the mesh's are usable. So its tree holds stored numbers."""
    is_usable = np.zeros(len(stored.triangles), bool)
    is_usable[stored.usable] = True
    are_all_usable = is_usable.all()
    for mesh, box in enumerate(placed.mesh_boxes):
        members = placed.members_of(mesh).astype(np.int32)
        if not are_all_usable:
            members = members[is_usable[members]]
            box = enclosing_box(stored.triangles[members])
        yield Soup(stored.triangles, stored.origin, members, box)


def _bottom_tree(soup: Soup, method: str, parameters: Parameters, reusable: tuple[BoxTree, ...]) -> BoxTree:
    for tree in reusable:
        is_same_mesh = np.array_equal(tree.soup.usable, soup.usable)
        if is_same_mesh and np.array_equal(tree.soup.triangles[soup.usable], soup.triangles[soup.usable]):
            return tree
    return bvh.build(soup, method, parameters)


def _in_object_space(triangles: Array) -> Soup:
    """All the bottom trees share one array of boxes, so none has an origin of its own."""
    soup = Soup.of(triangles)
    return Soup(np.require(triangles, float, ["C", "W"]), np.zeros(3), soup.usable, soup.box + soup.origin)


def _as_one_instance(soup: Soup) -> PlacedTriangles:
    count = len(soup.triangles)
    return PlacedTriangles(
        stored=soup.triangles,
        members=np.arange(count, dtype=np.int32),
        mesh_starts=np.array([0, count]),
        mesh_boxes=soup.box[None],
        mesh_of=np.zeros(1, np.int64),
        matrices=np.vstack([np.eye(3), soup.origin])[None],
        names=[""],
    )


def _forest_of(stored: Soup, bottoms: tuple[BoxTree, ...]) -> Forest:
    """Lay the bottom trees end to end, shifting the numbers in each past those before it."""
    tables = {name: np.concatenate([getattr(each, name) for each in bottoms]) for name in _NODE_TABLES}
    node_counts = [len(each.children) for each in bottoms]
    roots = offsets(node_counts)[:-1]
    first_items = offsets([len(each.items) for each in bottoms])[:-1]
    tables["children"] += np.where(tables["children"] >= 0, roots.repeat(node_counts)[:, None], 0)
    tables["first"] += first_items.repeat(node_counts)
    return _joined_forest(stored, tables, roots)


def _joined_forest(soup: Soup, tables: Mapping[str, Array], roots: Array) -> Forest:
    size = len(tables["children"])
    nodes = joined(tables, roots)
    children = nodes["children"].astype(np.int32)
    tree = BoxTree(soup, nodes["bounds"], children, nodes["first"], nodes["count"], tables["items"], nodes["axis"])
    return Forest(tree, size, renumbered(roots, size))


def restore(soup: Soup, tables: Mapping[str, Any]) -> BuiltTwoLevelTree:
    """The importer makes sure that the arrays are safe to follow. They are then used as they were saved."""
    checked = ImportedTwoLevelTree(tables)
    levels = checked.two_levels
    is_whole = not (checked.cut_faults or levels.top.cut_faults or levels.forest.tree.cut_faults)
    require(is_whole, "its nodes do not form two levels of trees")

    def node_tables(prefix: str, bounds_type: type) -> dict[str, Array]:
        found = {name: table(tables, prefix + name, np.int32) for name in ("first", "count", "items", "axis")}
        found["children"] = table(tables, prefix + "children", np.int32, 2)
        found["bounds"] = table(tables, prefix + "bounds", bounds_type, 2, 3)
        require(len(found["axis"]) == len(found["children"]), "its tables differ in length")
        return found

    placed = levels.placed
    roots = levels.forest.roots % levels.forest.size
    forest = _joined_forest(_in_object_space(placed.stored), node_tables("", np.float32), roots)
    top_soup = Soup.of(stand_ins(placed))
    top_tables = node_tables("top_", float)
    top_tables["bounds"] = (top_tables["bounds"] - top_soup.origin).astype(np.float32)
    for name in ("children", "count", "items"):
        was_kept = np.array_equal(getattr(forest.tree, name), getattr(levels.forest.tree, name))
        require(was_kept, f"`{name}` does not describe the bottom trees")
    return BuiltTwoLevelTree(Levels(placed, BoxTree.from_tables(top_soup, top_tables), forest))

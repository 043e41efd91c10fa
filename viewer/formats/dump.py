"""The file that sapwood.h writes from a user's tracer. The end of that header describes the format.

The file lists each mesh with its own tree. Here they are joined into the arrays of `Tree.from_arrays`. Wrong links and
items stay wrong, for validation to find.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, box_corners, offsets
from viewer.base.errors import SapwoodError
from viewer.trees.io.npz import MAX_BYTES

C_HEADER = Path(__file__).with_name("sapwood.h")
MAGIC = b"SAPWOOD\0"
VERSION = 1
MAX_CHILDREN = 64
BOXES, KD, BSP = range(3)

_TREE = np.dtype([(name, "<u4") for name in ("is_top", "kind", "vertices", "faces", "nodes", "items")])
_NODE = np.dtype(
    [
        ("box", "<f4", (2, 3)),
        ("plane", "<f4", 4),
        ("axis", "<i4"),
        ("first", "<u4"),
        ("count", "<u4"),
        ("child_count", "<u4"),
    ]
)
_INSTANCE = np.dtype([("mesh", "<u4"), ("matrix", "<f4", (3, 4))])
_RAY = np.dtype(
    [
        ("origins", "<f4", 3),
        ("directions", "<f4", 3),
        ("tmin", "<f4"),
        ("tmax", "<f4"),
        ("any_hit", "<i4"),
        ("pixel", "<i4", 2),
        ("triangle", "<i4"),
        ("instance", "<i4"),
        ("t", "<f4"),
        ("cost", "<f4"),
    ]
)
#: The type of each table's rows, in the file's order.
_TABLES: dict[str, np.dtype] = {
    "trees": _TREE,
    "vertices": np.dtype(("<f4", 3)),
    "faces": np.dtype(("<u4", 3)),
    "nodes": _NODE,
    "links": np.dtype("<i4"),
    "items": np.dtype("<u4"),
    "instances": _INSTANCE,
    "names": np.dtype("u1"),
    "rays": _RAY,
}
_HEAD = np.dtype([("magic", "S8"), ("version", "<u8"), ("memory_bytes", "<u8"), ("sizes", "<u8", len(_TABLES))])
_TRIANGLE_NOT_SET = -(2**31)
#: An index that is out of range in its own tree must not come to mean a row of the next tree.
_OUT_OF_RANGE = 2**31 - 1


class _Part(NamedTuple):
    """One mesh with its tree, or the top tree. Its indices count from its own first rows."""

    kind: int
    vertices: Array
    faces: Array
    nodes: Array
    children: Array
    items: Array


def read_tree(path: Path, _triangles: Array | None = None) -> dict[str, Array]:
    memory_bytes, tables = _read(path, *(name for name in _TABLES if name != "rays"))
    meshes, tops = _split(tables)
    if not meshes:
        raise SapwoodError("it has no mesh; a file of rays alone goes with --rays")
    for number, mesh in enumerate(meshes):
        _check_mesh(mesh, number)

    if len(meshes) == 1 and not tops and not len(tables["instances"]):
        (mesh,) = meshes
        arrays = {"vertices": mesh.vertices, "faces": mesh.faces, **_tree_arrays(mesh)}
    else:
        arrays = _two_levels(meshes, tops, tables["instances"], tables["names"])
    if memory_bytes:
        arrays["memory_bytes"] = np.array(memory_bytes)
    return arrays


def read_rays(path: Path) -> dict[str, Array]:
    """The columns of a file of rays. Those that the tracer never set are left out."""
    _, tables = _read(path, "trees", "instances", "rays")
    rays = tables["rays"]
    if not len(rays):
        raise SapwoodError("it has no rays; add them with sapwood_add_ray")
    columns = {name: np.ascontiguousarray(rays[name]) for name in _RAY.names or ()}
    columns["any_hit"] = columns["any_hit"] != 0
    for name in ("pixel", "instance", "t", "cost"):
        if _is_not_set(columns[name]).all():
            del columns[name]

    triangle = columns.pop("triangle")
    if (triangle != _TRIANGLE_NOT_SET).any():
        # A tracer may well set the triangle only when it has a hit.
        triangle = np.where(triangle == _TRIANGLE_NOT_SET, -1, triangle)
        columns["triangle"] = triangle + np.where(triangle >= 0, _first_triangles(tables, rays["instance"]), 0)
    return columns


def _read(path: Path, *wanted: str) -> tuple[int, dict[str, Array]]:
    """The memory size that the file states, and some of its tables."""
    with path.open("rb") as file:
        start = file.read(_HEAD.itemsize)
        if len(start) < _HEAD.itemsize or not start.startswith(MAGIC):
            raise SapwoodError("it is cut short, or was not written by sapwood.h")
        head = np.frombuffer(start, _HEAD)[0]
        if head["version"] != VERSION:
            raise SapwoodError("it is from another version of sapwood.h; print this one with `sapwood header`")
        sizes = head["sizes"].tolist()
        if sum(sizes) > MAX_BYTES:
            raise SapwoodError(f"its arrays are past the limit of {MAX_BYTES:,} bytes")
        if file.seek(0, 2) != _HEAD.itemsize + sum(sizes):
            raise SapwoodError("it is cut short or damaged: its length is not the one that it states")

        tables = {}
        position = _HEAD.itemsize
        for (name, row), size in zip(_TABLES.items(), sizes, strict=True):
            if name in wanted:
                file.seek(position)
                tables[name] = np.fromfile(file, row, size // row.itemsize)
            position += size
    return int(head["memory_bytes"]), tables


def _split(tables: dict[str, Array]) -> tuple[list[_Part], list[_Part]]:
    """The meshes, and the top trees."""
    trees = tables["trees"]
    shared = ("vertices", "faces", "nodes", "items")
    child_counts = tables["nodes"]["child_count"]
    adds_up = all(trees[name].sum() == len(tables[name]) for name in shared)
    links_add_up = child_counts.sum() == len(tables["links"]) and child_counts.max(initial=0) <= MAX_CHILDREN
    if not (adds_up and links_add_up and trees["kind"].max(initial=0) <= BSP):
        raise SapwoodError("it is damaged: its tables do not fit one another")

    slots = np.arange(child_counts.max(initial=2))
    children = np.full((len(child_counts), len(slots)), -1, np.int64)
    children[slots < child_counts[:, None]] = tables["links"]

    meshes: list[_Part] = []
    tops: list[_Part] = []
    starts = {name: offsets(trees[name]) for name in shared}
    for number, tree in enumerate(trees):
        rows = {name: slice(*starts[name][number : number + 2]) for name in shared}
        item_count = len(tables["instances"]) if tree["is_top"] else tree["faces"]
        part = _Part(
            kind=int(tree["kind"]),
            vertices=tables["vertices"][rows["vertices"]],
            faces=tables["faces"][rows["faces"]],
            nodes=tables["nodes"][rows["nodes"]],
            children=children[rows["nodes"]],
            items=tables["items"][rows["items"]] if tree["items"] else np.arange(item_count),
        )
        (tops if tree["is_top"] else meshes).append(part)
    return meshes, tops


def _check_mesh(mesh: _Part, number: int) -> None:
    if not len(mesh.nodes):
        raise SapwoodError(f"mesh {number} has no nodes; add them after sapwood_add_mesh")
    astray = np.flatnonzero((mesh.faces >= len(mesh.vertices)).any(axis=1))
    if len(astray):
        raise SapwoodError(
            f"triangle {astray[0]} of mesh {number} has the vertex {mesh.faces[astray[0]].max()}, "
            f"and vertex_count is {len(mesh.vertices):,}"
        )


def _tree_arrays(part: _Part) -> dict[str, Array]:
    nodes = part.nodes
    arrays = {"children": part.children, "first": nodes["first"], "count": nodes["count"], "items": part.items}
    if part.kind == KD:
        arrays["axis"] = np.where(nodes["child_count"] > 0, nodes["axis"], -1)
        arrays["split"] = nodes["plane"][:, 3]
    elif part.kind == BSP:
        arrays["planes"] = nodes["plane"]
    else:
        arrays["bounds"] = _bounds(part)
    return arrays


def _bounds(part: _Part) -> Array:
    """Where parents hold their children's boxes, nothing holds the root's, so it is made from those."""
    bounds = part.nodes["box"].copy()
    below = part.children[0]
    below = below[(below > 0) & (below < len(bounds))]
    if _is_not_set(bounds[0]).all() and len(below):
        bounds[0] = bounds[below, 0].min(axis=0), bounds[below, 1].max(axis=0)
    elif _is_not_set(bounds[0]).all() and len(part.vertices):
        bounds[0] = part.vertices.min(axis=0), part.vertices.max(axis=0)
    return np.asarray(bounds)


def _two_levels(meshes: list[_Part], tops: list[_Part], instances: Array, names: Array) -> dict[str, Array]:
    if any(part.kind != BOXES for part in meshes + tops):
        raise SapwoodError("with several meshes or with instances, every tree must be of the kind SAPWOOD_BOXES")
    if len(tops) > 1 or (tops and not len(tops[0].nodes)):
        raise SapwoodError("sapwood_add_top must be called once, and be followed by nodes")
    if not len(instances):
        raise SapwoodError("it has several trees, and no instances; place each mesh with sapwood_add_instance")
    astray = np.flatnonzero(instances["mesh"] >= len(meshes))
    if len(astray):
        mesh = instances["mesh"][astray[0]]
        raise SapwoodError(f"instance {astray[0]} is of mesh {mesh}, and there are {len(meshes):,}")

    arrays = _joined(meshes)
    arrays["instance_root"] = offsets([len(mesh.nodes) for mesh in meshes])[instances["mesh"]]
    arrays["instance_matrix"] = instances["matrix"]
    labels = names.tobytes().decode(errors="replace").split("\0")[:-1]
    if any(labels):
        arrays["instance_name"] = np.array(labels)
    top = _tree_arrays(tops[0]) if tops else _one_leaf(arrays["bounds"][arrays["instance_root"]], instances["matrix"])
    return arrays | {f"top_{name}": table for name, table in top.items()}


def _joined(meshes: list[_Part]) -> dict[str, Array]:
    """All the bottom trees in one set of arrays."""
    vertex_starts = offsets([len(mesh.vertices) for mesh in meshes])
    face_starts = offsets([len(mesh.faces) for mesh in meshes])
    node_starts = offsets([len(mesh.nodes) for mesh in meshes])
    item_starts = offsets([len(mesh.items) for mesh in meshes])
    moved = []
    for number, mesh in enumerate(meshes):
        arrays = _tree_arrays(mesh)
        arrays["vertices"] = mesh.vertices
        arrays["faces"] = _shifted(mesh.faces, vertex_starts, number)
        arrays["children"] = _shifted(mesh.children, node_starts, number)
        arrays["first"] = np.where(arrays["count"] > 0, _shifted(arrays["first"], item_starts, number), 0)
        arrays["items"] = _shifted(mesh.items, face_starts, number)
        moved.append(arrays)
    return {name: np.concatenate([arrays[name] for arrays in moved]) for name in moved[0]}


def _shifted(indices: Array, starts: Array, mesh: int) -> Array:
    """One mesh's indices, as indices into a table that has the rows of all the meshes."""
    shifted = indices.astype(np.int64) + starts[mesh]
    shifted[shifted >= starts[mesh + 1]] = _OUT_OF_RANGE
    return np.where(indices < 0, indices, shifted)


def _one_leaf(root_boxes: Array, matrices: Array) -> dict[str, Array]:
    """The top tree of a tracer that has none, and tries every instance in turn."""
    with np.errstate(all="ignore"):
        corners = box_corners(root_boxes.astype(float)) @ matrices[:, :, :3].transpose(0, 2, 1)
        corners = (corners + matrices[:, None, :, 3]).reshape(-1, 3)
    return {
        "bounds": np.array([[np.fmin.reduce(corners), np.fmax.reduce(corners)]]),
        "children": np.array([[-1, -1]]),
        "first": np.array([0]),
        "count": np.array([len(matrices)]),
        "items": np.arange(len(matrices)),
    }


def _first_triangles(tables: dict[str, Array], instance: Array) -> Array:
    """For the instance that each ray hit, the number of its mesh's first triangle among those of all the meshes."""
    trees = tables["trees"]
    starts = offsets(trees["faces"][trees["is_top"] == 0])
    if not len(tables["instances"]):
        return np.zeros(len(instance), np.int64)
    return starts.take(tables["instances"]["mesh"].take(instance, mode="clip"), mode="clip")


def _is_not_set(values: Array) -> Array:
    """sapwood.h starts a field with all its bits set."""
    return np.asarray(values.view("<i4") == -1)

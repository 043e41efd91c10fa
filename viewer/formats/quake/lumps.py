"""The records of an IBSP file of version 46, with every index checked.

The layout is that of `qfiles.h` in id Software's source of Quake III Arena.
"""

import re
import struct
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError

MAGIC = b"IBSP"
VERSION = 46
METRES = 1 / 32  # to a unit of the map
LIGHTMAP_SIDE = 128
MAX_RECORDS = 1 << 17  # of shaders, models, nodes, leaves and surfaces
MAX_LIGHTMAPS = 4096
MAX_ENTITY_BYTES = 1 << 22
MAX_COORDINATE = 1e7

# The kinds of surface that are drawn. The other kind, a flare, is a point.
POLYGON = 1
PATCH = 2
MESH = 3

SHADER = np.dtype([("name", "S64"), ("surface_flags", "<i4"), ("content_flags", "<i4")])
PLANE = np.dtype([("normal", "<f4", 3), ("distance", "<f4")])
#: The children are in front, then behind. A negative child c is the leaf -1 - c.
NODE = np.dtype([("plane", "<i4"), ("children", "<i4", 2), ("box", "<i4", (2, 3))])
LEAF = np.dtype(
    [
        ("cluster", "<i4"),  # negative in a solid leaf
        ("area", "<i4"),
        ("box", "<i4", (2, 3)),
        ("first_surface", "<i4"),
        ("surface_count", "<i4"),
        ("brushes", "<i4", 2),
    ]
)
MODEL = np.dtype([("box", "<f4", (2, 3)), ("first_surface", "<i4"), ("surface_count", "<i4"), ("brushes", "<i4", 2)])
VERTEX = np.dtype(
    [("position", "<f4", 3), ("uv", "<f4", 2), ("lightmap_uv", "<f4", 2), ("normal", "<f4", 3), ("color", "u1", 4)]
)
SURFACE = np.dtype(
    [
        ("shader", "<i4"),
        ("fog", "<i4"),
        ("kind", "<i4"),
        ("first_vertex", "<i4"),
        ("vertex_count", "<i4"),
        ("first_index", "<i4"),
        ("index_count", "<i4"),
        ("lightmap", "<i4"),  # negative where there is none
        ("lightmap_placing", "V64"),
        ("patch_width", "<i4"),
        ("patch_height", "<i4"),
    ]
)
LIGHTMAP = np.dtype([("texels", "u1", (LIGHTMAP_SIDE, LIGHTMAP_SIDE, 3))])

#: In the order of the file's directory.
LUMPS = (
    "entities",
    "shaders",
    "planes",
    "nodes",
    "leaves",
    "leaf surfaces",
    "leaf brushes",
    "models",
    "brushes",
    "brush sides",
    "vertices",
    "indices",
    "fogs",
    "surfaces",
    "lightmaps",
    "light grid",
    "visibility",
)
HEADER = struct.Struct(f"<4si{2 * len(LUMPS)}i")

Entity = dict[str, str]


class Lumps(NamedTuple):
    entities: list[Entity]
    shaders: Array
    planes: Array
    nodes: Array
    leaves: Array
    leaf_surfaces: Array
    models: Array  # the first is the world, and the others are doors, lifts and the like
    vertices: Array
    indices: Array  # counted from each surface's first vertex
    surfaces: Array
    lightmaps: Array  # (n, 128, 128, 3)
    visibility: Array | None  # a row of bits for each cluster


def to_world(vectors: Array) -> Array:
    """Turn the map's axes, where Z is up, so that Y is up. The scale stays."""
    turned = vectors[..., [0, 2, 1]].astype(float)
    turned[..., 2] *= -1
    return turned


def read_lumps(data: bytes) -> Lumps:
    directory = _directory(data)

    def records(name: str, record: np.dtype | str, limit: int | None = None) -> Array:
        count, spare = divmod(len(directory[name]), np.dtype(record).itemsize)
        require(not spare, f"its {name} end in the middle of a record")
        if limit is not None and count > limit:
            raise SapwoodError(f"its {count:,} {name} are past the limit of {limit:,}")
        return np.frombuffer(directory[name], record)

    lumps = Lumps(
        entities=_entities(directory["entities"]),
        shaders=records("shaders", SHADER, MAX_RECORDS),
        planes=records("planes", PLANE),
        nodes=records("nodes", NODE, MAX_RECORDS),
        leaves=records("leaves", LEAF, MAX_RECORDS),
        leaf_surfaces=records("leaf surfaces", "<i4"),
        models=records("models", MODEL, MAX_RECORDS),
        vertices=records("vertices", VERTEX),
        indices=records("indices", "<i4"),
        surfaces=records("surfaces", SURFACE, MAX_RECORDS),
        lightmaps=records("lightmaps", LIGHTMAP, MAX_LIGHTMAPS)["texels"],
        visibility=_visibility(directory["visibility"]),
    )
    _check_surfaces(lumps)
    _check_tree(lumps)
    return lumps


def require(holds: object, fault: str) -> None:
    if not holds:
        raise SapwoodError(f"it is damaged: {fault}")


def _directory(data: bytes) -> dict[str, memoryview]:
    if not data.startswith(MAGIC):
        raise SapwoodError("this is not a Quake 3 level, which starts with IBSP")
    require(len(data) >= HEADER.size, "it ends within its header")
    _, version, *places = HEADER.unpack_from(data)
    if version != VERSION:
        raise SapwoodError(f"this is IBSP version {version}, and Sapwood reads only Quake 3's version {VERSION}")
    directory = {}
    for name, start, size in zip(LUMPS, places[::2], places[1::2], strict=True):
        require(size == 0 or 0 <= start < start + size <= len(data), f"its lump of {name} lies outside the file")
        directory[name] = memoryview(data)[start : start + size]
    return directory


def _entities(lump: memoryview) -> list[Entity]:
    """The lump is text: for each entity, quoted keys and values between braces."""
    if len(lump) > MAX_ENTITY_BYTES:
        raise SapwoodError(f"its entities are past the limit of {MAX_ENTITY_BYTES:,} bytes")
    entities: list[Entity] = []
    for token in re.finditer(r'"([^"]*)"\s*"([^"]*)"|\{', str(lump, "latin-1")):
        if token[0] == "{":
            entities.append({})
        elif entities:
            entities[-1][token[1].lower()] = token[2]
    return entities


def _visibility(lump: memoryview) -> Array | None:
    """None for a level that was compiled without it."""
    if not len(lump):
        return None
    require(len(lump) >= 8, "its visibility is cut short")
    clusters, row_bytes = struct.unpack_from("<2i", lump)
    require(0 <= clusters <= 8 * row_bytes and clusters * row_bytes <= len(lump) - 8, "its visibility is cut short")
    return np.frombuffer(lump, np.uint8, clusters * row_bytes, 8).reshape(clusters, row_bytes) if clusters else None


def _all_below(numbers: Array, limit: int) -> bool:
    return bool(((numbers >= 0) & (numbers < limit)).all())


def _runs_fit(first: Array, count: Array, limit: int) -> bool:
    fits = (first >= 0) & (count > 0) & (first.astype(np.int64) + count <= limit)
    return bool((fits | (count == 0)).all())


def _check_surfaces(lumps: Lumps) -> None:
    """The values of a surface's indices are checked when it is made into triangles."""
    surfaces = lumps.surfaces
    models = lumps.models
    require(len(models), "it has no models")
    require(_runs_fit(models["first_surface"], models["surface_count"], len(surfaces)), "a model lacks its surfaces")
    require(models["surface_count"].sum() <= len(surfaces), "its models share surfaces")
    require(_all_below(surfaces["shader"], len(lumps.shaders)), "a surface names a shader that is not there")
    has_vertices = _runs_fit(surfaces["first_vertex"], surfaces["vertex_count"], len(lumps.vertices))
    require(has_vertices, "a surface names vertices that are not there")
    require((np.abs(lumps.vertices["position"]) < MAX_COORDINATE).all(), "a vertex is out of range")

    indexed = surfaces[np.isin(surfaces["kind"], (POLYGON, MESH))]
    has_indices = _runs_fit(indexed["first_index"], indexed["index_count"], len(lumps.indices))
    require(has_indices and not (indexed["index_count"] % 3).any(), "a surface names indices that are not there")

    patches = surfaces[surfaces["kind"] == PATCH]
    sides = np.stack([patches["patch_width"], patches["patch_height"]]).astype(np.int64)
    is_grid = (sides >= 3).all() and (sides % 2).all() and (sides.prod(axis=0) == patches["vertex_count"]).all()
    require(is_grid, "a patch's control points do not make a grid")


def _check_tree(lumps: Lumps) -> None:
    nodes = lumps.nodes
    leaves = lumps.leaves
    children = nodes["children"]
    require(len(nodes), "it has no nodes")
    require(_all_below(nodes["plane"], len(lumps.planes)), "a node names a plane that is not there")
    require(_all_below(children[children >= 0], len(nodes)), "a node names a child that is not there")
    require(_all_below(-1 - children[children < 0], len(leaves)), "a node names a leaf that is not there")
    # If the root has no parent and no node has two, then no way down from the root can come round again.
    parents = np.bincount(children[children >= 0], minlength=1)
    require(parents[0] == 0 and parents.max() <= 1, "its nodes do not make a tree")

    planes = lumps.planes[nodes["plane"]]
    is_sound = (np.abs(planes["normal"]) < 2).all() and (np.abs(planes["distance"]) < MAX_COORDINATE).all()
    require(is_sound and planes["normal"].any(axis=1).all(), "a plane is out of range")

    has_surfaces = _runs_fit(leaves["first_surface"], leaves["surface_count"], len(lumps.leaf_surfaces))
    require(has_surfaces, "a leaf lacks its list of surfaces")
    require(_all_below(lumps.leaf_surfaces, len(lumps.surfaces)), "a leaf names a surface that is not there")
    if lumps.visibility is not None:
        require((leaves["cluster"] < len(lumps.visibility)).all(), "a leaf names a cluster that is not there")

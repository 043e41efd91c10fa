"""Makes a primitive of each surface, since a surface is the least thing that a leaf can list as visible."""

from typing import Any

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.base.errors import SapwoodError
from viewer.formats.quake.lumps import MAX_COORDINATE, MESH, METRES, PATCH, POLYGON, Lumps, require, to_world
from viewer.formats.quake.materials import Look, MaterialLibrary, linear_light
from viewer.formats.quake.patches import SEGMENTS, tessellate
from viewer.scene.components import Primitive

MAX_ELEMENTS = 1 << 23  # of vertices, and of triangles, if every span of every patch were curved
#: A decal lies in its wall's plane. It is lifted off by this many metres, where the game uses a polygon offset.
DECAL_LIFT = 0.25 * METRES

# The columns of a row of vertex attributes, which a patch interpolates all together.
_POSITION = slice(0, 3)
_UV = slice(3, 5)
_LIGHTMAP_UV = slice(5, 7)
_NORMAL = slice(7, 10)
_COLOR = slice(10, 14)


def make_primitives(lumps: Lumps, library: MaterialLibrary) -> dict[int, Primitive]:
    """By the number of the surface, for those that are drawn."""
    _check_size(lumps.surfaces)
    all_rows = _attribute_rows(lumps.vertices)
    primitives = {}
    for number, surface in enumerate(lumps.surfaces):
        kind = int(surface["kind"])
        if kind not in (POLYGON, PATCH, MESH):
            continue
        look = library.look_of(int(surface["shader"]), int(surface["lightmap"]))
        if look is None:
            continue
        rows = all_rows[surface["first_vertex"] :][: surface["vertex_count"]]
        if kind == PATCH:
            controls = rows.reshape(surface["patch_height"], surface["patch_width"], -1)
            rows, faces = tessellate(controls.astype(float))
            rows[:, _NORMAL] = unit(rows[:, _NORMAL])
        else:
            rows, faces = _indexed(rows, surface, lumps.indices)
        if len(faces):
            primitives[number] = _primitive(rows, faces, look, library, int(surface["lightmap"]))
    return primitives


def _check_size(surfaces: Array) -> None:
    """Surfaces may share vertices and indices, so a small file can ask for any number of triangles."""
    is_patch = surfaces["kind"] == PATCH
    vertex_counts = surfaces["vertex_count"].astype(np.int64)
    from_patches = vertex_counts[is_patch].sum() * SEGMENTS**2 // 2
    triangles = surfaces["index_count"][~is_patch].clip(min=0).sum(dtype=np.int64) // 3
    if from_patches + max(triangles, vertex_counts[~is_patch].sum()) > MAX_ELEMENTS:
        raise SapwoodError(f"it is past the limit of {MAX_ELEMENTS:,} triangles or vertices")


def _attribute_rows(vertices: Array) -> Array:
    rows = np.ones((len(vertices), _COLOR.stop), np.float32)
    with np.errstate(invalid="ignore"):
        rows[:, _POSITION] = to_world(vertices["position"]) * METRES
        rows[:, _UV] = vertices["uv"]
        rows[:, _LIGHTMAP_UV] = vertices["lightmap_uv"]
        rows[:, _NORMAL] = to_world(vertices["normal"])
    rows[:, _COLOR][:, :3] = linear_light(vertices["color"][:, :3])
    # Compilers leave rubbish in the attributes that a surface does not use.
    rows[~(np.abs(rows) < MAX_COORDINATE)] = 0
    return rows


def _indexed(rows: Array, surface: Any, all_indices: Array) -> tuple[Array, Array]:
    """The vertices that a surface uses, and its triangles."""
    indices = all_indices[surface["first_index"] :][: surface["index_count"]]
    used = set(indices.tolist())
    require(not used or (min(used) >= 0 and max(used) < len(rows)), "a triangle names a vertex that is not there")
    if len(used) < len(rows):
        kept, indices = np.unique(indices, return_inverse=True)
        rows = rows[kept]
    return rows, indices.reshape(-1, 3)


def _primitive(rows: Array, faces: Array, look: Look, library: MaterialLibrary, lightmap: int) -> Primitive:
    attributes = {"POSITION": rows[:, _POSITION], "NORMAL": rows[:, _NORMAL], "TEXCOORD_0": rows[:, _UV]}
    if look.shader.is_decal:
        attributes["POSITION"] = rows[:, _POSITION] + DECAL_LIFT * unit(rows[:, _NORMAL])
    if look.has_lightmap:
        attributes["TEXCOORD_1"] = library.in_atlas(lightmap, rows[:, _LIGHTMAP_UV])
    if look.has_vertex_light:
        attributes["COLOR_0"] = rows[:, _COLOR]
    if not look.shader.shows_its_back:
        faces = faces[:, ::-1]  # the file's triangles run clockwise from the front
    packed = {name: np.ascontiguousarray(values, np.float32) for name, values in attributes.items()}
    return Primitive(packed, np.ascontiguousarray(faces, np.uint32), look.material)

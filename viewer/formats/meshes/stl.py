"""STL models, binary or text, read by trimesh."""

import io
import logging
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

from viewer.base.arrays import Array, offsets
from viewer.base.errors import SapwoodError
from viewer.formats.gltf.uris import read_file
from viewer.formats.meshes.assemble import origin_of, plain_material, primitive_of, reading, scene_of_meshes
from viewer.scene.components import Mesh
from viewer.scene.model import Scene

_HEADER_BYTES = 84  # the last four are the number of triangles
_BYTES_A_TRIANGLE = 50
_PIECE_BYTES = 1 << 16
_END_OF_FACET = re.compile(rb"endfacet(?=\s)", re.IGNORECASE)
_CONTINUED = "(continued)"  # the name for the rest of a solid that began in the piece before

# trimesh logs a traceback for normals that it cannot parse, such as "1.#QNAN". They are not used here.
logging.getLogger("trimesh").addHandler(logging.NullHandler())


class _Solid(NamedTuple):
    name: str
    corners: list[Array]  # of its triangles, in pieces


def load_stl(path: Path) -> Scene:
    """The stored normals are left out. They are often zero or stale, and flat shading does not need them."""
    with reading(path):
        data = read_file(path)
        # A binary file may start with "solid" too, so its count of triangles tells it from text. Some are padded.
        count = int.from_bytes(data[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
        end = _HEADER_BYTES + _BYTES_A_TRIANGLE * count
        solids = _solids_of(load_stl_binary(io.BytesIO(data[:end]))) if end <= len(data) else _solids_of_text(data)
        del data
        if not solids:
            raise SapwoodError("it has no triangles, or is cut short")

        corners = np.concatenate([piece for solid in solids for piece in solid.corners])
        origin = origin_of(corners)
        corners -= origin.astype(corners.dtype)
        starts = offsets([sum(map(len, solid.corners)) for solid in solids])
        meshes = []
        for solid, own_corners in zip(solids, np.split(corners, starts[1:-1]), strict=True):
            triangles = np.arange(len(own_corners), dtype=np.uint32).reshape(-1, 3)
            primitive = primitive_of({"POSITION": own_corners}, triangles, 0)
            meshes.append(Mesh([primitive], name=solid.name if len(solids) > 1 else ""))
        return scene_of_meshes(path, meshes, [plain_material(has_vertex_colors=False)], origin)


def _solids_of(loaded: dict[str, Any]) -> list[_Solid]:
    """trimesh returns a lone solid bare, and several by their names."""
    by_name = loaded["geometry"] if "geometry" in loaded else {loaded["metadata"].get("name", ""): loaded}
    return [_Solid(name, [solid["vertices"]]) for name, solid in by_name.items()]


def _solids_of_text(data: memoryview) -> list[_Solid]:
    """trimesh takes ten times the memory of the text that it is given, so it is given a piece at a time."""
    solids: list[_Solid] = []
    start = 0
    while start < len(data):
        cut = _END_OF_FACET.search(data, start + _PIECE_BYTES)
        end = cut.end() if cut else len(data)
        piece = str(data[start:end], "utf-8-sig", errors="replace").replace("facet normal", "facet")
        opening = f"solid {_CONTINUED}\n" if start else ""
        closing = "\nendsolid" if cut else ""
        if not cut and piece.lower().rfind("endsolid") <= piece.lower().rfind("endloop"):
            return []  # the last solid does not end
        try:
            loaded = load_stl_ascii(io.BytesIO(f"{opening}{piece}{closing}".encode()))
        except ValueError:
            raise SapwoodError(
                "it is damaged: each facet must lie in a solid and have three vertices of three numbers, "
                "with points for decimals"
            ) from None
        for solid in _solids_of(loaded):
            if solids and solid.name == _CONTINUED:
                solids[-1].corners.extend(solid.corners)
            else:
                solids.append(solid)
        start = end
    return solids

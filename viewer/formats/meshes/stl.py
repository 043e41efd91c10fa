"""STL models, binary or text, read by trimesh."""

import io
import logging
from pathlib import Path

import numpy as np
from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

from viewer.base.errors import SapwoodError
from viewer.formats.gltf.uris import read_file
from viewer.formats.meshes.assemble import origin_of, plain_material, primitive_of, reading, scene_of_meshes
from viewer.scene.components import Mesh
from viewer.scene.model import Scene

_HEADER_BYTES = 84  # the last four are the number of triangles
_BYTES_A_TRIANGLE = 50

# trimesh logs a traceback for normals that it cannot parse, such as "1.#QNAN". They are not used here.
logging.getLogger("trimesh").addHandler(logging.NullHandler())


def load_stl(path: Path) -> Scene:
    """The stored normals are left out. They are often zero or stale, and flat shading does not need them."""
    with reading(path):
        solids = _solids(bytes(read_file(path)))
        if not solids:
            raise SapwoodError("it has no triangles, or is cut short")
        origin = origin_of(np.concatenate([solid["vertices"] for solid in solids.values()]))
        meshes = [
            Mesh([primitive_of({"POSITION": solid["vertices"] - origin}, solid["faces"], 0)], name=name)
            for name, solid in solids.items()
        ]
        return scene_of_meshes(path, meshes, [plain_material(has_vertex_colors=False)], origin)


def _solids(data: bytes) -> dict[str, dict[str, np.ndarray]]:
    """A binary file may start with "solid" too, so its count of triangles tells it from text. Some are padded."""
    count = int.from_bytes(data[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    end = _HEADER_BYTES + _BYTES_A_TRIANGLE * count
    if end <= len(data):
        loaded = load_stl_binary(io.BytesIO(data[:end]))
    else:
        loaded = load_stl_ascii(io.BytesIO(data.decode("utf-8-sig", errors="replace").encode()))
    return dict(loaded.get("geometry", {"": loaded}))

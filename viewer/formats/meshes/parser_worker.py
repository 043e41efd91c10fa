"""The child process in which a library parses a mesh. `parsers.py` starts it, in a folder that holds only that file.

It is run as a script and imports nothing of Sapwood, so that it starts quickly.
"""

import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np

RESULT = "result.pickle"
#: The memory that the parser may take, for the libraries themselves and for each byte of the file.
_BASE_BYTES = 1 << 30
_BYTES_A_BYTE = 256


def with_lagrange(name: str) -> dict[str, Any]:
    """The fields of a `ParsedMesh`. Lagrange reads OBJ with tinyobjloader, and PLY with happly."""
    import lagrange

    mesh = lagrange.io.load_mesh(name, load_images=False, load_lines=False, load_object_ids=False)
    fields = {"positions": mesh.vertices, "corners": mesh.attribute(mesh.attr_id_corner_to_vertex).data}
    if mesh.is_hybrid:
        first_corners = mesh.attribute(mesh.attr_id_facet_to_first_corner).data
        fields["sides"] = np.diff(first_corners.astype(np.int64), append=mesh.num_corners)
    else:
        fields["sides"] = np.full(mesh.num_facets, mesh.vertex_per_facet)

    plain = {"material_id": "materials", "color": "colors", "Vertex_Color": "colors", "Vertex_Normal": "normals"}
    for attribute, field in plain.items():
        if mesh.has_attribute(attribute):
            fields[field] = mesh.attribute(attribute).data
    indexed = {"normal": ("normals", "normal_of_corner"), "texcoord": ("texcoords", "texcoord_of_corner")}
    for attribute, (values, indices) in indexed.items():
        if mesh.has_attribute(attribute):
            fields[values] = mesh.indexed_attribute(attribute).values.data
            fields[indices] = mesh.indexed_attribute(attribute).indices.data.ravel()
    return fields


def with_miniply(name: str) -> dict[str, Any]:
    """The fields of a `ParsedMesh`, in float32 and with the polygons already cut."""
    import pyvista_miniply

    positions, triangles, normals, _, colors = pyvista_miniply.read(name, read_uv=False)
    if positions is None:
        raise ValueError("miniply found no vertices")
    return {
        "positions": positions,
        "corners": triangles.ravel(),
        "sides": np.full(len(triangles), 3),
        "normals": normals,
        "colors": colors,
    }


def _limit_memory(file_bytes: int) -> None:
    """The parsers trust the lengths in a file, so one wrong byte can ask for gigabytes. Only Linux has such a limit."""
    if sys.platform == "linux":
        import resource

        most = _BASE_BYTES + _BYTES_A_BYTE * file_bytes
        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        if ceiling == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (most, ceiling))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def main(library: str, name: str) -> None:
    _limit_memory(Path(name).stat().st_size)
    fields = {"lagrange": with_lagrange, "miniply": with_miniply}[library](name)
    with Path(RESULT).open("wb") as file:
        pickle.dump(fields, file, protocol=5)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""PLY models and point clouds, binary or text, read by miniply."""

import re
from pathlib import Path

import numpy as np
import pyminiply

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.formats.gltf import limits
from viewer.formats.gltf.uris import read_file
from viewer.formats.meshes import assemble
from viewer.scene.components import Mesh
from viewer.scene.model import Scene


def load_ply(path: Path) -> Scene:
    with assemble.reading(path):
        counts = _element_counts(read_file(path))
        read = pyminiply.read(str(path), read_uv=False)
        positions, faces, normals, _uvs, colors = (np.zeros((0, 3), int) if each is None else each for each in read)
        # miniply stops without a word where it cannot go on.
        if len(positions) != counts.get(b"vertex", 0) or (counts.get(b"face") and not len(faces)):
            raise SapwoodError("it is cut short or damaged: it does not have the elements that its header lists")
        origin = assemble.origin_of(positions)
        assemble.check_indices(faces, len(positions), "vertex")

        attributes = {"POSITION": positions - origin}
        if len(faces) > counts.get(b"face", 0):
            faces = _with_concave_quads_recut(attributes["POSITION"], faces)
        if len(normals) and normals.any():
            attributes["NORMAL"] = normals
        if len(colors):
            attributes["COLOR_0"] = assemble.linear_colors(colors[:, :3] / 255)
        elements = faces if len(faces) else np.arange(len(positions))[:, None]
        mesh = Mesh([assemble.primitive_of(attributes, elements, 0)])
        return assemble.scene_of_meshes(path, [mesh], [assemble.plain_material(len(colors) > 0)], origin)


def _with_concave_quads_recut(positions: Array, faces: Array) -> Array:
    """miniply cuts every quad abcd into abd and cdb. If bd lies outside it, that folds one half over."""
    is_quad = (faces[:-1, 1] == faces[1:, 2]) & (faces[:-1, 2] == faces[1:, 1])
    at = np.flatnonzero(is_quad & assemble.folds(positions, faces))
    recut = faces.copy()
    recut[at, 2] = faces[at + 1, 0]
    recut[at + 1, 2] = faces[at, 0]
    return recut


def _element_counts(data: memoryview) -> dict[bytes, int]:
    """What the header promises. It is checked first, because miniply takes the memory for it before reading."""
    header = re.match(rb"ply\s.*?end_header", data, re.DOTALL)
    if not header:
        raise SapwoodError("it has no PLY header")
    counts = {name: int(count) for name, count in re.findall(rb"(?m)^\s*element\s+(\S+)\s+(\d+)", header[0])}
    if sum(counts.values()) > len(data):
        raise SapwoodError("it is cut short: its header lists more elements than it has bytes")
    limits.check(counts.get(b"vertex", 0), limits.VERTICES, "vertices")
    return counts

"""PLY models and point clouds, parsed by miniply or by Lagrange."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import enclosing_box, far_off_origin
from viewer.base.errors import SapwoodError
from viewer.formats.gltf.uris import read_file
from viewer.formats.meshes import assemble
from viewer.formats.meshes.parsers import ParsedMesh, ParserFailed, parse
from viewer.formats.meshes.polygons import triangulate
from viewer.scene.components import Mesh
from viewer.scene.model import Scene

_CUT_SHORT = "it is cut short or damaged: it does not have the elements that its header lists"
_USED_PROPERTIES = {
    b"x",
    b"y",
    b"z",
    b"nx",
    b"ny",
    b"nz",
    b"red",
    b"green",
    b"blue",
    b"vertex_index",
    b"vertex_indices",
}
_TEXT_OF_NUMBERS = b"0123456789+-.eE \r\n" + b"nanNANinfINF(ind)"
#: Neither parser notices a file that ends too soon. They then read these in its place, and find an index of -1.
_PAST_THE_TEXT = b" -1" * 256 + b"\n"
_PAST_THE_BINARY = b"\xff" * 1024


class _Tidied(NamedTuple):
    """A PLY file in the form that both parsers accept."""

    header: bytes
    pieces: list[bytes | memoryview]  # of the whole file
    face_count: int


def load_ply(path: Path) -> Scene:
    with assemble.reading(path):
        parsed = _parse(_tidy(read_file(path)))
        corners = parsed.corners.astype(np.int32, copy=False)
        if corners.min(initial=0) < 0:
            raise SapwoodError(_CUT_SHORT)
        origin = assemble.origin_of(parsed.positions)
        assemble.check_indices(corners, len(parsed.positions), "vertex")

        attributes = {"POSITION": parsed.positions - origin}
        if parsed.normals.any():
            attributes["NORMAL"] = parsed.normals
        if len(parsed.colors):
            white = 255 if parsed.colors.dtype.kind in "iu" or parsed.colors.max() > 2 else 1
            attributes["COLOR_0"] = assemble.linear_colors(parsed.colors[:, :3] / white)
        triangles = triangulate(attributes["POSITION"], corners, parsed.sides)
        elements = triangles if len(triangles) else np.arange(len(parsed.positions))[:, None]
        mesh = Mesh([assemble.primitive_of(attributes, elements, 0)])
        return assemble.scene_of_meshes(path, [mesh], [assemble.plain_material("COLOR_0" in attributes)], origin)


def _parse(file: _Tidied) -> ParsedMesh:
    """miniply is up to twenty times faster than Lagrange, so it reads whatever it can read without loss."""
    files = {"mesh.ply": file.pieces}
    with suppress(ParserFailed):
        parsed = parse("miniply", "mesh.ply", files)
        if _lost_nothing(parsed, file):
            return parsed
    try:
        return parse("lagrange", "mesh.ply", files)
    except ParserFailed:
        raise SapwoodError(_CUT_SHORT) from None


def _lost_nothing(parsed: ParsedMesh, file: _Tidied) -> bool:
    """miniply cuts concave quads wrongly, and rounds colours to bytes and coordinates to float32."""
    has_only_triangles = len(parsed.sides) == file.face_count
    has_finer_colors = re.search(rb"(float|double)\w* red\n", file.header) is not None
    is_near_zero = not far_off_origin(enclosing_box(parsed.positions)).any()
    return len(parsed.positions) > 0 and has_only_triangles and is_near_zero and not has_finer_colors


def _tidy(data: memoryview) -> _Tidied:
    found = re.match(rb"ply\s.*?\bend_header[ \t]*(?:\r?\n|\r|\Z)", data, re.DOTALL)
    if not found:
        raise SapwoodError("it has no PLY header")
    header, counts = _tidy_header(found[0])
    rows = sum(counts.values())
    body = data[found.end() :]
    if not counts.get(b"vertex"):
        raise SapwoodError("it has no vertices")
    if not all(b" %b\n" % axis in header for axis in (b"x", b"y", b"z")):
        raise SapwoodError("its vertices need the properties x, y and z")
    if b"format ascii" not in header:
        if rows > len(body):
            raise SapwoodError(_CUT_SHORT)
        return _Tidied(header, [header, body, _PAST_THE_BINARY], counts.get(b"face", 0))

    text = bytes(body).replace(b"\t", b" ").replace(b"\r", b"\n").strip()
    if b"\n\n" in text:
        text = re.sub(rb"\n\n+", b"\n", text)
    if stray := text.translate(None, _TEXT_OF_NUMBERS):
        raise SapwoodError(f"its numbers have a stray character, {chr(stray[0])!a}")
    if rows > text.count(b"\n") + 1:
        raise SapwoodError(_CUT_SHORT)
    # Text often has more digits than the type that it declares can hold.
    header = re.sub(rb"property float\w* ([xyz])\n", rb"property double \1\n", header)
    return _Tidied(header, [header, text, _PAST_THE_TEXT], counts.get(b"face", 0))


def _tidy_header(header: bytes) -> tuple[bytes, dict[bytes, int]]:
    """The header without remarks or whatever follows the vertices and faces, and the length of each element in it."""
    lines = [b"ply"]
    counts: dict[bytes, int] = {}
    for line in header.splitlines():
        match line.split():
            case [b"format", encoding, *_]:
                lines.append(b"format %b 1.0" % encoding)
            case [b"element", *_] if {b"vertex", b"face"} <= counts.keys():
                break
            case [b"element", name, count, *_]:
                if not count.isdigit():
                    raise SapwoodError(_CUT_SHORT)
                counts[name] = int(count)
                lines.append(b"element %b %b" % (name, count))
            case [b"property", *types, name]:
                # Lagrange fails on lists of uneven length, such as a polygon's texture coordinates. It passes over
                # any property whose name starts like a part of a colour.
                kept_name = name if name in _USED_PROPERTIES else b"green_unused_%d" % len(lines)
                lines.append(b" ".join([b"property", *types, kept_name]))
    return b"\n".join([*lines, b"end_header\n"]), counts

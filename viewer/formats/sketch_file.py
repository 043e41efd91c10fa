"""Saves a sketch as an ordinary glTF model, and reads it back.

Each figure becomes a named node, and the eye a camera. The sketch's own text rides along in `asset.extras`.
"""

import base64
import json
import struct
from pathlib import Path
from typing import Any

import numpy as np

from viewer.base.error_context import blaming
from viewer.base.errors import SapwoodError, SettingError
from viewer.base.files import atomic_write
from viewer.formats.gltf import container
from viewer.formats.gltf.uris import read_file
from viewer.scene.sketch import EXAMPLE, EYE_HEIGHT, Sketch, in_world, parse_sketch, wall_triangles
from viewer.settings.sketch import EXAMPLE_NAME, names_sketch_file

EXTRAS_KEY = "sapwood_sketch"
_FLOAT = 5126
_ARRAY_BUFFER = 34962
_GAMMA = 2.2


def open_sketch(source: str) -> Sketch:
    """The sketch that a value of the `sketch` setting stands for."""
    if names_sketch_file(source):
        return read_sketch(Path(source))
    return parse_sketch(EXAMPLE if source == EXAMPLE_NAME else source)


def read_sketch(path: Path) -> Sketch:
    with blaming(path):
        asset = container.parse(read_file(path)).gltf.asset
        extras = json.loads(bytes(asset.extras) or b"null") if asset else None
        text = extras.get(EXTRAS_KEY) if isinstance(extras, dict) else None
        if not isinstance(text, str):
            raise SapwoodError("it is a model, and not a sketch that Sapwood saved")
        try:
            return parse_sketch(text)
        except SettingError as error:
            raise SapwoodError(str(error)) from None  # the fault is the file's, and not an argument's


def write_sketch(sketch: Sketch, path: Path) -> None:
    """A .gltf has its buffer embedded, so either form is a single file."""
    gltf, buffer = _as_gltf(sketch)
    if path.suffix.lower() == ".gltf":
        if buffer:
            gltf["buffers"][0]["uri"] = "data:application/octet-stream;base64," + base64.b64encode(buffer).decode()
        data = json.dumps(gltf, indent=1).encode()
    else:
        data = _as_glb(gltf, buffer)
    with atomic_write(path) as file:
        file.write(data)


def _as_gltf(sketch: Sketch) -> tuple[dict[str, Any], bytes]:
    tables: dict[str, list[Any]] = {name: [] for name in ("nodes", "meshes", "materials", "accessors", "bufferViews")}
    buffer = b""
    for number, figure in enumerate(sketch.figures):
        points = np.array([wall_triangles(wall.start, wall.end) for wall in figure.walls], "<f4").reshape(-1, 3)
        view = {"buffer": 0, "byteOffset": len(buffer), "byteLength": points.nbytes, "target": _ARRAY_BUFFER}
        buffer += points.tobytes()
        accessor = {"bufferView": number, "componentType": _FLOAT, "count": len(points), "type": "VEC3"}
        bounds = {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
        color = [(channel / 255) ** _GAMMA for channel in bytes.fromhex(figure.color)]
        finish = {"baseColorFactor": [*color, 1.0], "metallicFactor": 0.0}
        tables["bufferViews"].append(view)
        tables["accessors"].append(accessor | bounds)
        tables["materials"].append({"name": figure.name, "doubleSided": True, "pbrMetallicRoughness": finish})
        tables["meshes"].append({"primitives": [{"attributes": {"POSITION": number}, "material": number}]})
        tables["nodes"].append({"name": figure.name, "mesh": number})
    tables["nodes"].append(_eye_node(sketch))
    tables["buffers"] = [{"byteLength": len(buffer)}] if buffer else []
    gltf = {
        "asset": {"version": "2.0", "generator": "Sapwood", "extras": {EXTRAS_KEY: sketch.text}},
        "scene": 0,
        "scenes": [{"nodes": list(range(len(tables["nodes"])))}],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.9, "znear": 0.05}}],
    }
    return gltf | {name: rows for name, rows in tables.items() if rows}, buffer  # glTF forbids empty lists


def _eye_node(sketch: Sketch) -> dict[str, Any]:
    """A glTF camera looks along -z, which is up the plan, until it is turned about the vertical."""
    across, up = np.subtract(sketch.eye[1], sketch.eye[0])
    half_turn = np.arctan2(-across, up) / 2
    rotation = [0.0, float(np.sin(half_turn)), 0.0, float(np.cos(half_turn))]
    position = in_world(sketch.eye[0], EYE_HEIGHT).tolist()
    return {"name": "eye", "camera": 0, "translation": position, "rotation": rotation}


def _as_glb(gltf: dict[str, Any], buffer: bytes) -> bytes:
    text = json.dumps(gltf).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    if buffer:
        chunks += struct.pack("<I4s", len(buffer), b"BIN\0") + buffer
    header_size = 12
    return struct.pack("<4sII", b"glTF", 2, header_size + len(chunks)) + chunks

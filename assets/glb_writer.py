"""Writes glTF files, for the demo scene and for the tests."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array

_COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class GlbWriter:
    """`json` is the document so far, free to edit, and `data` its one buffer."""

    def __init__(self) -> None:
        self.json: dict[str, Any] = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}
        self.data = b""

    def add(self, collection: str, **fields: Any) -> int:
        entries: list[Any] = self.json.setdefault(collection, [])
        entries.append(fields)
        return len(entries) - 1

    def view(self, data: bytes, **fields: Any) -> int:
        start = len(self.data)
        self.data += data + b"\0" * (-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **fields)

    def accessor(self, values: ArrayLike, dtype: str = "float32", **fields: Any) -> int:
        rows: Array = np.asarray(values).astype(dtype)
        rows = rows.reshape(len(rows), -1)
        bounds = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()} if np.isfinite(rows).all() else {}
        layout = {"componentType": _COMPONENTS[dtype], "count": len(rows), "type": _TYPES[rows.shape[1]]}
        return self.add("accessors", bufferView=self.view(rows.tobytes()), **layout | bounds | fields)

    def node(self, parent: int | None = None, **fields: Any) -> int:
        number = self.add("nodes", **fields)
        holder, key = (self.json["scenes"][0], "nodes") if parent is None else (self.json["nodes"][parent], "children")
        holder.setdefault(key, []).append(number)
        return number

    def text(self, **buffer: Any) -> bytes:
        whole = self.json | {"buffers": [{"byteLength": len(self.data), **buffer}]} if self.data else self.json
        return json.dumps(whole, separators=(",", ":"), default=lambda value: value.tolist()).encode()

    def save(self, path: Path) -> Path:
        text = self.text()
        chunks = [(b"JSON", text.ljust(len(text) + -len(text) % 4)), (b"BIN\0", self.data)]
        body = b"".join(struct.pack("<I", len(content)) + kind + content for kind, content in chunks if content)
        path.write_bytes(b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body)
        return path

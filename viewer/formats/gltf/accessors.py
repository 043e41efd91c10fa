"""Buffers, buffer views and accessors, as NumPy arrays."""

from pathlib import Path

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.formats.gltf import limits, schema
from viewer.formats.gltf.decoders import decode_meshopt
from viewer.formats.gltf.faults import Faults
from viewer.formats.gltf.schema_base import lookup
from viewer.formats.gltf.uris import read_uri

COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_DTYPES = {code: np.dtype(name) for code, name in COMPONENTS.items()}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}  # nothing drawn uses the padded MAT2 and MAT3


class Source:
    """One file being read: its JSON, its bytes, and the faults found so far. `where` is always a JSON path."""

    def __init__(self, gltf: schema.Gltf, binary: memoryview | None, folder: Path) -> None:
        self.gltf = gltf
        self.folder = folder
        self.faults = Faults()
        self.budget = limits.Budget()
        self._binary = binary
        self._buffers: dict[int, memoryview] = {}
        self._unreadable: dict[int, SapwoodError] = {}  # buffers, so that each is tried only once
        self._unpacked: dict[int, memoryview] = {}

    def view(self, index: int, where: str) -> memoryview:
        """The bytes of a buffer view, decompressed if they need it."""
        view = lookup(self.gltf.buffer_views, index, where)
        packed = view.extensions.ext_meshopt or view.extensions.khr_meshopt
        if not packed:
            return self._slice(view, index)
        if index not in self._unpacked:
            self.budget.spend(packed.count * packed.byte_stride, f"bufferViews[{index}]")
            self._unpacked[index] = decode_meshopt(self._slice(packed, index), packed, f"bufferViews[{index}]")
        return self._unpacked[index]

    def raw(self, index: int, widths: tuple[int, ...], where: str) -> Array:
        """An accessor's elements as they are stored, (count, width). It may be a view of the file's bytes."""
        accessor = lookup(self.gltf.accessors, index, where)
        width = WIDTHS.get(accessor.type, 0)
        if width not in widths:
            raise SapwoodError(f"{where}: accessors[{index}] is a {accessor.type}, which does not fit here")
        here = f"accessors[{index}]"
        dtype = component_type(accessor.component_type, here)
        if accessor.buffer_view is None:
            limits.check(accessor.count, limits.VERTICES, f"{here}.count")
            self.budget.spend(accessor.count * width * 4, here)
            values = np.zeros((accessor.count, width), dtype)
        else:
            values = self._elements(accessor.buffer_view, accessor.byte_offset, accessor.count, width, dtype, here)
        return self._patched(values, accessor.sparse, f"{here}.sparse") if accessor.sparse else values

    def floats(self, index: int, widths: tuple[int, ...], where: str) -> Array:
        """An accessor's elements as float32, with normalised integers scaled as glTF defines."""
        values = self.raw(index, widths, where)
        return self.as_floats(values, lookup(self.gltf.accessors, index, where).normalized, where)

    def as_floats(self, values: Array, normalized: bool, where: str) -> Array:
        if values.dtype.kind == "f":
            return values
        self.budget.spend(values.size * 4, where)
        floats = values.astype(np.float32)
        return np.maximum(floats / np.iinfo(values.dtype).max, -1) if normalized else floats

    def _elements(self, index: int, offset: int, count: int, width: int, dtype: np.dtype, where: str) -> Array:
        if not count:
            return np.empty((0, width), dtype)
        data = self.view(index, f"{where}.bufferView")
        size = width * dtype.itemsize
        stride = lookup(self.gltf.buffer_views, index, where).byte_stride or size
        if stride < size:
            raise SapwoodError(f"bufferViews[{index}].byteStride: {stride} is less than the {size} bytes of {where}")
        needed = offset + stride * (count - 1) + size
        if needed > len(data):
            raise SapwoodError(
                f"{where}.count: {count:,} elements need {needed:,} bytes, and bufferViews[{index}] has {len(data):,}"
            )
        return np.ndarray((count, width), dtype, data, offset, (stride, dtype.itemsize))

    def _patched(self, values: Array, sparse: schema.Sparse, where: str) -> Array:
        """A copy of the values, with a sparse accessor's replacements."""
        indices = sparse.indices
        replacements = sparse.values
        width = values.shape[1]
        dtype = component_type(indices.component_type, f"{where}.indices")
        rows = self._elements(indices.buffer_view, indices.byte_offset, sparse.count, 1, dtype, where)[:, 0]
        if dtype.kind != "u" or (rows >= len(values)).any():
            raise SapwoodError(f"{where}.indices: an index is out of range; there are {len(values):,} elements")
        self.budget.spend(values.nbytes, where)
        patched = values.copy()
        patched[rows] = self._elements(
            replacements.buffer_view, replacements.byte_offset, sparse.count, width, values.dtype, where
        )
        return patched

    def _slice(self, view: schema.BufferView | schema.Meshopt, index: int) -> memoryview:
        if view.buffer in self._unreadable:
            raise self._unreadable[view.buffer].with_traceback(None)
        if view.buffer not in self._buffers:
            try:
                self._buffers[view.buffer] = self._read_buffer(view.buffer, f"bufferViews[{index}].buffer")
            except SapwoodError as error:
                self._unreadable[view.buffer] = error
                raise
        data = self._buffers[view.buffer]
        end = view.byte_offset + view.byte_length
        if end > len(data):
            truncated = end <= lookup(self.gltf.buffers, view.buffer, f"bufferViews[{index}]").byte_length
            raise SapwoodError(
                f"bufferViews[{index}] ends at byte {end:,}, but buffers[{view.buffer}] "
                f"{'is truncated at' if truncated else 'has only'} {len(data):,}"
            )
        return data[view.byte_offset : end]

    def _read_buffer(self, index: int, where: str) -> memoryview:
        buffer = lookup(self.gltf.buffers, index, where)
        if buffer.uri:
            limits.check(buffer.byte_length, limits.FILE_BYTES, f"buffers[{index}].byteLength")
            data = read_uri(buffer.uri, self.folder, f"buffers[{index}].uri")
            self.budget.spend(len(data), f"buffers[{index}]")
            return data
        if self._binary is None:
            raise SapwoodError(f"buffers[{index}] has no uri, and the file has no binary chunk")
        return self._binary


def component_type(code: int, where: str) -> np.dtype:
    if code not in _DTYPES:
        raise SapwoodError(f"{where}.componentType: {code} is not a glTF component type")
    return _DTYPES[code]

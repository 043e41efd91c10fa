"""The elements of a PLY file, binary or text, as arrays.

trimesh's reader is of no use here, because it refuses a binary file that mixes triangles with other polygons.
"""

import re
import struct
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.base.errors import SapwoodError

#: Each type has two names. The codes mean the same to NumPy and to `struct`.
_TYPE_CODES = {
    "char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I", "float": "f", "double": "d",
    "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I", "float32": "f", "float64": "d",
}  # fmt: skip
_CUT_SHORT = "it is cut short or damaged: it does not have the elements that its header lists"


class Property(NamedTuple):
    name: str
    code: str
    length_code: str | None  #: Only a list has a length.


class Column(NamedTuple):
    """A property's values for all the rows, end to end, and how many each row has."""

    values: Array
    lengths: Array


def read_elements(data: memoryview) -> dict[str, dict[str, Column]]:
    """The columns of each element, by name."""
    header = re.match(rb"ply\s.*?\bend_header[ \t]*(?:\r?\n|\r|\Z)", data, re.DOTALL)
    if not header:
        raise SapwoodError("it has no PLY header")
    text = header[0].decode("latin-1")
    body = _Body(data[header.end() :], text)
    elements = {}
    for section in re.split(r"(?m)^\s*element\s+", text)[1:]:
        name, count = section.split()[:2]
        declared = re.findall(r"(?m)^\s*property\s+(?:list\s+(\w+)\s+)?(\w+)\s+(\S+)", section)
        properties = [Property(key, _TYPE_CODES[kind], _TYPE_CODES.get(length)) for length, kind, key in declared]
        elements[name] = body.read(properties, int(count)) if properties and int(count) > 0 else {}
        if {"vertex", "face"} <= elements.keys():
            break
    return elements


class _Body:
    """What follows the header. Text is first turned into binary data in which every number is a double."""

    def __init__(self, data: memoryview, header: str) -> None:
        self._is_text = bool(re.search(r"(?m)^\s*format\s+ascii", header))
        self._byte_order = ">" if re.search(r"(?m)^\s*format\s+binary_big", header) else "<"
        self._data = np.array(bytes(data).split(), "<f8").tobytes() if self._is_text else data
        self._offset = 0

    def read(self, properties: list[Property], count: int) -> dict[str, Column]:
        """The next element. Usually all its rows are laid out like the first, and need not be walked one by one."""
        start = self._offset
        if count > len(self._data) - start:
            raise SapwoodError(_CUT_SHORT)
        first_row = self._walk(properties, 1)
        row_bytes = self._offset - start
        rows = start + row_bytes * np.arange(count)
        self._offset = start + row_bytes * count
        places = [(rows + (at[0] - start), np.broadcast_to(lengths, count)) for at, lengths in first_row]
        if self._offset > len(self._data) or not all(map(self._has_lengths, properties, places)):
            self._offset = start
            places = self._walk(properties, count)
        return {each.name: self._column(each, *place) for each, place in zip(properties, places, strict=True)}

    def _stored(self, code: str) -> str:
        return self._byte_order + ("d" if self._is_text else code)

    def _walk(self, properties: list[Property], count: int) -> list[tuple[Array, Array]]:
        """For each property, where its values start in each of the next rows, and how many there are."""
        sizes = [struct.calcsize(self._stored(each.code)) for each in properties]
        prefixes = [struct.Struct(self._stored(each.length_code)) if each.length_code else None for each in properties]
        layout = list(zip(sizes, prefixes, strict=True))
        found = []
        for _ in range(count):
            for size, prefix in layout:
                length = 1
                if prefix and self._offset + prefix.size <= len(self._data):
                    length = int(prefix.unpack_from(self._data, self._offset)[0])
                self._offset += prefix.size if prefix else 0
                found += [self._offset, length]
                self._offset += size * length
                if length < 0 or self._offset > len(self._data):
                    raise SapwoodError(_CUT_SHORT)
        table = np.array(found, np.int64).reshape(count, len(properties), 2)
        return [(starts, lengths) for starts, lengths in table.transpose(1, 2, 0)]

    def _has_lengths(self, declared: Property, place: tuple[Array, Array]) -> bool:
        if not declared.length_code:
            return True
        starts, lengths = place
        stored = self._stored(declared.length_code)
        return bool((self._numbers_at(starts - struct.calcsize(stored), stored) == lengths).all())

    def _column(self, declared: Property, starts: Array, lengths: Array) -> Column:
        stored = self._stored(declared.code)
        if declared.length_code:
            starts = np.repeat(starts, lengths) + struct.calcsize(stored) * ranges(np.zeros_like(lengths), lengths)
        values = self._numbers_at(starts, stored)
        is_integer = declared.code not in "fd"
        with np.errstate(invalid="ignore"):
            return Column(values.astype(np.int64 if is_integer else float), lengths)

    def _numbers_at(self, offsets: Array, stored: str) -> Array:
        """The numbers that start at these bytes, which need not be aligned."""
        count = len(self._data) - struct.calcsize(stored) + 1
        at_every_byte: Array = np.ndarray(max(count, 0), stored, self._data, strides=(1,))
        return at_every_byte[offsets]

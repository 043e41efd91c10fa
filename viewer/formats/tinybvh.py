"""The files of tinybvh: the trees that its classes save, and the bare triangle meshes that its examples come with.

A tree's file has a header word, the number of triangles, a dump of the C++ object, and then the tree's arrays. The
dump's size and the places of its fields depend on the version and the compiler, so both are worked out from the file.
"""

from enum import Enum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.formats.tinybvh_wide import (
    CACHE_LINE_BYTES,
    FLOAT4_BYTES,
    WideTree,
    decode_compressed,
    decode_cpu_layout,
    decode_gpu_layout,
)
from viewer.trees.io.npz import MAX_BYTES


class _Layout(Enum):
    BINARY = "BVH"  # BVH_SoA saves the binary tree that it was made from
    WIDE_4 = "BVH4_CPU"
    WIDE_8 = "BVH8_CPU"
    GPU_4 = "BVH4_GPU"
    COMPRESSED = "BVH8_CWBVH"


class _Version(NamedTuple):
    layouts: dict[int, _Layout]  # by the header's top byte
    words_to_used_blocks: int  # in a BVH8_CWBVH, from its field `layout` to its field `usedBlocks`


_VERSION_1_6 = _Version({1: _Layout.BINARY, 7: _Layout.WIDE_4, 10: _Layout.COMPRESSED, 11: _Layout.WIDE_8}, 25)
_SINCE_1_8 = _Version(
    {1: _Layout.BINARY, 5: _Layout.WIDE_4, 6: _Layout.GPU_4, 7: _Layout.COMPRESSED, 8: _Layout.WIDE_8}, 23
)
#: The header's second byte from the top was the major version or zero, and now has the sizes of two types.
_SINGLE_PRECISION = 0x44
_DOUBLE_PRECISION = 0x88
_VERSIONS = {0x00: _VERSION_1_6, 0x01: _VERSION_1_6, _SINGLE_PRECISION: _SINCE_1_8}
_LAST_LAYOUT = 12
_FIRST_CACHE_WITH_MESH = 19200  # the header's low half in version 1.9.2
_WORDS_TO_GPU_USED_BLOCKS = 21  # in a BVH4_GPU, from its field `layout` to its field `usedBlocks`

_NODE = np.dtype([("low", "<f4", 3), ("left_or_first", "<u4"), ("high", "<f4", 3), ("count", "<u4")])
_TRIANGLE_COUNT = 1  # the word that has it
_FIRST_FIELD_TO_SEARCH = 7  # the words before it are flags, with padding that may hold anything
_LARGEST_DUMP_WORDS = 1024
_COMPRESSED_NODE_FLOAT4S = 5
#: A mesh is a count of triangles, and then three vertices of four float32 for each.
_BYTES_A_TRIANGLE = 48
_UNREADABLE = "it is cut short, or from a version of tinybvh that saves differently from 1.6, 1.8 and 1.9"


class _Fields(NamedTuple):
    """The run of fields that every version has. `at` is the word where it starts."""

    at: int
    used_nodes: int
    triangle_count: int
    index_count: int


def is_tree(path: Path) -> bool:
    words = _first_words(path, _LARGEST_DUMP_WORDS)
    if not words or is_mesh(path):
        return False
    layout, version = divmod(words[0] >> 16, 256)
    if not (1 <= layout <= _LAST_LAYOUT and version in (*_VERSIONS, _DOUBLE_PRECISION)):
        return False
    return version == _DOUBLE_PRECISION or _find_fields(words) is not None


def is_mesh(path: Path) -> bool:
    return _triangles_in(path) is not None


def read_mesh(path: Path) -> Array:
    if not is_mesh(path):
        raise SapwoodError(f"{path.name} is not a tinybvh mesh: its size does not fit its count of triangles")
    return np.fromfile(path, "<f4", offset=4).reshape(-1, 3, 4)[:, :, :3]


def read_tree(path: Path, triangles: Array | None = None) -> dict[str, Array]:
    """The arrays of `Tree.from_arrays`. Triangles that are neither given nor in the file are looked for beside it."""
    if path.stat().st_size > MAX_BYTES:
        raise SapwoodError(f"its arrays are past the limit of {MAX_BYTES:,} bytes")
    words = np.fromfile(path, "<u4")
    head = words[:_LARGEST_DUMP_WORDS].tolist()
    version, layout = _version_and_layout(head)
    fields = _find_fields(head)
    if fields is None:
        raise SapwoodError(_UNREADABLE)

    if layout is _Layout.BINARY:
        arrays = _read_binary(words, fields)
        if triangles is None:
            triangles = arrays["triangles"] if "triangles" in arrays else read_mesh(mesh_beside(path))
    else:
        if layout is _Layout.COMPRESSED:
            wide = _read_compressed(words, fields, version)
        elif layout is _Layout.GPU_4:
            wide = _read_gpu_layout(words, fields)
        else:
            wide = _read_cpu_layout(words, fields, width=4 if layout is _Layout.WIDE_4 else 8)
        arrays = wide.arrays
        if triangles is None:
            triangles = _mesh_of_wide_tree(path, wide, fields.triangle_count)

    if len(triangles) != fields.triangle_count:
        raise SapwoodError(
            f"it was built over {fields.triangle_count:,} triangles, and the mesh has {len(triangles):,}"
        )
    return arrays | {"triangles": triangles}


def _version_and_layout(head: list[int]) -> tuple[_Version, _Layout]:
    layout_byte, version_byte = divmod(head[0] >> 16, 256) if head else (0, 0)
    if version_byte == _DOUBLE_PRECISION:
        raise SapwoodError("tinybvh's trees in double precision are not read")
    version = _VERSIONS.get(version_byte)
    if version is None or layout_byte not in version.layouts:
        raise SapwoodError("not a tree that tinybvh's BVH, BVH_SoA, BVH4_CPU, BVH4_GPU, BVH8_CPU or BVH8_CWBVH saved")
    return version, version.layouts[layout_byte]


def _find_fields(head: list[int]) -> _Fields | None:
    """The object repeats the header's layout, and three words later the number of triangles."""
    for at in range(_FIRST_FIELD_TO_SEARCH, len(head) - 4):
        layout, _allocated_nodes, used_nodes, triangle_count, index_count = head[at : at + 5]
        if layout == head[0] >> 24 and triangle_count == head[_TRIANGLE_COUNT]:
            return _Fields(at, used_nodes, triangle_count, index_count)
    return None


def _read_binary(words: Array, fields: _Fields) -> dict[str, Array]:
    """The nodes and then the indices are found by counting back from their end. The mesh may follow them."""
    tree_words = _NODE.itemsize // 4 * fields.used_nodes + fields.index_count
    end = _start_of_saved_mesh(words, fields, tree_words)
    nodes_at = end - tree_words
    indices_at = end - fields.index_count
    if not (fields.used_nodes and fields.at < nodes_at <= _LARGEST_DUMP_WORDS):
        raise SapwoodError(_UNREADABLE)
    nodes = words[nodes_at:indices_at].view(_NODE)
    is_leaf = nodes["count"] > 0
    link = nodes["left_or_first"].astype(np.int64)
    arrays = {
        "bounds": np.stack([nodes["low"], nodes["high"]], axis=1),
        "children": np.where(is_leaf[:, None], -1, link[:, None] + (0, 1)),
        "first": np.where(is_leaf, link, 0),
        "count": nodes["count"],
        "items": words[indices_at:end],
        "memory_bytes": np.array(words[nodes_at:end].nbytes),
    }
    if words[end:].any():
        arrays["triangles"] = _saved_mesh(words[end:], fields.triangle_count)
    return arrays


def _start_of_saved_mesh(words: Array, fields: _Fields, tree_words: int) -> int:
    """The mesh is a count of vertices, a count of indices, the vertices as float4s and the indices.

    Both counts are zero if it was left out. Older versions have no such part, and then this is the end of the file.
    """
    always_has_counts = words[0] >> 16 & 0xFF == _SINGLE_PRECISION and words[0] & 0xFFFF >= _FIRST_CACHE_WITH_MESH
    for start in range(fields.at + tree_words, min(_LARGEST_DUMP_WORDS + tree_words, len(words) - 1)):
        vertex_count, index_count = words[start : start + 2].tolist()
        fills_the_file = start + 2 + 4 * vertex_count + index_count == len(words)
        is_whole = index_count == 3 * fields.triangle_count or (index_count, vertex_count // 3) == (
            0,
            fields.triangle_count,
        )
        is_left_out = always_has_counts and vertex_count == index_count == 0
        if fills_the_file and (is_whole or is_left_out):
            return start
    if always_has_counts:
        raise SapwoodError(_UNREADABLE)
    return len(words)


def _saved_mesh(words: Array, triangle_count: int) -> Array:
    indices_at = 2 + 4 * int(words[0])
    vertices = words[2:indices_at].view("<f4").reshape(-1, 4)[:, :3]
    indices = words[indices_at:]
    if not len(indices):
        return vertices[: 3 * triangle_count].reshape(-1, 3, 3)
    if indices.max() >= len(vertices):
        raise SapwoodError("it is damaged: its mesh refers to a vertex that it does not have")
    return vertices[indices].reshape(-1, 3, 3)


def _read_cpu_layout(words: Array, fields: _Fields, width: int) -> WideTree:
    """The object ends with the number of cache lines that follow it, and perhaps a word of padding."""
    errors = []
    for end in range(fields.at, min(len(words), _LARGEST_DUMP_WORDS)):
        lines, spare = divmod(words[end:].nbytes, CACHE_LINE_BYTES)
        if spare or lines not in words[end - 2 : end].tolist():
            continue
        try:
            wide = decode_cpu_layout(words[end:], width)
        except SapwoodError as error:
            errors.append(error)  # in a small tree, an earlier field may have that value by chance
            continue
        wide.arrays["memory_bytes"] = np.array(words[end:].nbytes)
        return wide
    raise errors[0] if errors else SapwoodError(_UNREADABLE)


def _read_gpu_layout(words: Array, fields: _Fields) -> WideTree:
    """The object says how many float4s follow it."""
    used_blocks_at = fields.at + _WORDS_TO_GPU_USED_BLOCKS
    end = len(words) - 4 * int(words[used_blocks_at : used_blocks_at + 1].sum())
    if not used_blocks_at < end <= min(_LARGEST_DUMP_WORDS, len(words) - 1):
        raise SapwoodError(_UNREADABLE)
    wide = decode_gpu_layout(words[end:])
    if wide.arrays["items"].max(initial=0) >= fields.triangle_count:
        raise SapwoodError("it is damaged, or was saved with BVH4_GPU_COMPRESSED_TRIS, which is not read")
    wide.arrays["memory_bytes"] = np.array(words[end:].nbytes)
    return wide


def _read_compressed(words: Array, fields: _Fields, version: _Version) -> WideTree:
    """The nodes come first. Version 1.6 then has four float4s for each index; later ones say how many they have."""
    used_blocks_at = fields.at + version.words_to_used_blocks
    node_float4s = int(words[used_blocks_at : used_blocks_at + 1].sum())
    if not node_float4s or node_float4s % _COMPRESSED_NODE_FLOAT4S:
        raise SapwoodError(_UNREADABLE)
    for end in range(used_blocks_at, min(len(words), _LARGEST_DUMP_WORDS)):
        triangles_at = end + 4 * node_float4s
        float4s, spare = divmod(words[triangles_at:].nbytes, FLOAT4_BYTES)
        stated = [4 * fields.index_count] if version is _VERSION_1_6 else words[end - 3 : end].tolist()
        if float4s and not spare and float4s in stated:
            wide = decode_compressed(words[end:triangles_at], words[triangles_at:])
            if wide.arrays["items"].max(initial=0) >= fields.triangle_count:
                raise SapwoodError("it is damaged, or was saved with CWBVH_COMPRESSED_TRIS, which is not read")
            wide.arrays["memory_bytes"] = np.array(
                words[end:triangles_at].nbytes + _BYTES_A_TRIANGLE * len(wide.corners)
            )
            return wide
    raise SapwoodError(_UNREADABLE)


def _mesh_of_wide_tree(path: Path, wide: WideTree, triangle_count: int) -> Array:
    """Leaves hold a triangle as a vertex and two edges. That rounds it, so a mesh beside the file is better."""
    try:
        return read_mesh(mesh_beside(path))
    except SapwoodError:
        numbers, places = np.unique(wide.arrays["items"], return_index=True)
        if len(numbers) != triangle_count or (numbers >= triangle_count).any():
            raise  # the leaves lack some, which only the real mesh can show
        return wide.corners[places]


def mesh_beside(path: Path) -> Path:
    """The mesh of the same name, or else the only one in the folder with the right number of triangles."""
    count = int(np.fromfile(path, "<u4", 2)[_TRIANGLE_COUNT])
    meshes = [each for each in sorted(path.parent.glob("*.bin")) if _triangles_in(each) == count]
    meshes = [each for each in meshes if path.stem in (each.stem, each.name)] or meshes
    if len(meshes) != 1:
        found = "several" if meshes else "no"
        raise SapwoodError(f"{found} meshes of {count:,} triangles lie beside it; name its mesh {path.stem}.bin")
    return meshes[0]


def _first_words(path: Path, count: int) -> list[int]:
    """Empty for a file that cannot be read. The reader that is tried next says why."""
    try:
        return list(np.fromfile(path, "<u4", count).tolist()) if path.is_file() else []
    except (OSError, ValueError):
        return []


def _triangles_in(path: Path) -> int | None:
    count = _first_words(path, 1)
    return count[0] if count and path.stat().st_size == 4 + _BYTES_A_TRIANGLE * count[0] else None

"""The files of tinybvh: a tree from `BVH::Save`, and the bare triangle meshes that its examples come with."""

from pathlib import Path

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError

_NODE = np.dtype([("low", "<f4", 3), ("left_or_first", "<u4"), ("high", "<f4", 3), ("count", "<u4")])
# The places of some 32-bit words in a tree's file. After the first two comes a dump of the C++ object, whose size
# depends on how it was compiled. So the nodes and then the indices are found by counting back from the end.
_HEADER = 0
_TRIANGLE_COUNT = 1
_NODE_COUNT = 12
_INDEX_COUNT = 14
_WORDS_READ = 15
_LARGEST_DUMP = 4096
#: The header's top byte is the layout of the nodes, and the next is the major version.
_LAYOUT_AND_MAJOR = (0x0100, 0x0101)
_BINARY_LAYOUT = 1
#: A mesh is a count of triangles, and then three vertices of four float32 for each.
_BYTES_A_TRIANGLE = 48


def is_tree(path: Path) -> bool:
    words = _first_words(path, 1)
    return bool(words) and words[_HEADER] >> 16 in _LAYOUT_AND_MAJOR and not is_mesh(path)


def is_mesh(path: Path) -> bool:
    return _triangles_in(path) is not None


def read_mesh(path: Path) -> Array:
    if not is_mesh(path):
        raise SapwoodError(f"{path.name} is not a tinybvh mesh: its size does not fit its count of triangles")
    return np.fromfile(path, "<f4", offset=4).reshape(-1, 3, 4)[:, :, :3]


def read_tree(path: Path, triangles: Array | None = None) -> dict[str, Array]:
    """The arrays of `Tree.from_arrays`. The file holds no triangles, so unless given they are looked for beside it."""
    words = np.fromfile(path, "<u4", _WORDS_READ).tolist()
    if len(words) < _WORDS_READ or words[_HEADER] >> 24 != _BINARY_LAYOUT:
        raise SapwoodError("not a tree that tinybvh's BVH::Save wrote; its other layouts are not read")
    indices_at = path.stat().st_size - 4 * words[_INDEX_COUNT]
    nodes_at = indices_at - _NODE.itemsize * words[_NODE_COUNT]
    if not (words[_NODE_COUNT] and 4 * _WORDS_READ <= nodes_at <= _LARGEST_DUMP):
        raise SapwoodError("it is cut short, or from a version of tinybvh that saves differently from 1.6")
    if triangles is None:
        triangles = read_mesh(mesh_beside(path))
    if len(triangles) != words[_TRIANGLE_COUNT]:
        raise SapwoodError(
            f"it was built over {words[_TRIANGLE_COUNT]:,} triangles, and the mesh has {len(triangles):,}"
        )
    nodes = np.fromfile(path, _NODE, words[_NODE_COUNT], offset=nodes_at)
    is_leaf = nodes["count"] > 0
    link = nodes["left_or_first"].astype(np.int64)
    return {
        "triangles": triangles,
        "bounds": np.stack([nodes["low"], nodes["high"]], axis=1),
        "children": np.where(is_leaf[:, None], -1, link[:, None] + (0, 1)),
        "first": np.where(is_leaf, link, 0),
        "count": nodes["count"],
        "items": np.fromfile(path, "<u4", offset=indices_at),
    }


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

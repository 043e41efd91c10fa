"""Decodes tinybvh's wide layouts: BVH4_CPU, BVH8_CPU, BVH4_GPU and BVH8_CWBVH.

In each, a node has slots for its children, with their boxes, and a leaf is no more than a slot. Here every slot that is
in use becomes a node. They are numbered breadth first.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets, ranges
from viewer.base.errors import SapwoodError

CACHE_LINE_BYTES = 64
FLOAT4_BYTES = 16

_EMPTY_BIT = 1 << 31
_LEAF_BIT = 1 << 30
_BLOCK_BITS = (1 << 29) - 1
_FAR = np.float32(1e30)
#: A leaf of the CPU layouts has four lanes for each of nine coordinates, and then for the triangles' numbers.
_LEAF_LANES = 4
_LEAF_ROWS = 10

#: A child's box is the origin plus so many steps. A leaf's link has its top bit set, then 15 bits of triangle count
#: and 16 of offset from the node. Links count in float4s, and zero is an empty slot.
_GPU_NODE = np.dtype(
    [
        ("origin", "<f4", 3),
        ("low_x", "u1", 4),
        ("step", "<f4", 3),
        ("high_x", "u1", 4),
        ("y_and_z", "u1", (2, 2, 4)),  # by axis, side and slot
        ("links", "<u4", 4),
    ]
)

#: The node of Ylitie, Karras and Laine, "Efficient Incoherent Ray Traversal on GPUs Through Compressed Wide BVHs".
_COMPRESSED_NODE = np.dtype(
    [
        ("origin", "<f4", 3),
        ("exponents", "u1", 3),
        ("inner_mask", "u1"),
        ("first_child", "<u4"),
        ("first_triangle", "<u4"),  # counted in float4s
        ("meta", "u1", 8),  # three bits of triangle count in unary, and five of offset
        ("quantized", "u1", (2, 3, 8)),
    ]
)
_FLOAT4S_A_TRIANGLE = 3
_MOST_IN_COMPRESSED_LEAF = 3
_EXPONENT_BIAS = 127


class _Slots(NamedTuple):
    """The slots of some nodes. Each array starts with the axes (node, slot), or with (leaf) where it is of leaves."""

    boxes: Array
    is_inner: Array
    is_leaf: Array
    address: Array  # of an inner child
    leaf_counts: Array
    items: Array  # of all the leaves in turn
    corners: Array  # (items, 3, 3)


class WideTree(NamedTuple):
    arrays: dict[str, Array]  # those of `Tree.from_arrays`, without the triangles
    corners: Array  # the copy of each item's triangle that its leaf holds


def decode_cpu_layout(words: Array, width: int) -> WideTree:
    """Nodes and leaves share one array of cache lines."""
    words_a_line = CACHE_LINE_BYTES // 4

    def rows_at(lines: Array, rows: int, lanes: int) -> Array:
        places = lines[:, None].astype(np.int64) * words_a_line + np.arange(rows * lanes)
        return _take(words, places).reshape(-1, rows, lanes)

    def read_slots(lines: Array) -> _Slots:
        nodes = rows_at(lines, 7, width)  # the least and the greatest x, y and z, and then the links
        boxes = nodes[:, :6].view("<f4").reshape(-1, 3, 2, width).transpose(0, 3, 2, 1)
        link = nodes[:, 6]
        address = link & _BLOCK_BITS
        # Since version 1.8, a spare slot of a BVH8_CPU links to a blank leaf, and has a box that no ray can enter.
        is_blank = (boxes[:, :, 0, 0] == _FAR) & (boxes[:, :, 1, 0] == -_FAR)
        in_use = (link & _EMPTY_BIT == 0) & (address > 0) & ~is_blank
        is_leaf = in_use & (link & _LEAF_BIT > 0)

        leaves = rows_at(address[is_leaf], _LEAF_ROWS, _LEAF_LANES).transpose(0, 2, 1)
        numbers = leaves[:, :, 9]
        # Spare lanes repeat the last triangle.
        held = np.ones(numbers.shape, bool)
        held[:, 1:] = numbers[:, 1:] != numbers[:, :-1]
        vertex, edge1, edge2 = leaves[held][:, :9].view("<f4").reshape(-1, 3, 3).transpose(1, 0, 2)
        corners = _corners(vertex, edge1, edge2)
        return _Slots(boxes, in_use & ~is_leaf, is_leaf, address, held.sum(axis=1), numbers[held], corners)

    return _walk(read_slots, len(words) // words_a_line)


def decode_gpu_layout(words: Array) -> WideTree:
    """Nodes and triangles share one array of float4s. The boxes are the quantized ones."""
    float4s = words.reshape(-1, 4)

    def read_slots(addresses: Array) -> _Slots:
        rows = _take(float4s, addresses[:, None] + np.arange(_GPU_NODE.itemsize // FLOAT4_BYTES))
        nodes = rows.reshape(-1).view(_GPU_NODE)
        x_steps = np.stack([nodes["low_x"], nodes["high_x"]], axis=1)
        steps = np.concatenate([x_steps[:, None], nodes["y_and_z"]], axis=1).transpose(0, 3, 2, 1)
        boxes = nodes["origin"][:, None, None] + steps * nodes["step"][:, None, None].astype(float)

        links = nodes["links"].astype(np.int64)
        is_leaf = links >> 31 > 0
        counts = links[is_leaf] >> 16 & 0x7FFF
        if counts.sum() * _FLOAT4S_A_TRIANGLE > len(float4s):
            raise SapwoodError("it is damaged: its leaves have more triangles than it holds")
        starts = (addresses[:, None] + (links & 0xFFFF))[is_leaf]
        places = np.repeat(starts, counts) + _FLOAT4S_A_TRIANGLE * ranges(np.zeros_like(counts), counts)
        records = _take(float4s, places[:, None] + np.arange(_FLOAT4S_A_TRIANGLE))
        vertex, edge1, edge2 = records.view("<f4")[:, :, :3].transpose(1, 0, 2)
        is_inner = ~is_leaf & (links > 0)
        return _Slots(boxes, is_inner, is_leaf, links, counts, records[:, 0, 3], _corners(vertex, edge1, edge2))

    wide = _walk(read_slots, len(float4s))
    _clip_to_parents(wide.arrays["bounds"], wide.arrays["children"])
    return wide


def decode_compressed(node_words: Array, triangle_words: Array) -> WideTree:
    """The boxes are the quantized ones, which are those that a ray is tested against."""
    all_nodes = node_words.view(_COMPRESSED_NODE)
    float4s = triangle_words.reshape(-1, 4)
    # Version 1.6 stores signed exponents, and later ones add a bias. Read the wrong way, a scene's size is absurd.
    has_biased_exponents = (np.abs(all_nodes[0]["exponents"].astype(int) - _EXPONENT_BIAS) < 64).any()

    def read_slots(numbers: Array) -> _Slots:
        nodes = _take(all_nodes, numbers)
        exponents = nodes["exponents"].astype(int)
        exponents = exponents - _EXPONENT_BIAS if has_biased_exponents else exponents.astype(np.int8)
        steps = nodes["quantized"].transpose(0, 3, 1, 2)
        boxes = nodes["origin"][:, None, None] + steps * np.exp2(exponents.astype(float))[:, None, None]

        is_inner = np.unpackbits(nodes["inner_mask"][:, None], axis=1, bitorder="little").astype(bool)
        address = nodes["first_child"][:, None].astype(np.int64) + np.cumsum(is_inner, axis=1) - 1
        is_leaf = ~is_inner & (nodes["meta"] > 0)

        counts = np.bitwise_count(nodes["meta"] >> 5)[is_leaf]
        starts = nodes["first_triangle"][:, None] + _FLOAT4S_A_TRIANGLE * (nodes["meta"] & 31).astype(np.int64)
        lanes = np.arange(_MOST_IN_COMPRESSED_LEAF)
        places = (starts[is_leaf][:, None] + _FLOAT4S_A_TRIANGLE * lanes)[lanes < counts[:, None]]
        records = _take(float4s, places[:, None] + np.arange(_FLOAT4S_A_TRIANGLE))
        edge2, edge1, vertex = records.view("<f4")[:, :, :3].transpose(1, 0, 2)
        return _Slots(boxes, is_inner, is_leaf, address, counts, records[:, 2, 3], _corners(vertex, edge1, edge2))

    wide = _walk(read_slots, len(all_nodes))
    _clip_to_parents(wide.arrays["bounds"], wide.arrays["children"])
    return wide


def _clip_to_parents(bounds: Array, children: Array) -> None:
    """Each node rounds outwards on a grid of its own, so a child may reach past its parent. That is no fault."""
    level = np.array([0])
    while len(level):
        rows, slots = np.nonzero(children[level] >= 0)
        parents = level[rows]
        level = children[parents, slots]
        bounds[level] = bounds[level].clip(bounds[parents, :1], bounds[parents, 1:])


def _walk(read_slots: Callable[[Array], _Slots], address_count: int) -> WideTree:
    """Decode the tree a level at a time."""
    levels = []
    seen = np.zeros(address_count, bool)
    addresses = np.array([0])
    while len(addresses):
        if _take(seen, addresses).any() or len(np.unique(addresses)) < len(addresses):
            raise SapwoodError("it is damaged: two links lead to one node")
        seen[addresses] = True
        with np.errstate(all="ignore"):
            levels.append(read_slots(addresses))
        addresses = levels[-1].address[levels[-1].is_inner]
    slots = _Slots(*(np.concatenate(column) for column in zip(*levels, strict=True)))

    # Node 0 is the root, and the slots that are in use follow. The inner ones come in the order of the rows of `slots`.
    in_use = slots.is_inner | slots.is_leaf
    if not in_use[0].any():
        raise SapwoodError("it is damaged: its root has no children")
    numbers = np.cumsum(in_use).reshape(in_use.shape)
    node_count = 1 + int(in_use.sum())
    children = np.full((node_count, in_use.shape[1]), -1)
    children[np.append(0, numbers[slots.is_inner])] = np.where(in_use, numbers, -1)
    count = np.zeros(node_count, np.int64)
    count[numbers[slots.is_leaf]] = slots.leaf_counts

    below_root = slots.boxes[0, in_use[0]]
    root_box = [below_root[:, 0].min(axis=0), below_root[:, 1].max(axis=0)]
    bounds = np.concatenate([[root_box], slots.boxes[in_use]])
    arrays = {"bounds": bounds, "children": children, "first": offsets(count)[:-1], "count": count}
    return WideTree(arrays | {"items": slots.items}, slots.corners)


def _corners(vertex: Array, edge1: Array, edge2: Array) -> Array:
    return np.stack([vertex, vertex + edge1, vertex + edge2], axis=1)


def _take(table: Array, places: Array) -> Array:
    if (places >= len(table)).any():
        raise SapwoodError("it is damaged: a link leads out of the file")
    return table[places]

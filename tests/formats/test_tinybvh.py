"""tinybvh's layouts, written here field by field as its classes save them."""

import struct
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import viewer
from viewer.formats import tinybvh

FLAT = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], "<f4")
TRIANGLES = np.array([FLAT + (0, 0, z) for z in (4, 0, 2)], "<f4")
#: The root has a leaf with triangle 1, and an inner node whose only leaf has triangles 2 and 0.
LOWER = [[0, 0, 0], [1, 1, 0]]
UPPER = [[0, 0, 2], [1, 1, 4]]
#: For each version: the header's low bytes, the word of `layout`, and the layouts' numbers.
VERSIONS = {
    "1.6": (0x010607, 10, {"binary": 1, 4: 7, 8: 11, "compressed": 10}),
    "1.8": (0x4400B6, 24, {"binary": 1, 4: 5, 8: 8, "compressed": 7}),
    "1.9": (0x444B00, 26, {"binary": 1, 4: 5, 8: 8, "compressed": 7, "gpu": 6}),
}


def head(version, layout, used_nodes=0):
    low_bytes, at, layouts = VERSIONS[version]
    words = np.full(160, 0xCDCDCDCD, "<u4")
    words[:2] = layouts[layout] << 24 | low_bytes, 3
    words[at : at + 5] = layouts[layout], 99, used_nodes, 3, 3
    return words


def binary(version, mesh=bytes(8)):
    """Only version 1.9 goes on with a mesh, whose two counts are zero if it was left out."""
    nodes = [([[0, 0, 0], [1, 1, 4]], 2, 0), (LOWER, 0, 0), (LOWER, 0, 1), (UPPER, 1, 2)]
    body = b"".join(struct.pack("<3fI3fI", *box[0], link, *box[1], count) for box, link, count in nodes)
    return (
        head(version, "binary", 4).tobytes() + body + struct.pack("<3I", 1, 2, 0) + (mesh if version == "1.9" else b"")
    )


def cpu_layout(version, width):
    def node(boxes, links):
        rows = np.zeros((8, width), "<u4")
        rows[:6, : len(boxes)] = np.array(boxes, "<f4").transpose(2, 1, 0).reshape(6, -1).view("<u4")
        rows[6] = links + [1 << 31] * (width - len(links))
        if width == 8 and version != "1.6":  # spare slots link to a blank leaf at the end
            rows[:6, len(boxes) :] = np.array([[1e30], [-1e30]] * 3, "<f4").view("<u4")
            rows[6, len(boxes) :] = 1 << 30 | width + 6
        return rows.tobytes()

    def leaf(numbers):
        corners = TRIANGLES[numbers]
        corners[:, 1:] -= corners[:, :1]
        return corners.reshape(4, 9).T.tobytes() + struct.pack("<4I", *numbers) + bytes(32)

    lines = width // 2
    body = node([LOWER, UPPER], [1 << 30 | lines, lines + 3]) + leaf([1, 1, 1, 1])
    body += node([UPPER], [1 << 30 | 2 * lines + 3]) + leaf([2, 0, 0, 0]) + bytes(192)
    words = head(version, width)
    words[-2] = len(body) // 64
    return words.tobytes() + body


def compressed(version):
    def node(slots, inner_mask, first_triangle):
        meta = np.zeros(8, "u1")
        steps = np.zeros((2, 3, 8), "u1")
        for slot, (box, byte) in slots.items():
            meta[slot] = byte
            steps[:, :, slot] = np.array(box) * 32
        exponent = -5 & 255 if version == "1.6" else 122
        start = struct.pack("<3f4B2I", 0, 0, 0, *[exponent] * 3, inner_mask, 1, first_triangle)
        return start + meta.tobytes() + steps.tobytes()

    body = node({2: (LOWER, 1 << 5), 5: (UPPER, 1 << 5 | 29)}, 1 << 5, 0) + node({7: (UPPER, 3 << 5)}, 0, 3)
    for number in (1, 2, 0):
        a, b, c = TRIANGLES[number]
        body += struct.pack("<11fI", *(c - a), 0, *(b - a), 0, *a, number)
    words = head(version, "compressed")
    words[VERSIONS[version][1] + (25 if version == "1.6" else 23)] = 10
    words[-3] = 9
    return words.tobytes() + body + bytes(48 if version == "1.6" else 0)


def gpu_layout(version):
    def node(boxes, links):
        steps = np.zeros((2, 3, 4), "u1")
        steps[:, :, : len(boxes)] = np.array(boxes).transpose(1, 2, 0) * 32
        (low_x, low_y, low_z), (high_x, high_y, high_z) = steps
        start = struct.pack("<3f4B3f4B", 0, 0, 0, *low_x, *[1 / 32] * 3, *high_x)
        return start + struct.pack("<16B4I", *low_y, *high_y, *low_z, *high_z, *links, *[0] * (4 - len(links)))

    def triangle(number):
        a, b, c = TRIANGLES[number]
        return struct.pack("<3fI8f", *a, number, *(b - a), 0, *(c - a), 0)

    body = node([LOWER, UPPER], [1 << 31 | 1 << 16 | 4, 7]) + triangle(1)
    body += node([UPPER], [1 << 31 | 2 << 16 | 4]) + triangle(2) + triangle(0)
    words = head(version, "gpu")
    words[47] = len(body) // 16
    return words.tobytes() + body


def saved(version, layout):
    writers = {"binary": binary, "compressed": compressed, "gpu": gpu_layout}
    return writers[layout](version) if layout in writers else cpu_layout(version, layout)


@pytest.mark.parametrize(("version", "layout"), [(name, key) for name, row in VERSIONS.items() for key in row[2]])
def test_each_layout(version, layout):
    path = Path("cache")
    path.write_bytes(saved(version, layout))
    assert tinybvh.is_tree(path)
    arrays = tinybvh.read_tree(path, TRIANGLES if layout == "binary" else None)
    assert_array_equal(arrays["triangles"], TRIANGLES)
    is_leaf = arrays["count"] > 0
    assert arrays["bounds"][is_leaf].tolist() == [LOWER, UPPER]
    assert (arrays["count"][is_leaf].tolist(), arrays["items"].tolist()) == ([1, 2], [1, 2, 0])
    assert len(arrays["count"]) == 4
    assert not viewer.load_tree(path, TRIANGLES).validate()

    path.write_bytes(saved(version, layout)[:-600])
    with pytest.raises(viewer.SapwoodError, match="cut short"):
        viewer.load_tree(path, TRIANGLES)


@pytest.mark.parametrize("is_indexed", [False, True])
def test_a_binary_tree_may_carry_its_mesh(is_indexed):
    vertices = np.pad(TRIANGLES.reshape(9, 3), ((0, 0), (0, 1)))
    if is_indexed:
        mesh = struct.pack("<2I", 9, 9) + vertices[::-1].tobytes() + struct.pack("<9I", *range(8, -1, -1))
    else:
        mesh = struct.pack("<2I", 9, 0) + vertices.tobytes()
    Path("tree.bvh").write_bytes(binary("1.9", mesh))
    tree = viewer.load_tree("tree.bvh")
    assert_array_equal(tree.triangles, TRIANGLES)
    assert not tree.validate()
    assert tree.memory_bytes == 4 * 32 + 3 * 4

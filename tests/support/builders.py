"""A small BVH builder of any width, and tinybvh's files, for trees that come from elsewhere."""

from itertools import pairwise

import numpy as np


def plain_arrays(triangles, width=2, leaf_size=4):
    centres, items = triangles.mean(axis=1), np.arange(len(triangles))
    spans, bounds, children = [(0, len(items))], [], []
    for start, end in spans:
        mine = items[start:end]
        bounds.append([triangles[mine].min(axis=(0, 1)), triangles[mine].max(axis=(0, 1))])
        edges = np.unique(np.linspace(start, end, width + 1).astype(int)) if end - start > leaf_size else []
        items[start:end] = mine[np.argsort(centres[mine, np.ptp(centres[mine], axis=0).argmax()])]
        below = list(range(len(spans), len(spans) + max(len(edges) - 1, 0)))
        children.append(below + [-1] * (width - len(below)))
        spans += pairwise(edges)
    first, ends = np.array(spans).T
    children = np.array(children)
    count = np.where(children[:, 0] < 0, ends - first, 0)
    return {
        "triangles": triangles.copy(),
        "bounds": np.array(bounds),
        "children": children,
        "first": first,
        "count": count,
        "items": items,
    }


def write_tinybvh(arrays, path, dump_bytes=184):
    """As `BVH::Save` lays it out: node 1 is unused, and the indices have room to spare."""
    number = np.arange(len(arrays["first"])) + (np.arange(len(arrays["first"])) > 0)
    nodes = np.full((len(number) + 1, 8), 0xCDCDCDCD, "<u4")
    nodes[number, :3], nodes[number, 4:7] = arrays["bounds"].astype("<f4").view("<u4").transpose(1, 0, 2)
    nodes[number, 3] = np.where(arrays["count"] > 0, arrays["first"], number[arrays["children"][:, 0]])
    nodes[number, 7] = arrays["count"]
    indices = np.append(arrays["items"], [0xCDCDCDCD] * 5).astype("<u4")
    head = np.full(2 + dump_bytes // 4, 7, "<u4")
    head[[0, 1]] = 0x010000A6, len(arrays["triangles"])
    head[10:15] = 1, len(nodes), len(nodes), len(arrays["triangles"]), len(indices)
    path.write_bytes(head.tobytes() + nodes.tobytes() + indices.tobytes())


def write_tinybvh_mesh(triangles, path):
    padded = np.concatenate([triangles, np.ones((len(triangles), 3, 1))], axis=2).astype("<f4")
    path.write_bytes(np.array(len(triangles), "<u4").tobytes() + padded.tobytes())

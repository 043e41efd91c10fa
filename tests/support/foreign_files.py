"""Meshes, trees and rays, as other programs save them. Each function returns the bytes of a file."""

import struct

import numpy as np


def lines(pattern, table):
    """A line of text for each row, formatted many rows at a time."""
    blocks = np.array_split(table, len(table) // 50_000 + 1)
    return b"".join((pattern * len(block) % tuple(block.ravel().tolist())).encode() for block in blocks)


def obj(vertices, faces):
    """With a normal and texture coordinates for each vertex."""
    text = lines("v %.6f %.6f %.6f\n", vertices)
    text += lines("vt %.6f %.6f\n", vertices[:, :2])
    text += lines("vn %.4f %.4f %.4f\n", np.broadcast_to((0, 1, 0), vertices.shape))
    return text + lines("f" + " %d/%d/%d" * faces.shape[1] + "\n", np.repeat(faces + 1, 3, axis=1))


def _ply_header(form, vertices, faces):
    text = f"ply\nformat {form} 1.0\nelement vertex {len(vertices)}\n"
    text += "property float x\nproperty float y\nproperty float z\n"
    text += f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    return text.encode()


def text_ply(vertices, faces):
    sides = faces.shape[1]
    body = lines("%.6f %.6f %.6f\n", vertices) + lines(str(sides) + " %d" * sides + "\n", faces)
    return _ply_header("ascii", vertices, faces) + body


def binary_ply(vertices, faces):
    records = np.zeros(len(faces), [("sides", "u1"), ("corners", "<i4", faces.shape[1])])
    records["sides"] = faces.shape[1]
    records["corners"] = faces
    return _ply_header("binary_little_endian", vertices, faces) + vertices.astype("<f4").tobytes() + records.tobytes()


def text_stl(vertices, faces):
    facet = "facet normal 0 0 0\n outer loop\n" + "  vertex %e %e %e\n" * 3 + " endloop\nendfacet\n"
    return b"solid mesh\n" + lines(facet, vertices[faces].reshape(-1, 9)) + b"endsolid mesh\n"


def binary_stl(vertices, faces):
    records = np.zeros(len(faces), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("colour", "<u2")])
    records["corners"] = vertices[faces]
    return struct.pack("<80xI", len(faces)) + records.tobytes()


def plain_arrays(bvh):
    """The arrays of one of our BVHs, in the types that a tracer would have."""
    arrays = {name: getattr(bvh, name).astype(np.int32) for name in ("children", "first", "count", "items")}
    bounds = bvh.bounds + bvh.soup.origin
    return arrays | {"triangles": bvh.triangles.astype(np.float32), "bounds": bounds.astype(np.float32)}


def dump(arrays, instance_matrices=(), rays=None):
    """What sapwood.h writes for a binary BVH. `rays` has a row of an origin and a direction for each ray."""
    corners = arrays["triangles"].reshape(-1, 3).astype("<f4")
    children = arrays["children"]
    nodes = np.zeros((len(children), 14), "<u4")
    nodes[:, :6] = arrays["bounds"].reshape(-1, 6).view("<u4")
    nodes[:, 11:] = np.column_stack([arrays["first"], arrays["count"], (children >= 0).sum(axis=1)])
    ray_records = np.full((0 if rays is None else len(rays), 15), -1, "<i4")  # a field that is not set has every bit
    if rays is not None:
        ray_records[:, :9] = np.column_stack([rays, np.tile((0, np.inf, 0), (len(rays), 1))]).astype("<f4").view("<i4")
    tables = [
        struct.pack("<6I", 0, 0, len(corners), len(corners) // 3, len(nodes), len(arrays["items"])),
        corners.tobytes(),
        np.arange(len(corners), dtype="<u4").tobytes(),
        nodes.tobytes(),
        children[children >= 0].tobytes(),
        arrays["items"].tobytes(),
        b"".join(struct.pack("<I12f", 0, *matrix.ravel()) for matrix in instance_matrices),
        b"a name\0" * len(instance_matrices),
        ray_records.tobytes(),
    ]
    return b"".join([struct.pack("<8s11Q", b"SAPWOOD", 1, 0, *map(len, tables)), *tables])


def tinybvh(arrays):
    """What tinybvh 1.9's class BVH saves, with its mesh. The two children of a node lie side by side."""
    children = arrays["children"]
    is_inner = children[:, 0] >= 0
    order = np.append(0, children[is_inner])
    links = np.where(is_inner, 2 * np.cumsum(is_inner) - 1, arrays["first"])
    nodes = np.zeros((len(order), 2, 4), "<u4")
    nodes[:, :, :3] = arrays["bounds"][order].view("<u4")
    nodes[:, 0, 3] = links[order]
    nodes[:, 1, 3] = np.where(is_inner, 0, arrays["count"])[order]

    vertices = np.pad(arrays["triangles"].reshape(-1, 3), ((0, 0), (0, 1)))
    head = np.zeros(100, "<u4")
    head[:2] = 0x01444B00, len(vertices) // 3
    head[26:31] = 1, len(nodes), len(nodes), len(vertices) // 3, len(arrays["items"])
    parts = [head, nodes, arrays["items"], np.array([len(vertices), 0], "<u4"), vertices]
    return b"".join(part.tobytes() for part in parts)


def ray_csv(origins, directions, triangles, ts):
    table = np.column_stack([origins, directions, triangles, ts])
    return b"ox,oy,oz,dx,dy,dz,triangle,t\n" + lines("%.9g," * 6 + "%d,%.9g\n", table)

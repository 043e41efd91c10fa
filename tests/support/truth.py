"""Brute force and shapes, sharing no code with the viewer."""

import numpy as np


def all_hits(triangles, origins, directions):
    """For every ray and triangle: t, or inf for a miss; how far inside the hit is; whether it is on the front."""
    origins, directions = (each[:, None] for each in np.broadcast_arrays(origins, directions))
    a, b, c = np.moveaxis(triangles, 1, 0)
    with np.errstate(all="ignore"):
        across, from_a = np.cross(directions, c - a), origins - a
        facing, along = ((b - a) * across).sum(-1), np.cross(from_a, b - a)
        u, v = (from_a * across).sum(-1) / facing, (directions * along).sum(-1) / facing
        t, inside = ((c - a) * along).sum(-1) / facing, np.minimum(np.minimum(u, v), 1 - u - v)
        return np.where((inside >= 0) & (t > 0), t, np.inf), inside, facing > 0


def blended(triangles, colors, one_sided, origins, directions, near=0.0, tie=1e-7):
    """Each ray's colour in linear light over black, blending far to near and ties in the order given."""
    light = []
    origins, directions = np.broadcast_arrays(origins, directions)
    for start in range(0, len(origins), 512):
        t, _, front = all_hits(triangles, origins[start : start + 512], directions[start : start + 512])
        t[(one_sided & ~front) | (t <= near)] = np.inf
        rays, hit = np.nonzero(t < np.inf)
        order = np.lexsort((-t[rays, hit], rays))
        rays, hit = rays[order], hit[order]
        depth = t[rays, hit]
        layer = np.cumsum((np.diff(rays, prepend=-1) > 0) | (-np.diff(depth, prepend=0) > tie * depth))
        hit = hit[np.lexsort((hit, colors[hit, 3] < 1, layer))]
        total, rank = np.zeros((len(t), 3)), np.arange(len(rays)) - np.searchsorted(rays, rays)
        for step in range(rank.max(initial=-1) + 1):
            at, color = rays[rank == step], colors[hit[rank == step]]
            total[at] = total[at] * (1 - color[:, 3:]) + color[:, :3] * color[:, 3:]
        light.append(total)
    return np.concatenate(light)


def pixel_rays(eye, target, fov, size, orthographic=False):
    forward = np.subtract(target, eye, dtype=float)
    distance = np.linalg.norm(forward)
    forward /= distance
    right = np.cross(forward, (0, 1, 0))
    right /= np.linalg.norm(right)
    y, x = np.mgrid[: size[1], : size[0]].reshape(2, -1, 1) + 0.5
    offsets = ((x - size[0] / 2) * right + (size[1] / 2 - y) * np.cross(right, forward)) / (size[1] / 2)
    offsets *= np.tan(np.radians(fov) / 2)
    return (
        (eye + (offsets - 9 * forward) * distance, forward)
        if orthographic
        else (np.array(eye, float), forward + offsets)
    )


def areas(triangles):
    """Vectors as long as the area, out of the front."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2


def grid_faces(rows, columns, wrap=False):
    at = np.arange(rows * columns).reshape(rows, columns)
    at = np.pad(at, (0, 1), "wrap") if wrap else at
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    return np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)


def torus(around=16, across=8):
    u, v = np.mgrid[:around, :across].reshape(2, -1) * 2 * np.pi / [[around], [across]]
    reach = 1 + 0.4 * np.cos(v)
    return np.stack([reach * np.cos(u), reach * np.sin(u), 0.4 * np.sin(v)], 1)[grid_faces(around, across, True)]


def sphere(rows=10):
    down, around = np.mgrid[: rows + 1, : 2 * rows + 1].reshape(2, -1)
    ring, around = np.sin(down * np.pi / rows).round(12), around % (2 * rows) * np.pi / rows
    points = np.stack([ring * np.cos(around), ring * np.sin(around), np.cos(down * np.pi / rows)], 1)
    triangles = points[grid_faces(rows + 1, 2 * rows + 1)]
    return triangles[areas(triangles).any(axis=1)]


def soup(rng, count, size=0.4):
    return rng.uniform(-1, 1, (count, 1, 3)) + rng.uniform(-size, size, (count, 3, 3))


def pane():
    return np.array([[[-1, -1, 0], [1, -1, 0], [1, 1, 0]], [[-1, -1, 0], [1, 1, 0], [-1, 1, 0]]], float)


def sheets(k):
    """k panes across each axis, all crossing."""
    return np.concatenate(
        [np.roll(pane() + (0, 0, z), axis, -1) for axis in range(3) for z in np.linspace(-0.8, 0.8, k)]
    )


def rotation(rng):
    matrix = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    return matrix * np.linalg.det(matrix)


def awkward_scenes(rng):
    """Inputs that break builders, by name."""
    one, few = soup(rng, 1), soup(rng, 60)
    slivers = few.copy()
    slivers[:, 2] = (slivers[:, 0] + slivers[:, 1]) / 2 + rng.normal(size=(60, 3)) * 1e-7
    fan = soup(rng, 40)
    return {
        "soup": soup(rng, 400),
        "sphere": sphere(12),
        "room": sphere(8)[:, ::-1],
        "tori": np.concatenate([torus(), torus() @ rotation(rng) + 0.3]),
        "sheets": sheets(4),
        "flat": soup(rng, 100) * (1, 1, 0),
        "duplicates": np.concatenate([np.repeat(one, 50, axis=0), few, few]),
        "equal centroids": fan - fan.mean(axis=1, keepdims=True),
        "slivers": np.concatenate([slivers, few]),
        "degenerate": np.concatenate([few[:, [0, 0, 1]], few[:, [0, 0, 0]], few]),
        "far off": soup(rng, 100) + 1e7,
        "tiny": soup(rng, 100) * 1e-6,
        "huge": soup(rng, 100) * 1e6,
        "one": one,
        "powers of two": np.concatenate([pane()[:, :, ::-1] * 2.0**i * 0.3 + (2.0**i, 0, 0) for i in range(-6, 14)]),
    }

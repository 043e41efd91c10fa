"""Generated scenes that each stress one thing. `scale` multiplies the number of triangles or nodes."""

import colorsys

import numpy as np
from scene_writer import QUAD_FACES, scaled, scaled_side, sphere, torus

BRASS = (0.8, 0.6, 0.3)


def nodes10k(writer, rng, scale):
    """10,000 nodes on six levels, each with a mesh of 12 triangles and one of 20 materials."""
    materials = [writer.material((*colorsys.hsv_to_rgb(hue / 20, 0.8, 0.9), 1)) for hue in range(20)]
    positions, faces = sphere(0.12, 3, 2)
    parents = [None]
    for depth, count in enumerate((4, 16, 80, 400, 1900, 7600)):
        level = []
        for _ in range(scaled(count, scale)):
            stretched = positions * rng.uniform(0.6, 1.6, 3)
            mesh = writer.smooth_mesh(stretched, faces, materials[rng.integers(20)])
            offset = rng.uniform(-1, 1, 3) * 6 * 0.7**depth
            parent = parents[mesh % len(parents)]
            level.append(writer.node(parent, name=f"n{mesh}", mesh=mesh, translation=offset))
        parents = level


def mesh1m(writer, rng, scale):
    """One bumpy torus of a million triangles."""
    rings = scaled_side(1000, scale)
    sides = scaled_side(500, scale)
    ring, side = np.mgrid[:rings, :sides]
    phase = rng.uniform(0, 2 * np.pi, 2)
    bumps = np.sin(50 * np.pi * ring / rings + phase[0]) * np.sin(20 * np.pi * side / sides + phase[1])
    positions, faces = torus(1.0, 0.4 + 0.04 * bumps, rings, sides)
    writer.node(mesh=writer.smooth_mesh(positions, faces, writer.material((*BRASS, 1))))


def blend20k(writer, rng, scale):
    """Four spheres, three tori and three quads that pass through each other: 20,006 triangles at alpha 0.5."""
    shapes = []
    for centre in 0.33 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]):
        positions, faces = sphere(0.7, scaled_side(50, scale), scaled_side(26, scale))
        shapes.append((positions + centre + rng.uniform(-0.05, 0.05, 3), faces))
    quad = 1.3 * np.array([[-1, 0, -1], [-1, 0, 1], [1, 0, 1], [1, 0, -1]])
    for axis in range(3):
        positions, faces = torus(0.95 + 0.06 * axis, 0.18, scaled_side(80, scale), scaled_side(20, scale))
        shapes.append((np.roll(positions, axis, axis=1), faces))
        shapes.append((np.roll(quad, axis, axis=1), QUAD_FACES))

    # A random rotation, so that no quad is seen edge-on at the start.
    rotation = np.linalg.qr(rng.normal(size=(3, 3))).Q
    rotation *= np.linalg.det(rotation)
    for number, (positions, faces) in enumerate(shapes):
        material = writer.material((*colorsys.hsv_to_rgb(number * 0.3 % 1, 1, 1), 0.5), double_sided=True)
        writer.node(mesh=writer.smooth_mesh(positions @ rotation, faces, material))


def plain_torus(writer, _rng, scale):
    """One smooth torus of a million triangles."""
    _add_torus(writer, scaled_side(500, scale), alpha=1, axis=0)


def blended_tori(writer, _rng, scale):
    """Two crossing tori with 100,000 blended triangles between them."""
    for axis in range(2):
        _add_torus(writer, scaled_side(112, scale), alpha=0.5, axis=axis)


def _add_torus(writer, sides, alpha, axis):
    positions, faces = torus(1.0, 0.3, 2 * sides, sides)
    material = writer.material((*BRASS, alpha))
    writer.node(mesh=writer.smooth_mesh(np.roll(positions, axis, axis=1), faces, material))


def node_tree(writer, rng, scale):
    """10,000 nodes, each with a small mesh and five children, so that a larger tree is also deeper."""
    positions, faces = sphere(0.12, 3, 2)
    materials = [writer.material((*rng.random(3), 1)) for _ in range(20)]
    for node in range(scaled(10_000, scale)):
        mesh = writer.smooth_mesh(positions * rng.uniform(0.6, 1.6, 3), faces, materials[node % 20])
        parent = (node - 1) // 5 if node else None
        writer.node(parent, mesh=mesh, translation=rng.uniform(-3, 3, 3))

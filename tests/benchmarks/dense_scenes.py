"""Generated scenes with the transparency that real models have: many soft-edged cards over each pixel.

A card is a textured quad. `scale` multiplies the number of cards, points or materials.
"""

import numpy as np
from scene_writer import QUAD_FACES, normalized, scaled, scaled_side, torus

CARD = np.array([[-0.5, 0, 0], [0.5, 0, 0], [0.5, 1, 0], [-0.5, 1, 0]])
CARD_UVS = np.array([[0, 1], [1, 1], [1, 0], [0, 0]])
JOINTS = 60
CLIP_SECONDS = 2
GL_POINTS = 0


def particles(writer, rng, scale):
    """20,000 parallel cards."""
    corners = 0.3 * CARD + rng.normal(size=(scaled(20_000, scale), 1, 3))
    writer.node(mesh=_cards(writer, rng, corners, opacity=0.3))


def crown(writer, rng, scale):
    """20,000 instanced leaves that fill a ball and face all ways."""
    count = scaled(20_000, scale)
    directions = normalized(rng.normal(size=(count, 3)))
    rotations = normalized(rng.normal(size=(count, 4)))
    distances = 2 * rng.random((count, 1)) ** (1 / 3)
    instances = {"TRANSLATION": writer.accessor(directions * distances), "ROTATION": writer.accessor(rotations)}
    leaf = _cards(writer, rng, 0.5 * CARD[None])
    writer.node(mesh=leaf, extensions={"EXT_mesh_gpu_instancing": {"attributes": instances}})
    writer.json["extensionsUsed"] = ["EXT_mesh_gpu_instancing"]


def hair(writer, rng, scale):
    """5,000 curved strips of eight cards each."""
    writer.node(mesh=_cards(writer, rng, _strips(rng, scaled(5_000, scale))))


def character(writer, rng, scale):
    """An animated, skinned body of 200,000 triangles, with 2,000 strips of hair. More hair leaves the body as it is."""
    body, body_positions = _body(writer, min(scale, 1))
    corners = _strips(rng, scaled(2_000, scale))
    _skin(writer, [(body, body_positions), (_cards(writer, rng, corners), corners.reshape(-1, 3))])


def points(writer, rng, scale):
    """200,000 blended points."""
    count = scaled(200_000, scale)
    attributes = {
        "POSITION": writer.accessor(rng.standard_normal((count, 3), np.float32)),
        "COLOR_0": writer.accessor(rng.random((count, 3), np.float32)),
    }
    primitive = {"mode": GL_POINTS, "attributes": attributes, "material": writer.material((1, 1, 1, 0.5))}
    writer.node(mesh=writer.add("meshes", primitives=[primitive]))


def skinned(writer, _rng, scale):
    """The character's body alone."""
    _skin(writer, [_body(writer, scale)])


def morphed(writer, rng, scale):
    """The same body with four morph targets, which all move every position and normal."""
    mesh, positions = _body(writer, scale)
    targets = [
        {name: writer.accessor(0.01 * rng.normal(size=positions.shape)) for name in ("POSITION", "NORMAL")}
        for _ in range(4)
    ]
    writer.primitive(mesh)["targets"] = targets
    sampler = writer.sampler([0, CLIP_SECONDS], np.repeat([0.1, 1.0], len(targets)))
    channel = {"sampler": 0, "target": {"node": writer.node(mesh=mesh), "path": "weights"}}
    writer.add("animations", samplers=[sampler], channels=[channel])


def tiny_materials(writer, rng, scale):
    """1,000 cards, each with a blended material and a 4x4 texture of its own."""
    for _ in range(scaled(1_000, scale)):
        _textured_card(writer, rng, rng.integers(0, 256, (4, 4, 4), np.uint8))


def large_textures(writer, rng, scale):
    """Thirty cards, each with a blended material and a 4096x4096 texture of its own."""
    side = scaled_side(4096, scale)
    for _ in range(30):
        stripes = rng.integers(0, 256, (1, side, 4), np.uint8)  # equal rows keep the file small
        _textured_card(writer, rng, stripes.repeat(side, axis=0))


def _textured_card(writer, rng, texels):
    material = writer.material((1, 1, 1, 1), double_sided=True, texture=writer.texture(texels))
    corners = 0.3 * CARD + rng.normal(size=3)
    writer.node(mesh=writer.mesh(corners, QUAD_FACES, material, TEXCOORD_0=CARD_UVS))


def _cards(writer, rng, corners, opacity=1.0):
    """A mesh of cards, each in its own colour, which fade out towards their edges. `corners` is (n, 4, 3)."""
    y, x = np.mgrid[-1:1:32j, -1:1:32j]
    texels = np.full((32, 32, 4), 255, np.uint8)
    texels[..., 3] = np.clip((1 - x * x - y * y) * 600, 0, 255)
    material = writer.material((1, 1, 1, opacity), double_sided=True, texture=writer.texture(texels))

    count = len(corners)
    faces = QUAD_FACES + 4 * np.arange(count)[:, None, None]
    uvs = np.tile(CARD_UVS, (count, 1))
    colors = rng.random((count, 3), np.float32).repeat(4, axis=0)
    return writer.mesh(corners.reshape(-1, 3), faces, material, TEXCOORD_0=uvs, COLOR_0=colors)


def _strips(rng, count, segments=8):
    """The corners of the cards of some strips that hang over a unit sphere."""
    along = np.linspace(0, 1, segments + 1)
    curl, lift, tilt = rng.normal(size=(3, count, 1))
    polar = 0.8 * rng.random((count, 1)) + 1.5 * along
    azimuth = 2 * np.pi * rng.random((count, 1)) + 0.3 * along * curl
    radius = 1 + 0.1 * rng.random((count, 1)) + 0.1 * along * lift
    outward = np.stack([np.sin(polar) * np.cos(azimuth), np.cos(polar), np.sin(polar) * np.sin(azimuth)], axis=-1)
    across = np.stack([-np.sin(azimuth), np.broadcast_to(0.3 * tilt, azimuth.shape), np.cos(azimuth)], axis=-1)
    left = radius[..., None] * outward - 0.05 * across
    right = radius[..., None] * outward + 0.05 * across
    return np.stack([left[:, :-1], right[:, :-1], right[:, 1:], left[:, 1:]], axis=2).reshape(-1, 4, 3)


def _body(writer, scale):
    """An opaque torus of 200,000 triangles that stands upright, and its positions."""
    positions, faces = torus(0.6, 0.35, scaled_side(400, scale), scaled_side(250, scale))
    positions = np.roll(positions, 1, axis=1)
    return writer.smooth_mesh(positions, faces, writer.material((0.8, 0.6, 0.5, 1))), positions


def _skin(writer, meshes):
    """Bind each vertex to four joints by its height, and add a clip in which the higher joints turn further."""
    joints = [writer.node() for _ in range(JOINTS)]
    skin = writer.add("skins", joints=joints)
    for mesh, positions in meshes:
        height = np.clip((positions[:, 1:2] + 1.3) / 2.6, 0, 1)
        lowest_joint = (height * (JOINTS - 5)).astype(int)
        attributes = writer.primitive(mesh)["attributes"]
        attributes["JOINTS_0"] = writer.accessor(lowest_joint + np.arange(4), "uint16")
        attributes["WEIGHTS_0"] = writer.accessor(np.full((len(positions), 4), 0.25))
        writer.node(mesh=mesh, skin=skin)

    samplers = []
    channels = []
    for number, joint in enumerate(joints):
        turned = [0, np.sin(number / 300), 0, np.cos(number / 300)]
        samplers.append(writer.sampler([0, CLIP_SECONDS], [[0, 0, 0, 1], turned]))
        channels.append({"sampler": number, "target": {"node": joint, "path": "rotation"}})
    writer.add("animations", samplers=samplers, channels=channels)

"""Paints a sky shader's box and its layers of cloud onto the six faces of a cube. The geometry is `tr_sky.c`'s."""

import numpy as np
import PIL.Image

from viewer.base.arrays import Array, unit
from viewer.formats.quake.scripts import Blend, Shader, Stage, as_numbers
from viewer.scene.material import CUBE_FACE_SIDE

#: In the order of `ON_CUBE`.
_BOX_SUFFIXES = ("rt", "lf", "bk", "ft", "up", "dn")
#: Clouds are soft, so they are sampled more coarsely than the cube.
_CLOUD_SIDE = 256
#: Clouds lie on a sphere round a planet of this radius, in the map's units.
_PLANET_RADIUS = 4096
_DEFAULT_CLOUD_HEIGHT = 512
_MOST_LAYERS = 8


def sky_picture_names(shader: Shader) -> list[str]:
    return [*_box_names(shader), *(stage.image for stage in shader.stages[:_MOST_LAYERS])]


def paint_sky(shader: Shader, pictures: dict[str, Array]) -> Array | None:
    """The faces side by side, as RGBA bytes. None if none of the sky's pictures is there."""
    box = [pictures.get(name) for name in _box_names(shader)]
    layers = [stage for stage in shader.stages[:_MOST_LAYERS] if stage.image in pictures]
    if not layers and all(face is None for face in box):
        return None
    side = _CLOUD_SIDE if layers else CUBE_FACE_SIDE
    black = np.zeros((1, 1, 4), np.uint8)
    faces = np.stack([_resized(black if face is None else face, side) for face in box])
    if layers:
        sky = faces.astype(np.float32) / 255
        uv = _cloud_uv(shader)
        for stage in layers:
            sky = _with_layer(sky, stage, pictures[stage.image], uv)
        faces = (255 * sky.clip(0, 1)).round().astype(np.uint8)
    strip = np.hstack([_resized(face, CUBE_FACE_SIDE) for face in faces])
    return np.dstack([strip, np.full(strip.shape[:2], 255, np.uint8)])


def _box_names(shader: Shader) -> list[str]:
    return [f"{shader.words.word_after('skyparms')}_{suffix}.tga" for suffix in _BOX_SUFFIXES]


def _resized(pixels: Array, side: int) -> Array:
    return np.asarray(PIL.Image.fromarray(pixels[..., :3]).resize((side, side), PIL.Image.Resampling.BILINEAR))


def _cloud_uv(shader: Shader) -> Array:
    """For each texel of the cube, where its direction meets the sphere of cloud, as two angles."""
    steps = np.linspace(-1, 1, _CLOUD_SIDE, dtype=np.float32)
    s, t = np.meshgrid(steps, -steps)
    one = np.ones_like(s)
    faces = [(one, -s, t), (-one, s, t), (s, one, t), (-s, -one, t), (-t, -s, one), (t, -s, -one)]
    directions = unit(np.moveaxis(np.array(faces), 1, -1))  # in the map's axes

    (height,) = as_numbers(shader.words.after("skyparms", count=2)[1:], (0.0,))
    radius = _PLANET_RADIUS + (height if height > 0 else _DEFAULT_CLOUD_HEIGHT)
    # The game draws no clouds below the horizon. Here the upper half is mirrored there, to leave no hole.
    rise = np.abs(directions[..., 2:]) * _PLANET_RADIUS
    distance = np.sqrt(rise**2 + radius**2 - _PLANET_RADIUS**2) - rise
    return np.asarray(np.arccos((directions[..., :2] * distance / radius).clip(-1, 1)))


def _with_layer(sky: Array, stage: Stage, pixels: Array, uv: Array) -> Array:
    height, width = pixels.shape[:2]
    columns = (uv[..., 0] * (stage.scale[0] * width)).astype(np.int64) % width
    rows = (uv[..., 1] * (stage.scale[1] * height)).astype(np.int64) % height
    texels = pixels.reshape(-1, 4).take(rows * width + columns, axis=0) * (np.array(stage.color, np.float32) / 255)
    color = texels[..., :3]
    if stage.blend is Blend.ADD:
        return np.asarray(sky + color)
    if stage.blend is Blend.MULTIPLY:
        return np.asarray(sky * color)
    if stage.blend is Blend.ALPHA:
        return np.asarray(sky + (color - sky) * texels[..., 3:])
    return np.asarray(color)

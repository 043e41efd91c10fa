"""One texture, enlarged over the picture, with the edges of the triangles that use it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array, ranges
from viewer.base.errors import SettingError
from viewer.jobs.scheduler import Jobs, Memo
from viewer.rendering.frame import FrameInputs, Sprite
from viewer.scene.draw_list import DrawList
from viewer.scene.material import UV_SETS, Image, Material, TextureUse
from viewer.scene.model import Scene
from viewer.views.drawing import Drawing
from viewer.views.inspection.selection import selected_subset
from viewer.views.inspection.textures import Texture, fitted, list_textures

#: The share of the picture's width or height that the texture fills.
SHARE = 0.86
INK = (255, 32, 176, 255)  # Magenta shows on both white and black, and few textures have it.
#: Edges are drawn as rows of dots, a pixel apart. Those of one primitive that would need more are drawn more thinly.
MAX_DOTS = 4_000_000

# OpenGL's numbers for two of the wrap modes. The third is REPEAT.
_CLAMP_TO_EDGE = 33071
_MIRRORED_REPEAT = 33648


class TextureView(NamedTuple):
    drawing: Drawing = Drawing()


class TextureOverlay:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._scene = scene
        self._jobs = jobs
        self._memo = Memo()

    def update(self, inputs: FrameInputs) -> TextureView:
        settings = inputs.state.inspection
        if settings.texture is None:
            return TextureView()
        textures = self._memo.get("textures", None, lambda: list_textures(self._scene.materials))
        if settings.texture >= len(textures):
            raise SettingError(f"there is no texture {settings.texture}; the file has {len(textures) or 'none'}")
        texture = textures[settings.texture]
        width, height = inputs.size
        room = (round(SHARE * width), round(SHARE * height))
        pose = inputs.pose

        def work() -> Image:
            pixels = self._memo.get("fitted", (texture.image, room), lambda: fitted(texture.image, room)).copy()
            if settings.uvs:
                for shape, use in _users(texture, pose.draw_list, pose.materials, inputs.selected_parts):
                    progress.report(None)
                    _draw_edges(pixels, _uv_edges(pose.draw_list, shape, use), use)
            return Image(pixels)

        animated_uses = [pose.changed.materials.get(use.material) for use in texture.uses]
        revision = (room, settings.uvs, pose.draw_list, selected_subset(inputs.state), *animated_uses)
        image = self._jobs.request("texture", texture.image, work, "Drawing the texture", revision).value
        if image is None:
            return TextureView()
        sprite = Sprite(image, (width - image.size[0]) // 2, (height - image.size[1]) // 2)
        return TextureView(Drawing(sprites=(sprite,), dim_scene=True))


def _users(
    texture: Texture, draw_list: DrawList, materials: list[Material], selected_parts: Array | None
) -> Iterator[tuple[int, TextureUse]]:
    """The shapes that read a texture, and how: those that are selected or, if none is, all that are shown."""
    parts = draw_list.triangle_parts
    parts = parts[np.isin(draw_list.part_material[parts], [use.material for use in texture.uses])]
    if selected_parts is not None and np.isin(parts, selected_parts).any():
        parts = np.intersect1d(parts, selected_parts)
    pairs = np.stack([draw_list.part_shape[parts], draw_list.part_material[parts]], axis=1)
    for shape, material in np.unique(pairs, axis=0).tolist():
        for use in set(materials[material].textures.values()):
            if use.image is texture.image and use.uv_set < UV_SETS:
                yield shape, use


def _uv_edges(draw_list: DrawList, shape: int, use: TextureUse) -> Array:
    """The ends (n, 2, 2) of the edges of a shape's triangles, in the texture's own coordinates."""
    copies = draw_list.pool.copies(np.array([shape]))
    uvs = draw_list.pool.attributes[f"TEXCOORD_{use.uv_set}"][copies.sources]
    transform = np.array(use.uv_transform)
    transformed = uvs @ transform[:, :2].T + transform[:, 2]
    edges = copies.indices.reshape(-1, 3)[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    return np.asarray(transformed[edges])


def _draw_edges(pixels: Array, edges: Array, use: TextureUse) -> None:
    """Each dot is wrapped as the sampler would wrap it, so an edge that leaves the texture comes back in."""
    height, width = pixels.shape[:2]
    starts = edges[:, 0]
    steps = edges[:, 1] - starts
    lengths = np.abs(steps * (width, height)).max(axis=1)
    spacing = max(lengths.sum() / MAX_DOTS, 1.0)
    counts = np.ceil(lengths / spacing).astype(np.int64) + 1
    edge_of_dot = np.repeat(np.arange(len(edges)), counts)
    shares = ranges(np.zeros_like(counts), counts) / np.maximum(counts - 1, 1)[edge_of_dot]
    dots = starts[edge_of_dot] + steps[edge_of_dot] * shares[:, None]
    columns = _texels(dots[:, 0], use.sampler.wrap_s, width)
    rows = _texels(dots[:, 1], use.sampler.wrap_t, height)
    pixels[rows, columns] = INK


def _texels(coordinates: Array, wrap: int, count: int) -> Array:
    if wrap == _MIRRORED_REPEAT:
        coordinates = 1 - np.abs(coordinates % 2 - 1)
    elif wrap != _CLAMP_TO_EDGE:
        # An edge that lies on the far border belongs there, and not on the near one.
        coordinates = np.where(coordinates == 1, 1, coordinates % 1)
    return np.asarray(np.clip(coordinates * count, 0, count - 1).astype(np.intp))

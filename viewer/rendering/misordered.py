"""Names the objects and materials that an order gets wrong, and tells when a material need not be blended at all."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.rendering.frame import Frame, Primitives
from viewer.rendering.hud.legend import draw_label
from viewer.rendering.per_pixel.footprints import screen_bounds
from viewer.scene.draw_list import DrawList
from viewer.scene.material import Image

#: So many of the wrong pixels are looked into, evenly spread.
PIXELS_EXAMINED = 200
#: Compression leaves alphas that were meant to be 0 or 1 a little off.
CLEAR, OPAQUE = 0.02, 0.98
#: A cut-out has soft edges, so this share of its visible texels may be in between.
SOFT_EDGE_SHARE = 0.5
#: A texture is judged by about this many texels along each side.
TEXELS_EXAMINED = 512
LABELLED = 3
LONGEST_NAME = 32


class AlphaUse(Enum):
    """What a BLEND material's alpha really does. The values are advice, since engines sort only what is blended."""

    TRANSLUCENT = ""
    OPAQUE = "BLEND, but in fact opaque: make it OPAQUE"
    CUT_OUT = "BLEND, but in fact a cut-out: make it MASK"


class Culprit(NamedTuple):
    """An object and one of its materials, which is drawn too early or too late."""

    node: int
    node_name: str
    material_name: str
    share: float  # of the wrong pixels
    alpha_use: AlphaUse

    @property
    def title(self) -> str:
        return f"{self.node_name[:LONGEST_NAME]} ({self.material_name[:LONGEST_NAME]})"


def find_culprits(frame: Frame, triangles: Primitives, opaque_depth: Array, is_wrong: Array) -> list[Culprit]:
    """The worst first. `triangles` are in the order under test. The arrays are for each pixel, top row first."""
    rows, columns = np.nonzero(is_wrong)
    if not len(rows) or not len(triangles.faces):
        return []
    draw_list = frame.pose.draw_list
    examined = np.unique(np.linspace(0, len(rows) - 1, PIXELS_EXAMINED).astype(int))
    rasterizer = _PixelRasterizer(frame, triangles)
    parts = triangles.parts

    pixels_of: Counter[tuple[int, int]] = Counter()
    for row, column in zip(rows[examined].tolist(), columns[examined].tolist(), strict=True):
        faces, depths = rasterizer.fragments_at(column, row, float(opaque_depth[row, column]))
        misplaced = parts[faces[_out_of_order(depths)]]
        pixels_of.update({(int(draw_list.part_node[part]), int(draw_list.part_material[part])) for part in misplaced})

    alpha_uses = {material: alpha_use_of(draw_list, material) for material in {material for _, material in pixels_of}}
    return [
        Culprit(
            node,
            draw_list.nodes[node].name or f"Node {node}",
            draw_list.materials[material].name or f"material {material}",
            pixels / len(examined),
            alpha_uses[material],
        )
        for (node, material), pixels in pixels_of.most_common()
    ]


def culprit_labels(culprits: Sequence[Culprit], scale: float) -> list[Image]:
    """Legends are stacked from the bottom, so the worst comes last."""
    labels = []
    for culprit in reversed(culprits[:LABELLED]):
        text = f"{culprit.title} is out of order at {culprit.share:.0%} of them"
        labels.append(
            draw_label(f"{text}. It is {culprit.alpha_use.value}" if culprit.alpha_use.value else text, scale)
        )
    return labels


def alpha_use_of(draw_list: DrawList, material_number: int) -> AlphaUse:
    material = draw_list.materials[material_number]
    if material.alpha_mode != "BLEND" or material.transmission > 0 or material.base_color[3] < OPAQUE:
        return AlphaUse.TRANSLUCENT
    pool = draw_list.pool
    shapes = np.unique(draw_list.part_shape[draw_list.part_material == material_number])
    vertices = ranges(pool.vertex_starts[shapes], pool.vertex_counts[shapes])
    if (pool.attributes["COLOR_0"][vertices, 3] < OPAQUE).any():
        return AlphaUse.TRANSLUCENT
    if "base_color" not in material.textures:
        return AlphaUse.OPAQUE

    image = material.textures["base_color"].image
    step = 1 + max(image.size) // TEXELS_EXAMINED
    alphas = image.pixels[::step, ::step, 3] / 255
    if (alphas >= OPAQUE).all():
        return AlphaUse.OPAQUE
    visible = alphas[alphas > CLEAR]
    has_holes = len(visible) < alphas.size
    is_cut_out = has_holes and np.count_nonzero(visible < OPAQUE) < SOFT_EDGE_SHARE * len(visible)
    return AlphaUse.CUT_OUT if is_cut_out else AlphaUse.TRANSLUCENT


def _out_of_order(depths: Array) -> Array:
    """The fragments that are drawn over a nearer one, or under a farther one. In the right order depth only grows."""
    nearest_so_far = np.maximum.accumulate(depths)
    farthest_to_come = np.minimum.accumulate(depths[::-1])[::-1]
    level = 1 - 1e-5
    return np.asarray((depths < level * nearest_so_far) | (farthest_to_come < level * depths))


class _PixelRasterizer:
    """Finds the triangles that cover one pixel, by the homogeneous edge functions of Olano and Greer (1997)."""

    def __init__(self, frame: Frame, triangles: Primitives) -> None:
        draw_list = frame.pose.draw_list
        self._size = frame.size
        self._faces = triangles.faces
        self._clip = triangles.batch.projected(frame.pose, frame.camera.eye, frame.camera.projection(frame.aspect))
        self._low, self._high = screen_bounds(frame, triangles)
        double_sided = np.array([material.double_sided for material in draw_list.materials])
        self._double_sided = double_sided[draw_list.part_material[triangles.parts]]

    def fragments_at(self, column: int, row: int, opaque_depth: float) -> tuple[Array, Array]:
        """Their numbers, in drawing order, and their depths there. Those behind the opaque scene are left out."""
        x = 2 * (column + 0.5) / self._size[0] - 1
        y = 1 - 2 * (row + 0.5) / self._size[1]
        near_pixel = (self._low[0] <= x) & (x <= self._high[0]) & (self._low[1] <= y) & (y <= self._high[1])
        faces = np.flatnonzero(near_pixel)

        corner_x, corner_y, corner_z, corner_w = self._clip[self._faces[faces]].transpose(2, 0, 1)
        weights = np.cross(corner_x - x * corner_w, corner_y - y * corner_w)
        from_front = (weights > 0).all(axis=1)
        from_behind = (weights < 0).all(axis=1) & self._double_sided[faces]
        covers = from_front | from_behind

        weights = weights[covers]
        depths = (weights * corner_z[covers]).sum(axis=1) / (weights * corner_w[covers]).sum(axis=1)
        seen = (depths > opaque_depth) & (depths <= 1)
        return faces[covers][seen], depths[seen]

"""The order in memory of a tiled array's cells: a picture's in 2D, and those of a grid over the scene in 3D."""

import numpy as np

from viewer.base.arrays import BOX_EDGES, Array, box_corners
from viewer.base.tiled import Tiling, make_tiling
from viewer.render import colormaps
from viewer.render.frame import Frame
from viewer.render.lessons.lesson import WHITE, Fact, Lesson, Picture, Style, rgba
from viewer.render.mesh_settings import MeshSettings
from viewer.render.shapes import Shapes, line_shapes, segments
from viewer.render.state import ViewState

CELLS_IN_A_LINE = 16  # of four bytes each, in 64
TILES_ALONG_A_BRICK = 2


class MemoryOrder(Lesson):
    def __init__(self, tile: int, solid: bool) -> None:
        self.follows_camera = not solid
        self._edges = [] if tile == 1 else [tile, TILES_ALONG_A_BRICK] if solid else [tile]
        side = 8 if tile == 1 else 2 * TILES_ALONG_A_BRICK * tile
        self.tiling = make_tiling(
            (side,) * 3 if solid else (-(-16 // tile) * tile, -(-32 // tile) * tile), *self._edges
        )
        order = np.argsort(self.tiling.places(), axis=None)
        self._cells = np.stack(np.unravel_index(order, self.tiling.shape)[::-1], axis=1)  # x first, in memory order

    def last_step(self, settings: MeshSettings) -> int:
        return len(self._cells) - 1

    def step(self, state: ViewState) -> int:
        return self.scrubbed(state.mesh, len(self._cells) if self.follows_camera else len(self._cells) * 3 // 16 - 1)

    def picture(self, frame: Frame) -> Picture:
        step, (origin, axes) = self.step(frame.state), self._placing(frame)
        cells = self._cells[: step + 1]
        colors = np.ones((len(cells), 4))
        colors[:, :3] = colormaps.sample(colormaps.DEPTH, np.linspace(0, 1, len(cells)))
        centres, jumps = (cells + 0.5) @ axes, np.abs(np.diff(cells, axis=0)).sum(axis=1) > 1
        dots = segments(centres, centres, colors, 7.0 if self.follows_camera else 4.0)
        colors[1:, 3] = np.where(jumps, 0.4, 1.0)
        path = segments(centres[:-1], centres[1:], colors[1:], np.where(jumps, 1.0, 2.4))
        latest = segments(centres[-1:], centres[-1:], rgba(WHITE), 14.0)
        shapes = [
            *self._outlines(origin, axes, cells),
            Shapes(origin, np.concatenate([path, dots, latest]), hidden_opacity=1),
        ]
        return Picture(shapes=shapes, cards=[Style.of(frame).facts(*self._facts(step), width=360)], muted=True)

    def _placing(self, frame: Frame) -> tuple[Array, Array]:
        """The grid's first corner, and one cell's step along each of its axes."""
        sides, camera = np.array(self.tiling.shape[::-1]), frame.camera
        if not self.follows_camera:
            low, high = frame.pose.box
            return low, np.diag(np.maximum(high - low, 0.25 * (high - low).max() or 1) / sides)
        depth = max(camera.distance, 1.01 * camera.near)
        corner, right, below = (camera.point_at(x, y, depth, frame.aspect) for x, y in ((-1, 1), (1, 1), (-1, -1)))
        return corner, np.array([right - corner, below - corner]) / sides[:, None]

    def _outlines(self, origin: Array, axes: Array, cells: Array) -> list[Shapes]:
        """Of the tiles that have been reached, the largest level's all, and the whole."""
        shapes, blocks = [], [(size, cells) for size in np.cumprod(self._edges)[:-1]]
        blocks.append(
            (np.prod(self._edges), self._cells) if self._edges else (np.array(self.tiling.shape[::-1]), cells)
        )
        for level, (size, among) in enumerate(blocks, 1):
            low = np.unique(among // size, axis=0) * size
            boxes = np.pad(np.stack([low, low + size], axis=1), ((0, 0), (0, 0), (0, 3 - len(axes))))
            ends = origin + box_corners(boxes)[:, BOX_EDGES].reshape(-1, 2, 3)[..., : len(axes)] @ axes
            ends = ends[(ends[:, 0] != ends[:, 1]).any(axis=1)]
            shapes.append(
                line_shapes(ends[:, 0], ends[:, 1], rgba("8c96a8", 0.5), 2.0 if level == len(blocks) else 1.0, 1)
            )
        return shapes

    def _facts(self, step: int) -> tuple[str, list[Fact], str]:
        cell, tables = self._cells[step].tolist(), self.tiling.tables[::-1]
        terms = " + ".join(str(table[index]) for table, index in zip(tables, cell, strict=True))
        lookups = " + ".join(f"{axis}[{index}]" for axis, index in zip("xyz", cell, strict=False))
        title = " in bricks of ".join(" × ".join([str(edge)] * len(cell)) for edge in self._edges)
        facts = [Fact(lookups, f"{terms} = {step}")]
        facts += [
            Fact(f"A step along {axis} changes cache line", f"{share:.0%}")
            for axis, share in zip("xyz", _line_changes(self.tiling), strict=False)
        ]
        return f"Tiles of {title}" if title else "Row-major", facts, "Simulated: lines of 64 bytes, cells of 4"


def _line_changes(tiling: Tiling) -> list[float]:
    lines = tiling.places() // CELLS_IN_A_LINE
    return [float(np.diff(lines, axis=axis).astype(bool).mean()) for axis in reversed(range(lines.ndim))]

"""The order in memory of a tiled array's cells: a picture's in 2D, and those of a grid over the scene in 3D."""

import numpy as np

from viewer.base.arrays import BOX_EDGES, Array, box_corners
from viewer.base.tiled import TILES_ALONG_A_BRICK, Tiling, make_tiling
from viewer.rendering.debug_draw import DebugDraw, rgba, segments
from viewer.rendering.frame import FrameInputs
from viewer.rendering.hud import colormaps
from viewer.scene.pose import Pose
from viewer.settings.mesh import MeshSettings
from viewer.settings.view_state import ViewState
from viewer.views.mesh.lesson import WHITE, Fact, Focus, Lesson, Picture, Style

CELLS_IN_A_LINE = 16  # of four bytes each, in 64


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
        return self.scrubbed(state.mesh, len(self._cells) if self.follows_camera else len(self._cells) * 11 // 64 - 1)

    def focus(self, pose: Pose, state: ViewState) -> Focus | None:
        return None if self.follows_camera else Focus(box_corners(_grid_box(pose)))

    def picture(self, inputs: FrameInputs) -> Picture:
        """In 3D a path through every cell would be a thicket, so finished tiles are one point each."""
        step, (origin, axes) = self.step(inputs.state), self._placing(inputs)
        cells, per_tile = self._cells[: step + 1], self._edges[0] ** len(axes) if self._edges else len(self._cells)
        colors = np.ones((len(cells), 4))
        colors[:, :3] = colormaps.sample(colormaps.DEPTH, np.linspace(0, 1, len(cells)))
        centres, done = (cells + 0.5) @ axes, 0 if self.follows_camera else step // per_tile * per_tile
        jumps = np.abs(np.diff(cells[done:], axis=0)).sum(axis=1) > 1
        rows = _path(centres[done:], colors[done:], np.where(jumps, 1.0, 2.4), 7.0 if self.follows_camera else 4.5)
        rows.append(segments(centres[-1:], centres[-1:], rgba(WHITE), 13.0))
        if done:
            middles = np.vstack([centres[:done].reshape(-1, per_tile, 3).mean(axis=1), centres[done]])
            rows += _path(middles, colors[: done + 1 : per_tile], 3.2, 11.0)
            tiles = _outlines(cells[::per_tile], self._edges[0]) @ axes
            rows.append(
                segments(tiles[:, 0], tiles[:, 1], colors[::per_tile].repeat(12, axis=0) * (1, 1, 1, 0.45), 1.2)
            )
        size = np.array([np.prod(self._edges)] * len(axes) if self._edges else self.tiling.shape[::-1])
        blocks = _outlines(self._cells[:: size.prod()], size) @ axes
        rows.insert(0, segments(blocks[:, 0], blocks[:, 1], rgba("8c96a8", 0.45), 1.4))
        shapes = DebugDraw(origin, np.concatenate(rows), hidden_opacity=1)
        return Picture(shapes=[shapes], cards=[Style.of(inputs).facts(*self._facts(step), width=360)], dim_scene=True)

    def _placing(self, inputs: FrameInputs) -> tuple[Array, Array]:
        """The grid's first corner, and one cell's step along each of its axes."""
        sides, camera = np.array(self.tiling.shape[::-1]), inputs.camera
        if not self.follows_camera:
            low, high = _grid_box(inputs.pose)
            return low, np.diag((high - low) / sides)
        depth = max(camera.distance, 1.01 * camera.near)
        corner, right, below = (camera.point_at(x, y, depth, inputs.aspect) for x, y in ((-1, 1), (1, 1), (-1, -1)))
        return corner, np.array([right - corner, below - corner]) / sides[:, None]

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


def _grid_box(pose: Pose) -> Array:
    """The scene's, made no thinner than half its length."""
    sides = pose.box[1] - pose.box[0]
    return np.asarray(pose.box.mean(axis=0) + np.outer((-0.5, 0.5), np.maximum(sides, sides.max() / 2 or 1)))


def _path(points: Array, colors: Array, widths: Array | float, dot: float) -> list[Array]:
    return [segments(points[:-1], points[1:], colors[1:], widths), segments(points, points, colors, dot)]


def _outlines(first_cells: Array, size: Array | int) -> Array:
    """The ends of the edges (n, 2, dimensions) of blocks of cells."""
    dimensions = first_cells.shape[1]
    boxes = np.pad(np.stack([first_cells, first_cells + size], axis=1), ((0, 0), (0, 0), (0, 3 - dimensions)))
    edges = BOX_EDGES[(2**dimensions > BOX_EDGES).all(axis=1)]
    return box_corners(boxes)[:, edges].reshape(-1, 2, 3)[..., :dimensions]


def _line_changes(tiling: Tiling) -> list[float]:
    lines = tiling.places() // CELLS_IN_A_LINE
    return [float(np.diff(lines, axis=axis).astype(bool).mean()) for axis in reversed(range(lines.ndim))]

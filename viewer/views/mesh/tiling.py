"""The order in memory of a tiled array's cells: a picture's in 2D, and those of a grid over the scene in 3D."""

import math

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

CELLS_IN_A_LINE = 16  # a cache line has 64 bytes, and a cell has four


class MemoryOrder(Lesson):
    """With `solid`, the array is 3D and fills the scene's box. Otherwise it is 2D and fills the picture."""

    def __init__(self, tile: int, solid: bool) -> None:
        self.follows_camera = not solid
        self._edges = []  # the cells along a tile, and in 3D the tiles along a brick; none for row-major order
        if tile > 1:
            self._edges = [tile, TILES_ALONG_A_BRICK] if solid else [tile]
        if solid:
            side = 8 if tile == 1 else 2 * TILES_ALONG_A_BRICK * tile
            shape: tuple[int, ...] = (side, side, side)
        else:
            shape = (math.ceil(16 / tile) * tile, math.ceil(32 / tile) * tile)
        self.tiling = make_tiling(shape, *self._edges)
        order = np.argsort(self.tiling.places(), axis=None)
        self._cells = np.stack(np.unravel_index(order, self.tiling.shape)[::-1], axis=1)  # x first, in memory order

    def last_step(self, settings: MeshSettings) -> int:
        return len(self._cells) - 1

    def step(self, state: ViewState) -> int:
        # In 3D the default stops part of the way through the second brick, so that the pattern can be seen.
        default = len(self._cells) if self.follows_camera else len(self._cells) * 11 // 64 - 1
        return self.scrubbed(state.mesh, default)

    def focus(self, pose: Pose, state: ViewState) -> Focus | None:
        return None if self.follows_camera else Focus(box_corners(_grid_box(pose)))

    def picture(self, inputs: FrameInputs) -> Picture:
        step = self.step(inputs.state)
        origin, axes = self._placement(inputs)
        lines = [self._block_outlines(axes), *self._path_up_to(step, axes)]
        shapes = DebugDraw(origin, np.concatenate(lines), hidden_opacity=1)
        card = Style.of(inputs).facts(*self._facts(step), width=360)
        return Picture(shapes=[shapes], cards=[card], dim_scene=True)

    def _block_outlines(self, axes: Array) -> Array:
        """The outlines of the largest blocks: the bricks, the tiles or the whole array."""
        size = np.array([np.prod(self._edges)] * len(axes) if self._edges else self.tiling.shape[::-1])
        edges = _outlines(self._cells[:: size.prod()], size) @ axes
        return segments(edges[:, 0], edges[:, 1], rgba("8c96a8", 0.45), 1.4)

    def _path_up_to(self, step: int, axes: Array) -> list[Array]:
        """A line through the cells in memory order. In 3D that would be a tangle, so a finished tile is one point."""
        cells = self._cells[: step + 1]
        centres = (cells + 0.5) @ axes
        colors = np.ones((len(cells), 4))
        colors[:, :3] = colormaps.sample(colormaps.DEPTH, np.linspace(0, 1, len(cells)))
        per_tile = self._edges[0] ** len(axes) if self._edges else len(self._cells)
        finished = 0 if self.follows_camera else step // per_tile * per_tile  # the cells of the finished tiles

        is_jump = np.abs(np.diff(cells[finished:], axis=0)).sum(axis=1) > 1
        dot_size = 7.0 if self.follows_camera else 4.5
        lines = _path(centres[finished:], colors[finished:], np.where(is_jump, 1.0, 2.4), dot_size)
        lines.append(segments(centres[-1:], centres[-1:], rgba(WHITE), 13.0))
        if finished:
            tile_centres = centres[:finished].reshape(-1, per_tile, 3).mean(axis=1)
            lines += _path(np.vstack([tile_centres, centres[finished]]), colors[: finished + 1 : per_tile], 3.2, 11.0)
            edges = _outlines(cells[::per_tile], self._edges[0]) @ axes
            edge_colors = colors[::per_tile].repeat(len(BOX_EDGES), axis=0) * (1, 1, 1, 0.45)
            lines.append(segments(edges[:, 0], edges[:, 1], edge_colors, 1.2))
        return lines

    def _placement(self, inputs: FrameInputs) -> tuple[Array, Array]:
        """The grid's first corner in the world, and one cell's step along each of its axes."""
        sides = np.array(self.tiling.shape[::-1])
        if not self.follows_camera:
            low, high = _grid_box(inputs.pose)
            return low, np.diag((high - low) / sides)
        camera = inputs.camera
        depth = max(camera.distance, 1.01 * camera.near)
        top_left = camera.point_at(-1, 1, depth, inputs.aspect)
        top_right = camera.point_at(1, 1, depth, inputs.aspect)
        bottom_left = camera.point_at(-1, -1, depth, inputs.aspect)
        return top_left, np.array([top_right - top_left, bottom_left - top_left]) / sides[:, None]

    def _facts(self, step: int) -> tuple[str, list[Fact], str]:
        """The title, the rows and the note of the card, which shows how the current cell's address is found."""
        cell = self._cells[step].tolist()
        tables = self.tiling.tables[::-1]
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
    """The scene's box, widened so that no side is less than half the longest."""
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
    """For x, y and z, the share of steps along that axis which land in another cache line."""
    lines = tiling.places() // CELLS_IN_A_LINE
    return [float(np.diff(lines, axis=axis).astype(bool).mean()) for axis in reversed(range(lines.ndim))]

"""The lines of text under the plan: the painter's order, the ray's result, and the cost of a split."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from viewer.rendering.hud.canvas import Ink
from viewer.rendering.hud.legend import Theme
from viewer.trees.analysis.ray_log import RayLog
from viewer.views.sketch.board import CLEAR, Board
from viewer.views.sketch.layout import Layout
from viewer.views.sketch.pieces import Study
from viewer.views.sketch.plan import DARK_TEXT, ink_of, tested_walls

if TYPE_CHECKING:
    from viewer.trees.bsp.walls import SplitCost

TEXT_SIZE = 22
MOST_NAMES = 16


class Footer:
    """Each method writes the next row."""

    def __init__(self, board: Board, layout: Layout, theme: Theme, study: Study) -> None:
        self._board = board
        self._layout = layout
        self._theme = theme
        self._study = study
        self._row = -1
        self._cursor = layout.footer_row(0)

    def say(self, text: str) -> None:
        self._row += 1
        self._cursor = self._layout.footer_row(self._row)
        self._write(text, self._theme.ink)

    def list_order(self, order: list[int], unpainted: Collection[int]) -> None:
        self.say("Far to near:")
        for number in order[:MOST_NAMES]:
            piece = self._study.pieces[number]
            if number in unpainted:
                self._write(piece.name, self._theme.dim, self._theme.paper)
            else:
                self._write(piece.name, DARK_TEXT, ink_of(piece.color))
        if len(order) > MOST_NAMES:
            self._write(f"and {len(order) - MOST_NAMES} more", self._theme.dim)

    def report_ray(self, log: RayLog, taken: int) -> None:
        hit, _ = log.hit(taken)
        outcome = f"hits {self._study.walls[hit].name}" if hit >= 0 else "hits nothing"
        if taken < len(log.steps):
            outcome = f"is at step {taken} of {len(log.steps)}"
        tested = [self._study.walls[wall].name for wall in tested_walls(log, taken)]
        listed = ", ".join(tested[:MOST_NAMES] + ["..."] * (len(tested) > MOST_NAMES)) or "none"
        self.say(f"The ray {outcome}.   Nodes visited: {log.counts(taken).nodes}.   Walls tested: {listed}.")

    def report_cost(self, chooser: str, split: "SplitCost") -> None:
        self.say(chooser)
        self._cursor[0] = self._layout.plan.left + 195 * self._layout.zoom  # so that two rows line up
        if split.wall is None:
            self._write("an axis", self._theme.ink)
        else:
            wall = self._study.walls[split.wall]
            self._write(wall.name, DARK_TEXT, ink_of(wall.color))
        self._write(f"cost {split.cost:.1f}", self._theme.accent)
        self._write(f"{split.behind} behind, {split.in_front} in front, {split.cuts} cut", self._theme.ink)

    def _write(self, text: str, ink: Ink, paper: Ink = CLEAR) -> None:
        zoom = self._layout.zoom
        width = self._board.label(self._cursor, text, TEXT_SIZE * zoom, ink, paper, centred=False)
        self._cursor[0] += width + 5 * zoom

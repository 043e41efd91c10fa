"""The panel beside the scene: formulas, a step's own listing, and a running algorithm with its variables and stack.

Lengths are in points, in which the panel is always `WIDTH` wide. So its text grows with the picture.
"""

import math
from typing import NamedTuple

from viewer.base.text import font_file
from viewer.rendering.hud.canvas import Canvas
from viewer.rendering.hud.formulas import Formula, typeset
from viewer.rendering.hud.legend import is_light, theme_for
from viewer.rendering.hud.listings import Listing, Row, rows_of
from viewer.scene.material import Image

WIDTH = 672
MARGIN = 20
GAP = 16
FORMULA_SIZE = 36
CODE_SIZE = 24
#: A step's own listing cannot be scrolled, so it takes the largest of these sizes at which it all fits.
LISTING_SIZES = (32, 28, 24, 21, 18, 15, 12)
LEADING = 1.2
#: The width of a character of the monospaced font, as a share of its size.
ADVANCE = 0.5
#: Room is kept for this many rows of variables, so that the code does not jump from step to step.
VARIABLE_ROWS = 6
#: The column at which the value of a variable starts.
VALUE_COLUMN = 11
#: Behind a lit line, on a dark panel and on a light one.
LIT = ((74, 62, 28), (255, 226, 130))


class Moment(NamedTuple):
    """An algorithm that has been stopped at one of its lines."""

    listing: Listing
    variables: tuple[tuple[str, str], ...] = ()  # names and values, the most telling first
    stack: tuple[str, ...] | None = None  # from the bottom up
    stack_name: str = "stack"


class PanelContents(NamedTuple):
    formulas: str  # one a line
    listing: Listing | None
    moment: Moment | None


def draw_side_panel(contents: PanelContents, size: tuple[int, int], background: str) -> Image:
    """`size` is in pixels."""
    panel = _Panel(size, background)
    formulas = [typeset(line) for line in contents.formulas.splitlines() if line.strip()]
    if formulas:
        is_alone = not (contents.listing or contents.moment)
        panel.add_formulas(formulas, panel.free_height * (1 if is_alone else 0.35))
    if contents.listing:
        panel.add_listing(contents.listing, panel.free_height * (0.35 if contents.moment else 1))
    if contents.moment:
        panel.add_moment(contents.moment)
    return panel.canvas.image()


class _Panel:
    """Fills the panel from the top downwards."""

    def __init__(self, size: tuple[int, int], background: str) -> None:
        scale = size[0] / WIDTH
        self._theme = theme_for(background)
        self._on_light = is_light(background)
        self._font = str(font_file("Inconsolata-Medium.ttf"))
        self._top: float = MARGIN
        self.canvas = Canvas((WIDTH, size[1] / scale), scale, self._theme.paper)
        self.canvas.box((0, 0), self.canvas.size, self._theme.paper)  # with square corners

    @property
    def free_height(self) -> float:
        return max(self.canvas.size[1] - MARGIN - self._top, 1)

    def add_formulas(self, formulas: list[Formula], height: float) -> None:
        spacing = 0.6  # as a share of the font's size
        common_size = min(FORMULA_SIZE, height / sum(formula.height + spacing for formula in formulas))
        for formula in formulas:
            size = min(common_size, (WIDTH - 2 * MARGIN) / formula.width)
            corner = ((WIDTH - size * formula.width) / 2, self._top + size * spacing / 2)
            formula.draw(self.canvas, corner, size, self._theme.ink, self._theme.paper)
            self._top += size * (formula.height + spacing)
        self._top += GAP

    def add_listing(self, listing: Listing, height: float) -> None:
        longest_line = max(len(line.expandtabs(4)) for line in listing.text.splitlines())
        for size in LISTING_SIZES:
            rows = rows_of(listing, _columns(size), self._on_light)
            wraps_needlessly = size > CODE_SIZE and longest_line > _columns(size)
            if len(rows) * size * LEADING <= height and not wraps_needlessly:
                break
        self._add_rows(rows, listing.lit, size, height)
        self._top += GAP

    def add_moment(self, moment: Moment) -> None:
        table = list(moment.variables[:VARIABLE_ROWS])
        if moment.stack is not None:
            table.insert(0, (moment.stack_name, _end_that_fits(moment.stack, _columns(CODE_SIZE) - VALUE_COLUMN)))
        table_height = min((VARIABLE_ROWS + 1) * CODE_SIZE * LEADING, 0.4 * self.free_height)
        rows = rows_of(moment.listing, _columns(CODE_SIZE), self._on_light)
        self._add_rows(rows, moment.listing.lit, CODE_SIZE, self.free_height - table_height - GAP)
        if not table:
            return

        self.canvas.line([(MARGIN, self._top + GAP / 2), (WIDTH - MARGIN, self._top + GAP / 2)], self._theme.dim)
        self._top += GAP
        for name, value in table[: _rows_in(self.free_height, CODE_SIZE)]:
            self._write(0, name, self._theme.accent, CODE_SIZE)
            self._write(max(VALUE_COLUMN, len(name) + 1), value, self._theme.ink, CODE_SIZE)
            self._top += CODE_SIZE * LEADING

    def _add_rows(self, rows: list[Row], lit: tuple[int, int] | None, size: float, height: float) -> None:
        """If they do not all fit, those round the first lit one are shown."""
        is_lit = [lit is not None and lit[0] <= row.line <= lit[1] for row in rows]
        count = _rows_in(height, size)
        first = _first_row_shown(is_lit.index(True) if any(is_lit) else 0, count, len(rows))
        start = self._top
        for number in range(first, min(first + count, len(rows))):
            bottom = self._top + size * LEADING
            if is_lit[number]:
                self.canvas.box((0, self._top), (WIDTH, bottom), LIT[self._on_light])
                self.canvas.box((0, self._top), (7, bottom), self._theme.accent)
            for run in rows[number].runs:
                self._write(run.column, run.text, run.color or self._theme.ink, size)
            self._top = bottom
        if count < len(rows):  # A scroll bar says that there is more.
            thumb_top = start + (self._top - start) * first / len(rows)
            thumb_bottom = start + (self._top - start) * (first + count) / len(rows)
            self.canvas.box((WIDTH - 10, thumb_top), (WIDTH - 6, thumb_bottom), self._theme.dim)

    def _write(self, column: int, text: str, ink: tuple[int, ...], size: float) -> None:
        room = _columns(size) - column
        if len(text.rstrip()) > room:
            text = text[: room - 1] + "…"
        spot = (MARGIN + column * size * ADVANCE, self._top + 0.9 * size)
        self.canvas.text(spot, text, ink, size, "ls", font=self._font)


def _columns(size: float) -> int:
    return int((WIDTH - 2 * MARGIN) / (size * ADVANCE))


def _rows_in(height: float, size: float) -> int:
    return max(math.floor(height / (size * LEADING) + 1e-6), 1)


def _first_row_shown(lit_row: int, count: int, total: int) -> int:
    """The code scrolls by half a page at a time, because the eye loses its place in text that moves at every step."""
    stride = max(count // 2, 1)
    first = (lit_row - count // 4) // stride * stride
    return max(min(first, total - count), 0)


def _end_that_fits(entries: tuple[str, ...], columns: int) -> str:
    """The top of a stack is on the right, and matters most."""
    text = "[" + ", ".join(entries[-columns:]) + "]"
    return text if len(text) <= columns else "…" + text[1 - columns :]

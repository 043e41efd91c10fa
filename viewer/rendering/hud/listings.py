"""Source code as rows of coloured text. Pygments finds the tokens, and is imported on use."""

from itertools import groupby
from typing import NamedTuple

from viewer.base.errors import SettingError
from viewer.rendering.hud.legend import Color

#: Colours on a dark panel and on a light one, by the start of a token's type. The first that fits is taken.
SYNTAX_COLORS: dict[str, tuple[Color, Color]] = {
    "Token.Comment.Preproc": ((214, 160, 255), (120, 30, 170)),
    "Token.Comment": ((150, 205, 160), (25, 100, 45)),
    "Token.Keyword": ((125, 190, 255), (0, 70, 185)),
    "Token.Operator.Word": ((125, 190, 255), (0, 70, 185)),
    "Token.Name.Function": ((255, 214, 120), (135, 62, 0)),
    "Token.Literal": ((255, 170, 150), (170, 25, 35)),
}
#: A row that carries on a line is indented by this much more than the line.
HANGING_INDENT = 4


class Listing(NamedTuple):
    text: str
    language: str = "python"
    lit: tuple[int, int] | None = None  # the first and last line, counting from 1


class Run(NamedTuple):
    column: int
    text: str
    color: Color | None  # None for the usual ink


class Row(NamedTuple):
    line: int  # counting from 1
    runs: list[Run]


def rows_of(listing: Listing, columns: int, on_light: bool) -> list[Row]:
    """A line with more characters than `columns` takes several rows."""
    rows = []
    for number, (line, colors) in enumerate(_colored_lines(listing, on_light), start=1):
        indent = min(len(line) - len(line.lstrip()) + HANGING_INDENT, columns // 2)
        start = 0
        column = 0
        while True:
            end = _end_of_row(line, start, columns - column)
            rows.append(Row(number, _runs(line[start:end], colors[start:end], column)))
            if end == len(line):
                break
            start = end
            column = indent
    return rows


def _colored_lines(listing: Listing, on_light: bool) -> list[tuple[str, list[Color | None]]]:
    """Each line, with a colour for each of its characters."""
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_by_name(listing.language, stripnl=False, tabsize=4)
    except ClassNotFound:
        raise SettingError(f"language cannot be {listing.language!r}: try python, c, cpp, glsl or text") from None
    text = ""
    colors: list[Color | None] = []
    for token, characters in lexer.get_tokens(listing.text.rstrip()):
        fitting = (pair[on_light] for kind, pair in SYNTAX_COLORS.items() if str(token).startswith(kind))
        text += characters
        colors += [next(fitting, None)] * len(characters)

    lines = []
    start = 0
    for line in text.rstrip().split("\n"):
        lines.append((line.rstrip(), colors[start : start + len(line)]))
        start += len(line) + 1
    return lines


def _end_of_row(line: str, start: int, columns: int) -> int:
    """After the last space that fits, unless that would leave the row mostly empty."""
    limit = start + columns
    if len(line) <= limit:
        return len(line)
    return line.rfind(" ", start + columns // 2, limit + 1) + 1 or limit


def _runs(text: str, colors: list[Color | None], column: int) -> list[Run]:
    runs = []
    start = 0
    for color, group in groupby(colors):
        end = start + len(list(group))
        if text[start:end].strip():
            runs.append(Run(column + start, text[start:end], color))
        start = end
    return runs

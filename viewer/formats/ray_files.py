"""Files of rays that were captured from another tracer. docs/rays.md describes them."""

import csv
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.formats import dump
from viewer.trees.captured.rays import EXACT, KEYS, CapturedRays, Rounding
from viewer.trees.io.npz import read_arrays

MAX_CSV_BYTES = 2 << 30
#: The heading may stand below a title or some comments, within this many lines of the top.
LINES_BEFORE_HEADING = 50
LINES_A_BLOCK = 1 << 14
DELIMITERS = (",", ";", "\t", " ")
#: What the columns of a vector may be called, before their x, y or z. Case, spaces and punctuation do not count.
_VECTOR_NAMES = {
    "origins": ("o", "org", "orig", "origin", "origins"),
    "directions": ("d", "dir", "direction", "directions"),
    "pixel": ("p", "pixel"),
}
#: For each name of a column, its key and its place in that key's vector.
_COLUMNS = {key.replace("_", ""): (key, 0) for key in KEYS if key not in _VECTOR_NAMES} | {
    name + ending: (key, axis)
    for key, names in _VECTOR_NAMES.items()
    for name in names
    for axis in range(2 if key == "pixel" else 3)
    for ending in ("xyz"[axis], str(axis))
}
#: What an empty cell means, in the columns that may have one.
_IF_EMPTY = {"tmin": 0.0, "tmax": np.inf, "any_hit": 0.0, "triangle": -1.0, "instance": -1.0, "t": np.inf, "cost": 0.0}
_TRUTH_VALUES = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
#: C's printf and C++'s streams write this many digits, unless they are asked for more.
DEFAULT_DIGITS = 6


class _Heading(NamedTuple):
    delimiter: str
    names: list[str]
    places: dict[tuple[str, int], int]  # of the columns that are used, by their key and their place in its vector


def open_rays(path: Path) -> CapturedRays:
    """Whatever is wrong with the file becomes one line that names it."""
    try:
        if path.exists() and not path.is_file():
            raise SapwoodError("not a file")
        if path.suffix.lower() not in READERS:
            raise SapwoodError(f"a file of rays must end in one of {', '.join(READERS)}")
        return READERS[path.suffix.lower()](path)
    except OSError as error:
        raise SapwoodError(f"{path}: {error.strerror or error}") from None
    except SapwoodError as error:
        raise SapwoodError(f"{path}: {error}") from None
    except MemoryError:
        raise
    except Exception as error:  # zipfile, csv and NumPy share no exception type
        raise SapwoodError(f"{path}: not a readable file of rays: {str(error)[:200]}") from None


def _read_npz(path: Path) -> CapturedRays:
    return CapturedRays.of(read_arrays(path))


def _read_dump(path: Path) -> CapturedRays:
    return CapturedRays.of(dump.read_rays(path))


def _read_csv(path: Path) -> CapturedRays:
    if path.stat().st_size > MAX_CSV_BYTES:
        raise SapwoodError(f"it is past the limit of {MAX_CSV_BYTES:,} bytes for CSV; use .npz")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        top = list(islice(file, LINES_BEFORE_HEADING))
        heading_line, delimiter, names = _find_heading(top)
        heading = _Heading(delimiter, names, _places_of_columns(names))
        lines = chain(top[heading_line + 1 :], file)
        # A block at a time, so that the text is never all in memory, and an odd line slows only its own block.
        blocks = []
        first_line = heading_line + 2
        while block := list(islice(lines, LINES_A_BLOCK)):
            if any(line.strip() for line in block):
                blocks.append(_tables_of(block, first_line, heading))
            first_line += len(block)
    if not blocks:
        raise SapwoodError("it has a heading and no rays")
    tables = {key: np.concatenate([block.pop(key) for block in blocks]) for key in list(blocks[0])}
    return CapturedRays.of(tables, _rounding(tables["origins"], tables["directions"]))


def _tables_of(lines: list[str], first_line: int, heading: _Heading) -> dict[str, Array]:
    """The arrays of `CapturedRays.of` for some of the lines."""
    numeric = {column: place for column, place in heading.places.items() if column[0] != "label"}
    numbers = _load(lines, heading.delimiter, numeric)
    if numbers is None:
        numbers = _parse_cell_by_cell(lines, first_line, heading.delimiter, numeric, heading.names)
    columns = dict(zip(numeric, numbers.T, strict=True))

    tables = {}
    for key in {key for key, _ in columns}:
        parts = [columns[column] for column in sorted(columns) if column[0] == key]
        tables[key] = np.stack(parts, axis=1) if key in _VECTOR_NAMES else parts[0].copy()
    if ("label", 0) in heading.places:
        place = heading.places["label", 0]
        labels = ["".join(cells[place : place + 1]) for _, cells in _rows(lines, first_line, heading.delimiter)]
        tables["label"] = np.array([sys.intern(label) for label in labels], object)
    return tables


def _find_heading(lines: list[str]) -> tuple[int, str, list[str]]:
    """The first line that names a column of the origins. Returns its index, its delimiter and its names."""
    for index, line in enumerate(lines):
        for delimiter in DELIMITERS:
            names = next(csv.reader([line.lstrip("# ").rstrip("\n")], delimiter=delimiter, skipinitialspace=True))
            if ("origins", 0) in map(_column_named, names):
                return index, delimiter, names
    raise SapwoodError("it needs a heading that names its columns, such as ox,oy,oz,dx,dy,dz, and must be UTF-8 text")


def _column_named(name: str) -> tuple[str, int] | None:
    return _COLUMNS.get(re.sub(r"[\W_]", "", name.lower()))


def _places_of_columns(names: list[str]) -> dict[tuple[str, int], int]:
    """Columns with other names are passed over."""
    places: dict[tuple[str, int], int] = {}
    for place, name in enumerate(names):
        column = _column_named(name)
        if column in places:
            raise SapwoodError(f"the columns `{names[places[column]]}` and `{name}` mean the same")
        if column:
            places[column] = place

    vectors = {"origins": "xyz", "directions": "xyz"}
    if any(key == "pixel" for key, _ in places):
        vectors["pixel"] = "xy"
    for key, axes in vectors.items():
        for axis, letter in enumerate(axes):
            if (key, axis) not in places:
                raise SapwoodError(f"it has no column `{key[0]}{letter}`, for the {letter} of `{key}`")
    return places


def _load(lines: list[str], delimiter: str, places: dict[tuple[str, int], int]) -> Array | None:
    """The quick way, or None if it cannot read the lines. It needs plain numbers in the origins and directions."""
    separator = None if delimiter == " " else delimiter
    columns = list(places.values())
    optional: dict[int | str, Callable[[str], float]] = {
        place: partial(_number, key, delimiter != ",") for (key, _), place in places.items() if key in _IF_EMPTY
    }
    for converters in (None, optional):
        with suppress(ValueError):
            return np.loadtxt(
                lines,
                delimiter=separator,
                usecols=columns,
                converters=converters,
                quotechar='"',
                ndmin=2,
                comments=None,
            )
    return None


def _rows(body: list[str], first_line: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row that is not empty or a comment, with its line number."""
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        if "".join(cells).strip() and not cells[0].startswith("# "):
            yield first_line + reader.line_num - 1, cells


def _parse_cell_by_cell(
    body: list[str], first_line: int, delimiter: str, places: dict[tuple[str, int], int], names: list[str]
) -> Array:
    """The slow way, which takes comments and decimal commas too, and can name a bad cell."""
    rows = []
    for line, cells in _rows(body, first_line, delimiter):
        if len(cells) <= max(places.values()):
            raise SapwoodError(f"line {line} has {len(cells)} cells, and the heading has {len(names)}")
        row = []
        for (key, _), place in places.items():
            try:
                row.append(_number(key, delimiter != ",", cells[place]))
            except ValueError:
                raise SapwoodError(
                    f"line {line}: `{names[place]}` must be a number, not {cells[place][:40]!r}"
                ) from None
        rows.append(row)
    return np.array(rows).reshape(-1, len(places))


def _number(key: str, decimal_comma: bool, cell: str) -> float:
    text = cell.strip().lower()
    if not text and key in _IF_EMPTY:
        return _IF_EMPTY[key]
    if key == "any_hit" and text in _TRUTH_VALUES:
        return _TRUTH_VALUES[text]
    if "nan(" in text:  # as MSVC prints it
        return np.nan
    is_whole = key in ("triangle", "instance", "pixel")
    return float(text.replace(",", ".") if decimal_comma and not is_whole else text)


def _rounding(origins: Array, directions: Array) -> Rounding:
    """Rays that were printed with `%f`, `%g` or `<<` are not quite those that were traced."""
    stride = max(len(origins) // 200, 1)
    sample = np.concatenate([origins[::stride], directions[::stride]]).ravel()
    numbers = sample[np.isfinite(sample)].tolist()
    for digits in (DEFAULT_DIGITS, DEFAULT_DIGITS + 1):
        relative = 5 * 10.0**-digits if all(float(f"{each:.{digits}g}") == each for each in numbers) else 0.0
        absolute = 0.5 * 10.0**-digits if all(round(each, digits) == each for each in numbers) else 0.0
        if relative or absolute:
            return Rounding(relative, absolute)
    return EXACT


#: By the file's suffix.
READERS: dict[str, Callable[[Path], CapturedRays]] = {
    ".npz": _read_npz,
    ".sapwood": _read_dump,
    ".csv": _read_csv,
    ".tsv": _read_csv,
    ".txt": _read_csv,
}

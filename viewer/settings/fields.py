"""What a setting is declared with.

A setting is a field of a msgspec `Struct`, written as `name: Annotated[type, doc(...)] = default`. The type says which
values are allowed, and `doc` says all else that the program needs to know. The command-line flags, the keys of a tour
and the Python keywords are all made from these declarations.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args

from msgspec import Meta

Coordinate = Annotated[float, Meta(ge=-1e18, le=1e18)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Natural = Annotated[int, Meta(ge=0, le=2**31)]
Share = Annotated[float, Meta(ge=0, le=1)]


class Declaration(NamedTuple):
    """The arguments of `doc`, which explains them."""

    text: str
    form: str
    per_file: bool
    rebuilds: bool
    renumbers: bool
    names_file: Callable[[str], bool] | None
    reshape: Callable[[Any], Any] | None


def doc(
    text: str,
    form: str = "",
    *,
    per_file: bool = False,
    rebuilds: bool = False,
    renumbers: bool = False,
    names_file: Callable[[str], bool] | None = None,
    reshape: Callable[[Any], Any] | None = None,
) -> Meta:
    """Describe a setting. This must be the last of its annotations.

    text: What it does, as `--help` shows it.
    form: How its value is written on the command line. A setting that takes one of a few words needs none.
    per_file: It points into the open file, so it goes back to its default when another file is opened.
    rebuilds: A change makes a document build something again, such as a tree or a vertex buffer.
    renumbers: A change gives another tree, in which the number of a node means something else. It implies `rebuilds`.
    names_file: Tells whether a value is a path. It is `always` or `if_it_has_a_suffix`.
    reshape: Turns a value that Python code may pass into the shape that the type asks for, before it is checked.
    """
    declaration = Declaration(text, form, per_file, rebuilds or renumbers, renumbers, names_file, reshape)
    return Meta(description=text, extra={"declaration": declaration})


def declaration_of(hint: Any) -> Declaration:
    """What `doc` was told, from the annotated type of a setting."""
    declaration: Declaration = get_args(hint)[-1].extra["declaration"]
    return declaration


def always(_value: str) -> bool:
    """For a setting whose every value is a path."""
    return True


def if_it_has_a_suffix(value: str) -> bool:
    """For a setting that takes either a word or a path."""
    return bool(Path(value).suffix)

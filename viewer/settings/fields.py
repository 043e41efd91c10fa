"""What a setting is declared with."""

from typing import Annotated

from msgspec import Meta

Coordinate = Annotated[float, Meta(ge=-1e18, le=1e18)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Natural = Annotated[int, Meta(ge=0, le=2**31)]
Share = Annotated[float, Meta(ge=0, le=1)]


def doc(text: str, form: str = "", per_file: bool = False) -> Meta:
    """What a setting does, and how its value is written on the command line.

    One that is `per_file` points into the open file, and goes back to its default when another is opened.
    """
    return Meta(description=text, extra={"form": form, "per_file": per_file})

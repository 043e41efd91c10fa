"""The types from which the glTF schema is made."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

from msgspec import Meta, Struct

from viewer.base.errors import SapwoodError

Entry = TypeVar("Entry")

Index = Annotated[int, Meta(ge=0, le=2**31)]
Size = Annotated[int, Meta(ge=0, le=2**53)]
Number = Annotated[float, Meta(ge=-3.4e38, le=3.4e38)]  # it has to fit a float32
Positive = Annotated[float, Meta(ge=0, le=3.5e38)]
Vec2 = tuple[Number, Number]
Vec3 = tuple[Number, Number, Number]
Vec4 = tuple[Number, Number, Number, Number]


class Item(Struct, rename="camel", frozen=True, gc=False):
    pass


class Named(Item):
    name: str | None = None


def lookup(entries: Sequence[Entry], index: int, where: str) -> Entry:
    """Follow a reference. `where` is its JSON path."""
    if index >= len(entries):
        raise SapwoodError(f"{where}: index {index} is out of range; there are {len(entries)}")
    return entries[index]

"""The types from which the glTF schema is made."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, TypeVar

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
    #: Optional fields whose default is no stand-in for a faulty value, since the data would be misread.
    essential: ClassVar[tuple[str, ...]] = ()


class Named(Item):
    name: str | None = None


def lookup(entries: Sequence[Entry | None], index: int, where: str) -> Entry:
    """Follow a reference. `where` is its JSON path. An entry that did not fit the schema is None."""
    if index >= len(entries):
        raise SapwoodError(f"{where}: index {index} is out of range; there are {len(entries)}")
    entry = entries[index]
    if entry is None:
        raise SapwoodError(f"{where}: entry {index}, which it refers to, is faulty")
    return entry

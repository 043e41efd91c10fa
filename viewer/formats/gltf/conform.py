"""Fits JSON to the schema, keeping every part of it that is valid.

A value that does not fit is taken apart, and the same is asked of each piece:

- An optional field that is faulty takes its default, unless the schema lists it as `essential`.
- An array entry that is faulty becomes None or an empty object, where the schema allows one, so that indices hold.
- Any other fault makes the enclosing value faulty in turn.
"""

import re
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple, TypeVar, Union, get_args, get_origin

import msgspec
from msgspec import Raw

from viewer.formats.gltf.schema_base import Item

JsonPath = tuple[str | int, ...]
Root = TypeVar("Root", bound=Item)

_PIECES: msgspec.json.Decoder[dict[str, Raw] | list[Raw]] = msgspec.json.Decoder(dict[str, Raw] | list[Raw])
#: How many exporters write a field that is not set.
_NOT_SET = (Raw(b"null"), Raw(b"[]"))


class Misfit(NamedTuple):
    path: JsonPath
    reason: str

    def __str__(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return f"{''.join(steps).removeprefix('.')}: {self.reason}"


class _Faulty(msgspec.ValidationError):
    """Carries a misfit up to the nearest value that can do without the faulty one."""

    def __init__(self, misfit: Misfit) -> None:
        super().__init__(misfit.reason)
        self.misfit = misfit


def conform(text: str, kind: type[Root], misfits: list[Misfit]) -> Root:
    """The JSON as that type. What had to be given up is added to `misfits`. Bad syntax is a `msgspec.DecodeError`."""
    root: Root = _conform(text, kind, misfits, ())
    return root


def _conform(text: str | Raw, kind: Any, misfits: list[Misfit], path: JsonPath) -> Any:
    try:
        return msgspec.json.decode(text, type=kind, strict=False)
    except msgspec.ValidationError as error:
        reason = _plainly(str(error))
    pieces = _pieces(text)
    kind = _without_none(kind)
    origin = get_origin(kind)
    arguments = get_args(kind)
    if isinstance(pieces, dict) and origin is None and issubclass(kind, Item):
        return _conform_fields(pieces, kind, misfits, path)
    if isinstance(pieces, dict) and origin is dict:
        return _conform_members(pieces, arguments[1], misfits, path)
    if isinstance(pieces, list) and origin is tuple and arguments[-1] is ...:
        return tuple(_conform_entry(entry, arguments[0], misfits, (*path, n)) for n, entry in enumerate(pieces))
    raise _Faulty(Misfit(path, reason))


def _pieces(text: str | Raw) -> dict[str, Raw] | list[Raw] | None:
    """The members of an object or the entries of an array, still as text."""
    try:
        return _PIECES.decode(text)
    except msgspec.ValidationError:
        return None


def _conform_fields(given: dict[str, Raw], kind: type[Item], misfits: list[Misfit], path: JsonPath) -> Item:
    valid = {}
    for field in _fields(kind):
        value = given.get(field.encode_name)
        here = (*path, field.encode_name)
        if value is None or value in _NOT_SET:
            if field.required:
                raise _Faulty(Misfit(here, "it is missing"))
            continue
        try:
            valid[field.name] = _conform(value, field.type, misfits, here)
        except _Faulty as fault:
            if field.required or field.name in kind.essential:
                raise
            misfits.append(fault.misfit)
    return kind(**valid)


def _conform_members(given: dict[str, Raw], kind: Any, misfits: list[Misfit], path: JsonPath) -> dict[str, Any]:
    valid = {}
    for name, value in given.items():
        try:
            valid[name] = _conform(value, kind, misfits, (*path, name))
        except _Faulty as fault:
            misfits.append(fault.misfit)
    return valid


def _conform_entry(value: Raw, kind: Any, misfits: list[Misfit], path: JsonPath) -> Any:
    try:
        return _conform(value, kind, misfits, path)
    except _Faulty as fault:
        may_be_none = _without_none(kind) is not kind
        try:
            blank = None if may_be_none else msgspec.convert({}, kind)
        except msgspec.ValidationError:
            raise fault from None
        misfits.append(fault.misfit)
        return blank


def _without_none(kind: Any) -> Any:
    """`T` for `T | None`, and any other type as it is."""
    arguments = get_args(kind)
    return arguments[0] if get_origin(kind) in (Union, UnionType) and arguments[1:] == (NoneType,) else kind


@cache
def _fields(kind: type[Item]) -> tuple[msgspec.structs.FieldInfo, ...]:
    return msgspec.structs.fields(kind)


def _plainly(message: str) -> str:
    """One of msgspec's messages, without its markup and its own path, and short whatever value it quotes."""
    text = re.sub(r" - at `\$.*|`| \| null", "", message)[:120]
    return text[:1].lower() + text[1:]

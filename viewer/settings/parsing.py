"""Reads a setting's value as a person types it, after a flag or in the command palette."""

import re
from collections.abc import Iterator
from typing import Any, get_args

from viewer.base.errors import SettingError
from viewer.settings.view_state import SETTINGS, form


def parse_value(name: str, text: str) -> Any:
    """The value as `ViewState.edit` takes it."""
    return _parsed(name, text) if _is_numeric(SETTINGS[name]) else text


def _is_numeric(hint: Any) -> bool:
    """Whether a type is made of numbers, with no words among its choices."""
    members = list(_nested_types(hint))
    has_numbers = int in members or float in members
    has_words = any(member is str or isinstance(member, str) for member in members)
    return has_numbers and not has_words


def _nested_types(hint: Any) -> Iterator[Any]:
    yield hint
    for argument in get_args(hint):
        yield from _nested_types(argument)


def _parsed(name: str, text: str) -> float | list[float] | list[list[float]]:
    """One number, several or rows of them, separated as in the setting's form."""
    pattern = form(name)
    expected_count = len(re.split("[,:]", pattern))
    advice = f"write it as {pattern}" if expected_count > 1 else "it must be a number"
    mistake = SettingError(f"{name} cannot be {text!r}: {advice}")
    try:
        if pattern.endswith(";..."):
            return [[float(word) for word in row.split(",")] for row in text.split(";")]
        numbers = [float(word) for word in re.split("[,:]", text)]
    except ValueError:
        raise mistake from None
    if pattern.endswith(",..."):
        return numbers
    if len(numbers) != expected_count:
        raise mistake
    return numbers if expected_count > 1 else numbers[0]

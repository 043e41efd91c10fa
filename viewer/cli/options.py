"""Command-line flags, made from the declarations of the view settings."""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, get_args

import click

from viewer.app.view_to_flags import form
from viewer.base.errors import SettingError
from viewer.settings.presentation import THEMES, without_theme
from viewer.settings.view_state import DEFAULTS, SETTINGS, about, checked_size

Command = TypeVar("Command", bound=Callable[..., Any])

_THEME = click.option("--theme", metavar="|".join(THEMES), help="Short for a background; the rest follows that.")


def view_options(names: Iterable[str] = SETTINGS) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for name in reversed(list(names)):
            command = _option(name)(_THEME(command) if name == "background" else command)
        return command

    return decorate


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """The view settings that were on the command line, as the Python API takes them."""
    values = without_theme({name: value for name, value in settings.items() if value is not None})
    return {name: _parsed(name, text) if _is_numeric(SETTINGS[name]) else text for name, text in values.items()}


def size_option(default: str | None) -> Callable[[Command], Command]:
    def parse(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[int, int] | None:
        return None if text is None else checked_size(text.lower().split("x"))

    return click.option("--size", metavar="WxH", default=default, show_default=True, callback=parse, help="In pixels.")


def _is_numeric(hint: Any) -> bool:
    """Whether a type is made of numbers, with no words among its choices."""
    parts = [hint]
    for part in parts:
        parts += get_args(part)
    return (int in parts or float in parts) and not any(part is str or isinstance(part, str) for part in parts)


def _parsed(name: str, text: str) -> float | list[float] | list[list[float]]:
    """One number, several or rows of them, separated as in the setting's form."""
    try:
        if form(name).endswith(";..."):
            return [[float(part) for part in row.split(",")] for row in text.split(";")]
        numbers = [float(part) for part, _ in zip(re.split("[,:]", text), re.split("[,:]", form(name)), strict=True)]
    except ValueError:
        hint = f"write it as {form(name)}" if re.search("[,:]", form(name)) else "it must be a number"
        raise SettingError(f"{name} cannot be {text!r}: {hint}") from None
    return numbers if len(numbers) > 1 else numbers[0]


def _option(name: str) -> Callable[[Command], Command]:
    flag, default, text = name.replace("_", "-"), DEFAULTS[name], about(name).description
    if isinstance(default, bool):
        return click.option(
            f"--{flag}/--no-{flag}" if default else f"--{flag}", name, is_flag=True, default=None, help=text
        )
    return click.option(
        f"--{flag}", metavar=form(name), help=text if default in (None, "") else f"{text}  [default: {default}]"
    )

"""Command-line flags, made from the declarations of the view settings."""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from viewer.base.errors import SettingError
from viewer.render.state import SETTINGS, ViewState, about, checked_size, choices

Command = TypeVar("Command", bound=Callable[..., Any])

_NUMERIC_FORMS = ("NUMBER", "X,Y,Z", "X,Y", "A:B", "N", "S", "DEGREES", "STOPS", "HEIGHT", "SHARE", "0..1")


def view_options(names: Iterable[str] = SETTINGS) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for name in reversed(list(names)):
            command = _option(name)(command)
        return command

    return decorate


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """The view settings that were on the command line, as the Python API takes them."""
    values = {name: value for name, value in settings.items() if value is not None}
    return {name: _parsed(name, text) if _form(name) in _NUMERIC_FORMS else text for name, text in values.items()}


def _parsed(name: str, text: str) -> float | list[float]:
    """One number or several, separated as in the setting's form."""
    try:
        numbers = [float(part) for part, _ in zip(re.split("[,:]", text), re.split("[,:]", _form(name)), strict=True)]
    except ValueError:
        hint = f"write it as {_form(name)}" if re.search("[,:]", _form(name)) else "it must be a number"
        raise SettingError(f"{name} cannot be {text!r}: {hint}") from None
    return numbers if len(numbers) > 1 else numbers[0]


def size_option(default: str | None) -> Callable[[Command], Command]:
    def parse(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[int, int] | None:
        return None if text is None else checked_size(text.lower().split("x"))

    return click.option("--size", metavar="WxH", default=default, show_default=True, callback=parse, help="In pixels.")


def _form(name: str) -> str:
    return str((about(name).extra or {})["form"]) or "|".join(choices(name))


def _option(name: str) -> Callable[[Command], Command]:
    flag, default, text = name.replace("_", "-"), ViewState().get(name), about(name).description
    if isinstance(default, bool):
        return click.option(
            f"--{flag}/--no-{flag}" if default else f"--{flag}", name, is_flag=True, default=None, help=text
        )
    return click.option(
        f"--{flag}", metavar=_form(name), help=text if default is None else f"{text}  [default: {default}]"
    )

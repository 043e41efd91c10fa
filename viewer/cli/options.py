"""Command-line flags, made from the declarations of the view settings."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from viewer.settings.parsing import parse_value
from viewer.settings.presentation import THEMES, without_theme
from viewer.settings.view_state import DECLARATIONS, DEFAULTS, SETTINGS, checked_size, form

Command = TypeVar("Command", bound=Callable[..., Any])

_THEME = click.option("--theme", metavar="|".join(THEMES), help="Short for a background; the rest follows that.")


def view_options(names: Iterable[str] = SETTINGS) -> Callable[[Command], Command]:
    """A decorator that gives a command a flag for each of these settings."""

    def decorate(command: Command) -> Command:
        for name in reversed(list(names)):  # click lists first the option that is added last
            if name == "background":
                command = _THEME(command)
            command = _option(name)(command)
        return command

    return decorate


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """The view settings that were on the command line, as the Python API takes them."""
    values = without_theme({name: value for name, value in settings.items() if value is not None})
    return {name: parse_value(name, text) for name, text in values.items()}


def size_option(default: str | None) -> Callable[[Command], Command]:
    def parse(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[int, int] | None:
        return None if text is None else checked_size(text.lower().split("x"))

    return click.option("--size", metavar="WxH", default=default, show_default=True, callback=parse, help="In pixels.")


def _option(name: str) -> Callable[[Command], Command]:
    """The flag for one setting. It gives None when it is absent, so that `given` can tell what was typed."""
    flag = name.replace("_", "-")
    default = DEFAULTS[name]
    text = DECLARATIONS[name].text
    if isinstance(default, bool):
        switch = f"--{flag}/--no-{flag}" if default else f"--{flag}"
        return click.option(switch, name, is_flag=True, default=None, help=text)
    if default not in (None, "", ()):
        text += f"  [default: {default}]"
    return click.option(f"--{flag}", metavar=form(name), help=text)

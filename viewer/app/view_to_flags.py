"""A view as a person would write it down: as few settings as give it, or as a command."""

import math
import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

from viewer.formats.registry import DEMO
from viewer.settings.view_state import ViewState, form, names_file

#: A camera is written to this many digits of its distance from its target, which is far below a pixel.
CAMERA_DIGITS = 6


def written(state: ViewState) -> dict[str, Any]:
    """The settings that differ from their defaults, with whole paths and without meaningless digits."""
    settings = state.changes()
    if state.eye and state.target:
        places = CAMERA_DIGITS - 1 - math.floor(math.log10(math.dist(state.eye, state.target)))
        for name, digits in (("eye", places), ("target", places), ("up", CAMERA_DIGITS)):
            if name in settings:
                # Adding zero turns -0.0 into 0.0.
                settings[name] = tuple(round(part, digits) + 0.0 for part in settings[name])
    if state.fov:
        settings["fov"] = float(f"{state.fov:.{CAMERA_DIGITS}g}")
    if state.camera is None and state.up == (0, 1, 0):
        del settings["up"]
    for name, value in settings.items():
        if names_file(name, value):
            settings[name] = str(Path(value).absolute())
    return settings


def command_for(path: Path, state: ViewState, size: tuple[int, int]) -> str:
    """The command that draws a view of a file, quoted for this system's shell."""
    words = ["sapwood", "render"]
    if path.resolve() != DEMO:
        words.append(str(path.absolute()))
    words += ["-o", "view.png", *flags_for(state, size)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def flags_for(state: ViewState, size: tuple[int, int]) -> list[str]:
    width, height = size
    words = ["--size", f"{width}x{height}"]
    for name, value in written(state).items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            words += [f"--{flag}", _spelled(value, form(name))]
    return words


def _spelled(value: object, pattern: str) -> str:
    """A value as it is typed, with the separators of a form such as `A:B` or `N,X,Y,Z;...`."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if not isinstance(value, tuple):
        return str(value)
    if pattern.endswith(";..."):
        return ";".join(_spelled(row, "") for row in value)
    separator = ":" if ":" in pattern else ","
    return separator.join(_spelled(number, "") for number in value)

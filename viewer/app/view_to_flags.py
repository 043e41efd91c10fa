"""A view as a person would write it down: as few settings as give it, or as a command."""

import math
import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import Any

from viewer.formats.registry import DEMO
from viewer.settings.view_state import SETTINGS, ViewState, about, choices

#: A camera is written to this many digits of its distance from its target, which is far below a pixel.
CAMERA_DIGITS = 6


def form(name: str) -> str:
    """How a setting's value is written after its flag."""
    return str((about(name).extra or {})["form"]) or "|".join(choices(name))


def names_file(name: str, value: object) -> bool:
    """Whether a setting's value is a path. Where it could be a word too, a path is what has a suffix."""
    if name not in SETTINGS or not isinstance(value, str):
        return False
    return form(name) in ("FILE", "T.npz") or (form(name).endswith("|FILE") and bool(Path(value).suffix))


def written(state: ViewState) -> dict[str, Any]:
    """The settings that differ from their defaults, with whole paths and without meaningless digits."""
    settings = state.changes()
    if state.eye and state.target:
        places = CAMERA_DIGITS - 1 - math.floor(math.log10(math.dist(state.eye, state.target)))
        for name, digits in (("eye", places), ("target", places), ("up", CAMERA_DIGITS)):
            if name in settings:
                settings[name] = tuple(round(part, digits) + 0.0 for part in settings[name])
    if state.fov:
        settings["fov"] = float(f"{state.fov:.{CAMERA_DIGITS}g}")
    if state.camera is None and state.up == (0, 1, 0):
        del settings["up"]
    return settings | {name: str(Path(value).absolute()) for name, value in settings.items() if names_file(name, value)}


def command_for(path: Path, state: ViewState, size: tuple[int, int]) -> str:
    """The command that draws a view of a file, quoted for this system's shell."""
    words = ["sapwood", "render", *[str(path.absolute())] * (path.resolve() != DEMO), "-o", "view.png"]
    words += ["--size", "{}x{}".format(*size)]
    for name, value in written(state).items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            words += [f"--{flag}", _spelled(value, form(name))]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _spelled(value: object, form: str) -> str:
    if isinstance(value, tuple) and form.endswith(";..."):
        return ";".join(_spelled(row, "") for row in value)
    if isinstance(value, tuple):
        marks = ["", *re.findall("[,:]", form), *"," * len(value)]
        return "".join(mark + _spelled(part, "") for mark, part in zip(marks, value, strict=False))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)

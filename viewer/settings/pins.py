"""Reads the `pins` setting: labels and arrows that are fixed to places in the scene."""

import math
import re
from typing import NamedTuple

from viewer.base.errors import SettingError

MAX_PINS = 40
#: A point in the scene, or the name of a scene node.
Place = tuple[float, float, float] | str

_COLOR_AT_END = re.compile(r"(?:^|\s)#([0-9a-fA-F]{6})$")


class Pin(NamedTuple):
    tip: Place
    tail: Place | None  # where the arrow starts; without one, the label stands just beside the tip
    label: str
    color: str | None  # RRGGBB


def parse_pins(text: str) -> list[Pin]:
    """Each line is `PLACE: label` or `PLACE -> PLACE: label`, and may end with a colour such as `#ff8800`."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) > MAX_PINS:
        raise SettingError(f"pins cannot have more than {MAX_PINS} lines")
    return [_parse_pin(line) for line in lines]


def _parse_pin(line: str) -> Pin:
    color = _COLOR_AT_END.search(line)
    without_color = line[: color.start()] if color else line
    places, _, label = without_color.partition(":")
    tail, arrow, tip = places.rpartition("->")
    return Pin(
        tip=_parse_place(tip),
        tail=_parse_place(tail) if arrow else None,
        label=label.strip(),
        color=color[1] if color else None,
    )


def _parse_place(text: str) -> Place:
    """Whatever is not three numbers is a name."""
    try:
        x, y, z = (float(word) for word in text.split(","))
    except ValueError:
        return text.strip()
    if not math.hypot(x, y, z) < 1e18:
        raise SettingError(f"pins cannot have the point {text.strip()!r}: it is out of range")
    return x, y, z

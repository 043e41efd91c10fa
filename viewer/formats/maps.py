"""What the readers of game levels share: choosing one of a file's maps, and standing in for missing textures."""

import colorsys
import zlib

from viewer.base.errors import SapwoodError, SettingError
from viewer.scene.material import Rgb

PLAIN_SKY = (0.25, 0.33, 0.45, 1.0)


def choose_map(maps: list[str], wanted: str | None) -> str:
    """By default the first. Letter case does not count."""
    if not maps:
        raise SapwoodError("it holds no maps")
    if wanted is None:
        return maps[0]
    for name in maps:
        if name.upper() == wanted.upper():
            return name
    listed = ", ".join(maps if len(maps) <= 12 else [*maps[:10], "...", maps[-1]])
    raise SettingError(f"there is no map {wanted!r}; the file has {listed}")


def plain_color(name: str) -> Rgb:
    """A colour for a missing texture. The same name always gets the same one."""
    return colorsys.hsv_to_rgb(zlib.crc32(name.encode()) % 360 / 360, 0.45, 0.5)


def some_names(names: list[str]) -> str:
    """The first few, for a note that says what is missing."""
    distinct = list(dict.fromkeys(names))
    listed = ", ".join(distinct[:3])
    return f"{listed} or {len(distinct) - 3} more" if len(distinct) > 3 else listed

"""Text in any script. Each character comes from the first font that has it: the one asked for, Roboto, the system's."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from viewer.base.errors import SettingError

if TYPE_CHECKING:
    from PIL.ImageDraw import ImageDraw
    from PIL.ImageFont import FreeTypeFont

#: Pillow looks for these in the font folders of Linux, macOS and Windows.
SYSTEM_FONTS = (
    *("NotoSansCJK-Regular.ttc", "NotoSansCJK-VF.ttc", "SourceHanSans-Regular.ttc"),
    *("wqy-microhei.ttc", "wqy-zenhei.ttc", "DroidSansFallbackFull.ttf", "ipag.ttf", "NanumGothic.ttf"),
    "DejaVuSans.ttf",
    *("Hiragino Sans GB.ttc", "AppleSDGothicNeo.ttc", "Arial Unicode.ttf"),
    *("msyh.ttc", "YuGothR.ttc", "malgun.ttf", "seguisym.ttf", "segoeui.ttf"),
)
_NO_SUCH_CHARACTER = "\U0010ffff"
_IDEOGRAPHS = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
#: Punctuation that must not end a line, and then two kinds that must not start one.
_OPENING = "\u3008\u300a\u300c\u300e\u3010\uff08\u201c"
_CLOSING = "\u3001\u3002\u3009\u300b\u300d\u300f\u3011\u201d"
_STOPS = "\uff01\uff09\uff0c\uff1a\uff1b\uff1f"
#: What a line is not broken within: an ideograph or a word, with the punctuation round it.
_WORD = re.compile(f"[{_OPENING}]*(?:[{_IDEOGRAPHS}]|[^ {_IDEOGRAPHS}]{{1,40}})[{_CLOSING}{_STOPS}]* *| +")


def font_file(name: str) -> Path:
    """One of the fonts that come with imgui-bundle, found without the cost of importing it."""
    spec = find_spec("imgui_bundle")
    assert spec and spec.origin
    return Path(spec.origin).parent / "assets" / "fonts" / name


class Font(NamedTuple):
    size: float
    bold: bool = False
    file: str | None = None

    def width(self, text: str) -> float:
        return sum(font.getlength(run) for run, font in self.runs(text))

    def write(self, draw: "ImageDraw", left: float, baseline: float, text: str, color: tuple[int, ...]) -> None:
        for run, font in self.runs(text):
            draw.text((left, baseline), run, color, font, anchor="ls")
            left += font.getlength(run)

    def wrapped(self, text: str, width: float) -> list[str]:
        """The text broken into lines no wider than `width`, where its words allow that."""
        lines: list[str] = []
        for paragraph in text.strip().splitlines():
            lines.append("")
            for word in _WORD.findall(paragraph.expandtabs(4)):
                if lines[-1] and self.width((lines[-1] + word).rstrip()) > width:
                    lines.append("")
                lines[-1] += word
        return [line.rstrip() for line in lines]

    def runs(self, text: str) -> Iterator[tuple[str, "FreeTypeFont"]]:
        """The text in runs of characters that come from one font."""
        for file, characters in groupby(text, lambda character: font_for(character, self.bold, self.file)):
            yield "".join(characters), _font(file or _roboto(self.bold), max(self.size, 1.0))


@lru_cache(maxsize=8192)
def font_for(character: str, bold: bool = False, preferred: str | None = None) -> str | None:
    """The file of the first font that has a character."""
    for file in filter(None, (preferred, _roboto(bold))):
        if _has(file, character):
            return file
    return next((file for file in _system_fonts() if _has(file, character)), None)


def check_font(file: str) -> None:
    try:
        _font(file, 12.0)
    except (OSError, ValueError):
        raise SettingError(f"font cannot be {file!r}: there is no TrueType or OpenType font there") from None


def check_characters(setting: str, text: str, preferred: str | None) -> None:
    """Refuse text that would come out as empty boxes."""
    for character in text:
        if not character.isspace() and not font_for(character, False, preferred):
            raise SettingError(f"{setting} has {character!r}, which no installed font does; name one that does as font")


@cache
def _roboto(bold: bool) -> str:
    return str(font_file(f"Roboto/Roboto-{'Bold' if bold else 'Regular'}.ttf"))


@cache
def _system_fonts() -> list[str]:
    found = []
    for name in SYSTEM_FONTS:
        try:
            found.append(str(_font(name, 12.0).path))
        except OSError:
            continue
    return found


@lru_cache(maxsize=64)
def _font(file: str, size: float) -> "FreeTypeFont":
    from PIL import ImageFont  # imported late, since most runs draw no text with Pillow

    return ImageFont.truetype(file, size)


def _has(file: str, character: str) -> bool:
    """A font draws one and the same glyph for all that it lacks."""
    font = _font(file, 12.0)
    drawn = font.getmask(character)
    lacking = font.getmask(_NO_SUCH_CHARACTER)
    return character == " " or (drawn.size, bytes(drawn)) != (lacking.size, bytes(lacking))

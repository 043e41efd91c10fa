"""The errors that users see. Each is one line that names its cause."""

import unicodedata


def printable(text: str) -> str:
    """The text with control characters escaped, so that a name from a file cannot steer a terminal."""
    if text.isprintable():
        return text
    unsafe = ("Cc", "Cs", "Zl", "Zp")
    return "".join(ascii(char)[1:-1] if unicodedata.category(char) in unsafe else char for char in text)


class SapwoodError(Exception):
    """A bad file, an input past a limit, or a machine that cannot draw."""

    def __str__(self) -> str:
        return printable(super().__str__())


class SettingError(SapwoodError, ValueError):
    """An option or argument that makes no sense, by itself or for the open scene."""


class NoDisplay(SapwoodError):
    """There is nowhere to open a window. Pictures can still be drawn."""


class TooLarge(SapwoodError):
    """Cutting or duplicating triangles has run past its budget."""

"""Turns JSON as exporters write it into JSON that a strict parser takes."""

import re

#: Outside strings these are white space or padding, such as zeros. Inside them they are not allowed.
_CONTROLS_TO_SPACES = bytes.maketrans(bytes(range(32)), b" " * 32)
#: Half of a surrogate pair. Escaped backslashes and whole pairs are matched so as to pass them by.
_LONE_SURROGATE = re.compile(r"\\(?:(\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|u[dD][89a-fA-F]\w\w)")
#: Numbers that are not finite, as Python and C's printf spell them. Strings are matched so as to pass them by.
_NOT_FINITE = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|(-?(?:Infinity|inf)\b)|-?(?:NaN|nan)\b(?:\(\w*\))?')
#: Searching for these is many times faster, and spares a valid file the pass over all its strings.
_NOT_FINITE_HINTS = [re.compile(word + r"[ ,\]}(]") for word in ("NaN", "nan", "nf(?:inity)?")]


def strict_json(data: memoryview) -> str:
    text = str(bytes(data).translate(_CONTROLS_TO_SPACES), "utf-8-sig", "replace")
    if "\\" in text:
        text = _LONE_SURROGATE.sub(lambda found: found[0] if found[1] else "\N{REPLACEMENT CHARACTER}", text)
    if any(hint.search(text) for hint in _NOT_FINITE_HINTS):
        text = _NOT_FINITE.sub(_quoted, text)
    return text


def _quoted(found: re.Match[str]) -> str:
    """msgspec reads such a number from a string, and the schema then says whether it may stand there."""
    string, infinity = found.groups()
    return string or f'"{infinity or "nan"}"'

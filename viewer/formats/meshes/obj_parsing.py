"""Hands an OBJ file to Lagrange, whose parser is tinyobjloader.

That parser is stricter than exporters are, and Lagrange does not pass on the names of groups and materials. So the text
is tidied first, and the names are kept here.
"""

import codecs
import re
from typing import NamedTuple

from viewer.base.errors import SapwoodError
from viewer.formats.meshes.parsers import ParsedMesh, ParserFailed, parse

#: The statements that give a name, and those that are not used and could only make the parser fail.
_NOT_FOR_THE_PARSER = re.compile(rb"\n[ \t]*+(o|g|usemtl|mtllib|l|p|t|vw)(?!\S)([^\n]*+)")
_VERTEX = rb"\n[ \t]*+v[ \t]++"
_THREE_NUMBERS = rb"(?:[-+.\deE]++[ \t]++){2}[-+.\deE]++"
_NOT_JUST_A_POSITION = re.compile(_VERTEX + rb"(?!%b[ \t\r]*+\n)" % _THREE_NUMBERS)
_NO_POSITION = re.compile(_VERTEX + rb"(?!%b\s)" % _THREE_NUMBERS)
_JUST_A_POSITION = re.compile(_VERTEX + rb"%b(?=[ \t\r]*+\n)" % _THREE_NUMBERS)


class Section(NamedTuple):
    """The faces of one object or group that are in one material."""

    group: int  # a place in `ParsedObj.group_names`
    material: str


class ParsedObj(NamedTuple):
    mesh: ParsedMesh  # whose `materials` are places in `sections`
    sections: list[Section]
    group_names: list[str]
    libraries: list[str]  # what each `mtllib` statement names


class _Names:
    """Replaces each statement that gives a name by a `usemtl` with the number of a section.

    The parser gives each face the number of its material, which then tells its group too.
    """

    def __init__(self) -> None:
        self.groups = [""]
        self.libraries: list[str] = []
        self._current = Section(group=0, material="")
        self.sections = {self._current: 0}

    def replace(self, statement: re.Match[bytes]) -> bytes:
        keyword = statement[1]
        name = statement[2].strip().decode(errors="replace")
        if keyword in (b"o", b"g"):
            self._current = self._current._replace(group=len(self.groups))
            self.groups.append(name)
        elif keyword == b"usemtl":
            self._current = self._current._replace(material=" ".join(name.split()))
        else:
            if keyword == b"mtllib" and name:
                self.libraries.append(name)
            return b"\n"
        return b"\nusemtl %d" % self.sections.setdefault(self._current, len(self.sections))


def parse_obj(data: memoryview) -> ParsedObj:
    names = _Names()
    text = _NOT_FOR_THE_PARSER.sub(names.replace, _with_plain_lines(data))
    del data  # a large file's memory is better left to the parser
    text = re.sub(rb"#[^\n]*", b"", text)  # only now, because names such as "Material #25" are common
    if _has_dangling_slash(text):
        text = re.sub(rb"//?(?=\s)", b"", text)
    if _NOT_JUST_A_POSITION.search(text):
        text = _with_whole_vertices(text)

    files = {
        "mesh.obj": [b"mtllib sections.mtl\nusemtl 0", text],
        "sections.mtl": [b"newmtl %d\n" % number for number in range(len(names.sections))],
    }
    try:
        mesh = parse("lagrange", "mesh.obj", files)
    except ParserFailed as failure:
        if line := re.search(r"`f' line.* Line (\d+)", str(failure)):
            number = int(line[1]) - 2  # for the two that were put before the text
            raise SapwoodError(f"line {number:,}: a face refers to a vertex that the file does not have") from None
        raise SapwoodError("it is damaged, or is not an OBJ file") from None
    return ParsedObj(mesh, list(names.sections), names.groups, names.libraries)


def _with_plain_lines(data: memoryview) -> bytes:
    """The text with each statement on one line, and a line feed before and after each."""
    start = len(codecs.BOM_UTF8) if bytes(data[:3]) == codecs.BOM_UTF8 else 0
    text = b"".join([b"\n", data[start:], b"\n"])
    text = re.sub(rb"\r(?!\n)", b"\n", text)
    return re.sub(rb"\\\r?\n(?=[ \t]*[-+.\d])", b" ", text)  # Rhino continues long lines so


def _has_dangling_slash(text: bytes) -> bool:
    """Some exporters write a corner as 1/ or 1//. This test is much quicker than mending them."""
    return b"/" in text and any(space in text and b"/" + space in text for space in (b" ", b"\t"))


def _with_whole_vertices(text: bytes) -> bytes:
    """The parser takes zero for what is not a number, and drops all the colours if one vertex has none."""
    if fault := _NO_POSITION.search(text):
        line = text.count(b"\n", 0, fault.start()) + 1
        raise SapwoodError(f"line {line:,}: a vertex needs three numbers, with points for decimals")
    return _JUST_A_POSITION.sub(rb"\g<0> 1 1 1", text)

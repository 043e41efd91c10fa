"""The container format of a WAD, which is a directory of named blocks of bytes called lumps.

The directory has no folders. Instead, empty marker lumps say what the lumps after them are: a map is a marker with the
map's name followed by its tables, and the flats (floor and ceiling pictures) lie between F_START and F_END.
"""

import stat
from pathlib import Path

from omg import WadIO

from viewer.base.errors import SapwoodError

MAX_LUMPS = 500_000
MAX_LUMP_BYTES = 64 << 20
_MAP_LUMPS = frozenset(
    (
        "THINGS",
        "LINEDEFS",
        "SIDEDEFS",
        "VERTEXES",
        "SEGS",
        "SSECTORS",
        "NODES",
        "SECTORS",
        "REJECT",
        "BLOCKMAP",
        "BEHAVIOR",
    )
)
_ENTRY_BYTES = 16


class Archive:
    """An open WAD. Of lumps that share a name the last one counts, as in Doom. Flats have their own namespace."""

    def __init__(self, path: Path) -> None:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise SapwoodError("not a regular file")
        with path.open("rb") as file:
            header = file.read(12)
        if len(header) < 12 or header[:4] not in (b"IWAD", b"PWAD"):
            raise SapwoodError("not a Doom WAD: it does not begin with IWAD or PWAD")
        count = int.from_bytes(header[4:8], "little")
        directory_start = int.from_bytes(header[8:], "little")
        if directory_start + _ENTRY_BYTES * count > status.st_size:
            raise SapwoodError("it is cut short: its directory runs past its end")
        if count > MAX_LUMPS:
            raise SapwoodError(f"{count:,} lumps are past the limit of {MAX_LUMPS:,}")

        self._size = status.st_size
        self._wad = WadIO(str(path))
        self._names: list[str] = [entry.name for entry in self._wad.entries]
        self._lumps: dict[str, int] = {}
        self._flats: dict[str, int] = {}
        self.maps: dict[str, int] = {}  # the number of each map's marker
        among_flats = False
        for number, name in enumerate(self._names):
            if name in ("F_START", "FF_START", "F_END", "FF_END"):
                among_flats = name.endswith("START")
            elif name in ("THINGS", "TEXTMAP") and number:  # a map starts with one of these, just after its marker
                self.maps[self._names[number - 1]] = number - 1
            elif among_flats:
                self._flats[name] = number
            else:
                self._lumps[name] = number

    def close(self) -> None:
        self._wad.close()

    def lump(self, name: str) -> bytes:
        """The contents of a lump, or no bytes if the WAD lacks it."""
        return self._read(self._lumps.get(name))

    def flat(self, name: str) -> bytes:
        """The contents of a flat, or no bytes if the WAD lacks it."""
        return self._read(self._flats.get(name))

    def map_lumps(self, name: str) -> dict[str, bytes]:
        """The tables of one map, by name."""
        lumps: dict[str, bytes] = {}
        if self._names[self.maps[name] + 1] == "TEXTMAP":
            raise SapwoodError("it is in the UDMF text format, which is not supported")
        for number in range(self.maps[name] + 1, len(self._names)):
            if self._names[number] not in _MAP_LUMPS or self._names[number] in lumps:
                break
            lumps[self._names[number]] = self._read(number)
        return lumps

    def _read(self, number: int | None) -> bytes:
        if number is None:
            return b""
        entry = self._wad.entries[number]
        if not entry.size:
            return b""
        if entry.ptr + entry.size > self._size:
            raise SapwoodError(f"the lump {entry.name} runs past the end of the file")
        if entry.size > MAX_LUMP_BYTES:
            raise SapwoodError(f"the lump {entry.name} is past the limit of {MAX_LUMP_BYTES:,} bytes")
        return bytes(self._wad.read(number))

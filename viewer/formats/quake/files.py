"""The game's files: the members of the .pk3 archives in a folder, which are zip files, and the loose files there.

Members are read into memory, and a name from a level is only ever looked up in a listing. It never becomes a path.
"""

import lzma
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from viewer.base.errors import SapwoodError

MAX_FILE_BYTES = 1 << 28
#: The folders in which the game looks for loose pictures and scripts.
_LOOSE_FOLDERS = ("textures", "scripts", "env", "models")
#: What `zipfile` raises for a damaged or encrypted archive.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError, OSError)


class GameFile(NamedTuple):
    name: str
    size: int
    source: Path  # the archive that holds it, or the file itself
    load: Callable[[], bytes]

    def read(self) -> bytes:
        if self.size > MAX_FILE_BYTES:
            raise SapwoodError(f"{self.name} is past the limit of {MAX_FILE_BYTES:,} bytes")
        try:
            return self.load()
        except _ZIP_ERRORS as error:
            raise SapwoodError(f"{self.name[:200]} cannot be read: {str(error)[:200]}") from None


#: Files by their `normal_name`.
Listing = dict[str, GameFile]


def normal_name(name: str) -> str:
    """The game ignores letter case and the direction of slashes."""
    return name.lower().replace("\\", "/").lstrip("/")


def noting_sources(files: Listing, sources: set[Path]) -> Listing:
    """The same files, but reading one adds its source to `sources`."""

    def load(file: GameFile) -> bytes:
        sources.add(file.source)
        return file.load()

    return {name: file._replace(load=partial(load, file)) for name, file in files.items()}


def loose_file(path: Path) -> GameFile:
    return GameFile(path.name, path.stat().st_size, path, path.read_bytes)


def list_archive(path: Path, resources: ExitStack) -> Listing:
    """The archive stays open until `resources` is closed."""
    file = resources.enter_context(path.open("rb"))
    try:
        archive = zipfile.ZipFile(file)
    except _ZIP_ERRORS as error:
        raise SapwoodError(f"the archive is damaged: {error}") from None

    def load(member: zipfile.ZipInfo) -> bytes:
        with archive.open(member) as stream:
            return stream.read(member.file_size)  # no more is inflated, even if the stated size is false

    return {
        normal_name(member.filename): GameFile(member.filename, member.file_size, path, partial(load, member))
        for member in archive.infolist()
    }


def list_neighbours(path: Path, resources: ExitStack) -> Listing:
    """The files beside a level or an archive. As in the game, an archive overrides those before it in the alphabet."""
    folder = path.absolute().parent
    folders = [folder.parent, folder] if folder.name.lower() == "maps" else [folder]
    listing: Listing = {}
    for root in folders:
        for name in _LOOSE_FOLDERS:
            files = filter(Path.is_file, (root / name).rglob("*"))
            listing |= {normal_name(str(file.relative_to(root))): loose_file(file) for file in files}
        for archive in sorted(root.glob("*.[pP][kK]3"), key=lambda each: each.name.lower()):
            try:
                listing |= list_archive(archive, resources) if archive.is_file() else {}
            except (SapwoodError, OSError):
                continue  # It is not the file that was asked for. Any texture that it had is noted as missing.
    return listing

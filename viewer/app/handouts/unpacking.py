"""Opens a tour's zip archive, which may have come from anyone."""

import hashlib
import lzma
import os
import stat
import zipfile
import zlib
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

import platformdirs

from viewer.app.tours.tour import parse_tour, read_text
from viewer.base.error_context import blaming
from viewer.base.errors import SapwoodError
from viewer.formats.registry import ARCHIVE_SUFFIX, DEMO, TOUR_SUFFIX

MAX_FILES = 10_000
MAX_BYTES = 2 * 2**30
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, ValueError)
_ENCRYPTED = 1  # a flag of a member


def unpacked_folder() -> Path:
    return platformdirs.user_data_path("sapwood") / "talks"


def unpacked(path: Path) -> Path:
    """The tour file itself. An archive is unpacked once, into a folder that is named after its contents."""
    if path.suffix.lower() != ARCHIVE_SUFFIX:
        return path
    with blaming(path):
        try:
            if not stat.S_ISREG(path.stat().st_mode):
                raise SapwoodError("not a regular file")
            with path.open("rb") as file, zipfile.ZipFile(file) as archive:
                tour_name = _checked_tour_name(archive.infolist())
                file.seek(0)
                folder = unpacked_folder() / hashlib.file_digest(file, "sha256").hexdigest()[:20]
                if not (folder / tour_name).is_file():
                    _extract(archive, tour_name, folder)
        except _DAMAGE as error:
            # The library's message may quote kilobytes of a damaged name.
            raise SapwoodError(f"the archive cannot be read: {str(error)[:200]}") from None
        except OSError as error:
            raise SapwoodError(error.strerror or str(error)) from None
    return folder / tour_name


def check_limits(sizes: list[int]) -> None:
    if len(sizes) > MAX_FILES:
        raise SapwoodError(f"{len(sizes):,} files are past the limit of {MAX_FILES:,} for a tour's archive")
    if sum(sizes) > MAX_BYTES:
        raise SapwoodError(f"{sum(sizes):,} bytes are past the limit of {MAX_BYTES:,} for a tour's archive")


def _checked_tour_name(members: list[zipfile.ZipInfo]) -> str:
    """`zipfile` never reads more of a member than its stated size, so those sizes can be trusted."""
    check_limits([member.file_size for member in members])
    for member in members:
        name = PureWindowsPath(member.filename)  # which takes both kinds of slash, and drive letters
        if name.anchor or ".." in name.parts:
            raise SapwoodError(f"{member.filename[:200]} would lie outside the archive's folder")
        if stat.S_ISLNK(member.external_attr >> 16):
            raise SapwoodError(f"{member.filename[:200]} is a link, which a tour's archive may not hold")
        if member.flag_bits & _ENCRYPTED:
            raise SapwoodError("the archive has a password; unpack it first")
    # macOS adds a hidden companion for each file that it packs.
    names = [member.filename for member in members if not Path(member.filename).name.startswith(".")]
    tours = [name for name in names if name.lower().endswith(TOUR_SUFFIX)]
    if len(tours) != 1:
        raise SapwoodError(
            f"this zip archive holds {len(tours) or 'no'} tours, and only one can be played; unpack it first"
        )
    return tours[0]


def _extract(archive: zipfile.ZipFile, tour_name: str, folder: Path) -> None:
    """The folder appears whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".part", dir=folder.parent) as scratch:
        draft = Path(scratch, "talk").resolve()
        archive.extractall(draft)
        tour_path = draft / tour_name
        for file in parse_tour(read_text(tour_path), tour_name, tour_path.parent).files():
            if file != DEMO and not Path(os.path.realpath(file)).is_relative_to(draft):
                raise SapwoodError(f"its tour names {file.name}, which lies outside the archive")
        if folder.exists():
            folder.rename(Path(scratch, "incomplete"))  # a part of it has been deleted
        draft.rename(folder)

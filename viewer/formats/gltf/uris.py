"""The bytes behind a path or a URI. A URI reaches only regular files, by relative path."""

import binascii
import stat
import unicodedata
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote, unquote_to_bytes

from viewer.base.errors import SapwoodError
from viewer.formats.gltf import limits

LFS_POINTER = b"version https://git-lfs"


def read_file(path: Path) -> memoryview:
    """The whole of a regular file. Errors give the cause alone, for the caller to place."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise SapwoodError("not a regular file")
        limits.check(status.st_size, limits.FILE_BYTES, "bytes in the file")
        with path.open("rb") as file:
            data = file.read(status.st_size)
    except (OSError, ValueError) as error:
        raise SapwoodError(getattr(error, "strerror", None) or "not a usable file name") from None
    if data.startswith(LFS_POINTER):
        raise SapwoodError("this is a Git LFS pointer, not the file itself; run `git lfs pull`")
    return memoryview(data)


def read_uri(uri: str, folder: Path, where: str) -> memoryview:
    if _is_inline(uri):
        return _inline_data(uri, where)
    try:
        if not _is_relative(uri):
            raise SapwoodError("only relative paths are followed")
        return read_file(linked_file(uri, folder) or folder / unquote(uri))
    except SapwoodError as error:
        raise type(error)(f"{where}: {uri[:200]}: {error}") from None


def linked_file(uri: str, folder: Path) -> Path | None:
    """The file that a URI names, if it names one that exists."""
    if _is_inline(uri) or not _is_relative(uri):
        return None
    # Exporters differ on whether they percent-encode, so "a%20b.png" may be the file's very name.
    return find_file(folder, unquote(uri)) or find_file(folder, uri)


def _is_inline(uri: str) -> bool:
    return uri[:5].lower() == "data:"


def _is_relative(uri: str) -> bool:
    anchored = any(PureWindowsPath(name).anchor for name in (unquote(uri), uri))
    return not (anchored or "://" in uri or uri[:5].lower() == "file:")


def _inline_data(uri: str, where: str) -> memoryview:
    kind, _, payload = uri.partition(",")
    try:
        data = unquote_to_bytes(payload)
        return memoryview(binascii.a2b_base64(data + b"==") if kind.lower().endswith(";base64") else data)
    except ValueError as error:
        raise SapwoodError(f"{where}: the data URI is damaged: {error}") from None


def find_file(folder: Path, name: str) -> Path | None:
    """Follow a relative path as Windows and macOS do: either slash, any letter case, accents composed or not."""
    try:
        for part in PureWindowsPath(name).parts:
            if (folder / part).exists():
                folder /= part
            else:
                folder = min(entry for entry in folder.iterdir() if _folded(entry.name) == _folded(part))
    except (OSError, ValueError):
        return None
    return folder


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()

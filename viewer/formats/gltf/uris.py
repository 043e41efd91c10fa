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
    if uri[:5].lower() == "data:":
        return _inline_data(uri, where)
    # Exporters differ on whether they percent-encode, so "a%20b.png" may be the file's very name.
    names = [unquote(uri), uri]
    try:
        if any(PureWindowsPath(name).anchor for name in names) or "://" in uri or uri[:5].lower() == "file:":
            raise SapwoodError("only relative paths are followed")
        paths = (_find(folder, PureWindowsPath(name).parts) for name in names)
        return read_file(next((path for path in paths if path), folder / names[0]))
    except SapwoodError as error:
        raise type(error)(f"{where}: {uri[:200]}: {error}") from None


def _inline_data(uri: str, where: str) -> memoryview:
    kind, _, payload = uri.partition(",")
    try:
        data = unquote_to_bytes(payload)
        return memoryview(binascii.a2b_base64(data + b"==") if kind.lower().endswith(";base64") else data)
    except ValueError as error:
        raise SapwoodError(f"{where}: the data URI is damaged: {error}") from None


def _find(folder: Path, parts: tuple[str, ...]) -> Path | None:
    """Follow a path as Windows and macOS do, where letter case and the composition of accents do not count."""
    try:
        for part in parts:
            if (folder / part).exists():
                folder /= part
            else:
                folder = min(entry for entry in folder.iterdir() if _folded(entry.name) == _folded(part))
    except (OSError, ValueError):
        return None
    return folder


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()

"""The folders that hold compiled kernels. Finding them does not import Numba."""

import hashlib
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

import platformdirs

from viewer.base.files import PACKAGE

KERNEL_PACKAGES = ("base", "mesh", "trees")
VERSIONS_KEPT = 3


@cache
def code_digest() -> str:
    """Changes whenever any kernel does."""
    return _digest(source for package in KERNEL_PACKAGES for source in (PACKAGE / package).rglob("*.py"))


@cache
def kernel_folder() -> Path | None:
    """A writable folder for notes about this exact code, or None if there is none."""
    return _versioned_folder("all", code_digest())


@cache
def module_folder(module: str) -> Path | None:
    """Likewise for one module's kernels. Numba notices a change to a kernel's own file, and not to its callees'."""
    found, waiting = set(), [module]
    while waiting:
        if (source := PACKAGE.parent / f"{waiting.pop().replace('.', '/')}.py") not in found and source.is_file():
            found.add(source)
            waiting += _imports(source)
    return _versioned_folder(module, _digest(found))


@cache
def _imports(source: Path) -> list[str]:
    """What a file imports by name, which is how kernels reach their callees."""
    return re.findall(r"^from (viewer\S+) import", source.read_text("utf-8"), re.MULTILINE)


@cache
def _toolchain() -> bytes:
    return f"{PACKAGE} {sys.version} {version('numba')}".encode()


def _digest(sources: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join([_toolchain(), *(source.read_bytes() for source in sorted(sources))])).hexdigest()[
        :16
    ]


def _versioned_folder(name: str, digest: str) -> Path | None:
    folder = platformdirs.user_cache_path("sapwood") / "kernels" / name / digest
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        folder.touch()
        for stale in sorted(folder.parent.iterdir(), key=lambda path: path.stat().st_mtime)[:-VERSIONS_KEPT]:
            shutil.rmtree(stale, ignore_errors=True)
    except OSError:
        return None
    return folder

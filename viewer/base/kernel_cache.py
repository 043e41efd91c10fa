"""The folder that holds compiled kernels. Finding it does not import Numba."""

import hashlib
import shutil
import sys
import tempfile
from functools import cache
from importlib.metadata import version
from pathlib import Path

import platformdirs

from viewer.base.files import PACKAGE

KERNEL_PACKAGES = ("base", "mesh", "trees")
VERSIONS_KEPT = 4


@cache
def code_digest() -> str:
    """Changes whenever any kernel does. Numba notices only a kernel's own file, and not those of its callees."""
    digest = hashlib.sha256(f"{PACKAGE} {sys.version} {version('numba')}".encode())
    for package in KERNEL_PACKAGES:
        for source in sorted((PACKAGE / package).rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


@cache
def kernel_folder() -> Path | None:
    """A writable folder for this exact code, or None if there is none."""
    folder = platformdirs.user_cache_path("sapwood") / "kernels" / code_digest()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        folder.touch()
        for stale in sorted(folder.parent.iterdir(), key=lambda path: path.stat().st_mtime)[:-VERSIONS_KEPT]:
            shutil.rmtree(stale, ignore_errors=True)
    except OSError:
        return None
    return folder

"""The folders that hold compiled kernels. Finding them does not import Numba.

Numba notices a change to a kernel's own file, but not to the functions and constants from other files that it compiled
in. So each module's kernels go in a folder that is named by a digest of every file that the module can reach by import.
"""

import ast
import hashlib
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path

import platformdirs

from viewer.base.files import PACKAGE

#: The packages that hold kernels, and everything that those import.
KERNEL_PACKAGES = ("base", "mesh", "trees")
VERSIONS_KEPT = 3

_TOP_LEVEL_DEFINITION = re.compile(rb"\n\n(?:def |class |@)")


@cache
def code_digest() -> str:
    """A digest that changes whenever any kernel does."""
    return _digest(source for package in KERNEL_PACKAGES for source in (PACKAGE / package).rglob("*.py"))


@cache
def kernel_folder() -> Path | None:
    """A writable folder for notes about this exact code, or None if there is none."""
    return _versioned_folder("all", code_digest())


@cache
def module_folder(module: str) -> Path | None:
    """A writable folder for one module's kernels, or None if there is none."""
    return _versioned_folder(module, _digest(reachable_sources(module, PACKAGE)))


def reachable_sources(module: str, package: Path) -> set[Path]:
    """A module's file, and all the files of a package that it imports, directly or through others."""
    found = set()
    stack = _source_of(module, package)
    while stack:
        source = stack.pop()
        if source not in found:
            found.add(source)
            stack += _imported_sources(source, package)
    return found


@cache
def _imported_sources(source: Path, package: Path) -> list[Path]:
    """The files whose names a file can use, by any import statement anywhere in it."""
    own_package = ".".join(source.parent.relative_to(package.parent).parts)
    sources = []
    for statement in _import_statements(source.read_bytes()):
        if isinstance(statement, ast.Import):
            for alias in statement.names:
                # Without `as`, the statement `import a.b` binds the name `a`.
                bound = alias.name if alias.asname else alias.name.partition(".")[0]
                sources += _sources_under(bound, package)
            continue
        module = resolve_name("." * statement.level + (statement.module or ""), own_package)
        sources += _source_of(module, package)
        if _is_package(module, package):
            # What is imported from a package may be one of its modules.
            for alias in statement.names:
                sources += _sources_under(module if alias.name == "*" else f"{module}.{alias.name}", package)
    return sources


def _import_statements(code: bytes) -> Iterator[ast.Import | ast.ImportFrom]:
    for node in ast.walk(_parse_through_last_import(code)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield node


def _parse_through_last_import(code: bytes) -> ast.Module:
    """Parsing whole files would slow every start, and no import can follow the last `import` in the text."""
    last_import = max((word.end() for word in re.finditer(rb"import\b", code)), default=0)
    next_definition = _TOP_LEVEL_DEFINITION.search(code, last_import)
    try:
        return ast.parse(code[: next_definition.start()] if next_definition else code)
    except SyntaxError:  # what looked like a definition was inside a string
        return ast.parse(code)


def _path_of(module: str, package: Path) -> Path | None:
    """A module's path without its suffix, or None for a module from outside the package."""
    top, *below = module.split(".")
    return package.joinpath(*below) if top == package.name else None


def _is_package(module: str, package: Path) -> bool:
    path = _path_of(module, package)
    return path is not None and path.is_dir()


def _source_of(module: str, package: Path) -> list[Path]:
    """The one file that defines a module or a package, or none."""
    path = _path_of(module, package)
    if path is None:
        return []
    return [source for source in (path / "__init__.py", path.with_suffix(".py")) if source.is_file()]


def _sources_under(module: str, package: Path) -> list[Path]:
    """The files that can be reached through a module's name. Any module of a package may be an attribute of it."""
    path = _path_of(module, package)
    below = list(path.rglob("*.py")) if path and path.is_dir() else []
    return _source_of(module, package) + below


@cache
def _toolchain() -> bytes:
    return f"{PACKAGE} {sys.version} {version('numba')}".encode()


def _digest(sources: Iterable[Path]) -> str:
    digest = hashlib.sha256(_toolchain())
    for source in sorted(sources):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _versioned_folder(name: str, digest: str) -> Path | None:
    """Make the folder, and delete all but the most recently used of its other versions."""
    folder = platformdirs.user_cache_path("sapwood") / "kernels" / name / digest
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()  # this fails if the folder cannot be written
        folder.touch()
        oldest_first = sorted(folder.parent.iterdir(), key=lambda path: path.stat().st_mtime)
        for stale in oldest_first[:-VERSIONS_KEPT]:
            shutil.rmtree(stale, ignore_errors=True)
    except OSError:
        return None
    return folder

"""Writes and reads the arrays of a tree's .npz file. docs/debugging.md describes the format."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.base.files import atomic_write
from viewer.trees.parameters import Parameters

FORMAT_VERSION = 1
MAX_BYTES = 16 << 30


class Header(NamedTuple):
    """What a file that Sapwood saved says of how its tree was made."""

    kind: str
    method: str
    build_seconds: float
    parameters: Parameters | None


def write_tree(path: Path, header: Header, triangles: Array, tables: Mapping[str, Array]) -> None:
    contents: dict[str, Any] = {
        "version": FORMAT_VERSION,
        "kind": header.kind,
        "method": header.method,
        "build_seconds": header.build_seconds,
        "triangles": triangles,
        **tables,
    }
    if header.parameters:
        contents["parameters"] = json.dumps(header.parameters._asdict())
    with atomic_write(path) as file:
        np.savez(file, **contents)


def read_arrays(path: Path) -> dict[str, Array]:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        assert archive.zip
        if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_BYTES:
            raise SapwoodError(f"its arrays are past the limit of {MAX_BYTES:,} bytes")
        return {name: np.asarray(archive[name]) for name in archive.files}


def has_header(tables: Mapping[str, Any]) -> bool:
    """Whether Sapwood saved the arrays. Those of another version of the format are refused."""
    if not {"version", "kind", "method", "build_seconds"} <= tables.keys():
        return False
    if tables["version"] != FORMAT_VERSION:
        raise SapwoodError(f"it has format version {tables['version']}, and this Sapwood reads {FORMAT_VERSION}")
    return True


def read_header(tables: Mapping[str, Any]) -> Header:
    parameters = None
    if "parameters" in tables:
        parameters = Parameters().changed(**json.loads(str(tables["parameters"])))
    return Header(str(tables["kind"]), str(tables["method"]), float(tables["build_seconds"]), parameters)


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong while a file is read into one line that names the file."""
    try:
        yield
    except OSError as error:
        raise SapwoodError(f"{path}: {error.strerror or error}") from None
    except SapwoodError as error:
        raise SapwoodError(f"{path}: {error}") from None
    except Exception as error:  # zipfile, json and NumPy share no exception type
        raise SapwoodError(f"{path}: not a readable tree: {str(error)[:200]}") from None

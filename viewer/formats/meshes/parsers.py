"""Runs the libraries that parse OBJ and PLY.

They are written in C++, and a damaged file can make them crash or hang. They also hold Python's global lock while they
work. So each runs in a child process, on a copy of the file.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.formats.meshes import parser_worker

_POLL_SECONDS = 0.05
#: A parser is taken to hang once it has had this long. A sound file needs less than a twentieth of it.
_BASE_SECONDS = 30
_SECONDS_A_BYTE = 1e-6


class ParsedMesh(NamedTuple):
    """Polygons in the file's order. The indices count from 0, and have not been checked."""

    positions: Array
    corners: Array  # the vertices of one polygon after another
    sides: Array  # of each polygon
    colors: Array = np.zeros((0, 3))  # of each vertex
    normals: Array = np.zeros((0, 3))  # of each vertex in a PLY; in an OBJ, `normal_of_corner` refers to them
    # Only an OBJ has the rest.
    normal_of_corner: Array | None = None
    texcoords: Array = np.zeros((0, 2))
    texcoord_of_corner: Array | None = None
    materials: Array = np.zeros(0, np.int32)  # of each polygon


class ParserFailed(Exception):
    """Its text is all that the library printed. The reader of the format turns it into one line."""


def parse(
    library: Literal["lagrange", "miniply"], name: str, files: Mapping[str, Sequence[bytes | memoryview]]
) -> ParsedMesh:
    """Parse the file `name`. `files` gives the contents of that file and of any that it refers to, in pieces."""
    with tempfile.TemporaryDirectory(prefix="sapwood-", ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary)
        for file_name, pieces in files.items():
            with (folder / file_name).open("wb") as file:
                file.writelines(pieces)
        seconds = _BASE_SECONDS + _SECONDS_A_BYTE * (folder / name).stat().st_size
        _run([sys.executable, "-P", parser_worker.__file__, library, name], folder, seconds)
        with (folder / parser_worker.RESULT).open("rb") as result:
            return ParsedMesh(**pickle.load(result))


def _run(command: list[str], folder: Path, seconds: float) -> None:
    # The child looks for modules where this process does. It does no algebra, so it needs no threads for that.
    search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    environment = os.environ | {"PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as child:
        try:
            output = _wait_for(child, time.monotonic() + seconds)
        finally:
            child.kill()
    if child.returncode == 0:
        return
    last_line = output.strip().rpartition("\n")[2]
    if last_line.startswith(("ModuleNotFoundError", "ImportError")):
        raise SapwoodError(f"the library that reads it is not available on this machine: {last_line}")
    if last_line.startswith("OSError"):
        raise SapwoodError(f"its parser cannot write to the temporary folder: {last_line}")
    raise ParserFailed(output)


def _wait_for(child: "subprocess.Popen[bytes]", deadline: float) -> str:
    """Returns what the child printed."""
    while time.monotonic() < deadline:
        progress.report(None)  # This raises if the job has been cancelled.
        try:
            output, _ = child.communicate(timeout=_POLL_SECONDS)
        except subprocess.TimeoutExpired:
            continue
        return output.decode(errors="replace")
    raise ParserFailed("the parser did not finish")

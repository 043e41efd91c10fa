"""Compressed geometry and pictures. Each library is imported when a file first needs it."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.formats.gltf import schema


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """Turn whatever a decoder raises into one line. The libraries share no exception type."""
    try:
        yield
    except SapwoodError:
        raise
    except Exception as error:
        raise SapwoodError(f"{what} cannot be decoded: {error}") from None


def decode_meshopt(data: memoryview, packed: schema.Meshopt, where: str) -> memoryview:
    with decoding(f"{where}: its meshopt data"):
        import meshopt

        rows = meshopt.decode_gltf_buffer(bytes(data), packed.count, packed.byte_stride, packed.mode, packed.filter)
        return memoryview(rows.tobytes())


def decode_draco(data: memoryview, ids: dict[str, int], where: str) -> tuple[dict[str, Array], Array | None]:
    """Those of the attributes that it has, by name, and the indices unless it is a point cloud."""
    with decoding(f"{where}: its Draco data"):
        import DracoPy

        mesh = DracoPy.decode(bytes(data))
        found = {name: mesh.get_attribute_by_unique_id(number) for name, number in ids.items()}
        faces = np.asarray(mesh.faces, np.uint32).ravel() if hasattr(mesh, "faces") else None
        return {name: np.asarray(attribute["data"]) for name, attribute in found.items() if attribute}, faces

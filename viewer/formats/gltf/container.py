"""From a file's bytes to its checked JSON and its binary chunk."""

import struct
from typing import NamedTuple

import msgspec

from viewer.base.errors import SapwoodError
from viewer.formats.gltf.conform import Misfit, conform
from viewer.formats.gltf.json_text import strict_json
from viewer.formats.gltf.schema import Asset, Gltf

SUPPORTED = frozenset(
    {
        "EXT_mesh_gpu_instancing",
        "EXT_meshopt_compression",
        "EXT_texture_webp",
        "KHR_animation_pointer",
        "KHR_draco_mesh_compression",
        "KHR_lights_punctual",
        "KHR_materials_anisotropy",
        "KHR_materials_clearcoat",
        "KHR_materials_diffuse_transmission",
        "KHR_materials_dispersion",
        "KHR_materials_emissive_strength",
        "KHR_materials_ior",
        "KHR_materials_iridescence",
        "KHR_materials_pbrSpecularGlossiness",
        "KHR_materials_sheen",
        "KHR_materials_specular",
        "KHR_materials_transmission",
        "KHR_materials_unlit",
        "KHR_materials_variants",
        "KHR_materials_volume",
        "KHR_mesh_quantization",
        "KHR_meshopt_compression",
        "KHR_node_visibility",
        "KHR_texture_basisu",
        "KHR_texture_transform",
        "KHR_xmp_json_ld",  # metadata, with nothing to draw
    }
)

_GLB_HEADER = struct.Struct("<4sII")  # magic, version, length
_CHUNK_HEADER = struct.Struct("<I4s")  # length, type


class Contents(NamedTuple):
    gltf: Gltf
    binary: memoryview | None
    misfits: list[Misfit]  # the parts of the JSON that `gltf` goes without


def parse(data: memoryview) -> Contents:
    if not data:
        raise SapwoodError("the file is empty")
    text, binary = _glb_chunks(data) if bytes(data[:4]) == b"glTF" else (data, None)
    misfits: list[Misfit] = []
    try:
        gltf = conform(strict_json(text), Gltf, misfits)
    except (msgspec.DecodeError, RecursionError) as error:
        raise SapwoodError(f"not valid glTF: {error}") from None
    _check_version(gltf.asset)
    unknown = sorted(set(gltf.extensions_required) - SUPPORTED)
    if unknown:
        raise SapwoodError(f"extensionsRequired: {', '.join(unknown)} is not supported")
    return Contents(gltf, binary, misfits)


def extension_notes(gltf: Gltf) -> list[str]:
    """A line for each extension that the file uses and the picture does not show."""
    unsupported = {*gltf.extensions_used, *gltf.extensions_required} - SUPPORTED
    return [f"{name} is ignored" for name in sorted(unsupported)]


def _check_version(asset: Asset | None) -> None:
    if asset is None:
        raise SapwoodError("not a glTF file: its JSON has no `asset`")
    if str(asset.version).partition(".")[0] != "2":
        raise SapwoodError(f"asset.version: this is glTF {asset.version}; export it again as glTF 2.0")
    if asset.min_version != "2.0":
        raise SapwoodError(f"asset.minVersion: the file needs glTF {asset.min_version}, and Sapwood reads 2.0")


def _glb_chunks(data: memoryview) -> tuple[memoryview, memoryview | None]:
    if len(data) < _GLB_HEADER.size:
        raise SapwoodError("the file is truncated inside its header")
    _, version, length = _GLB_HEADER.unpack_from(data)
    if version != 2:
        raise SapwoodError(f"this is binary glTF {version}.0; export it again as glTF 2.0")
    if length > len(data):
        raise SapwoodError(f"the file is truncated: it has {len(data):,} of its {length:,} bytes")
    chunks: dict[bytes, memoryview] = {}
    start = _GLB_HEADER.size
    while start + _CHUNK_HEADER.size <= length and len(chunks) < 2:  # only the first two chunks have a meaning
        size, kind = _CHUNK_HEADER.unpack_from(data, start)
        start += _CHUNK_HEADER.size
        if start + size > len(data):
            raise SapwoodError(f"the file is truncated: a chunk of {size:,} bytes runs past its end")
        if kind in chunks:
            break
        chunks[kind] = data[start : start + size]
        start += size
    if b"JSON" not in chunks:
        raise SapwoodError("not valid glTF: the file has no JSON chunk")
    return chunks[b"JSON"], chunks.get(b"BIN\0")

"""The table of file formats, and the functions that open a file by it.

To add a format, write its reader in a module or folder of its own, and add a row to `FORMATS`. The command line, the
file dialogs and drag and drop all take what they know about formats from that table. Some formats, such as FBX and USD,
already have a row with no reader, so that a message can name them. Replace that row, or it would hide the new one.
"""

import re
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError, SettingError
from viewer.base.files import resource
from viewer.formats import dump, file_watcher, panorama, tinybvh, tree_files
from viewer.formats.gltf.loader import load_gltf
from viewer.scene.model import Scene
from viewer.settings.tree import OWN_TREE
from viewer.trees.tree import Tree

DEMO = resource("assets", "ferry.glb")
#: A format is recognised from this much of the start of a file.
HEAD_BYTES = 1 << 16
TOUR_SUFFIX = ".toml"
ARCHIVE_SUFFIX = ".zip"  # of a tour that is packed with its files

#: Whether a file, given by its path and its first bytes, is certainly in some format.
Signature = Callable[[Path, bytes], bool]
#: Reads a file as a scene. The second argument is the map that is wanted, for a format that has maps.
SceneReader = Callable[[Path, str | None], Scene]


class Content(Enum):
    """What a file is good for. The values are for messages."""

    SCENE = "a scene"
    TREE = "a tree"
    PANORAMA = "an .hdr or .exr panorama"
    TOUR = "a tour"


class Format(NamedTuple):
    name: str  # completes "this is ..."
    suffixes: tuple[str, ...] = ()  # they decide only where no format's signature fits
    signature: Signature | None = None
    content: Content | None = None  # None for a format that is known only so that it can be named
    read_scene: SceneReader | None = None
    read_tree: tree_files.TableReader | None = None
    has_maps: bool = False
    advice: str = ""  # for someone who gave it in the wrong place


def _starts_with(pattern: bytes) -> Signature:
    return lambda _path, head: re.match(pattern, head, re.DOTALL) is not None


def _is_gltf(path: Path, head: bytes) -> bool:
    """JSON may be a tree too. glTF's `asset` can come last, so its lists of objects count as well."""
    if head.startswith(b"glTF"):
        return True
    # A glTF's `extras` may use a tree's words, so the suffix has a say.
    if not re.match(_JSON_OBJECT, head) or (path.suffix.lower() != ".gltf" and _JSON_TREE(path, head)):
        return False
    lists = rb"accessors|animations|buffers|bufferViews|cameras|images|materials|meshes|nodes|samplers|scenes|textures"
    return re.search(rb'"(asset|extensions)"\s*:\s*\{|"(%b)"\s*:\s*\[\s*\{' % lists, head) is not None


def _is_tinybvh_mesh(path: Path, _head: bytes) -> bool:
    return path.suffix.lower() == ".bin" and tinybvh.is_mesh(path)


def _is_tinybvh_tree(path: Path, _head: bytes) -> bool:
    return tinybvh.is_tree(path)


def _read_gltf(path: Path, _level: str | None) -> Scene:
    return load_gltf(path)


def _read_wad(path: Path, level: str | None) -> Scene:
    from viewer.formats.wad.loader import load_wad  # omgifol is slow to import

    return load_wad(path, level)


def _is_pk3(path: Path, head: bytes) -> bool:
    """It is a plain zip archive, so only its suffix tells it from any other."""
    return path.suffix.lower() == ".pk3" and head.startswith(b"PK")


def _read_quake(path: Path, level: str | None) -> Scene:
    from viewer.formats.quake.loader import load_level

    return load_level(path, level)


def _read_obj(path: Path, _level: str | None) -> Scene:
    from viewer.formats.meshes.obj import load_obj

    return load_obj(path)


def _read_ply(path: Path, _level: str | None) -> Scene:
    from viewer.formats.meshes.ply import load_ply

    return load_ply(path)


def _read_stl(path: Path, _level: str | None) -> Scene:
    from viewer.formats.meshes.stl import load_stl

    return load_stl(path)


def _read_tinybvh_mesh(path: Path, _level: str | None) -> Scene:
    scene = Scene.from_triangles(tinybvh.read_mesh(path).astype(float))
    scene.path = path
    return scene


def _tree_format(name: str, suffix: str, signature: Signature, read: tree_files.TableReader) -> Format:
    """A tree's file is a scene too."""

    def read_scene(path: Path, _level: str | None) -> Scene:
        return tree_files.load_as_scene(path, read)

    return Format(name, (suffix,), signature, Content.TREE, read_scene, read)


_EXPORT = "export it as glTF 2.0"
_UNPACK = "unpack it first"
_NPZ = _starts_with(rb"PK\x03\x04.{26}[^\x00]{1,200}?\.npy")  # a zip archive whose first member is an array
_JSON_OBJECT = rb"(\xef\xbb\xbf)?\s*\{"
_JSON_TREE = _starts_with(_JSON_OBJECT + rb'.*?"(triangles|bounds)"\s*:\s*\[')

GLTF = Format("a glTF model", (".glb", ".gltf"), _is_gltf, Content.SCENE, _read_gltf)
TINYBVH_TREE = _tree_format("a tinybvh tree", ".bvh", _is_tinybvh_tree, tinybvh.read_tree)
UNKNOWN = Format(
    "a file of an unknown format",
    advice="Sapwood opens glTF, OBJ, PLY and STL models, Doom and Quake 3 levels, trees and tours",
)

#: Of the rows whose signatures fit a file, the first counts.
FORMATS = (
    GLTF,
    Format("a Doom WAD", (".wad",), _starts_with(rb"[IP]WAD"), Content.SCENE, _read_wad, has_maps=True),
    Format("a Quake 3 level", (".bsp",), _starts_with(rb"IBSP"), Content.SCENE, _read_quake, has_maps=True),
    Format("a Quake 3 archive", (".pk3",), _is_pk3, Content.SCENE, _read_quake, has_maps=True),
    Format("a Wavefront OBJ model", (".obj",), None, Content.SCENE, _read_obj),
    Format("a PLY model", (".ply",), _starts_with(rb"ply\r?\n"), Content.SCENE, _read_ply),
    Format("an STL model", (".stl",), _starts_with(rb"solid[^\n]*\n\s*facet"), Content.SCENE, _read_stl),
    Format("a tinybvh mesh", (), _is_tinybvh_mesh, Content.SCENE, _read_tinybvh_mesh),
    _tree_format("a tree in NumPy arrays", ".npz", _NPZ, tree_files.read_npz),
    _tree_format("a JSON file", ".json", _JSON_TREE, tree_files.read_json),
    _tree_format("a dump from sapwood.h", ".sapwood", _starts_with(re.escape(dump.MAGIC)), dump.read_tree),
    TINYBVH_TREE,
    Format(
        "an HDR panorama",
        panorama.SUFFIXES,
        _starts_with(rb"#\?(RADIANCE|RGBE)|v/1\x01"),
        Content.PANORAMA,
        advice="light a scene by it with --environment",
    ),
    Format("a tour", (TOUR_SUFFIX,), None, Content.TOUR, advice="play or render it with `sapwood tour`"),
    Format("a Git LFS pointer", (), _starts_with(rb"version https://git-lfs"), advice="run `git lfs pull`"),
    Format("a web page", (".html",), _starts_with(rb"(?i)\s*<(!doctype )?html"), advice="download the raw file"),
    Format("raw data, such as a glTF buffer", (".bin",), advice="open the .gltf that goes with it"),
    Format("a single NumPy array", (".npy",), _starts_with(rb"\x93NUMPY")),
    Format("a PNG image", (".png",), _starts_with(rb"\x89PNG")),
    Format("a JPEG image", (".jpg", ".jpeg"), _starts_with(rb"\xff\xd8\xff")),
    Format("a WebP image", (".webp",), _starts_with(rb"RIFF.{4}WEBP")),
    Format("a GIF image", (".gif",), _starts_with(rb"GIF8[79]a")),
    Format("a KTX texture", (".ktx", ".ktx2"), _starts_with(rb"\xabKTX")),
    Format("an MP4 video", (".mp4",), _starts_with(rb".{4}ftyp(isom|mp4)")),
    Format("a PDF document", (".pdf",), _starts_with(rb"%PDF-")),
    Format("an FBX model", (".fbx",), _starts_with(rb"Kaydara FBX|; FBX"), advice=_EXPORT),
    Format("a COLLADA model", (".dae",), advice=_EXPORT),
    Format("a Blender file", (".blend",), _starts_with(rb"BLENDER"), advice=_EXPORT),
    Format(
        "a USD scene",
        (".usd", ".usda", ".usdc", ".usdz"),
        _starts_with(rb"#usda|PXR-USDC|PK\x03\x04.{26}[^\x00]{1,200}?\.usd"),
        advice=_EXPORT,
    ),
    Format("a zip archive", (ARCHIVE_SUFFIX,), _starts_with(rb"PK\x03\x04"), advice=_UNPACK),
    Format("a gzip archive", (".gz", ".tgz"), _starts_with(rb"\x1f\x8b\x08"), advice=_UNPACK),
    Format("a 7-Zip archive", (".7z",), _starts_with(rb"7z\xbc\xaf"), advice=_UNPACK),
    Format("a RAR archive", (".rar",), _starts_with(rb"Rar!\x1a"), advice=_UNPACK),
)


def suffixes_of(*contents: Content) -> tuple[str, ...]:
    """The suffixes of the formats that hold any of these, for a file dialog to list."""
    return tuple(suffix for each in FORMATS if each.content in contents for suffix in each.suffixes)


def is_named_as(path: Path, *contents: Content) -> bool:
    """Whether a file's suffix says that it holds one of these. The file is not read, and need not exist."""
    return path.suffix.lower() in suffixes_of(*contents)


def is_tour(path: Path) -> bool:
    """A tour is plain TOML with no signature, so its name decides."""
    return is_named_as(path, Content.TOUR) or path.suffix.lower() == ARCHIVE_SUFFIX


def holds_tree(path: Path) -> bool:
    found = format_of(path)
    return found is not None and found.content is Content.TREE


def format_of(path: Path) -> Format | None:
    """By the file's first bytes, or else by its suffix. None if there is nothing in it to look at."""
    if not (head := _head(path)):
        return None
    for candidate in FORMATS:
        if candidate.signature and candidate.signature(path, head):
            return candidate
    return _by_suffix(path) or UNKNOWN


def check_content(path: Path, wanted: Content) -> None:
    """Refuse a file of another sort by name. One that is missing or empty is left for its reader to report."""
    found = format_of(path)
    if found and found.content is not wanted:
        raise _wrong_sort(path, found, wanted)


def open_scene(path: Path | None, level: str | None = None) -> Scene:
    """Without a path, the demo. `level` is one of the maps in a WAD or a .pk3."""
    path = path or DEMO
    found = format_of(path) or _reader_for_unreadable(path)
    if not found.read_scene:
        raise _wrong_sort(path, found, Content.SCENE)
    if level is not None and not found.has_maps:
        raise SettingError(f"map is for Doom WADs and Quake 3 archives, and {path.name} is not one")
    stamp = file_watcher.stamp_of(path)  # before reading, so that a write meanwhile is not missed
    scene = found.read_scene(path, level)
    scene.file_stamp = stamp
    return scene


def open_tree(path: Path, triangles: Array | None = None) -> Tree:
    """`triangles` are for tinybvh's files, which have none."""
    found = format_of(path)
    if found is None:
        return tree_files.load_tree(path, tree_files.read_npz)  # which says why it cannot be read
    if not found.read_tree:
        raise _wrong_sort(path, found, Content.TREE)
    return tree_files.load_tree(path, found.read_tree, triangles)


def open_panorama(path: Path) -> Array:
    check_content(path, Content.PANORAMA)
    return panorama.load_panorama(path)


def first_view(path: Path) -> dict[str, Any]:
    """The settings that a file is opened with. A tree's file is opened to see the tree."""
    return {"tree": OWN_TREE, "overlay": True} if holds_tree(path) else {}


def _head(path: Path) -> bytes:
    try:
        if not path.is_file():  # reading a pipe could wait for ever
            return b""
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)
    except OSError:
        return b""


def _by_suffix(path: Path) -> Format | None:
    return next((each for each in FORMATS if path.suffix.lower() in each.suffixes), None)


def _reader_for_unreadable(path: Path) -> Format:
    """Every reader says why a file is missing, empty or locked."""
    named = _by_suffix(path)
    return named if named and named.read_scene else GLTF


def _wrong_sort(path: Path, found: Format, wanted: Content) -> SapwoodError:
    message = f"{path}: this is {found.name}, not {wanted.value}"
    # How to get a scene out of a file is no help to someone who was asked for a tour or a panorama.
    advice_is_for_scenes = found.advice == _EXPORT or found is UNKNOWN
    if found.advice and (wanted is Content.SCENE or not advice_is_for_scenes):
        message += f"; {found.advice}"
    return SapwoodError(message)

"""Packs a tour, with every file that it needs, into a zip archive."""

import os
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import tomlkit

from viewer.app.handouts.unpacking import check_limits
from viewer.app.output.inputs import scene_files, setting_files
from viewer.app.tours.tour import locate
from viewer.base.errors import SapwoodError
from viewer.base.files import atomic_write
from viewer.formats.registry import TOUR_SUFFIX
from viewer.scene.model import Scene
from viewer.settings.view_state import names_file


def write_zip(text: str, folder: Path, scenes: Iterable[Scene], path: Path, with_notes: bool) -> None:
    """`text` is the tour's, whose paths start in `folder`, and `scenes` are those that it shows."""
    needed_by: dict[Path, set[Path]] = {}  # by the real path of a scene's file
    for scene in scenes:
        if scene.path:
            # They are kept relative to the scene's own folder, which two steps may reach by different links.
            linked = {Path(os.path.relpath(file, scene.path.parent)) for file in scene_files(scene)}
            needed_by.setdefault(scene.path.resolve(), set()).update(linked)
    members: dict[str, Path] = {}  # by the name in the archive
    packed: dict[Path, str] = {}  # the name in the archive of each file that the tour itself names

    def pack(key: str, file: Path) -> str:
        """A file gets a numbered folder, in which it and the files that it links to lie as they did."""
        if file.resolve() not in packed:
            others = setting_files([(key, str(file))])
            sources = [file, *others, *(file.parent / each for each in needed_by.get(file.resolve(), ()))]
            root = os.path.commonpath([os.path.abspath(each.parent) for each in sources])  # noqa: PTH100
            names = [Path("files", str(len(packed) + 1), os.path.relpath(each, root)).as_posix() for each in sources]
            members.update(zip(names, sources, strict=True))
            packed[file.resolve()] = names[0]
        return packed[file.resolve()]

    packed_text = with_paths_changed(text, folder, pack, with_notes)
    for source in members.values():
        if not source.is_file():
            raise SapwoodError(f"cannot pack {source}: there is no such file")
    check_limits([len(packed_text.encode()), *(source.stat().st_size for source in members.values())])
    with (
        atomic_write(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        archive.writestr(f"tour{TOUR_SUFFIX}", packed_text)
        for name, source in sorted(members.items()):
            archive.write(source, name)


def with_paths_changed(text: str, folder: Path, change: Callable[[str, Path], str], with_notes: bool = True) -> str:
    """A tour's text with a new path for each file that it names. `change` is given the key and the file."""

    def changed(key: str, value: Any) -> Any:
        is_path = value and (key == "file" or names_file(key, value))
        return change(key, locate(folder, value)) if is_path else value

    document: Any = tomlkit.parse(text)
    for table in (document.get("defaults", {}), *document.get("step", [])):
        for key, value in list(table.items()):
            if (new := changed(key, value)) is not value:
                table[key] = new
        for key, values in (table.get("sweep") or {}).items():
            for place, value in enumerate(values):
                if (new := changed(key, value)) is not value:
                    values[place] = new
        if not with_notes:
            table.pop("notes", None)
    return tomlkit.dumps(document)

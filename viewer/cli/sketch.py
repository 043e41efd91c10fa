"""`sapwood sketch`: the sketch pad."""

import os
from pathlib import Path
from typing import Any

import click

from viewer import api
from viewer.base.errors import NoDisplay, SettingError
from viewer.cli.options import given, size_option, view_options
from viewer.cli.shared import FILE
from viewer.formats.sketch_file import read_sketch, write_sketch
from viewer.scene.sketch import Sketch
from viewer.settings.sketch import EXAMPLE_NAME, names_sketch_file

_SETTINGS = ("tree", "method", "painter", "step", "weigh", "background")


@click.command()
@click.argument("file", type=FILE, required=False)
@size_option(None)
@view_options(_SETTINGS)
def sketch(file: Path | None, size: tuple[int, int] | None, **settings: Any) -> None:
    """Draw walls from above, and watch their tree follow. FILE is a saved sketch, or the name for a new one."""
    view: dict[str, Any] = {"tree": "bsp", "sketch": str(file) if file else EXAMPLE_NAME} | given(settings)
    if file and not names_sketch_file(str(file)):
        raise SettingError(f"a sketch's name must end in .glb or .gltf, and {file} does not")
    if file and os.path.lexists(file):
        read_sketch(file)  # a file that is no sketch should not have to wait for a window
    elif file:
        write_sketch(Sketch(), file)
    try:
        api.show(None, size, **view)
    except NoDisplay as reason:
        raise NoDisplay(f"{reason}; `sapwood render --sketch` draws a sketch without one") from None

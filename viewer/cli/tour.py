"""`sapwood tour`: play a tour, or render it."""

import sys
from enum import Enum
from pathlib import Path
from typing import Any

import click

from viewer import api
from viewer.app.output.headless import DEFAULT_SIZE
from viewer.app.output.inputs import scene_files, setting_files
from viewer.app.tours.tour import find_tour, parse_tour, read_text
from viewer.base.errors import NoDisplay, SettingError
from viewer.base.files import refuse_to_overwrite
from viewer.cli.options import given, size_option, view_options
from viewer.cli.shared import FILE, print_notes
from viewer.settings.view_state import ViewState

FPS = 30
GIF_FPS = 12.5
MIN_FPS = 0.01
MAX_FPS = 240
MAX_GIF_FPS = 50  # players slow down a GIF that is any faster


class Output(Enum):
    """What a tour is rendered to, by the suffix of its name."""

    FOLDER = ""
    MP4 = ".mp4"
    GIF = ".gif"


@click.command()
@click.argument("name", type=FILE, metavar="NAME|TOUR.toml")
@click.option("-o", "--output", type=FILE, metavar="OUT.mp4|OUT.gif|FOLDER", help="Render it. That needs no display.")
@click.option("--fps", type=float, metavar="N", help=f"[default: {FPS}; in a GIF {GIF_FPS}]")
@click.option("--stills", is_flag=True, help="One PNG for each step, as it ends.")
@click.option("--steps", metavar="A:B", help="Render only these, counting from 1.")
@size_option(None)
@view_options(["present", "background", "alpha", "font", "samples", "legend"])
def tour(
    name: Path,
    output: Path | None,
    fps: float | None,
    stills: bool,
    steps: str | None,
    size: tuple[int, int] | None,
    **settings: Any,
) -> None:
    """Play a tour in the window, or render it. The built-in ones are bsp, rays, meshes and scene-graph."""
    path = find_tour(name)
    overrides = given(settings)
    ViewState().edit(**overrides)  # a mistyped flag is reported before anything is loaded
    if output:
        _render(path, output, size or DEFAULT_SIZE, fps, stills, steps, overrides)
    elif stills or steps or fps:
        raise SettingError("--fps, --stills and --steps are for rendering, and need -o")
    else:
        try:
            api.show(path, size, **overrides)
        except NoDisplay as reason:
            raise NoDisplay(f"{reason}; render the tour with -o") from None


def _render(
    path: Path,
    output: Path,
    size: tuple[int, int],
    fps: float | None,
    stills: bool,
    steps: str | None,
    overrides: dict[str, Any],
) -> None:
    # The other commands should not have to wait for the encoders' libraries to load.
    from viewer.app.tours import encoders
    from viewer.app.tours.video import Film

    kind = _output_kind(output)
    if kind is not Output.FOLDER:
        if stills or overrides.get("alpha"):
            raise SettingError("--stills and --alpha make PNGs, so the output must be a folder")
        overrides = overrides | {"alpha": False}
    fps = _checked_fps(fps, kind)
    if kind is Output.MP4:
        encoders.find_ffmpeg()
        width, height = size
        size = width + width % 2, height + height % 2  # colour is stored for blocks of two by two

    tour = parse_tour(read_text(path), str(path), path.parent)
    refuse_to_overwrite(output, [path, *tour.files(), *setting_files(overrides.items())])
    numbers = _step_numbers(steps, len(tour.steps)) if steps else None
    film = Film(tour, size, None if stills else fps, overrides, numbers)
    for scene in film.preloader.scenes.values():
        refuse_to_overwrite(output, scene_files(scene))  # known only now that it is loaded
        print_notes(scene)
    with click.progressbar(film, label="Rendering", file=sys.stderr, hidden=not sys.stderr.isatty()) as pictures:
        if kind is Output.MP4:
            encoders.write_mp4(pictures, output, size, fps)
        elif kind is Output.GIF:
            encoders.write_gif(pictures, output, size, fps)
        else:
            encoders.write_pngs(pictures, output)


def _output_kind(output: Path) -> Output:
    if output.is_dir():
        return Output.FOLDER
    try:
        return Output(output.suffix.lower())
    except ValueError:
        raise SettingError(f"the output must be an .mp4, a .gif or a folder, and {output} is not") from None


def _checked_fps(fps: float | None, kind: Output) -> float:
    if fps is None:
        return GIF_FPS if kind is Output.GIF else FPS
    most = MAX_GIF_FPS if kind is Output.GIF else MAX_FPS
    if not MIN_FPS <= fps <= most:
        raise SettingError(f"fps must lie between {MIN_FPS} and {most}")
    return fps


def _step_numbers(text: str, count: int) -> range:
    """`A:B` or `A`, which count from 1, as a range that counts from 0."""
    first, _, last = text.partition(":")
    last = last or first
    if not (first.isdecimal() and last.isdecimal() and 1 <= int(first) <= int(last) <= count):
        raise SettingError(f"steps cannot be {text!r}: write it as A:B, from 1 to {count}")
    return range(int(first) - 1, int(last))

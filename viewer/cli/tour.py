"""`sapwood tour`: play a tour, or render it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from viewer.app.tours.video import Film

FPS = 30
GIF_FPS = 12.5
HTML_FPS = 8
MIN_FPS = 0.01
MAX_FPS = 240
MAX_GIF_FPS = 50  # players slow down a GIF that is any faster


class Output(Enum):
    """What a tour is rendered to, by the suffix of its name."""

    FOLDER = ""
    MP4 = ".mp4"
    GIF = ".gif"
    PDF = ".pdf"
    HTML = ".html"
    ZIP = ".zip"


HANDOUTS = (Output.PDF, Output.HTML, Output.ZIP)


@click.command()
@click.argument("name", type=FILE, metavar="NAME|TOUR.toml|TOUR.zip")
@click.option(
    "-o", "--output", type=FILE, metavar="OUT", help="Render it to an .mp4, .gif, .pdf, .html or .zip, or a folder."
)
@click.option("--fps", type=float, metavar="N", help=f"[default: {FPS}; in a GIF {GIF_FPS}, in HTML {HTML_FPS}]")
@click.option("--stills", is_flag=True, help="One PNG for each step.")
@click.option("--no-captions", is_flag=True, help="Leave out the titles and captions.")
@click.option("--notes/--no-notes", default=None, help="Include the speaker's notes.  [default: only in a zip]")
@click.option("--print-progress", is_flag=True, hidden=True, help="For the window, which runs this command to export.")
@click.option("--steps", metavar="A:B", help="Render only these, counting from 1.")
@size_option(None)
@view_options(["present", "background", "alpha", "font", "samples", "legend"])
def tour(
    name: Path,
    output: Path | None,
    fps: float | None,
    stills: bool,
    no_captions: bool,
    notes: bool | None,
    print_progress: bool,
    steps: str | None,
    size: tuple[int, int] | None,
    **settings: Any,
) -> None:
    """Play a tour in the window, or render it.

    The built-in ones are bsp, rays, meshes, scene-graph, transparency, doom and visibility.
    """
    path = find_tour(name)
    overrides = given(settings)
    if no_captions:
        overrides |= {"title": "", "caption": ""}
    ViewState().edit(**overrides)  # a mistyped flag is reported before anything is loaded
    if notes and not (output and _output_kind(output) in HANDOUTS):
        raise SettingError("--notes is for a .pdf, an .html or a .zip, named with -o")
    if output:
        _render(path, output, size or DEFAULT_SIZE, fps, stills, steps, notes, overrides, print_progress)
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
    notes: bool | None,
    overrides: dict[str, Any],
    print_progress: bool,
) -> None:
    # The other commands should not have to wait for the encoders' libraries to load.
    from viewer.app.handouts.unpacking import unpacked
    from viewer.app.tours import encoders
    from viewer.app.tours.video import Film

    kind = _output_kind(output)
    if kind is Output.ZIP and (steps or overrides):
        raise SettingError("a .zip holds the whole tour as it is written, so it takes no --steps or view settings")
    if kind is not Output.FOLDER:
        if stills or overrides.get("alpha"):
            raise SettingError("--stills and --alpha make PNGs, so the output must be a folder")
        overrides = overrides | {"alpha": False}
    fps = _checked_fps(fps, kind)
    if kind is Output.MP4:
        encoders.find_ffmpeg()
        width, height = size
        size = width + width % 2, height + height % 2  # colour is stored for blocks of two by two

    refuse_to_overwrite(output, [path])  # it may be an archive
    path = unpacked(path)
    text = read_text(path)
    tour = parse_tour(text, str(path), path.parent)
    refuse_to_overwrite(output, [path, *tour.files(), *setting_files(overrides.items())])
    numbers = _step_numbers(steps, len(tour.steps)) if steps else None
    film = Film(tour, size, None if stills else fps, overrides, numbers)
    for scene in film.preloader.scenes.values():
        refuse_to_overwrite(output, scene_files(scene))  # known only now that it is loaded
        print_notes(scene)
    if kind in HANDOUTS:
        with _progress_shown(print_progress) as report:
            _write_handout(kind, film, text, path.parent, output, fps, notes, report)
        return
    with click.progressbar(film, label="Rendering", file=sys.stderr, hidden=not sys.stderr.isatty()) as pictures:
        if kind is Output.MP4:
            encoders.write_mp4(pictures, output, size, fps)
        elif kind is Output.GIF:
            encoders.write_gif(pictures, output, size, fps)
        else:
            encoders.write_pngs(pictures, output)


def _write_handout(
    kind: Output,
    film: "Film",
    text: str,
    folder: Path,
    output: Path,
    fps: float,
    notes: bool | None,
    report: Callable[[float], None],
) -> None:
    from viewer.app.handouts import packing, slides, web_page

    if kind is Output.PDF:
        slides.write_pdf(film, output, bool(notes), report)
    elif kind is Output.HTML:
        web_page.write_html(film, output, fps, bool(notes), report)
    else:
        packing.write_zip(text, folder, film.preloader.scenes.values(), output, with_notes=notes is not False)


@contextmanager
def _progress_shown(as_lines: bool) -> Iterator[Callable[[float], None]]:
    """A function to call with the share that is done. It moves a bar, or prints a line for the window to read."""
    if as_lines:
        yield lambda share: click.echo(f"done {share:.3f}")
        return
    with click.progressbar(length=100, label="Rendering", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield lambda share: bar.update(round(100 * share) - bar.pos)


def _output_kind(output: Path) -> Output:
    if output.is_dir():
        return Output.FOLDER
    try:
        return Output(output.suffix.lower())
    except ValueError:
        raise SettingError(
            f"the output must be an .mp4, a .gif, a .pdf, an .html, a .zip or a folder, and {output} is not"
        ) from None


def _checked_fps(fps: float | None, kind: Output) -> float:
    if fps is None:
        return {Output.GIF: GIF_FPS, Output.HTML: HTML_FPS}.get(kind, FPS)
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

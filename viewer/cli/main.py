"""The `sapwood` command: its subcommands, and how an error becomes one line of text and an exit status."""

import gc
import io
import pkgutil
import sys
from pathlib import Path
from typing import Any

import click

from viewer import api
from viewer.app.output import headless
from viewer.app.output.inputs import input_files
from viewer.app.output.screenshot import save_png
from viewer.base.errors import NoDisplay, SapwoodError, SettingError, printable
from viewer.base.files import new_path, refuse_to_overwrite
from viewer.cli.options import given, size_option, view_options
from viewer.cli.shared import FILE, json_option, load_with_notes, print_report
from viewer.formats.registry import is_tour
from viewer.settings.view_state import ViewState

# Exit statuses
BAD_FILE = 1
BAD_ARGUMENTS = 2
INTERRUPTED = 130

#: The subcommands that have a module of their own name. Each is imported only when it is asked for.
COMMAND_MODULES = ("header", "info", "sketch", "tour", "tree")


class _WindowByDefault(click.Group):
    """Runs `view` when the first argument is not the name of a subcommand."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        named = arguments and arguments[0] in (*self.list_commands(context), "-h", "--help", "--version")
        return super().parse_args(context, arguments if named else ["view", *arguments])

    def list_commands(self, context: click.Context) -> list[str]:
        return sorted([*self.commands, *COMMAND_MODULES])

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in COMMAND_MODULES:
            return super().get_command(context, name)
        command: click.Command = pkgutil.resolve_name(f"viewer.cli.{name}:{name}")
        return command


@click.group(cls=_WindowByDefault, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="sapwood")
def sapwood() -> None:
    """A glTF viewer that orders transparency exactly and shows spatial trees at work.

    `sapwood [FILE]` is short for `sapwood view [FILE]`.
    """


@sapwood.command()
@click.argument("file", type=FILE, required=False)
@size_option(None)
@view_options()
def view(file: Path | None, size: tuple[int, int] | None, **settings: Any) -> None:
    """Open the window on a scene, a folder of scenes or a tour, or on the demo scene."""
    try:
        api.show(file, size, **given(settings))
    except NoDisplay as reason:
        if file and is_tour(file):
            raise NoDisplay(f"{reason}; `sapwood tour` renders a tour without one") from None
        if file and file.is_dir():
            raise NoDisplay(f"{reason}; `sapwood render` draws one of the folder's files without one") from None
        scene = load_with_notes(file, settings["map"])
        pixels = api.render(scene, size or headless.DEFAULT_SIZE, **given(settings))
        path = new_path(Path.cwd())
        save_png(pixels, path)
        click.echo(printable(f"{reason}, so the picture went to {path}"))


@sapwood.command()
@click.argument("file", type=FILE, required=False)
@click.option(
    "-o", "--output", type=FILE, required=True, metavar="OUT.png|OUT.svg|OUT.pdf", help="Where the picture goes."
)
@size_option("1280x720")
@click.option("--ui", is_flag=True, help="Draw the window's panels too.")
@view_options()
def render(file: Path | None, output: Path, size: tuple[int, int], ui: bool, **settings: Any) -> None:
    """Draw FILE, or the demo scene, to a PNG or a vector figure. It needs no display."""
    suffix = output.suffix.lower()
    if suffix not in (".png", ".svg", ".pdf"):  # also keeps a slip of the keyboard from writing over a model
        raise SettingError(f"the output must end in .png, .svg or .pdf, and {output} does not")
    if ui and suffix != ".png":
        raise SettingError("--ui draws the panels as pixels, so the output must end in .png")
    state = ViewState().edit(**given(settings))  # a mistyped flag should not have to wait for a large file
    scene = load_with_notes(file, state.map)
    refuse_to_overwrite(output, input_files(scene, state))
    if suffix == ".png":
        save_png(api.render(scene, size, ui, **given(settings)), output)
    else:
        for note in api.save_figure(output, scene, size, **given(settings)):
            click.echo(f"sapwood: {note}", err=True)


@sapwood.command()
@click.argument("file", type=FILE)
@click.option("--frames", type=click.IntRange(1), default=60, show_default=True, metavar="N", help="Frames to time.")
@json_option
@size_option("1280x720")
@view_options()
def bench(file: Path, frames: int, as_json: bool, size: tuple[int, int], **settings: Any) -> None:
    """Time the first frame of FILE and an orbit round it. It needs no display."""
    state = ViewState().edit(**given(settings))
    print_report(headless.bench(load_with_notes(file, settings["map"]), state, size, frames), as_json)


def main() -> None:
    gc.freeze()  # All that is imported stays to the end, so the cycle collector need never search it.
    _allow_any_character()
    _hide_scipy()
    try:
        sapwood(prog_name="sapwood", standalone_mode=False)
    except click.UsageError as error:
        _fail(error.format_message(), BAD_ARGUMENTS)
    except SapwoodError as error:
        _fail(str(error), BAD_ARGUMENTS if isinstance(error, SettingError) else BAD_FILE)
    except MemoryError:
        _fail("there is not enough memory", BAD_FILE)
    except click.Abort:
        sys.exit(INTERRUPTED)


def _allow_any_character() -> None:
    """Redirected output is UTF-8 on every system. Windows would use its ANSI code page, which lacks most scripts."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def _hide_scipy() -> None:
    """Lagrange installs SciPy. Numba and trimesh would each spend a tenth of a second importing it, and not use it."""
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]


def _fail(message: str, status: int) -> None:
    click.echo(printable(f"sapwood: {message}"), err=True)
    sys.exit(status)

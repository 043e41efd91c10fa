"""Arguments in; results, one-line errors and exit codes out."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from viewer import api
from viewer.app import headless
from viewer.app.document import Document
from viewer.app.jobs import Jobs
from viewer.app.summary import compare_planes, summarize
from viewer.base.errors import NoDisplay, SapwoodError, SettingError, printable
from viewer.base.files import new_picture_path
from viewer.cli.options import given, size_option, view_options
from viewer.render.state import ViewState
from viewer.scene.model import Choice, Scene

BAD_FILE, BAD_ARGUMENTS, INTERRUPTED = 1, 2, 130

_FILE = click.Path(path_type=Path, readable=False)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")


class _WindowByDefault(click.Group):
    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        named = arguments and arguments[0] in (*self.commands, "-h", "--help", "--version")
        return super().parse_args(context, arguments if named else ["view", *arguments])


@click.group(cls=_WindowByDefault, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="sapwood")
def sapwood() -> None:
    """A glTF viewer that orders transparency exactly and shows spatial trees at work.

    `sapwood [FILE]` is short for `sapwood view [FILE]`.
    """


@sapwood.command()
@click.argument("file", type=_FILE, required=False)
@size_option(None)
@view_options()
def view(file: Path | None, size: tuple[int, int] | None, **settings: Any) -> None:
    """Open the window on FILE, or on the demo scene."""
    try:
        api.show(file, size, **given(settings))
    except NoDisplay as reason:
        pixels = api.render(_load(file), size or headless.DEFAULT_SIZE, **given(settings))
        headless.save_png(pixels, path := new_picture_path(Path.cwd()))
        click.echo(printable(f"{reason}, so the picture went to {path}"))


@sapwood.command()
@click.argument("file", type=_FILE, required=False)
@click.option("-o", "--output", type=_FILE, required=True, metavar="OUT.png", help="Where the picture goes.")
@size_option("1280x720")
@click.option("--ui", is_flag=True, help="Draw the window's panels too.")
@view_options()
def render(file: Path | None, output: Path, size: tuple[int, int], ui: bool, **settings: Any) -> None:
    """Draw FILE, or the demo scene, to a PNG. It needs no display."""
    if output.suffix.lower() != ".png":  # also keeps a slip of the keyboard from writing over a model
        raise SettingError(f"the output must end in .png, and {output} does not")
    ViewState().edit(**given(settings))  # a mistyped flag should not have to wait for a large file
    headless.save_png(api.render(_load(file), size, ui, **given(settings)), output)


@sapwood.command()
@click.argument("file", type=_FILE)
@_json_option
@view_options(["scene", "variant"])
def info(file: Path, as_json: bool, scene: str | None, variant: str | None) -> None:
    """Count what is in FILE."""
    loaded = api.load(file)
    _print(summarize(loaded, loaded.pose(Choice(scene, variant), None)), as_json)


@sapwood.command()
@click.argument("file", type=_FILE)
@click.option("--frames", type=click.IntRange(1), default=60, show_default=True, metavar="N", help="Frames to time.")
@_json_option
@size_option("1280x720")
@view_options()
def bench(file: Path, frames: int, as_json: bool, size: tuple[int, int], **settings: Any) -> None:
    """Time the first frame of FILE and an orbit round it. It needs no display."""
    state = ViewState().edit(**given(settings))
    _print(headless.bench(_load(file), state, size, frames), as_json)


@sapwood.command()
@click.argument("file", type=_FILE)
@click.option("-o", "--output", type=_FILE, metavar="T.npz", help="Save the tree.")
@click.option("--compare", is_flag=True, help="Tabulate the BSP's ways of choosing planes instead.")
@_json_option
@view_options(["tree", "method", "scope", "sliver", "scene", "variant", "clip", "time"])
def tree(file: Path, output: Path | None, compare: bool, as_json: bool, **settings: Any) -> None:
    """Build a tree over FILE, measure it, and save it if asked."""
    if output and (compare or output.suffix.lower() != ".npz"):
        raise SettingError("the output must end in .npz, and goes with one tree, not with --compare")
    state = ViewState().edit(**given(settings))
    document = Document(_load(file), Jobs(wait=True))
    pose = document.pose(state)
    if compare:
        trials = [trial._asdict() for trial in compare_planes(pose, state.pane.scope == "transparent")]
        _print({"trials": trials}, as_json) if as_json else _print_table(trials)
    elif built := document.tree(pose, state.pane).value:
        if output:
            built.save(output)
        _print(built.stats(), as_json)


def _print_table(rows: list[dict[str, Any]]) -> None:
    for cells in (list(rows[0]), *(list(row.values()) for row in rows)):
        click.echo("".join(f"{'gave up' if cell is None else _readable(cell, digits=3):>12}" for cell in cells))


def _load(file: Path | None) -> Scene:
    scene = api.load(file)
    for note in scene.notes:
        click.echo(printable(f"sapwood: {scene.path}: {note}"), err=True)
    return scene


def _print(report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(report))
        return
    for name, value in report.items():
        for number, item in enumerate(value if isinstance(value, list) else [value]):
            if item not in ("", None):
                click.echo(printable(f"{'' if number else name:<22} {_readable(item)}"))


def _readable(value: object, digits: int = 8) -> str:
    if isinstance(value, list):
        return ", ".join(map(_readable, value))
    return f"{value:,}" if isinstance(value, int) else f"{value:.{digits}g}" if isinstance(value, float) else str(value)


def main() -> None:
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


def _fail(message: str, status: int) -> None:
    click.echo(printable(f"sapwood: {message}"), err=True)
    sys.exit(status)

"""Saves the view as a figure, or the tour as a handout, while the window goes on.

Both need OpenGL for a long time, and the window's context is busy. So a child process runs the `sapwood` command.
"""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from viewer.app.view_to_flags import flags_for
from viewer.base import progress
from viewer.base.errors import SapwoodError
from viewer.formats.registry import TOUR_SUFFIX
from viewer.ui.context import UiContext
from viewer.ui.types import Command
from viewer.ui.widgets.file_dialog import FileDialog

PROGRESS_PREFIX = "done "


class _Export(NamedTuple):
    path: Path
    work: Callable[[], Path]


@dataclass
class _Exports:
    under_way: list[_Export] = field(default_factory=list)


def figure_commands(context: UiContext) -> list[Command]:
    return [
        Command(
            f"Save a figure as {suffix[1:].upper()}...",
            0,
            "",
            partial(_choose_figure_file, context, suffix),
            about="Save the picture as polygons, lines and text, which stay sharp at any size.",
        )
        for suffix in (".svg", ".pdf")
    ]


def handout_commands(context: UiContext) -> list[Command]:
    kinds: tuple[tuple[str, str, list[str], str], ...] = (
        ("PDF", ".pdf", [], "A page for each step."),
        ("PDF with notes", ".pdf", ["--notes"], "A page for each step, with the speaker's notes below it."),
        ("a web page", ".html", [], "One file that plays in a browser, with no network."),
        ("a zip archive", ".zip", [], "The tour, its notes and all its files, to play on another machine."),
    )
    return [
        Command(f"Export the tour as {name}...", 0, "", partial(_choose_tour_file, context, suffix, flags), about=about)
        for name, suffix, flags, about in kinds
    ]


def follow_exports(context: UiContext) -> None:
    """Once in each frame, since a job that is no longer asked for is cancelled."""
    session = context.session
    under_way = context.memory(_Exports).under_way
    for export in under_way[:1]:  # one at a time
        made = session.ui_jobs.request("export", export, export.work, f"Writing {export.path.name}")
        if made.error or made.value:
            under_way.remove(export)
            session.notify(str(made.error or f"Saved {export.path}"), is_error=bool(made.error))


def _choose_figure_file(context: UiContext, suffix: str) -> None:
    session = context.session
    scene_path = session.document.scene.path
    if not scene_path:
        session.notify("This scene has no file to draw a figure from. Save it first.", is_error=True)
        return
    arguments = ["render", str(scene_path.absolute()), *flags_for(session.state, session.view.frame.size)]

    def save(path: Path) -> None:
        context.memory(_Exports).under_way.append(_Export(path, partial(_run, arguments, path)))

    context.dialog = FileDialog("Save a figure", (suffix,), context.folder, save, save_as=scene_path.stem + suffix)


def _choose_tour_file(context: UiContext, suffix: str, flags: list[str]) -> None:
    script = context.player.script
    if not script.tour.steps:
        context.session.notify("The tour has no steps yet. Bookmark a view first.", is_error=True)
        return

    def save(path: Path) -> None:
        work = partial(_export_tour, script.text, script.folder, flags, path)
        context.memory(_Exports).under_way.append(_Export(path, work))

    folder = script.path.parent if script.path and script.saves_in_place else context.folder
    context.dialog = FileDialog("Export the tour", (suffix,), folder, save, save_as=Path(script.name).stem + suffix)


def _export_tour(text: str, folder: Path, flags: list[str], path: Path) -> Path:
    """The tour goes as it is in the window, whether or not it has been saved."""
    from viewer.app.handouts.packing import with_paths_changed

    with TemporaryDirectory(prefix="sapwood-") as scratch:
        tour = Path(scratch, f"tour{TOUR_SUFFIX}")
        tour.write_text(with_paths_changed(text, folder, lambda _, file: str(file.absolute())), encoding="utf-8")
        return _run(["tour", str(tour), "--print-progress", *flags], path)


def _run(arguments: list[str], path: Path) -> Path:
    # With -P, a folder named `viewer` in the current one is not taken for the program.
    command = [sys.executable, "-P", "-m", "viewer", *arguments, "-o", str(path.absolute())]
    last_line = ""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8") as child:
        assert child.stdout
        # If the job is cancelled the pipe closes, and the child stops at its next report and leaves no file.
        for line in child.stdout:
            if line.startswith(PROGRESS_PREFIX):
                progress.report(float(line.removeprefix(PROGRESS_PREFIX)))
            else:
                last_line = line.strip().removeprefix("sapwood: ")
    if child.returncode:
        raise SapwoodError(last_line or f"cannot write {path}")
    return path

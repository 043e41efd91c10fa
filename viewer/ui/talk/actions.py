"""What the keys and buttons of a talk do."""

from pathlib import Path

from imgui_bundle import imgui

from viewer.app.command_line import command_for
from viewer.app.tours.tour import SUFFIX
from viewer.ui.bench import Bench
from viewer.ui.file_dialog import FileDialog


def toggle_playing(bench: Bench) -> None:
    if bench.player.playing:
        bench.player.pause()
    else:
        bench.player.play()


def bookmark(bench: Bench, replacing: bool = False) -> None:
    state = bench.session.state
    bench.player.record(state.edit(present=bench.was_present) if bench.presenting else state, replacing)


def save(bench: Bench) -> None:
    script = bench.player.script
    if script.path and script.saves_in_place:
        _save_to(bench, script.path)
    else:
        save_as(bench)


def save_as(bench: Bench) -> None:
    script = bench.player.script
    folder = script.path.parent if script.path and not script.built_in else bench.folder
    name = script.path.name if script.path else f"tour{SUFFIX}"
    bench.dialog = FileDialog("Save the tour", (SUFFIX,), folder, lambda path: _save_to(bench, path), save_as=name)


def copy_command(bench: Bench) -> None:
    session = bench.session
    if path := session.document.scene.path:
        imgui.set_clipboard_text(command_for(path, session.state, session.view.frame.size))
        session.say("The command for this view is on the clipboard.")
    else:
        session.say("This scene has no file for a command to name.", is_error=True)


def _save_to(bench: Bench, path: Path) -> None:
    with bench.player.editing(bench.player.current):
        bench.player.script.save(path)
        bench.session.preferences.add_recent(path)
        bench.session.say(f"Saved {path}")

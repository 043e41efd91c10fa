"""What the keys and buttons of the Present workspace do."""

from pathlib import Path

from imgui_bundle import imgui

from viewer.app.view_to_flags import command_for
from viewer.formats.registry import TOUR_SUFFIX
from viewer.ui.context import UiContext
from viewer.ui.widgets.file_dialog import FileDialog


def toggle_playing(context: UiContext) -> None:
    if context.player.playing:
        context.player.pause()
    else:
        context.player.play()


def bookmark(context: UiContext, replacing: bool = False) -> None:
    state = context.session.state
    context.player.record(state.edit(present=context.was_present) if context.presenting else state, replacing)


def save(context: UiContext) -> None:
    script = context.player.script
    if script.path and script.saves_in_place:
        _save_to(context, script.path)
    else:
        save_as(context)


def save_as(context: UiContext) -> None:
    script = context.player.script
    folder = script.path.parent if script.path and not script.built_in else context.folder
    name = script.path.name if script.path else f"tour{TOUR_SUFFIX}"
    context.dialog = FileDialog(
        "Save the tour", (TOUR_SUFFIX,), folder, lambda path: _save_to(context, path), save_as=name
    )


def copy_command(context: UiContext) -> None:
    session = context.session
    if path := session.document.scene.path:
        imgui.set_clipboard_text(command_for(path, session.state, session.view.frame.size))
        session.notify("The command for this view is on the clipboard.")
    else:
        session.notify("This scene has no file for a command to name.", is_error=True)


def _save_to(context: UiContext, path: Path) -> None:
    with context.player.editing(context.player.current):
        context.player.script.save(path)
        context.session.preferences.add_recent(path)
        context.session.notify(f"Saved {path}")

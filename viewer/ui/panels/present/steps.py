"""The Tour panel: the steps, and the words and timing of the current one."""

from contextlib import suppress

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.tours.player import Player
from viewer.app.tours.script import drafts
from viewer.app.tours.tour import BUILT_IN, built_in
from viewer.formats.registry import Content, suffixes_of
from viewer.rendering.hud.legend import is_light
from viewer.settings.presentation import THEMES
from viewer.ui import exporting, theme
from viewer.ui.context import UiContext
from viewer.ui.panels.present import actions, counter, motion, notes
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em

EDITOR_HEIGHT = 22.0  # in em
TAB_HEIGHT = 11.6  # in em
LEAD_BUTTON = 7.5  # in em
DRAFTS_LISTED = 8


def draw(context: UiContext) -> None:
    player = context.player
    if imgui.button(f"{icons.ICON_FA_DISPLAY}  Present", ImVec2(em(LEAD_BUTTON), 0)):
        actions.set_presenting(context, True)
    controls.explain("Full screen, without the panels (F5)")
    imgui.same_line()
    shade = "light" if is_light(context.session.state.background) else "dark"
    controls.segmented(
        shade, {name: name.title() for name in THEMES}, lambda name: player.override(background=THEMES[name])
    )
    controls.explain("A dark or a light background. Legends and lines follow it.")
    imgui.separator()
    imgui.begin_child("steps", ImVec2(0, max(imgui.get_content_region_avail().y - em(EDITOR_HEIGHT), em(6))))
    imgui.indent(em(0.3))
    if player.steps:
        _draw_steps(player)
    else:
        _draw_tours_to_open(context)
    imgui.end_child()
    imgui.separator()
    _draw_tools(context)
    motion.draw_buttons(context)
    _draw_editors(context)
    if player.steps:
        _draw_file(context)


def _draw_tours_to_open(context: UiContext) -> None:
    controls.note("Bookmark views to make a tour of your own, or open one.")
    imgui.separator_text("Built in")
    for name, subject in BUILT_IN.items():
        if controls.row_of_text(name, subject, about="Play this tour."):
            context.open(built_in(name))
    if unsaved := drafts()[:DRAFTS_LISTED]:
        imgui.separator_text("Not saved")
    for number, path in enumerate(unsaved):
        if imgui.small_button(f"{icons.ICON_FA_TRASH}##{number}"):
            imgui.open_popup(f"discard {number}")
        controls.explain("Delete this draft.")
        if imgui.begin_popup(f"discard {number}"):
            if imgui.menu_item("Discard these steps", "", False)[0]:
                with suppress(OSError):
                    path.unlink()
            controls.explain("This cannot be undone.")
            imgui.end_popup()
        imgui.same_line(em(2.4))
        if controls.row_of_text(number, path.stem.rpartition(" ")[0], about="Open this draft."):
            context.open(path)
    imgui.spacing()
    if imgui.button("Open a tour...", ImVec2(-1, 0)):
        context.choose_file("Open a tour", suffixes_of(Content.TOUR), context.open)
    controls.explain("Choose a tour's file.")


def _draw_steps(player: Player) -> None:
    for number in controls.visible_rows(len(player.steps), player.current):
        is_current = number == player.current
        if counter.step_row(player, number):
            player.jump(number)
        if is_current and player.arriving and not imgui.is_item_visible():
            imgui.set_scroll_here_y()


def _draw_tools(context: UiContext) -> None:
    player = context.player
    script = context.player.script
    number = context.player.current
    if imgui.button(f"{icons.ICON_FA_BOOKMARK}  Bookmark", ImVec2(em(LEAD_BUTTON), 0)):
        actions.bookmark(context)
    controls.explain("Add this view as a step (Ctrl+B)")
    width = (imgui.get_content_region_avail().x - em(LEAD_BUTTON)) / 5 - em(0.2)

    def pressed(icon: str, tip: str, possible: bool) -> bool:
        imgui.same_line(0, em(0.2))
        imgui.begin_disabled(not possible)
        clicked = imgui.button(icon, ImVec2(width, 0))
        imgui.end_disabled()
        controls.explain(tip)
        return clicked

    if pressed(icons.ICON_FA_CAMERA, "Give the step this view", number is not None):
        actions.bookmark(context, replacing=True)
    for icon, tip, way in ((icons.ICON_FA_ARROW_UP, "Earlier", -1), (icons.ICON_FA_ARROW_DOWN, "Later", 1)):
        if pressed(icon, tip, number is not None and 0 <= number + way < len(player.steps)) and number is not None:
            with player.editing(number + way):
                script.move(number, number + way)
    if pressed(icons.ICON_FA_TRASH, "Remove the step", number is not None) and number is not None:
        with player.editing(None):
            script.remove(number)
        player.go(number)
    if pressed(icons.ICON_FA_ROTATE_LEFT, "Undo", bool(script.history)):
        with player.editing(None):
            script.undo()
        player.go(number or 0)


def _draw_editors(context: UiContext) -> None:
    """The current step's caption, notes and movement share one place, a tab each."""
    player = context.player
    if not imgui.begin_tab_bar("step"):
        return
    if _begin_tab("Caption", "The words that the audience sees, and how long the step lasts."):
        _draw_caption_editor(player)
        _end_tab()
    if player.current is not None and _begin_tab("Notes", "What you want to say during this step."):
        _draw_notes_editor(context, player.current)
        _end_tab()
    if player.current is not None and _begin_tab("Movement", "What moves during this step."):
        motion.draw_movement(player, player.current)
        _end_tab()
    imgui.end_tab_bar()


def _begin_tab(title: str, about: str) -> bool:
    chosen, _ = imgui.begin_tab_item(title)
    controls.explain(about)
    if chosen:
        imgui.begin_child(title, ImVec2(0, em(TAB_HEIGHT)))
    return chosen


def _end_tab() -> None:
    imgui.end_child()
    imgui.end_tab_item()


def _draw_notes_editor(context: UiContext, number: int) -> None:
    player = context.player
    text = player.steps[number].notes
    theme.load_fonts_for(text)
    size = ImVec2(-1, -imgui.get_frame_height_with_spacing())
    changed, text = imgui.input_text_multiline(f"##notes {number}", text, size, imgui.InputTextFlags_.word_wrap)
    controls.explain("The speaker's window shows these notes. The audience does not see them.")
    if changed:
        with player.editing(number):
            player.script.put(number, "notes", text)
    speaker = context.memory(notes.SpeakerNotes)
    _, speaker.wanted = imgui.checkbox("Show in a second window", speaker.wanted)
    controls.explain("With the next step and a clock (F7)")


def _draw_caption_editor(player: Player) -> None:
    """The title and caption belong to the view, and to the current step if that is of the open file."""
    session = player.session
    shown = session.state.presentation
    edited: dict[str, object] = {}
    theme.load_fonts_for(shown.title + shown.caption, shown.font)
    imgui.set_next_item_width(-1)
    changed, title = imgui.input_text_with_hint("##title", "Title", shown.title)
    controls.explain("The heading of the caption.")
    if changed:
        edited["title"] = title
    size = ImVec2(-1, em(5.6))
    changed, caption = imgui.input_text_multiline("##caption", shown.caption, size, imgui.InputTextFlags_.word_wrap)
    controls.explain("Text across the foot of the picture.")
    if changed:
        edited["caption"] = caption
    if not shown.caption:  # a field of several lines has no hint of its own
        corner = imgui.get_item_rect_min() + imgui.get_style().frame_padding
        imgui.get_window_draw_list().add_text(corner, imgui.get_color_u32(theme.DIM), "Caption")
    if edited:
        session.edit(**edited)
    controls.checkbox(session, "Thick lines and large legends", "present")
    number = player.current
    path = session.document.scene.path
    if number is None or not path or path.resolve() != player.steps[number].path.resolve():
        return
    changed, seconds = imgui.drag_float(controls.label("Lasts"), player.steps[number].seconds, 0.1, 0.5, 600, "%.1f s")
    controls.explain("How long this step lasts when the tour plays by itself.")
    if changed:
        edited["seconds"] = round(seconds, 1)
    for name, value in edited.items():
        with player.editing(number):
            player.script.put(number, name, value)


def _draw_file(context: UiContext) -> None:
    player = context.player
    script = context.player.script
    each = ImVec2((imgui.get_content_region_avail().x - 3 * imgui.get_style().item_spacing.x) / 4, 0)
    if imgui.button("Pause" if player.playing else "Play", each):
        actions.toggle_playing(context)
    controls.explain("Go through the steps unattended (F6)")
    imgui.same_line()
    if imgui.button("Save", each):
        actions.save(context)
    controls.explain("Write the tour to its file (Ctrl+S)")
    imgui.same_line()
    if controls.button("Export", "Write the tour as a PDF, a web page or an archive.", each):
        imgui.open_popup("export")
    if imgui.begin_popup("export"):
        for command in exporting.handout_commands(context):
            if imgui.menu_item(command.title, "", False)[0]:
                command.run()
            controls.explain(command.about)
        imgui.end_popup()
    imgui.same_line()
    if imgui.button("Close", each):
        player.open(None)
    controls.explain("Leave the tour. Steps that are not saved are kept as a draft.")
    length = notes.minutes_and_seconds(round(sum(step.seconds for step in player.steps)))
    remark = ", not saved" if script.unsaved else ""
    controls.plain(f"{script.name}, {length}{remark}", theme.DIM)

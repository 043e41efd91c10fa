"""Playing and scrubbing the file's animations."""

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.scene.model import ALL_CLIPS
from viewer.ui import actions
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em
from viewer.ui.widgets.sliders import slider_float

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)


def draw(context: UiContext) -> None:
    session = context.session
    playback = context.session.playback
    scene = session.document.scene
    state = session.state
    square = ImVec2(em(2), 0)
    if imgui.button(f"{icons.ICON_FA_PAUSE if playback.playing else icons.ICON_FA_PLAY}###play", square):
        actions.toggle_playing(session)
    controls.explain("Play or pause (Space)")
    imgui.same_line()
    if imgui.button(icons.ICON_FA_STOP, square):
        playback.playing = False
        session.set_time(None)
    controls.explain("Back to the rest pose")

    imgui.same_line()
    imgui.set_next_item_width(em(9))
    clips: list[tuple[str | int, str]] = [(number, clip.name) for number, clip in enumerate(scene.clips)]
    if len(clips) > 1:
        clips.append((ALL_CLIPS, "All at once"))
    controls.pick_one("##clip", state.clip or 0, clips, lambda clip: actions.choose_clip(session, clip))
    controls.explain("Which animation plays.")

    imgui.same_line()
    imgui.set_next_item_width(-em(10))
    duration = scene.clip(state.clip).duration
    form = "rest pose" if state.time is None else f"%.2f of {duration:.2f} s"
    scrubbed, time = slider_float("##time", state.time or 0.0, 0, min(duration, 1e9), form)
    controls.explain("Drag to any moment of the animation.")
    if scrubbed:
        playback.playing = False
        session.set_time(time)

    imgui.same_line()
    imgui.set_next_item_width(em(4.8))
    speeds = [(speed, f"{speed:g}×") for speed in SPEEDS]
    controls.pick_one("##speed", playback.speed, speeds, lambda speed: setattr(playback, "speed", speed))
    controls.explain("How fast the animation plays.")
    imgui.same_line()
    _, playback.loop = imgui.checkbox("Loop", playback.loop)
    controls.explain("Start again at the end.")

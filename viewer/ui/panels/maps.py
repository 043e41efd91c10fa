"""Which of a WAD's maps is open."""

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.render.state import DEFAULTS, PER_FILE
from viewer.ui import actions, widgets
from viewer.ui.bench import Bench
from viewer.ui.widgets import em


def draw(bench: Bench) -> None:
    session, scene = bench.session, bench.session.document.scene
    current = scene.layouts[0].name

    def choose(name: str) -> None:
        session.reopen(**{setting: DEFAULTS[setting] for setting in PER_FILE} | {"map": name})

    for icon, step in ((icons.ICON_FA_CHEVRON_LEFT, -1), (icons.ICON_FA_CHEVRON_RIGHT, 1)):
        if imgui.button(icon, ImVec2(em(2), 0)):
            choose(scene.maps[(scene.maps.index(current) + step) % len(scene.maps)])
        widgets.explain("The next map." if step > 0 else "The map before.")
        imgui.same_line()
    imgui.set_next_item_width(-1)
    widgets.pick_one("##map", current, [(name, name) for name in scene.maps], choose)
    if scene.start_camera is not None and imgui.button("Back to the player's start", ImVec2(-1, 0)):
        actions.use_camera(session, None)
    imgui.separator()

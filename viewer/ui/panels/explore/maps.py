"""Which of a file's maps is open, and the level's visibility."""

import numpy as np
from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.session import Session
from viewer.scene.camera import Y_UP, Camera
from viewer.ui import actions
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em
from viewer.views.pvs.view import PvsView

_FROM_ABOVE = np.array([0.0, 1.0, 0.5])  # and from the south, so that north is up


def draw(context: UiContext) -> None:
    session = context.session
    scene = context.session.document.scene
    current = scene.layouts[0].name

    def choose(name: str) -> None:
        actions.choose_map(session, name)

    for icon, step in ((icons.ICON_FA_CHEVRON_LEFT, -1), (icons.ICON_FA_CHEVRON_RIGHT, 1)):
        if imgui.button(icon, ImVec2(em(2), 0)):
            choose(scene.maps[(scene.maps.index(current) + step) % len(scene.maps)])
        controls.explain("The next map." if step > 0 else "The map before.")
        imgui.same_line()
    imgui.set_next_item_width(-1)
    controls.pick_one("##map", current, [(name, name) for name in scene.maps], choose)
    controls.explain("Which of the file's maps is open.")
    if imgui.button("Start", ImVec2(imgui.get_content_region_avail().x / 2, 0)):
        actions.use_camera(session, None)
    controls.explain("Go back to where the player starts.")
    imgui.same_line()
    if imgui.button("From above", ImVec2(-1, 0)):
        overhead = Camera(_FROM_ABOVE, np.zeros(3), Y_UP)
        session.edit(walk=None)
        session.look_from(overhead.framing(session.view.frame.pose.outline, session.view.ray_generator.aspect))
    controls.explain("Look down on the whole map.")
    if scene.visible_sets:
        _draw_visibility(session)
    imgui.separator()


def _draw_visibility(session: Session) -> None:
    controls.checkbox(session, "Solid and empty leaves", "leaves")
    controls.checkbox(session, "Cull by the visible set (PVS)", "pvs")
    view = session.view.overlay_view(PvsView)
    if not view.stages:
        return
    if imgui.checkbox("Freeze the eye##pvs", bool(session.state.frozen_eye))[0]:
        actions.toggle_frozen(session)
    controls.explain("Keep culling from here, and watch from outside. (Z)")
    controls.note(view.eye_place)
    rows = [(stage.name, f"{stage.leaves:,}", f"{stage.surfaces:,}") for stage in view.stages]
    controls.table("stages", [("", "Leaves", "Surfaces"), *rows])

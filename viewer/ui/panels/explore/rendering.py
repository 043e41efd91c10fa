"""Camera, lighting and what is shown of the materials."""

from dataclasses import replace
from pathlib import Path

from imgui_bundle import imgui

from viewer.app.session import Session
from viewer.rendering.hud.colormaps import from_hex
from viewer.ui import actions
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls
from viewer.ui.widgets.sliders import slider_float

# In em.
SECOND_COLUMN = 14.0  # of checkboxes
WIDTH_OF_TWO_COLUMNS = 20.0
CHANNELS = {
    "shaded": "Shaded",
    "base": "Base colour",
    "normals": "Normals",
    "roughness": "Roughness",
    "metal": "Metal",
    "uv": "UVs",
}


def draw(context: UiContext) -> None:
    session = context.session
    draw_camera_choice(session)
    controls.label("Projection")
    orthographic = session.view.frame.camera.orthographic
    projections = {False: "Perspective", True: "Parallel"}
    controls.segmented(orthographic, projections, lambda _: actions.toggle_orthographic(session))
    controls.explain("In a parallel projection, far things are drawn no smaller than near ones. (P)")
    _draw_walking(session)
    imgui.separator()
    controls.dropdown(session, "Show", "channel", CHANNELS)
    controls.label("")
    controls.checkbox(session, "Wireframe", "wireframe")
    _draw_guides(session)
    imgui.separator()
    _draw_lighting(context)
    controls.slider(session, "Exposure", "exposure", -4, 4, "%+.1f stops")
    _draw_surroundings(session)
    if controls.folded():
        camera = session.view.frame.camera
        changed, fov = slider_float(controls.label("Field of view"), camera.fov, 5, 120, "%.0f°")
        controls.explain("The angle that the picture spans from top to bottom.")
        if changed:
            session.look_from(replace(session.camera, fov=fov))
        most = max(session.renderer.device.context.max_samples, 1)
        counts = {count: f"{count} samples" if count > 1 else "Off" for count in (1, 2, 4, 8, 16) if count <= most}
        controls.dropdown(session, "Anti-aliasing", "samples", counts)
        controls.dropdown(session, "Tone map", "tonemap", {"neutral": "Neutral", "none": "None"})
        if session.document.scene.lights:
            controls.label("")
            controls.checkbox(session, "The file's lights", "lights")


def draw_camera_choice(session: Session) -> None:
    cameras = [
        (number, projection.name or f"camera {number}")
        for number, projection in enumerate(session.document.scene.cameras)
    ]
    options: list[tuple[int | None, str]] = [(None, "Free"), *cameras]
    controls.pick_one(
        controls.label("Camera"), session.state.camera, options, lambda number: actions.use_camera(session, number)
    )
    controls.explain("Move freely, or look through one of the file's cameras. (C)")


def draw_background(session: Session) -> None:
    shown = from_hex(session.state.background).tolist()
    changed, rgb = imgui.color_edit3(controls.label("Background"), shown, imgui.ColorEditFlags_.display_hex)
    controls.explain("The colour behind the scene.")
    if changed:
        session.edit(background=bytes(round(255 * min(max(part, 0), 1)) for part in rgb).hex())


def _go_to_second_column() -> None:
    """A narrow panel has only one column."""
    if imgui.get_window_width() >= controls.em(WIDTH_OF_TWO_COLUMNS):
        imgui.same_line(controls.em(SECOND_COLUMN))
    else:
        controls.label("")


def _draw_guides(session: Session) -> None:
    _go_to_second_column()
    controls.checkbox(session, "Grid", "grid")
    controls.label("")
    if imgui.checkbox("Minimap", actions.shows_minimap(session))[0]:
        actions.toggle_minimap(session)
    controls.explain("Show the scene from above, with the camera marked. Double-click the map to go there.")
    _go_to_second_column()
    controls.checkbox(session, "Axes", "axes")


def _draw_surroundings(session: Session) -> None:
    if session.state.show_environment:
        controls.slider(session, "Background", "environment_blur", 0, 1, "blur %.2f")
    else:
        draw_background(session)
    controls.label("")
    controls.checkbox(session, "Show the lighting", "show_environment")


def _draw_walking(session: Session) -> None:
    controls.label("Move")
    height = session.state.walk
    view = session.view
    controls.segmented(bool(height), {False: "Fly", True: "Walk"}, lambda _: actions.toggle_walking(session))
    controls.explain(
        "A walker stays on the floor and stops at walls. Move with W A S D, and turn the wheel meanwhile to "
        "change speed. (G)"
    )
    if not height:
        return
    changed, height = imgui.drag_float(controls.label("Eye height"), height, height / 200, 1e-9, 1e12, "%.3g")
    controls.explain("How far the eye is above the floor, in the scene's units.")
    if changed:
        session.edit(walk=height)
    controls.label("")
    controls.checkbox(session, "Nodes touched", "touched")
    if view.walk.touched_nodes is not None:
        imgui.same_line()
        controls.plain(str(view.walk.touched_nodes))
    if not view.walk.tree.value:
        controls.note(str(view.walk.tree.error or "Waiting for the scene's BSP..."))


def _draw_lighting(context: UiContext) -> None:
    session = context.session
    current = session.state.environment
    options: list[tuple[str | None, str]] = [(None, "Studio")]
    if current:
        options.append((current, Path(current).name))
    options.append(("", "Open a panorama..."))

    def choose(name: str | None) -> None:
        if name == "":
            context.choose_lighting()
        else:
            session.edit(environment=name)

    controls.pick_one(controls.label("Lighting"), current, options, choose)
    controls.explain("Light the scene with the built-in studio, or with a panorama of your own.")
    controls.slider(session, "Turn", "environment_turn", -180, 180, "%.0f°")
    controls.label("")
    controls.checkbox(session, "Shadows", "shadows")
    _go_to_second_column()
    controls.checkbox(session, "Occlusion", "ambient_occlusion")

"""Camera, lighting and what is shown of the materials."""

from dataclasses import replace
from pathlib import Path

from imgui_bundle import imgui

from viewer.app.session import Session
from viewer.rendering.hud.colormaps import from_hex
from viewer.ui import actions
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls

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
    _draw_walking(session)
    imgui.separator()
    controls.dropdown(session, "Show", "channel", CHANNELS)
    controls.label("")
    controls.checkbox(session, "Wireframe", "wireframe")
    imgui.separator()
    _draw_lighting(context)
    controls.slider(session, "Exposure", "exposure", -4, 4, "%+.1f stops")
    draw_background(session)
    if controls.folded():
        camera = session.view.frame.camera
        changed, fov = imgui.slider_float(controls.label("Field of view"), camera.fov, 5, 120, "%.0f°")
        if changed:
            session.look_from(replace(session.camera, fov=fov))
        most = max(session.renderer.device.context.max_samples, 1)
        counts = {count: f"{count} samples" if count > 1 else "Off" for count in (1, 2, 4, 8, 16) if count <= most}
        controls.dropdown(session, "Anti-aliasing", "samples", counts)
        controls.dropdown(session, "Tone map", "tonemap", {"neutral": "Neutral", "none": "None"})


def draw_camera_choice(session: Session) -> None:
    cameras = [
        (number, projection.name or f"camera {number}")
        for number, projection in enumerate(session.document.scene.cameras)
    ]
    options: list[tuple[int | None, str]] = [(None, "Free"), *cameras]
    controls.pick_one(
        controls.label("Camera"), session.state.camera, options, lambda number: actions.use_camera(session, number)
    )


def draw_background(session: Session) -> None:
    shown = from_hex(session.state.background).tolist()
    changed, rgb = imgui.color_edit3(controls.label("Background"), shown, imgui.ColorEditFlags_.display_hex)
    if changed:
        session.edit(background=bytes(round(255 * min(max(part, 0), 1)) for part in rgb).hex())


def _draw_walking(session: Session) -> None:
    controls.label("Move")
    height = session.state.walk
    view = session.view
    controls.segmented(bool(height), {False: "Fly", True: "Walk"}, lambda _: actions.toggle_walking(session))
    if not height:
        return
    changed, height = imgui.drag_float(controls.label("Eye height"), height, height / 200, 1e-9, 1e12, "%.3g")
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
    if session.document.scene.lights:
        controls.label("")
        controls.checkbox(session, "The file's lights", "lights")

"""The window's contents without a window."""

from imgui_bundle import ImVec2, imgui

from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.app.preferences import Preferences
from viewer.app.session import Session
from viewer.base.arrays import Array
from viewer.jobs.scheduler import Jobs
from viewer.rendering.renderer import read_pixels
from viewer.settings.view_state import ViewState
from viewer.ui.context import UiContext
from viewer.ui.interface import draw_interface, imgui_context
from viewer.ui.workspaces import workspace_for

FRAMES_TO_SETTLE = 6


def render_with_panels(document: Document, state: ViewState, size: tuple[int, int]) -> Array:
    """In the workspace that suits the view, and with nothing taken from the user's settings."""
    document.view(state, (1, 1))  # any fault shows here, and not halfway through ImGui's frame
    document.geometry.optimize(state)
    with headless_renderer() as renderer, imgui_context():
        session = Session(renderer, document, state, Preferences(), wake=lambda: None)
        session.ui_jobs = Jobs(wait=True)
        context = UiContext(session, workspace_for(state, "Explore"), max(size[1] / 1000, 1))
        target = renderer.device.context.framebuffer(renderer.device.context.texture(size, 4))
        imgui.get_io().display_size = ImVec2(*size)
        for _ in range(FRAMES_TO_SETTLE):
            draw_interface(context, target)
        return read_pixels(target)

"""Shows slow work over the picture while the status bar, which usually shows it, is hidden."""

from dataclasses import dataclass

from imgui_bundle import ImVec2, imgui

from viewer.base.progress import Progress
from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em

#: Work that is over within this many seconds is not shown, or the bar would flicker during a sweep.
PATIENCE = 0.5


@dataclass
class _Watched:
    job: Progress | None = None
    since: float = 0.0  # by ImGui's clock


def draw(context: UiContext, corner: ImVec2, size: ImVec2) -> None:
    watched = context.memory(_Watched)
    job = next((job for job in context.session.in_progress if job.label), None)
    if job is not watched.job:
        watched.job = job
        watched.since = imgui.get_time()
    if context.panels_shown:
        return
    if job and (context.player.preparing or imgui.get_time() - watched.since > PATIENCE):
        _draw_bar(job.label, job.fraction, corner, size)
    elif context.player.preparing:
        _draw_bar("Compiling shaders", None, corner, size)


def _draw_bar(label: str, fraction: float | None, corner: ImVec2, size: ImVec2) -> None:
    """Along the top of the picture. Without a fraction, a short piece runs across it again and again."""
    if fraction is None:
        start = 0.85 * (imgui.get_time() / 2 % 1)
        end = start + 0.15
    else:
        start = 0.0
        end = max(fraction, 0.02)
    canvas = imgui.get_window_draw_list()
    accent = imgui.get_color_u32(theme.ACCENT)
    canvas.add_rect_filled(corner + ImVec2(start * size.x, 0), corner + ImVec2(end * size.x, em(0.3)), accent)

    text = controls.legible(label)
    extent = imgui.calc_text_size(text)
    place = corner + ImVec2(em(1), em(0.8))  # messages take the middle
    margin = ImVec2(em(0.5), em(0.25))
    backing = imgui.get_color_u32(imgui.Col_.window_bg)
    canvas.add_rect_filled(place - margin, place + extent + margin, backing, em(0.3))
    canvas.add_text(place, accent, text)

"""The Present workspace: presentation mode, bookmarks and tours."""

from collections.abc import Callable
from functools import partial

from imgui_bundle import ImVec2, imgui

from viewer.ui import theme
from viewer.ui.bench import Bench
from viewer.ui.panels import show
from viewer.ui.parts import CTRL, Command, Workspace
from viewer.ui.talk import actions, pointer, steps
from viewer.ui.widgets import em

Key = imgui.Key

PANELS: dict[str, Callable[[Bench], None]] = {"Tour": steps.draw, "Show": show.draw}
WORKSPACE = Workspace({}, {"Tour": 1, "Show": 0})


def commands(bench: Bench) -> list[Command]:
    player = bench.player
    return [
        Command("Present", Key.f5, "F5", partial(bench.present, not bench.presenting), bench.presenting),
        Command(
            "Full screen",
            Key.f11,
            "F11",
            partial(setattr, bench, "full_screen", not bench.full_screen),
            bench.full_screen,
        ),
        Command("Next step", Key.page_down, "PgDn", partial(player.advance, 1)),
        Command("Previous step", Key.page_up, "PgUp", partial(player.advance, -1)),
        Command("Play the tour", Key.f6, "F6", partial(actions.toggle_playing, bench), player.playing),
        Command("Bookmark this view", CTRL + Key.b, "Ctrl+B", partial(actions.bookmark, bench)),
        Command("Save the tour", CTRL + Key.s, "Ctrl+S", partial(actions.save, bench)),
        Command("Save the tour as...", 0, "", partial(actions.save_as, bench)),
        Command("Close the tour", 0, "", partial(player.open, None)),
        Command("Copy as command", CTRL + Key.c, "Ctrl+C", partial(actions.copy_command, bench)),
    ]


def borrowed_keys(bench: Bench) -> list[Command]:
    """Keys that mean something else except during a talk."""
    borrowed = [Command("", Key.escape, "", partial(bench.present, False))] * bench.presenting
    if bench.presenting or (bench.player.steps and bench.workspace == "Present"):
        ways = {Key.right_arrow: 1, Key.down_arrow: 1, Key.left_arrow: -1, Key.up_arrow: -1}
        borrowed += [Command("", key, "", partial(bench.player.advance, way)) for key, way in ways.items()]
    return borrowed


def draw_over_picture(bench: Bench, corner: ImVec2, size: ImVec2) -> None:
    if bench.presenting:
        pointer.draw(bench)
    if bench.player.preparing and not bench.panels_shown:
        done = next((job.fraction for job in bench.session.aside.in_progress if job.fraction is not None), 1.0)
        far_corner = corner + ImVec2(size.x * max(done, 0.02), em(0.3))
        imgui.get_window_draw_list().add_rect_filled(corner, far_corner, imgui.get_color_u32(theme.ACCENT))

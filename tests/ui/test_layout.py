"""Nothing is cut off in the default layout."""

from unittest import mock

import pytest
from imgui_bundle import imgui
from support.user import user_of

from viewer.app.preferences import Preferences
from viewer.ui.workspaces import WORKSPACES


def cut_off(window):
    """What of a panel cannot be seen. A long list has a child window of its own to scroll in."""
    tabs = window.dock_node.tab_bar
    excess = {
        "right": window.content_size.x - window.content_region_rect.get_width(),
        "bottom": window.scroll_max.y,
        "tabs": tabs.width_all_tabs_ideal - tabs.bar_rect.get_width(),
    }
    return [f"{window.name} {side} by {amount:.0f}" for side, amount in excess.items() if amount > 1]


@pytest.mark.parametrize("size", [Preferences().window_size, (1280, 720)])
@pytest.mark.parametrize("name", WORKSPACES)
def test_every_panel_fits(model, name, size):
    model.crossed_panes()
    model.animate(0, "translation", [0, 1], [[0, 0, 0], [1, 0, 0]])
    workspace = WORKSPACES[name]
    problems = []
    with (
        mock.patch("viewer.app.live_picture.LivePicture.draw"),
        user_of(model.load(), name, panels=True, size=size, overlay=name == "Debug") as user,
    ):
        for title in (*workspace.left, *workspace.right, *workspace.bottom):
            imgui.set_window_focus(f"{title}##{name}")
            user.wait(frames=5)
            window = imgui.internal.find_window_by_name(f"{title}##{name}")
            assert not window.hidden
            problems += cut_off(window)
    assert not problems, ", ".join(problems)

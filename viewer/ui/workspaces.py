"""Which panels each workspace has, and where they dock."""

from collections.abc import Callable
from dataclasses import dataclass

from imgui_bundle import ImVec2, imgui

from viewer.settings.view_state import ViewState
from viewer.ui import viewport
from viewer.ui.context import UiContext
from viewer.ui.panels import debug, mesh, present
from viewer.ui.panels.debug import export
from viewer.ui.panels.explore import (
    maps,
    outliner,
    painter,
    plane_choice,
    rendering,
    statistics,
    timeline,
    transparency,
)
from viewer.ui.types import Workspace
from viewer.ui.widgets.controls import em


def _draw_scene(context: UiContext) -> None:
    if context.session.document.scene.maps:
        maps.draw(context)
    outliner.draw(context)


PANELS: dict[str, Callable[[UiContext], None]] = {
    "Scene": _draw_scene,
    "Rendering": rendering.draw,
    "Transparency": transparency.draw,
    "Painter": painter.draw,
    **debug.PANELS,
    "Statistics": statistics.draw,
    "Animation": timeline.draw,
    **mesh.PANELS,
    **present.PANELS,
}


WORKSPACES = {
    "Explore": Workspace({"Scene": 1}, {"Rendering": 3, "Transparency": 2, "Painter": 0}),
    "Debug": debug.WORKSPACE,
    "Present": present.WORKSPACE,
    "Mesh": mesh.WORKSPACE,
}
LEFT_WIDTH, RIGHT_WIDTH, TIMELINE_HEIGHT, BOTTOM_HEIGHT = 16.0, 21.0, 3.1, 14.0  # in em

_docking = imgui.internal
_NO_TABS = _docking.DockNodeFlagsPrivate_.no_tab_bar
_BARE = imgui.WindowFlags_.no_decoration | imgui.WindowFlags_.no_scroll_with_mouse | imgui.WindowFlags_.no_move


def workspace_for(state: ViewState, otherwise: str) -> str:
    """A view that is opened with a tree on show needs the panels for it."""
    if mesh.panel_for(state):
        return "Mesh"
    return "Debug" if state.shows_tree else "Explore" if state.explains_order else otherwise


def draw(context: UiContext) -> None:
    name, screen = context.workspace, imgui.get_main_viewport()
    spaces = {each: _docking.im_hash_str(each) for each in WORKSPACES}
    fresh = context.layout_is_stale or _docking.dock_builder_get_node(spaces[name]) is None
    if fresh:
        _lay_out(spaces[name], name, screen.work_size)
        context.layout_is_stale = False
    for each, space in spaces.items():
        if each == name and context.panels_shown:
            imgui.dock_space_over_viewport(space, screen, imgui.DockNodeFlags_.no_docking_over_central_node)
        elif _docking.dock_builder_get_node(space):
            imgui.dock_space(space, ImVec2(0, 0), imgui.DockNodeFlags_.keep_alive_only)

    imgui.push_style_var(imgui.StyleVar_.window_padding, ImVec2(0, 0))
    if context.panels_shown:
        imgui.begin(f"Picture##{name}", None, _BARE)
    else:
        imgui.set_next_window_pos(screen.work_pos)
        imgui.set_next_window_size(screen.work_size)
        imgui.begin(
            "Picture", None, _BARE | imgui.WindowFlags_.no_docking | imgui.WindowFlags_.no_bring_to_front_on_focus
        )
    imgui.pop_style_var()
    if imgui.get_frame_count() > 2:  # before that, the docking has not settled on its size
        viewport.draw(context)
    imgui.end()

    if context.panels_shown:
        timeline_too = ["Animation"] if context.session.document.scene.clips else []
        due = _newly_due(context)
        for title in (*WORKSPACES[name].left, *WORKSPACES[name].right, *WORKSPACES[name].bottom, *timeline_too):
            if title in due:
                imgui.set_next_window_focus()
            if imgui.begin(f"{title}##{name}", None, imgui.WindowFlags_.no_focus_on_appearing)[0]:
                PANELS[title](context)
            imgui.end()
    plane_choice.draw(context)
    export.carry_on(context)


@dataclass
class _Seen:
    panels: frozenset[str | None] = frozenset()


def _newly_due(context: UiContext) -> frozenset[str | None]:
    """The panels for what has just come on show, so that a key which starts the painter also brings up its tab."""
    seen, state = context.memory(_Seen), context.session.state
    now = frozenset(
        {"Painter" if state.explains_order else None, mesh.panel_for(state), *debug.panels_for(state)}
        if imgui.get_frame_count() > 2
        else ()
    )
    due, seen.panels = now - seen.panels, now
    return due


def _lay_out(space: int, name: str, size: ImVec2) -> None:
    _docking.dock_builder_remove_node(space)
    _docking.dock_builder_add_node(space, _docking.DockNodeFlagsPrivate_.dock_space)
    _docking.dock_builder_set_node_size(space, ImVec2(max(size.x, 1), max(size.y, 1)))
    middle, width = space, max(size.x, 1)
    workspace = WORKSPACES[name]
    for panels, side, wanted in (
        (workspace.left, imgui.Dir.left, LEFT_WIDTH),
        (workspace.right, imgui.Dir.right, RIGHT_WIDTH),
    ):
        if panels:
            share = min(em(wanted) / width, 0.37)
            column, middle = _split(middle, side, share)
            width *= 1 - share
            _stack(column, panels, name)
    height = max(size.y, 1)
    if workspace.bottom:
        share = min(em(BOTTOM_HEIGHT) / height, 0.35)
        below, middle = _split(middle, imgui.Dir.down, share)
        height *= 1 - share
        _stack(below, dict.fromkeys(workspace.bottom, 0.0) | {workspace.bottom[0]: 1.0}, name)
    bottom, middle = _split(middle, imgui.Dir.down, min(em(TIMELINE_HEIGHT) / height, 0.3))
    for title, node in (("Animation", bottom), ("Picture", middle)):
        _docking.dock_builder_dock_window(f"{title}##{name}", node)
        held = _docking.dock_builder_get_node(node)
        held.set_local_flags(held.local_flags | _NO_TABS)
    _docking.dock_builder_finish(space)


def _stack(column: int, panels: dict[str, float], name: str) -> None:
    left, node = sum(panels.values()), column
    for title, share in panels.items():
        if share:
            node, column = _split(column, imgui.Dir.up, share / left) if share < left - 1e-6 else (column, 0)
            _docking.dock_builder_get_node(node).selected_tab_id = _tab_id(f"{title}##{name}")
        _docking.dock_builder_dock_window(f"{title}##{name}", node)
        left -= share


def _tab_id(window: str) -> int:
    return _docking.im_hash_str("#TAB", 0, _docking.im_hash_str(window))


def _split(node: int, side: imgui.Dir, share: float) -> tuple[int, int]:
    halves = _docking.dock_builder_split_node(node, side, share)
    return halves.id_at_dir, halves.id_at_opposite_dir

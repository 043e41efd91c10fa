"""Which panels each workspace has, and where they dock."""

from collections.abc import Callable
from dataclasses import dataclass

from imgui_bundle import ImVec2, imgui

from viewer.settings.view_state import ViewState
from viewer.ui import viewport
from viewer.ui.context import UiContext
from viewer.ui.panels.about import ABOUT_PANELS
from viewer.ui.panels.debug import export
from viewer.ui.panels.debug import workspace as debug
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
from viewer.ui.panels.mesh import workspace as mesh
from viewer.ui.panels.present import workspace as present
from viewer.ui.panels.sketch import pad
from viewer.ui.types import Workspace
from viewer.ui.widgets import controls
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
    "Explore": Workspace({"Scene": 1}, {"Rendering": 2, "Transparency": 1, "Painter": 0}),
    "Debug": debug.WORKSPACE,
    "Present": present.WORKSPACE,
    "Mesh": mesh.WORKSPACE,
}

# The default sizes of the docks, in em.
LEFT_WIDTH = 16.0
RIGHT_WIDTH = 21.0
TIMELINE_HEIGHT = 3.1
BOTTOM_HEIGHT = 14.0

_docking = imgui.internal
_NO_TABS = _docking.DockNodeFlagsPrivate_.no_tab_bar
_BARE = imgui.WindowFlags_.no_decoration | imgui.WindowFlags_.no_scroll_with_mouse | imgui.WindowFlags_.no_move


def workspace_for(state: ViewState, otherwise: str) -> str:
    """A view that is opened with a tree on show needs the panels for it."""
    if mesh.panel_for(state):
        return "Mesh"
    if state.shows_tree or state.sketching.shows_pad:
        return "Debug"
    if state.explains_order:
        return "Explore"
    return otherwise


def draw(context: UiContext) -> None:
    """Draw the current workspace: the picture, with its panels docked round it."""
    debug.show_axes(context, context.panels_shown and WORKSPACES[context.workspace] is debug.WORKSPACE)
    _draw_dock_spaces(context)
    _draw_picture(context)
    if context.panels_shown and not pad.hides_panels(context):
        _draw_panels(context)
    plane_choice.draw(context)
    export.carry_on(context)


def _draw_dock_spaces(context: UiContext) -> None:
    """Each workspace has a dock space. The hidden ones must be kept alive, or ImGui would undock their panels."""
    name = context.workspace
    screen = imgui.get_main_viewport()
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


def _draw_picture(context: UiContext) -> None:
    screen = imgui.get_main_viewport()
    imgui.push_style_var(imgui.StyleVar_.window_padding, ImVec2(0, 0))
    if context.panels_shown:
        imgui.begin(f"Picture##{context.workspace}", None, _BARE)
    else:
        imgui.set_next_window_pos(screen.work_pos)
        imgui.set_next_window_size(screen.work_size)
        imgui.begin(
            "Picture", None, _BARE | imgui.WindowFlags_.no_docking | imgui.WindowFlags_.no_bring_to_front_on_focus
        )
    imgui.pop_style_var()
    if _docking_has_settled():
        viewport.draw(context)
    imgui.end()


def _docking_has_settled() -> bool:
    """In the first two frames, docked windows do not have their final sizes."""
    return imgui.get_frame_count() > 2


def _draw_panels(context: UiContext) -> None:
    workspace = WORKSPACES[context.workspace]
    titles = [*workspace.left, *workspace.right, *workspace.bottom]
    if context.session.document.scene.clips and not pad.is_shown(context):
        titles.append("Animation")
    to_front = _newly_relevant(context)
    for title in titles:
        if title in to_front:
            imgui.set_next_window_focus()
        visible, _ = imgui.begin(f"{title}##{context.workspace}", None, imgui.WindowFlags_.no_focus_on_appearing)
        controls.explain(ABOUT_PANELS.get(title))
        if visible:
            PANELS[title](context)
        imgui.end()


@dataclass
class _Relevant:
    """The panels that explained the view in the last frame."""

    panels: frozenset[str] = frozenset()


def _newly_relevant(context: UiContext) -> frozenset[str]:
    """The panels for what has just come on show, so that a key which starts the painter also brings up its tab."""
    if not _docking_has_settled():
        return frozenset()
    state = context.session.state
    panels = debug.panels_for(state)
    if state.explains_order:
        panels.add("Painter")
    if mesh_panel := mesh.panel_for(state):
        panels.add(mesh_panel)
    relevant = context.memory(_Relevant)
    before = relevant.panels
    relevant.panels = frozenset(panels)
    return relevant.panels - before


def _lay_out(space: int, name: str, size: ImVec2) -> None:
    _docking.dock_builder_remove_node(space)
    _docking.dock_builder_add_node(space, _docking.DockNodeFlagsPrivate_.dock_space)
    _docking.dock_builder_set_node_size(space, ImVec2(max(size.x, 1), max(size.y, 1)))
    middle = space
    width = max(size.x, 1)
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
    """Dock panels in a column from the top. One with a share of zero becomes a tab of the panel before it."""
    shares_left = sum(panels.values())
    node = column
    for title, share in panels.items():
        window = f"{title}##{name}"
        if share:
            takes_the_rest = share >= shares_left - 1e-6
            if takes_the_rest:
                node = column
            else:
                node, column = _split(column, imgui.Dir.up, share / shares_left)
            _docking.dock_builder_get_node(node).selected_tab_id = _tab_id(window)
        _docking.dock_builder_dock_window(window, node)
        shares_left -= share


def _tab_id(window: str) -> int:
    return _docking.im_hash_str("#TAB", 0, _docking.im_hash_str(window))


def _split(node: int, side: imgui.Dir, share: float) -> tuple[int, int]:
    halves = _docking.dock_builder_split_node(node, side, share)
    return halves.id_at_dir, halves.id_at_opposite_dir

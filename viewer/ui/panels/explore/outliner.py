"""The scene's nodes as a tree, beside its lists of materials and textures, and above the inspector."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.session import Session
from viewer.scene.components import Node
from viewer.scene.draw_list import DrawList
from viewer.scene.model import Scene
from viewer.scene.visibility import Subset
from viewer.ui import actions, theme
from viewer.ui.context import UiContext
from viewer.ui.panels.inspect import inspector, lists, tools
from viewer.ui.panels.inspect.catalogue import EYE_WIDTH, draw_eye
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em
from viewer.views.inspection.selection import selected_subset

DEEPEST_INDENT = 12
#: The share of the panel that the inspector takes while something is selected.
INSPECTOR_SHARE = 0.6
LISTS = {"node": "Nodes", "material": "Materials", "texture": "Textures"}


@dataclass
class _Outline:
    draw_list: DrawList | None = None
    unfolded: set[int] = field(default_factory=set)
    search: str = ""
    rows: list[tuple[int, int]] | None = None  # node and depth; None when they need listing again
    selection: int | None = None  # as last seen, to notice a pick in the picture
    listing: str = "node"  # one of `LISTS`
    shown: DrawList | None = None  # what `hidden` was found for
    hidden: set[int] = field(default_factory=set)  # the nodes of which nothing is shown


def draw(context: UiContext) -> None:
    session = context.session
    outline = context.memory(_Outline)
    scene = session.document.scene
    shown = session.view.frame.pose.draw_list
    draw_list = shown.whole
    _draw_choices(session, scene)
    tools.draw(context)
    if outline.shown is not shown:
        outline.shown = shown
        outline.hidden = _nodes_in_use(draw_list) - _nodes_in_use(shown) if shown is not draw_list else set()
    if outline.draw_list is not draw_list:
        roots = [node for node in draw_list.placed if scene.graph.parent[node] < 0]
        outline.draw_list = draw_list
        outline.unfolded = set(roots if len(roots) < 8 else ())
        outline.rows = None
        outline.search = ""
        outline.selection = None
    newly_selected = session.state.selection if session.state.selection != outline.selection else None
    if newly_selected is not None:
        outline.unfolded.update(scene.graph.ancestors(newly_selected))
        outline.rows = None
    outline.selection = session.state.selection

    controls.segmented(outline.listing, LISTS, partial(_switch_list, outline))
    controls.explain("What to list: the tree of nodes, or the materials or textures with their memory")
    tools.draw_before_search(session)
    imgui.set_next_item_width(-1)
    typed, outline.search = controls.text_field(
        "##search", f"{icons.ICON_FA_MAGNIFYING_GLASS}  Find a {outline.listing}", outline.search
    )
    controls.explain("List only those that have this in their name")
    if typed or outline.rows is None:
        outline.rows = _list_rows(scene, draw_list, outline)
    inspector_height = 0.0
    if not selected_subset(session.state).is_empty:
        inspector_height = INSPECTOR_SHARE * imgui.get_content_region_avail().y
    imgui.begin_child(f"{outline.listing}s", ImVec2(0, -inspector_height))
    if outline.listing == "material":
        lists.draw_materials(context, outline.search)
    elif outline.listing == "texture":
        lists.draw_textures(context, outline.search)
    else:
        _draw_rows(session, outline, outline.rows, newly_selected)
    imgui.end_child()
    if inspector_height:
        imgui.separator()
        imgui.begin_child("inspector")
        inspector.draw(context)
        imgui.end_child()


def _switch_list(outline: _Outline, listing: str) -> None:
    outline.listing = listing
    outline.search = ""
    outline.rows = None


def _nodes_in_use(draw_list: DrawList) -> set[int]:
    """Those that draw or light something, themselves or through a node below them."""
    in_use = {*np.unique(draw_list.part_node).tolist(), *(node for node, _ in draw_list.lit_nodes)}
    parents = draw_list.graph.parent.tolist()
    for node in reversed(draw_list.placed):  # Children come before their parents.
        if node in in_use and parents[node] >= 0:
            in_use.add(parents[node])
    return in_use


def _draw_choices(session: Session, scene: Scene) -> None:
    if len(scene.layouts) > 1:
        options = [(number, layout.name or f"scene {number}") for number, layout in enumerate(scene.layouts)]
        current = scene.scene_number(session.state.scene)
        controls.pick_one(controls.label("Scene"), current, options, lambda number: _switch_scene(session, number))
        controls.explain("Which of the file's scenes to show")
    if scene.variants:
        names = {number: name or f"variant {number}" for number, name in enumerate(scene.variants)}
        controls.dropdown(session, "Variant", "variant", {None: "Default", **names})
    if scene.notes and controls.folded(f"{icons.ICON_FA_TRIANGLE_EXCLAMATION}  Not drawn ({len(scene.notes)})###notes"):
        for note in scene.notes[:50]:
            controls.note(note, theme.WARNING)


def _switch_scene(session: Session, number: int) -> None:
    session.edit(scene=number, selection=None)
    actions.use_camera(session, None)


def _list_rows(scene: Scene, draw_list: DrawList, outline: _Outline) -> list[tuple[int, int]]:
    if wanted := outline.search.casefold():
        return [(node, 0) for node in draw_list.placed if wanted in scene.nodes[node].name.casefold()]
    depths: dict[int, int] = {}
    parents = scene.graph.parent.tolist()
    placed = set(draw_list.placed)
    for node in draw_list.placed:
        if parents[node] not in placed:
            depths[node] = 0
        elif parents[node] in depths and parents[node] in outline.unfolded:
            depths[node] = depths[parents[node]] + 1
    return list(depths.items())


def _draw_rows(session: Session, outline: _Outline, rows: list[tuple[int, int]], reveal: int | None) -> None:
    scene = session.document.scene
    if not rows:
        controls.note("No node has that in its name." if outline.search else "The scene is empty.")
    revealed = None if reveal is None else next((row for row, (node, _) in enumerate(rows) if node == reveal), None)
    for row in controls.visible_rows(len(rows), revealed):
        node, depth = rows[row]
        left = imgui.get_cursor_pos_x() + em(0.8) * min(depth, DEEPEST_INDENT)
        flags = imgui.SelectableFlags_.allow_double_click
        size = ImVec2(imgui.get_content_region_avail().x - em(EYE_WIDTH), 0)
        clicked, _ = imgui.selectable(f"##{node}", node == outline.selection, flags, size)
        is_lit = imgui.is_item_hovered() or node == outline.selection
        controls.explain(f"Node {node}. Click to select it, or double-click to frame it.")
        if clicked:
            on_arrow = 0 <= imgui.get_mouse_pos().x - imgui.get_window_pos().x - left + em(0.3) < em(1.4)
            if on_arrow and scene.graph.children[node] and not outline.search:
                outline.unfolded ^= {node}
                outline.rows = None
            else:
                session.edit(selection=node)
                if imgui.is_mouse_double_clicked(0):
                    actions.frame_selection(session)
        if row == revealed and not imgui.is_item_visible():
            imgui.set_scroll_here_y()
        if scene.graph.children[node] and not outline.search:
            imgui.same_line(left + 1)
            controls.plain(
                icons.ICON_FA_CARET_DOWN if node in outline.unfolded else icons.ICON_FA_CARET_RIGHT, theme.DIM
            )
        imgui.same_line(left + em(1.0))
        controls.plain(_icon(scene.nodes[node]), theme.DIM)
        imgui.same_line(left + em(2.3))
        is_shown = node not in outline.hidden and node not in session.state.inspection.hide
        controls.plain(scene.nodes[node].name, theme.TEXT if is_shown else theme.DIM)
        draw_eye(session, node, Subset(nodes=(node,)), is_shown, is_lit)


def _icon(node: Node) -> str:
    if node.mesh is not None:
        return icons.ICON_FA_CUBE if node.instances is None else icons.ICON_FA_CUBES
    if node.camera is not None:
        return icons.ICON_FA_VIDEO
    return icons.ICON_FA_CIRCLE_NODES if node.light is None else icons.ICON_FA_LIGHTBULB

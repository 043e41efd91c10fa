"""The tree as a list that unfolds, and what is known of the selected node."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from imgui_bundle import ImVec2, ImVec4, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.session import Session
from viewer.trees.tree import Tree
from viewer.ui import theme, tree_actions
from viewer.ui.context import UiContext
from viewer.ui.panels.debug.common import describe, names_of_node, names_of_triangle, tree_view_or_hint
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em
from viewer.views.tree.result import TreeView

#: Deeper than this, the list starts some levels above the selection, and not at the root.
LEVELS_ABOVE = 7
HOLDERS_LISTED = 12


@dataclass
class _Listing:
    """What the list shows of one tree."""

    tree: Tree | None = None
    top: int = 0  # the node in the first row
    unfolded: set[int] = field(default_factory=set)
    rows: list[int] | None = None  # None when they need listing again
    focus: int | None = None  # as last seen
    triangle: int | None = None  # the marked triangle, as last seen
    holders: list[int] = field(default_factory=list)  # the nodes that hold it
    named: object = None  # the selection that `names` are for
    names: dict[str, str] = field(default_factory=dict)
    details_height: float = 0.0

    def start(self, tree: Tree) -> None:
        """Show the root, its children and theirs."""
        self.tree = tree
        self.top = 0
        self.unfolded = {0, *tree.children[0].tolist()}
        self.rows = None
        self.focus = None
        self.triangle = None

    def reveal(self, tree: Tree, node: int) -> None:
        path = tree.path_to(node)[-LEVELS_ABOVE - 1 :]
        if self.top not in path[:-1]:
            self.top = path[0]
            self.unfolded = set()
        self.unfolded.update(path)
        self.rows = None


class _Row(NamedTuple):
    """A row that is scrolled into view, with its place on the screen."""

    node: int
    corner: ImVec2
    right: float


def draw(context: UiContext) -> None:
    session = context.session
    listing = context.memory(_Listing)
    tree_view = tree_view_or_hint(session)
    if not tree_view:
        listing.tree = None
        return

    tree = tree_view.tree
    if listing.tree is not tree:
        listing.start(tree)
    new_focus = tree_view.focus if tree_view.focus != listing.focus else None
    if new_focus is not None:
        listing.reveal(tree, new_focus)
    listing.focus = tree_view.focus
    if listing.rows is None:
        listing.rows = _list_rows(tree, listing)

    imgui.begin_child("rows", ImVec2(0, -listing.details_height))
    visible = _place_rows(session, tree, listing, listing.rows, new_focus)
    _paint_rows(tree_view, listing, visible)
    imgui.end_child()
    details_top = imgui.get_cursor_pos_y()
    _draw_details(session, tree_view, listing)
    listing.details_height = imgui.get_cursor_pos_y() - details_top


def _list_rows(tree: Tree, listing: _Listing) -> list[int]:
    """The nodes in depth-first order, without those below a folded one."""
    rows = []
    stack = [listing.top]
    while stack:
        node = stack.pop()
        rows.append(node)
        if node in listing.unfolded:
            stack += [child for child in tree.children[node, ::-1].tolist() if child >= 0]
    return rows


def _place_rows(session: Session, tree: Tree, listing: _Listing, rows: list[int], scroll_to: int | None) -> list[_Row]:
    """Lay out an empty, clickable item for each row in view."""
    if listing.top and imgui.selectable(f"{icons.ICON_FA_ARROW_TURN_UP}  up a level", False)[0]:
        listing.top = max(int(tree.parent[listing.top]), 0)
        listing.unfolded.add(listing.top)
        listing.rows = None
    controls.explain("Start the list at this node's parent.")
    wanted_row = rows.index(scroll_to) if scroll_to in rows else None
    top_depth = int(tree.depth[listing.top])
    window = imgui.get_window_pos()

    visible = []
    for row in controls.visible_rows(len(rows), wanted_row):
        node = rows[row]
        indent = em(0.6) * min(int(tree.depth[node]) - top_depth, 10)
        left = window.x + imgui.get_cursor_pos_x() + indent
        clicked, _ = imgui.selectable(f"##{node}", node == listing.focus, imgui.SelectableFlags_.allow_double_click)
        controls.explain(
            "A node, and the number of triangles below it. Click to select it, or double-click to go to it."
        )
        if clicked:
            on_caret = imgui.get_mouse_pos().x < left + em(1) and not tree.depth_first.is_leaf[node]
            if on_caret:
                listing.unfolded ^= {node}
                listing.rows = None
            elif imgui.is_mouse_double_clicked(0):
                tree_actions.jump_to(session, node)
            else:
                tree_actions.select(session, node)
        top = imgui.get_item_rect_min().y
        well_in_view = em(1) < top - window.y < imgui.get_window_height() - em(7)
        if row == wanted_row and not well_in_view:
            imgui.set_scroll_here_y(0.4)
        visible.append(_Row(node, ImVec2(left, top + em(0.2)), imgui.get_item_rect_max().x))
    return visible


def _paint_rows(tree_view: TreeView, listing: _Listing, rows: list[_Row]) -> None:
    """A row has a caret, a swatch that is square for a leaf, the node's number, and its count of triangles."""
    dfs = tree_view.tree.depth_first
    nodes = np.array([row.node for row in rows], int)
    colors = tree_view.coloring.rgb(nodes, tree_view.levels) if tree_view.coloring else np.zeros((len(nodes), 3))
    canvas = imgui.get_window_draw_list()
    text = imgui.get_color_u32(theme.TEXT)
    dim = imgui.get_color_u32(theme.DIM)
    for (node, corner, right), (red, green, blue) in zip(rows, colors.tolist(), strict=True):
        if not dfs.is_leaf[node]:
            caret = icons.ICON_FA_CARET_DOWN if node in listing.unfolded else icons.ICON_FA_CARET_RIGHT
            canvas.add_text(corner, dim, caret)
        swatch = corner + ImVec2(em(1), em(0.2))
        rounding = 0 if dfs.is_leaf[node] else em(1)
        color = imgui.get_color_u32(ImVec4(red, green, blue, 1))
        canvas.add_rect_filled(swatch, swatch + ImVec2(em(0.65), em(0.65)), color, rounding)
        canvas.add_text(corner + ImVec2(em(2), 0), text, _row_label(tree_view.tree, node))
        count = f"{dfs.held[node]:,}"
        canvas.add_text(ImVec2(right - imgui.calc_text_size(count).x - em(0.5), corner.y), dim, count)


def _row_label(tree: Tree, node: int) -> str:
    return f"instance {tree.instance_at(node)}" if node in tree.instance_nodes else str(node)


def _draw_details(session: Session, tree_view: TreeView, listing: _Listing) -> None:
    triangle = session.state.trees.triangle
    imgui.separator()
    if tree_view.node is None and triangle is None:
        controls.note("Click a triangle to reach its leaf. The arrow keys walk the tree.")
    if tree_view.node is not None:
        _draw_node(session, tree_view, tree_view.node)
    if triangle is not None:
        if listing.triangle != triangle:
            listing.triangle = triangle
            listing.holders = tree_view.tree.depth_first.holders_of(triangle).tolist()
        _draw_triangle(session, triangle, listing.holders, tree_view.node)
    if names := _names(session, tree_view, listing):
        controls.note(" · ".join(names.values()), theme.TEXT)
        controls.explain("The object, the mesh and the material, as the scene's file names them.")


def _names(session: Session, tree_view: TreeView, listing: _Listing) -> dict[str, str]:
    """Those of the marked triangle, or else of the selected node. They are looked up when the selection changes."""
    triangle = session.state.trees.triangle
    selection = (tree_view.tree, tree_view.node, triangle)
    if selection != listing.named:
        listing.named = selection
        if triangle is not None:
            listing.names = names_of_triangle(session, tree_view.tree, triangle)
        elif tree_view.node is not None:
            listing.names = names_of_node(session, tree_view.tree, tree_view.node)
        else:
            listing.names = {}
    return listing.names


def _draw_node(session: Session, tree_view: TreeView, node: int) -> None:
    rows = describe(tree_view, node)
    heading = {f"Node {rows.pop('Node')}": f"depth {rows.pop('Depth')}"}
    controls.figures(heading | rows)
    if role := tree_view.tree.role_of(node):
        controls.note(f"It is {role}.")
    box = tree_view.tree.boxes[node] + tree_view.tree.soup.origin
    size = " × ".join(f"{high - low:.4g}" for low, high in box.T.tolist())
    for name, corner in zip(("Min", "Max"), box.tolist(), strict=True):
        controls.figures({name: ", ".join(f"{coordinate:.4g}" for coordinate in corner)})
        exact = ", ".join(f"{axis} = {coordinate:.9g}" for axis, coordinate in zip("xyz", corner, strict=True))
        controls.explain(f"{exact}. The box measures {size}.")
    if imgui.button("Frame", ImVec2(em(5), 0)):
        tree_actions.frame_node(session)
    controls.explain("Fit this node into the picture. (F)")
    imgui.same_line()
    toggled, _ = imgui.checkbox("Isolate", session.state.trees.isolate)
    controls.explain("Show only what lies below this node. (/)")
    if toggled:
        tree_actions.toggle_isolation(session)


def _draw_triangle(session: Session, triangle: int, holders: list[int], selected: int | None) -> None:
    noun = "node" if len(holders) == 1 else "nodes"
    controls.figures({f"Triangle {triangle}": f"in {len(holders):,} {noun}"})
    if holders and holders != [selected]:
        options = [(node, f"node {node}") for node in holders[:HOLDERS_LISTED]]
        current = selected if selected in holders else "Go to a leaf of it"
        imgui.set_next_item_width(-1)
        controls.pick_one("##holders", current, options, lambda node: tree_actions.select(session, int(node)))
        controls.explain("Select one of the nodes that hold this triangle.")

"""The tree as a list that unfolds, and what is known of the selected node."""

from dataclasses import dataclass, field

import numpy as np
from imgui_bundle import ImVec2, ImVec4, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.session import Session
from viewer.trees.tree import Tree
from viewer.ui import theme, tree_actions
from viewer.ui.context import UiContext
from viewer.ui.panels.debug.common import describe, tree_view_or_hint
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em
from viewer.views.tree.result import TreeView

#: Deeper than this, the list starts some levels above the selection, and not at the root.
LEVELS_ABOVE = 7
HOLDERS_LISTED = 12


@dataclass
class _Listing:
    tree: Tree | None = None
    top: int = 0
    unfolded: set[int] = field(default_factory=set)
    rows: list[int] | None = None  # None when they need listing again
    focus: int | None = None  # as last seen
    holders: tuple[int | None, list[int]] = None, []
    details_height: float = 0.0


def draw(context: UiContext) -> None:
    session, listing = context.session, context.memory(_Listing)
    if not (tree_view := tree_view_or_hint(session)):
        listing.tree = None
        return

    tree, focus = tree_view.tree, tree_view.focus
    if listing.tree is not tree:
        listing.tree, listing.top, listing.unfolded = tree, 0, {0, *tree.children[0].tolist()}
        listing.rows, listing.focus, listing.holders = None, None, (None, [])
    reveal = focus if focus != listing.focus else None
    if reveal is not None:
        path = tree.path_to(reveal)[-LEVELS_ABOVE - 1 :]
        if listing.top not in path[:-1]:
            listing.top, listing.unfolded = path[0], set()
        listing.unfolded.update(path)
        listing.rows = None
    listing.focus = focus
    if listing.rows is None:
        listing.rows = _list_rows(tree, listing)
    imgui.begin_child("rows", ImVec2(0, -listing.details_height))
    _draw_rows(session, tree_view, listing, listing.rows, reveal)
    imgui.end_child()
    start = imgui.get_cursor_pos_y()
    _draw_details(session, tree_view, listing)
    listing.details_height = imgui.get_cursor_pos_y() - start


def _list_rows(tree: Tree, listing: _Listing) -> list[int]:
    rows, waiting = [], [listing.top]
    while waiting:
        rows.append(node := waiting.pop())
        if node in listing.unfolded:
            waiting += [child for child in tree.children[node, ::-1].tolist() if child >= 0]
    return rows


def _draw_rows(session: Session, tree_view: TreeView, listing: _Listing, rows: list[int], reveal: int | None) -> None:
    from viewer.trees.analysis.dfs_index import depth_first_index

    tree, dfs = tree_view.tree, depth_first_index(tree_view.tree)
    if listing.top and imgui.selectable(f"{icons.ICON_FA_ARROW_TURN_UP}  up a level", False)[0]:
        listing.top, listing.rows = max(int(tree.parent[listing.top]), 0), None
        listing.unfolded.add(listing.top)
    revealed = rows.index(reveal) if reveal in rows else None
    visible, top_depth = [], int(tree.depth[listing.top])
    for row in controls.visible_rows(len(rows), revealed):
        node = rows[row]
        left = imgui.get_cursor_pos_x() + em(0.6) * min(int(tree.depth[node]) - top_depth, 10)
        if imgui.selectable(f"##{node}", node == listing.focus, imgui.SelectableFlags_.allow_double_click)[0]:
            if imgui.get_mouse_pos().x - imgui.get_window_pos().x < left + em(1) and not dfs.is_leaf[node]:
                listing.unfolded ^= {node}
                listing.rows = None
            else:
                (tree_actions.jump_to if imgui.is_mouse_double_clicked(0) else tree_actions.select)(session, node)
        if row == revealed and not em(
            1
        ) < imgui.get_item_rect_min().y - imgui.get_window_pos().y < imgui.get_window_height() - em(7):
            imgui.set_scroll_here_y(0.4)
        visible.append(
            (
                node,
                ImVec2(imgui.get_window_pos().x + left, imgui.get_item_rect_min().y + em(0.2)),
                imgui.get_item_rect_max().x,
            )
        )
    nodes, canvas = np.array([node for node, *_ in visible], int), imgui.get_window_draw_list()
    colors = tree_view.coloring.rgb(nodes, tree_view.levels) if tree_view.coloring else np.zeros((len(nodes), 3))
    text, dim = imgui.get_color_u32(theme.TEXT), imgui.get_color_u32(theme.DIM)
    for (node, corner, right), (red, green, blue) in zip(visible, colors.tolist(), strict=True):
        if not dfs.is_leaf[node]:
            canvas.add_text(
                corner, dim, icons.ICON_FA_CARET_DOWN if node in listing.unfolded else icons.ICON_FA_CARET_RIGHT
            )
        swatch = corner + ImVec2(em(1), em(0.2))
        ink = imgui.get_color_u32(ImVec4(red, green, blue, 1))
        canvas.add_rect_filled(swatch, swatch + ImVec2(em(0.65), em(0.65)), ink, 0 if dfs.is_leaf[node] else em(1))
        canvas.add_text(corner + ImVec2(em(2), 0), text, str(node))
        held = f"{dfs.held[node]:,}"
        canvas.add_text(ImVec2(right - imgui.calc_text_size(held).x - em(0.5), corner.y), dim, held)


def _draw_details(session: Session, tree_view: TreeView, listing: _Listing) -> None:
    from viewer.trees.analysis.dfs_index import depth_first_index

    state = session.state
    imgui.separator()
    if tree_view.node is None and state.trees.triangle is None:
        controls.note("Click a triangle to reach its leaf. The arrow keys walk the tree.")
    if tree_view.node is not None:
        rows = describe(tree_view, tree_view.node)
        controls.figures({f"Node {rows.pop('Node')}": f"depth {rows.pop('Depth')}", **rows})
        box = tree_view.tree.boxes[tree_view.node] + tree_view.tree.soup.origin
        controls.figures({"Size": " × ".join(f"{float(high) - float(low):.3g}" for low, high in box.T)})
        controls.explain(
            "\n".join(", ".join(f"{each:.8g}" for each in corner) for corner in box).replace("\n", "  to  ")
        )
        if imgui.button("Frame", ImVec2(em(5), 0)):
            tree_actions.frame_node(session)
        imgui.same_line()
        if imgui.checkbox("Isolate", state.trees.isolate)[0]:
            tree_actions.toggle_isolation(session)
    if state.trees.triangle is not None:
        if listing.holders[0] != state.trees.triangle:
            listing.holders = (
                state.trees.triangle,
                depth_first_index(tree_view.tree).holders_of(state.trees.triangle).tolist(),
            )
        holders = listing.holders[1]
        options = [(node, f"node {node}") for node in holders[:HOLDERS_LISTED]]
        controls.figures({f"Triangle {state.trees.triangle}": f"in {len(holders):,} node{'s' * (len(holders) != 1)}"})
        if holders and holders != [tree_view.node]:
            imgui.set_next_item_width(-1)
            current = tree_view.node if tree_view.node in holders else "Go to a leaf of it"
            controls.pick_one("##holders", current, options, lambda node: tree_actions.select(session, int(node)))

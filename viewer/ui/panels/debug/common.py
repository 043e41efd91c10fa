"""What the panels about a tree have in common."""

from collections.abc import Callable
from typing import TypeVar

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.jobs import Derived
from viewer.app.session import Session
from viewer.app.side import Side
from viewer.app.tree_source import kernels_of
from viewer.trees.tree import Tree
from viewer.ui import tree_actions, widgets

Value = TypeVar("Value")


def side_or_hint(session: Session) -> Side | None:
    """Where there is no tree, says why."""
    if not session.view.side:
        waiting = session.state.pane.shows_tree and not session.view.tree.error
        widgets.note("Building..." if waiting else "No tree is on show. O shows one.")
    return session.view.side


def worked_out(
    session: Session, slot: object, tree: Tree, work: Callable[[Tree], Value], job: str, label: str = ""
) -> Derived[Value]:
    """In the background, once for each tree, and not while an animation makes a new one every frame."""
    if session.playback.playing:
        return session.aside.peek(slot, tree)
    return session.aside.request(slot, tree, lambda: work(tree), label, kernels=kernels_of(tree, job))


def describe(side: Side, node: int) -> dict[str, object]:
    from viewer.trees.census import census_of

    tree, coloring, census = side.tree, side.coloring, census_of(side.tree)
    rows: dict[str, object] = {
        "Node": str(node),
        "Depth": int(tree.depth[node]) if census.size[node] else "unreachable",
    }
    rows["Triangles"] = int(census.held[node])
    if coloring and coloring.values is not None and coloring.name != "triangles":
        rows[{"overlap": "Overlap", "visits": "Visits a ray", "time": "Time, modelled"}[coloring.name]] = (
            coloring.words(coloring.values[node])
        )
    return rows


def point_at(session: Session, side: Side, node: int | None) -> None:
    """For a node under the mouse: a tooltip, a click to select it, and a double click to frame it."""
    if node is None:
        return
    imgui.set_tooltip(
        "\n".join(
            f"{name}: {value:,}" if isinstance(value, int) else f"{name}: {value}"
            for name, value in describe(side, node).items()
        )
    )
    if imgui.is_mouse_double_clicked(0):
        tree_actions.frame_node(session)
    elif imgui.is_mouse_clicked(0):
        tree_actions.select(session, node)


def stepper(session: Session, setting: str, at: int, last: int, form: str) -> None:
    """Back, on, and a slider. Over a long range the slider gives the first steps more room."""
    imgui.push_item_flag(imgui.ItemFlags_.button_repeat, True)
    for icon, count, key in ((icons.ICON_FA_BACKWARD_STEP, -1, "-"), (icons.ICON_FA_FORWARD_STEP, 1, "=")):
        if imgui.button(icon, ImVec2(widgets.em(2), 0)):
            session.edit(**{setting: 0 if at == last and count > 0 else min(max(at + count, 0), last)})
        widgets.explain(key)
        imgui.same_line()
    imgui.pop_item_flag()
    imgui.set_next_item_width(-1)
    moved, value = imgui.slider_int(f"##{setting}", at, 0, last, form, imgui.SliderFlags_.logarithmic * (last > 1000))
    if moved:
        session.edit(**{setting: min(max(value, 0), last)})

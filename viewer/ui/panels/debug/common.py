"""What the panels about a tree have in common."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.jobs.scheduler import JobResult
from viewer.trees.tree import Tree
from viewer.ui import theme, tree_actions
from viewer.ui.widgets import controls
from viewer.views.tree.kernels import TreeJob, kernels_of
from viewer.views.tree.objects import SceneObjects
from viewer.views.tree.result import TreeView

Value = TypeVar("Value")

#: The colourings that tell something of a node that its other figures do not.
_COLORING_TITLES = {"overlap": "Overlap", "visits": "Visits a ray", "time": "Time, modelled"}


def tree_view_or_hint(session: Session) -> TreeView | None:
    """Where there is no tree, says why."""
    if not session.view.tree_view:
        waiting = session.state.shows_tree and not session.view.tree.error
        controls.note("Building..." if waiting else "No tree is on show. O shows one.")
    return session.view.tree_view


def in_background(
    session: Session,
    slot: object,
    tree: Tree,
    work: Callable[[Tree], Value],
    job: TreeJob,
    label: str = "",
    revision: Hashable = None,
) -> JobResult[Value]:
    """In the background, once for each tree, and not while an animation makes a new one every frame."""
    if session.playback.playing:
        return session.ui_jobs.peek(slot, tree, revision)
    return session.ui_jobs.request(slot, tree, lambda: work(tree), label, revision, kernels_of(tree, job))


def scene_objects(session: Session, tree: Tree) -> SceneObjects | None:
    return SceneObjects.of(session.document.scene, session.document.pose(session.state), tree)


def named_objects(session: Session, tree: Tree) -> SceneObjects | None:
    """None for a scene of bare triangles, such as a tree's file, which has no names worth showing."""
    scene = session.document.scene
    is_bare = scene.own_tree is not None and not scene.maps and len(scene.nodes) == 1
    return None if is_bare else scene_objects(session, tree)


def names_of_triangle(session: Session, tree: Tree, triangle: int) -> dict[str, str]:
    """The scene's node, mesh and material that a triangle belongs to, as rows for a panel."""
    objects = named_objects(session, tree)
    if objects is None or not 0 <= triangle < len(tree.soup.triangles):
        return {}
    names = objects.names_of_triangle(triangle)
    return {"Object": names.name, "Mesh": names.mesh, "Material": names.material}


def names_of_node(session: Session, tree: Tree, node: int) -> dict[str, str]:
    """The same rows for a node of the tree. They name the object with the most triangles below it."""
    objects = named_objects(session, tree)
    found = objects.names_below(tree, node) if objects else None
    if found is None:
        return {}
    names, others = found
    name = f"{names.name} and others" if others else names.name
    return {"Object": name, "Mesh": names.mesh, "Material": names.material}


def as_lines(rows: dict[str, str]) -> list[str]:
    return [controls.legible(f"{name}: {value[: controls.LONGEST_NAME]}") for name, value in rows.items()]


def wrapped_row(key: object, title: str, detail: str, selected: bool, about: str) -> bool:
    """A selectable row of wrapped text, with a dimmer second paragraph. Returns whether it was clicked."""
    start = imgui.get_cursor_pos()
    width = imgui.get_content_region_avail().x
    texts = [text for text in (title, detail) if text]
    height = sum(imgui.calc_text_size(controls.legible(text), wrap_width=width).y for text in texts)
    clicked, _ = imgui.selectable(f"##{key}", selected, size=ImVec2(0, height))
    if imgui.begin_item_tooltip():
        for line in about.splitlines():
            controls.plain(line)
        imgui.end_tooltip()

    imgui.set_cursor_pos(start)
    imgui.begin_group()
    imgui.push_style_var_y(imgui.StyleVar_.item_spacing, 0)
    for text, color in zip(texts, (theme.TEXT, theme.DIM), strict=False):
        controls.note(text, color)
    imgui.pop_style_var()
    imgui.end_group()
    return clicked


def describe(tree_view: TreeView, node: int) -> dict[str, object]:
    """The figures of one node, by their names."""
    tree = tree_view.tree
    dfs = tree.depth_first
    rows: dict[str, object] = {
        "Node": str(node),
        "Depth": int(tree.depth[node]) if dfs.size[node] else "unreachable",
        "Triangles": int(dfs.held[node]),
    }
    coloring = tree_view.coloring
    if coloring and coloring.values is not None and coloring.name in _COLORING_TITLES:
        rows[_COLORING_TITLES[coloring.name]] = coloring.words(coloring.values[node])
    return rows


def point_at(session: Session, tree_view: TreeView, node: int | None) -> None:
    """For a node under the mouse: a tooltip, a click to select it, and a double click to frame it."""
    if node is None:
        return
    lines = []
    for name, value in describe(tree_view, node).items():
        lines.append(f"{name}: {value:,}" if isinstance(value, int) else f"{name}: {value}")
    imgui.set_tooltip("\n".join(lines))
    if imgui.is_mouse_double_clicked(0):
        tree_actions.frame_node(session)
    elif imgui.is_mouse_clicked(0):
        tree_actions.select(session, node)


def stepper(session: Session, setting: str, at: int, last: int, form: str) -> None:
    """Over a long range the slider gives the first steps more room."""
    flags = imgui.SliderFlags_.logarithmic if last > 1000 else 0
    step = partial(tree_actions.take_steps, session, setting=setting)
    controls.stepper(at, last, form, "-=", step, lambda place: session.edit(**{setting: place}), flags)

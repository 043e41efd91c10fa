"""The scene's objects, ranked by the work that they give rays. A click frames one."""

from dataclasses import dataclass

from imgui_bundle import imgui

from viewer.app.session import Session
from viewer.trees.tree import Tree
from viewer.ui import tree_actions
from viewer.ui.context import UiContext
from viewer.ui.panels.debug.common import (
    as_lines,
    in_background,
    names_of_triangle,
    scene_objects,
    tree_view_or_hint,
    wrapped_row,
)
from viewer.ui.widgets import controls
from viewer.views.tree.kernels import FOLLOW_RAY
from viewer.views.tree.objects import ObjectCost
from viewer.views.tree.rays.heatmap import trace_workload
from viewer.views.tree.rays.ray_generation import RayGenerator

LISTED = 100
#: The rays of a view are traced for a picture of this height, which is plenty for a ranking.
TRACED_ROWS = 360


@dataclass
class _Source:
    """The rays of a view are kept, so that the table stands still when a click moves the camera."""

    view: RayGenerator | None = None  # None for random rays


def draw(context: UiContext) -> None:
    session = context.session
    if not (tree_view := tree_view_or_hint(session)):
        return
    objects = scene_objects(session, tree_view.tree)
    if objects is None:
        controls.note("This tree's triangles belong to no objects of the scene.")
        return
    source = context.memory(_Source)
    _draw_source(session, source)
    view = source.view
    costs = session.state.trees.costs

    def rank(tree: Tree) -> list[ObjectCost]:
        if view is None:
            return objects.ranked(tree, costs)
        size = (max(round(TRACED_ROWS * view.aspect), 1), TRACED_ROWS)
        return objects.ranked(tree, costs, trace_workload(tree.charging_instances(), view, size).work)

    revision = (costs, view.key if view else None)
    found = in_background(session, "objects", tree_view.tree, rank, FOLLOW_RAY, "Ranking the objects", revision)
    if found.value is None:
        waiting = "Pause the animation to rank the objects." if session.playback.playing else "Ranking..."
        controls.note(str(found.error or waiting))
        return
    imgui.begin_child("objects")
    _draw_rows(session, found.value)
    imgui.end_child()


def lines_at(session: Session, x: float, y: float) -> list[str]:
    """For a heatmap's tooltip: the object that is seen at a place in the picture."""
    tree = session.view.tree.value
    if not tree:
        return []
    ray_generator, pixel = tree_actions.ray_generator_at(session, x, y)
    ray = ray_generator.from_eye(*pixel)
    triangle = int(tree.intersect(ray.origins, ray.directions).triangle[0])
    return as_lines(names_of_triangle(session, tree, triangle))


def _draw_source(session: Session, source: _Source) -> None:
    if imgui.radio_button("All round", source.view is None):
        source.view = None
    controls.explain("Rank by random rays, which start all through the scene's box.")
    imgui.same_line()
    is_current = source.view is not None and source.view.key == session.view.ray_generator.key
    is_stale = source.view is not None and not is_current
    if imgui.radio_button("An earlier view###view" if is_stale else "This view###view", source.view is not None):
        source.view = session.view.ray_generator
    controls.explain("Rank by the rays of the view as it is now. Click again after moving the camera.")


def _draw_rows(session: Session, ranked: list[ObjectCost]) -> None:
    for row in ranked[:LISTED]:
        title = f"{row.share:.1%}  {row.name}"
        detail = f"{row.reason.capitalize()}; {row.triangles:,} triangles"
        names = {"Node": str(row.node), "Mesh": row.mesh}
        materials = [controls.legible(f"{share:.1%} in the material {name}") for name, share in row.materials.items()]
        about = "\n".join([*as_lines(names), *materials, "Click to frame it."])
        if wrapped_row(row.node, title, detail, row.node == session.state.selection, about):
            _frame(session, row.node)
    if len(ranked) > LISTED:
        rest = ranked[LISTED:]
        controls.note(f"{len(rest):,} more objects take {sum(row.share for row in rest):.1%}.")


def _frame(session: Session, node: int) -> None:
    pose = session.document.pose(session.state)
    parts = (pose.draw_list.part_node == node).nonzero()[0]
    session.edit(selection=node)
    session.look_from(session.camera.framing(pose.landmarks(parts), session.view.ray_generator.aspect))

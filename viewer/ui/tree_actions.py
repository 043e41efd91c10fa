"""What keys, clicks and buttons do to the tree on show."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from viewer.app.session import Session
from viewer.base.arrays import Array, box_corners, enclosing_box, unit
from viewer.scene.camera import Y_UP
from viewer.scene.pose import MAX_COORDINATE
from viewer.settings.tree import OWN_TREE
from viewer.trees.analysis.faults import Fault
from viewer.trees.kinds import KINDS
from viewer.trees.tree import Tree
from viewer.views.tree.rays.ray_generation import RayBatch, RayGenerator

Way = Literal["parent", "child", "previous", "next"]

#: A framed node takes up about this share of the picture, so that its surroundings show.
NODE_SHARE = 0.6
#: The settings that single out part of a tree, with the values that single out nothing.
NO_TREE_SELECTION = dict.fromkeys(("node", "instance", "triangle", "ray", "ray_row", "step", "reach", "replay")) | {
    "isolate": False
}


def tree_names(session: Session) -> dict[str, str]:
    """The trees that the open file can show."""
    own = {OWN_TREE: "The file's own"} if session.document.scene.own_tree else {}
    return own | {name: kind.title for name, kind in KINDS.items()}


def edit_visibly(session: Session, **settings: object) -> None:
    """Turns the overlay on if no tree is on view, since the edit would otherwise seem to do nothing."""
    state = session.state
    session.edit(**settings, overlay=state.trees.overlay or not state.shows_tree)


def show_tree(session: Session, kind: str) -> None:
    edit_visibly(session, tree=kind, depth=None)


def next_tree(session: Session) -> None:
    kinds = list(tree_names(session))
    current = session.state.trees.tree
    show_tree(session, kinds[(kinds.index(current) + 1) % len(kinds) if current in kinds else 0])


def shift_depth(session: Session, first: int, last: int) -> None:
    """Move the ends of the overlay's range of levels."""
    overlay = session.view.overlay
    tree = session.view.tree.value
    if overlay and tree:
        low, high = session.state.trees.depth or overlay.depth
        high = min(max(high + last, 0), len(tree.levels) - 1)
        low = min(max(low + first, 0), high)
        session.edit(depth=(low, high))


def select(session: Session, node: int | None) -> None:
    """An isolated subtree follows the selection, and starts with the levels that suit it."""
    tree = session.view.tree.value
    instance = tree.instance_at(node) if tree and node is not None else None
    if session.state.trees.isolate:
        session.edit(node=node, instance=instance, depth=None)
    else:
        session.edit(node=node, instance=instance)


def toggle_isolation(session: Session) -> None:
    session.edit(isolate=not session.state.trees.isolate, depth=None)


def walk(session: Session, way: Way) -> None:
    """Select the parent, a child, or the previous or next sibling. With no node selected, select the root."""
    tree = session.view.tree.value
    if not tree:
        return
    node = session.state.trees.node
    if node is None or node >= len(tree.children):
        select(session, 0)
        return
    if way == "child":
        if tree.children_of(node):
            select(session, _child_towards(tree, node, session.state.trees.triangle))
        return

    parent = int(tree.parent[node])
    if parent < 0:
        return
    if way == "parent":
        select(session, parent)
    else:
        siblings = tree.children_of(parent)
        offset = 1 if way == "next" else -1
        select(session, siblings[(siblings.index(node) + offset) % len(siblings)])


def _child_towards(tree: Tree, node: int, triangle: int | None) -> int:
    """The child on the way down to the marked triangle, or else the first."""
    children = tree.children_of(node)
    if triangle is not None:
        holders = tree.depth_first.holders_of(triangle)
        for child in children:
            if tree.depth_first.within(holders, child).any():
                return child
    return children[0]


def frame_node(session: Session) -> bool:
    """Frame the selected node, and with a leaf the marked triangle. Returns whether there was either."""
    tree = session.view.tree.value
    if not tree:
        return False
    node = session.state.trees.node
    triangle = session.state.trees.triangle
    # A slice is empty if the number is past the end, as it may be in a broken tree.
    point_sets = [] if node is None else list(tree.boxes[node : node + 1])
    is_inner_node = bool(point_sets) and tree.children[node].max() >= 0
    if triangle is not None and not is_inner_node:
        point_sets += list(tree.soup.triangles[triangle : triangle + 1])
    point_sets = [points for points in point_sets if np.abs(points).max() < MAX_COORDINATE]
    if not point_sets:
        return False

    box = enclosing_box(np.concatenate(point_sets)) + tree.soup.origin
    centre = box.mean(axis=0)
    widened = centre + (box - centre) / NODE_SHARE
    session.look_from(session.camera.framing(box_corners(widened), session.view.ray_generator.aspect))
    return True


def jump_to(session: Session, node: int) -> None:
    select(session, node)
    frame_node(session)


def show_fault(session: Session, fault: Fault) -> None:
    session.edit(
        node=fault.node,
        instance=None,
        triangle=fault.triangle,
        ray=fault.ray,
        reach=None,
        step=None,
        heatmap=None,
        replay=None,
    )
    frame_node(session)


def click(session: Session, x: float, y: float) -> bool:
    """While rays are on show a click casts one; otherwise it picks a triangle. Returns whether there is a tree."""
    tree = session.view.tree.value
    state = session.state
    if not tree:
        return False
    if cost_maps := session.view.captured.cost_maps:
        row = cost_maps.ray_under(x, y)
        if row is not None:
            inspect_captured_ray(session, row)
    elif state.tracing.heatmap or state.tracing.ray:
        cast_ray(session, x, y)
    else:
        _pick_triangle(session, tree, x, y)
    return True


def toggle_ray(session: Session) -> None:
    """Start with the ray under the cursor, or that through the middle."""
    if session.state.tracing.inspects_ray:
        session.edit(ray=None, ray_row=None, reach=None, step=None)
    else:
        cast_ray(session, *(session.pointer or (0.5, 0.5)))


def inspect_captured_ray(session: Session, row: int) -> None:
    session.edit(ray_row=row, ray=None, reach=None, step=None, heatmap=None)


def cast_ray(session: Session, x: float, y: float) -> None:
    """The ray that the heatmap counts at a pixel; of several, the one that does the most work."""
    tree = session.view.tree.value
    state = session.state
    ray_generator, pixel = ray_generator_at(session, x, y)
    if tree and state.tracing.heatmap:
        batches = ray_generator.batches(tree, *pixel)
    else:
        batches = [ray_generator.from_eye(*pixel)]
    batches = [each for each in batches if len(each.origins) and np.isfinite(each.origins).all()]
    if not batches:
        session.notify("That pixel casts no such ray.")
        return

    def work(batch: RayBatch) -> int:
        assert tree
        hits = tree.intersect(batch.origins, batch.directions, batch.reach, any_hit=True)
        return int(getattr(hits, state.tracing.heatmap or "tests")[0])

    origins, directions, reach, _ = max(batches, key=work) if len(batches) > 1 else batches[0]
    session.edit(ray=[*origins[0], *directions[0]], reach=reach if reach < math.inf else None, step=None)


def look_at_ray(session: Session) -> None:
    """From the side, and without the heatmap that would hide it."""
    tree_view = session.view.tree_view
    if not (tree_view and tree_view.ray_step):
        return
    from viewer.views.tree.rays.inspector_draw import visible_span  # it loads Numba

    log = tree_view.ray_step.log
    t_start, t_end = visible_span(tree_view.tree, log)
    _, t_hit = log.hit()
    ends = log.origin + log.direction * np.array([[t_start], [min(t_end, t_hit * 1.05)]])

    along = unit(log.direction)
    across = unit(np.cross(along + (1e-3, 0, 0), Y_UP))  # the nudge gives a vertical ray a side too
    heading = across + 0.45 * along - 0.3 * Y_UP
    camera = session.camera
    side_view = replace(camera, eye=camera.target - heading * camera.distance, up=Y_UP)
    margin = 0.25 * np.linalg.norm(ends[1] - ends[0])
    session.look_from(side_view.framing(np.vstack([ends - margin, ends + margin]), session.view.ray_generator.aspect))
    session.edit(heatmap=None)


def take_steps(session: Session, count: int, setting: str = "replay") -> None:
    """Of the build if that is being replayed and `step` is not asked for, or else of the ray.

    From its end, a ray starts again.
    """
    tree_view = session.view.tree_view
    state = session.state
    if tree_view and tree_view.build_step and state.trees.replay is not None and setting == "replay":
        session.edit(replay=min(max(state.trees.replay + count, 0), tree_view.build_step.total - 1))
    elif tree_view and tree_view.ray_step and state.tracing.inspects_ray:
        total = len(tree_view.ray_step.log.steps)
        taken = total if state.tracing.step is None else min(state.tracing.step, total)
        session.edit(step=0 if taken == total and count > 0 else min(max(taken + count, 0), total))


def toggle_replay(session: Session) -> None:
    session.edit(replay=0 if session.state.trees.replay is None else None, heatmap=None)


def ray_generator_at(session: Session, x: float, y: float) -> tuple[RayGenerator, tuple[tuple[int, int], Array, Array]]:
    """For a place in the picture, or in the half or the map that lies there: the view, its size, and the pixel."""
    frame, x, y = session.view.frame.innermost(x, y)
    width, height = frame.size
    columns = np.array([int(x * width)])
    rows = np.array([int(y * height)])
    ray_generator = RayGenerator(frame.camera, frame.aspect, session.state.tracing.generated_rays, frame.section)
    return ray_generator, (frame.size, columns, rows)


def _pick_triangle(session: Session, tree: Tree, x: float, y: float) -> None:
    """By brute force, since the tree may be broken. Picking a triangle again goes on to its next leaf."""
    from viewer.trees.trace.brute_force import brute_force  # it loads Numba

    settings = session.state.trees
    isolated = None
    if settings.isolate and settings.node and settings.node < len(tree.children):
        isolated = settings.node

    ray_generator, pixel = ray_generator_at(session, x, y)
    ray = ray_generator.from_eye(*pixel)
    origins = ray.origins
    direction = ray.directions[0]
    shows_plain_scene = not (isolated or settings.leaf_colors or settings.scope != "scene")
    if shows_plain_scene and (picked := session.renderer.pick(session.view.frame, 2 * x - 1, 1 - 2 * y)):
        # Start just before the surface that is seen, or the ray would stop at back faces that are not drawn.
        t_start = 0.99 * (picked.point - origins[0]) @ direction / (direction @ direction)
        origins = origins + ray.directions * t_start

    candidates = tree.depth_first.triangles_below(isolated) if isolated else None
    triangles, ts = brute_force(tree.soup, origins, ray.directions, candidates)
    triangle = int(triangles[0])
    if triangle < 0:
        session.edit(triangle=None, node=isolated)
        return

    instance = tree.instance_of(triangle)
    leaves = tree.opened(instance).holders_near(triangle, origins[0] + direction * ts[0])
    if isolated or not leaves:
        node = isolated
    elif triangle == settings.triangle and settings.node in leaves:
        node = leaves[(leaves.index(settings.node) + 1) % len(leaves)]
    else:
        node = leaves[0]
    session.edit(triangle=triangle, node=node, instance=instance)

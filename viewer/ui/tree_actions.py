"""What keys, clicks and buttons do to the tree on show."""

import math
from dataclasses import replace

import numpy as np

from viewer.app.session import Session
from viewer.base.arrays import Array, box_corners, enclosing_box, unit
from viewer.scene.camera import Y_UP
from viewer.scene.pose import MAX_COORDINATE
from viewer.settings.tree import OWN_TREE
from viewer.trees.analysis.faults import Fault
from viewer.trees.registry import KINDS
from viewer.trees.tree import Tree
from viewer.views.tree.rays.ray_generation import RayBatch, RayGenerator

#: A framed node takes up about this share of the picture, so that its surroundings show.
NODE_SHARE = 0.6
#: The settings that single out part of a tree, with the values that single out nothing.
NO_TREE_SELECTION = dict.fromkeys(("node", "triangle", "ray", "step", "reach", "replay")) | {"isolate": False}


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
    overlay, tree = session.view.overlay, session.view.tree.value
    if overlay and tree:
        low, high = session.state.trees.depth or overlay.depth
        high = min(max(high + last, 0), len(tree.levels) - 1)
        session.edit(depth=(min(max(low + first, 0), high), high))


def select(session: Session, node: int | None) -> None:
    """An isolated subtree follows the selection, and starts with the levels that suit it."""
    session.edit(node=node, **({"depth": None} if session.state.trees.isolate else {}))


def toggle_isolation(session: Session) -> None:
    session.edit(isolate=not session.state.trees.isolate, depth=None)


def walk(session: Session, way: str) -> None:
    """To the parent, a child, or the previous or next sibling. The way down leads back to the marked triangle."""
    if not (tree := session.view.tree.value):
        return
    from viewer.trees.analysis.dfs_index import children_of, depth_first_index

    node, triangle = session.state.trees.node, session.state.trees.triangle
    if node is None or node >= len(tree.children):
        select(session, 0)
    elif way == "child" and (below := children_of(tree, node)):
        dfs = depth_first_index(tree)
        holders = np.empty(0, int) if triangle is None else dfs.holders_of(triangle)
        select(session, next((child for child in below if dfs.within(holders, child).any()), below[0]))
    elif way != "child" and (parent := int(tree.parent[node])) >= 0:
        siblings = children_of(tree, parent)
        select(
            session,
            parent if way == "parent" else siblings[(siblings.index(node) + (way == "next") * 2 - 1) % len(siblings)],
        )


def frame_node(session: Session) -> bool:
    """The selected node, and with a leaf the marked triangle. Returns whether there was either."""
    if not (tree := session.view.tree.value):
        return False
    node, triangle = session.state.trees.node, session.state.trees.triangle
    parts = [] if node is None else list(tree.boxes[node : node + 1])
    if triangle is not None and not (parts and tree.children[node].max() >= 0):
        parts += list(tree.soup.triangles[triangle : triangle + 1])
    if not (parts := [points for points in parts if np.abs(points).max() < MAX_COORDINATE]):
        return False
    box = enclosing_box(np.concatenate(parts)) + tree.soup.origin
    widened = box.mean(axis=0) + (box - box.mean(axis=0)) / NODE_SHARE
    session.look_from(session.camera.framing(box_corners(widened), session.view.ray_generator.aspect))
    return True


def jump_to(session: Session, node: int) -> None:
    select(session, node)
    frame_node(session)


def show_fault(session: Session, fault: Fault) -> None:
    session.edit(
        node=fault.node, triangle=fault.triangle, ray=fault.ray, reach=None, step=None, heatmap=None, replay=None
    )
    frame_node(session)


def click(session: Session, x: float, y: float) -> bool:
    """While rays are on show a click casts one; otherwise it picks a triangle. Returns whether there is a tree."""
    tree, state = session.view.tree.value, session.state
    if not tree:
        return False
    if state.tracing.heatmap or state.tracing.ray:
        cast_ray(session, x, y)
    else:
        _pick_triangle(session, tree, x, y)
    return True


def toggle_ray(session: Session) -> None:
    """Start with the ray under the cursor, or that through the middle."""
    if session.state.tracing.ray:
        session.edit(ray=None, reach=None, step=None)
    else:
        cast_ray(session, *(session.pointer or (0.5, 0.5)))


def cast_ray(session: Session, x: float, y: float) -> None:
    """The ray that the heatmap counts at a pixel; of several, the one that does the most work."""
    tree, state = session.view.tree.value, session.state
    ray_generator, pixel = _ray_generator_at(session, x, y)
    batches = (
        ray_generator.batches(tree, *pixel) if tree and state.tracing.heatmap else [ray_generator.from_eye(*pixel)]
    )
    batches = [each for each in batches if len(each.origins) and np.isfinite(each.origins).all()]
    if not batches:
        session.notify("That pixel casts no such ray.")
        return

    def work(batch: RayBatch) -> int:
        assert tree
        hits = tree.intersect(batch.origins, batch.directions, batch.reach, any_hit=True)
        return int((hits.nodes if state.tracing.heatmap == "nodes" else hits.tests)[0])

    origins, directions, reach, _ = max(batches, key=work) if len(batches) > 1 else batches[0]
    session.edit(ray=[*origins[0], *directions[0]], reach=reach if reach < math.inf else None, step=None)


def look_at_ray(session: Session) -> None:
    """From the side, and without the heatmap that would hide it."""
    if not ((tree_view := session.view.tree_view) and tree_view.ray_step):
        return
    from viewer.views.tree.rays.inspector_draw import visible_span

    log, camera = tree_view.ray_step.log, session.camera
    start, end = visible_span(tree_view.tree, log)
    ends = log.origin + log.direction * np.array([[start], [min(end, log.hit()[1] * 1.05)]])
    heading = unit(np.cross(unit(log.direction) + (1e-3, 0, 0), Y_UP)) + 0.45 * unit(log.direction) - 0.3 * Y_UP
    ui_jobs = replace(camera, eye=camera.target - heading * camera.distance, up=Y_UP)
    reach = 0.25 * np.linalg.norm(ends[1] - ends[0])
    session.look_from(ui_jobs.framing(np.vstack([ends - reach, ends + reach]), session.view.ray_generator.aspect))
    session.edit(heatmap=None)


def take_steps(session: Session, count: int, setting: str = "replay") -> None:
    """Of the build if that is being replayed and `step` is not asked for, or else of the ray.

    From its end, a ray starts again.
    """
    tree_view, state = session.view.tree_view, session.state
    if tree_view and tree_view.build_step and state.trees.replay is not None and setting == "replay":
        session.edit(replay=min(max(state.trees.replay + count, 0), tree_view.build_step.total - 1))
    elif tree_view and tree_view.ray_step and state.tracing.ray:
        total = len(tree_view.ray_step.log.steps)
        taken = total if state.tracing.step is None else min(state.tracing.step, total)
        session.edit(step=0 if taken == total and count > 0 else min(max(taken + count, 0), total))


def toggle_replay(session: Session) -> None:
    session.edit(replay=0 if session.state.trees.replay is None else None, heatmap=None)


def _ray_generator_at(
    session: Session, x: float, y: float
) -> tuple[RayGenerator, tuple[tuple[int, int], Array, Array]]:
    """For a place in the picture, or in the half or the map that lies there: the view, its size, and the pixel."""
    frame, x, y = session.view.frame.innermost(x, y)
    column, row = np.array([int(x * frame.size[0])]), np.array([int(y * frame.size[1])])
    return RayGenerator(frame.camera, frame.aspect, session.state.tracing.rays, frame.section), (
        frame.size,
        column,
        row,
    )


def _pick_triangle(session: Session, tree: Tree, x: float, y: float) -> None:
    """By brute force, since the tree may be broken. Picking a triangle again goes on to its next leaf."""
    from viewer.trees.analysis.dfs_index import depth_first_index, holders_near
    from viewer.trees.trace.brute_force import brute_force

    state, dfs, (ray_generator, pixel) = session.state, depth_first_index(tree), _ray_generator_at(session, x, y)
    origin, direction = ray_generator.from_eye(*pixel)[:2]
    isolated = (
        state.trees.node if state.trees.isolate and state.trees.node and state.trees.node < len(tree.children) else None
    )
    as_drawn = not (isolated or state.trees.leaf_colors or state.trees.scope != "scene")
    if as_drawn and (picked := session.renderer.pick(session.view.frame, 2 * x - 1, 1 - 2 * y)):
        # Start just before it, or the ray would stop at back faces that are not drawn.
        origin = origin + direction * (0.99 * (picked.point - origin[0]) @ direction[0] / (direction[0] @ direction[0]))
    triangles, ts = brute_force(tree.soup, origin, direction, dfs.triangles_below(isolated) if isolated else None)
    if (triangle := int(triangles[0])) < 0:
        session.edit(triangle=None, node=isolated)
        return
    holders = holders_near(tree, triangle, origin[0] + direction[0] * ts[0])
    following = (
        holders.index(state.trees.node) + 1 if triangle == state.trees.triangle and state.trees.node in holders else 0
    )
    session.edit(triangle=triangle, node=isolated or (holders[following % len(holders)] if holders else None))

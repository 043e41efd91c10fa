"""The algorithms whose plain forms are generators. Each is run up to a step, and its suspended frames are read."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.base.errors import printable
from viewer.rendering.hud.listings import Listing
from viewer.rendering.hud.side_panel import Moment
from viewer.scene.pose import Pose
from viewer.scene.reference import traverse
from viewer.trees.building.reference import FinishedBuild, build_top_down
from viewer.trees.records import Split
from viewer.trees.tree import Tree
from viewer.views.code.source import Source

if TYPE_CHECKING:
    from viewer.mesh.adjacency import Adjacency
    from viewer.trees.bsp.tree import Bsp

#: Of a long queue, only this many entries are listed.
QUEUE_SHOWN = 6


def painter_moment(tree: "Bsp", viewpoint: Array, polygon: int | None) -> Moment:
    """As the painter's walk gives out a polygon."""
    from viewer.trees.bsp.reference import back_to_front, is_in_front

    source = Source(back_to_front.__code__)
    if polygon is None:
        return Moment(source.listing(0), (), (), "calls")
    eye = tree.local(viewpoint)
    walk = back_to_front(tree, eye)
    _run_until(walk, polygon)
    frames = _frames_of(walk)
    here = frames[-1].f_locals
    polygons = here["polygons"]
    variables = [("index", f"node {here['index']}"), ("polygons", f"{polygon - polygons[0] + 1} of {len(polygons)}")]
    if "far" in here:
        in_front = is_in_front(eye, tree.planes[here["node"]["split"]])
        variables.append(("eye", "in front of the plane" if in_front else "behind the plane"))
        variables += [(name, f"node {here[name]}") for name in ("far", "near")]
    calls = tuple(str(frame.f_locals["index"]) for frame in frames)
    return Moment(source.listing(frames[-1].f_lineno), tuple(variables), calls, "calls")


def build_moment(tree: Tree, node: int, split: Split | None) -> Moment:
    """As a node is split."""
    from viewer.trees.grid.tree import Grid

    if isinstance(tree, Grid):  # Its upper nodes are there only to be shown.
        return Moment(
            Listing("A grid makes no splits. Each triangle is listed in every cell that it overlaps.", "text")
        )
    walk = build_top_down(FinishedBuild(tree, {node: split}))
    _run_until(walk, node)
    (frame,) = _frames_of(walk)
    here = frame.f_locals
    triangles = len(np.unique(tree.depth_first.triangles_below(node)))
    variables = [("node", f"{here['node']}, with {triangles:,} triangles")]
    if split:
        curve, position, cost = split.chosen
        variables.append(("split", f"{curve} at {position:.4g}"))
        as_leaf = "" if split.leaf_cost is None else f", against {split.leaf_cost:.4g} as a leaf"
        variables.append(("cost", f"{cost:.4g}{as_leaf}"))
    variables.append(("children", str([int(child) for child in here["children"]])))
    queue = [str(waiting) for waiting in here["queue"]]
    if len(queue) > QUEUE_SHOWN:
        queue[QUEUE_SHOWN - 1 :] = ["…"]
    return Moment(Source(frame.f_code).listing(frame.f_lineno), tuple(variables), tuple(queue), "queue")


def matrix_stack_moment(pose: Pose, node: int, pushed: bool) -> Moment:
    """As a scene node's matrix is pushed or popped."""
    graph = pose.draw_list.graph
    root = [node, *graph.ancestors(node)][-1]
    stack = [np.eye(4)]
    walk = traverse(graph, pose.local, root, stack)
    _run_until(walk, (node, pushed))
    frames = _frames_of(walk)
    names = [printable(pose.draw_list.nodes[frame.f_locals["node"]].name) for frame in frames]
    variables = (
        ("node", f"{node}, {names[-1]}"),
        ("local", _translation(pose.local[node])),
        ("stack[-1]", _translation(stack[-1])),
    )
    listing = Source(traverse.__code__).listing(frames[-1].f_lineno)
    return Moment(listing, variables, ("identity", *names[: len(stack) - 1]))


def vertex_walk_moment(name: str, structure: "Adjacency", vertex: int, step: int) -> Moment:
    """At a step of the walk round a vertex, in the structure of that name."""
    from viewer.mesh.adjacency.reference import WALKS

    walk = WALKS[name](structure, vertex)
    for _ in range(step + 1):
        next(walk)
    (frame,) = _frames_of(walk)
    source = Source(frame.f_code)
    values = {name: value for name, value in frame.f_locals.items() if source.is_in_use(name, frame.f_lineno)}
    del values["mesh"]
    variables = tuple((name, str(np.asarray(value).tolist())) for name, value in values.items())
    return Moment(source.listing(frame.f_lineno), variables)


def _run_until(walk: Iterator[Any], wanted: object) -> None:
    for value in walk:
        progress.report(None)
        if value == wanted:
            return


def _frames_of(walk: Any) -> list[Any]:
    """The frames of a suspended generator and of those that it has called, the innermost last."""
    frames = []
    while hasattr(walk, "gi_frame"):
        frames.append(walk.gi_frame)
        walk = walk.gi_yieldfrom
    return frames


def _translation(matrix: Array) -> str:
    return "translation " + ", ".join(f"{value:.3g}" for value in matrix[3, :3].round(6) + 0.0)

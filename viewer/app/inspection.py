"""Works out what a view shows of its tree, or of the two that it compares."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from viewer.app.jobs import Derived, Jobs
from viewer.app.side import Followed, Replayed, Side
from viewer.app.tree_source import kernels_of
from viewer.base.errors import SettingError
from viewer.render.frame import Tint, TintMesh
from viewer.render.heatmap import trace_workload
from viewer.render.node_colors import TRACED, Coloring, color_trees
from viewer.render.overlay import Extent, make_overlays
from viewer.render.pane import Pane
from viewer.render.pixel_rays import Sight
from viewer.trees.ray_log import RayLog, Verdict
from viewer.trees.tree import Tree

if TYPE_CHECKING:
    from viewer.render.marks import Marks

Value = TypeVar("Value")


class Inspector:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs

    def sides(self, trees: list[Tree], pane: Pane, sight: Sight, size: tuple[int, int]) -> list[Side]:
        """Only the first has a selection and a replay."""
        colorings = self._colorings(trees, pane, sight, size)
        sides = [Side(tree, next((each for each in colorings if each.tree is tree), None)) for tree in trees]
        sides[0].node = self._within(pane.node, len(trees[0].children), "node")
        self._replay(sides[0], pane)
        if colorings:
            self._paint(sides, colorings, pane)
        for number, side in enumerate(sides):
            self._follow(number, side, pane)
        self._select(sides[0], pane)
        return sides

    def _ask(
        self, job: str, slot: Hashable, tree: Tree, moment: tuple[Hashable, ...], work: Callable[[], Value]
    ) -> Value | None:
        """The last answer stands until there is a new one, so that nothing flickers. `job` names its kernels."""
        asked: Derived[Value] = self._jobs.request(
            slot,
            (tree.kind, tree.method),
            np.errstate(all="ignore")(work),
            moment=(tree, *moment),
            kernels=kernels_of(tree, job),
        )
        return asked.value

    def _within(self, number: int | None, count: int, what: str) -> int | None:
        """In the window a tree can shrink under its selection, when its file is read again."""
        if number is not None and number >= count and self._jobs.wait:
            raise SettingError(f"there is no {what} {number}; the tree has {count:,}")
        return number if number is not None and number < count else None

    def _colorings(self, trees: list[Tree], pane: Pane, sight: Sight, size: tuple[int, int]) -> list[Coloring]:
        traced = pane.color in TRACED

        def work() -> list[Coloring]:
            return color_trees(
                pane.color, trees, [trace_workload(tree, sight, size) if traced else None for tree in trees]
            )

        job = "follow" if traced else "mark" if pane.color == "overlap" else "show"
        found = self._ask(job, "colors", trees[0], (*trees, pane.color, traced and (sight.key, size)), work) or []
        return found if len(found) == len(trees) else []

    def _paint(self, sides: list[Side], colorings: list[Coloring], pane: Pane) -> None:
        """The overlays and the triangles' colours. While a tree is replaced, they are still those of the last one."""
        first, replayed = sides[0], sides[0].replayed
        root = (first.node or 0) if pane.isolate and first.coloring else 0
        extents = [Extent(pane.depth, root, replayed.number if replayed else None), Extent(pane.depth)][: len(sides)]
        if pane.overlay or replayed:
            looks = pane.fade, not (pane.leaf_colors or root)  # triangles take the colours of the whole scale
            made = self._ask(
                "show",
                "overlays",
                first.tree,
                (*colorings, *extents, *looks),
                lambda: make_overlays(colorings, extents, *looks),
            )
            for side, overlay in zip(sides, made or (), strict=False):
                side.overlay, side.shapes[:0] = overlay, [overlay.shapes]
        for number, (side, coloring, extent) in enumerate(zip(sides, colorings, extents, strict=True)):
            if pane.leaf_colors or extent.root:
                tint = self._ask(
                    "show",
                    ("leaf colors", number),
                    side.tree,
                    (coloring, extent.root),
                    partial(_tint, coloring, extent.root),
                )
                side.tints[:0], side.bare = [tint] if tint else [], bool(tint)

    def _select(self, side: Side, pane: Pane) -> None:
        tree, node, tinted = side.tree, side.node, not (pane.isolate or pane.leaf_colors)
        triangle = self._within(pane.triangle, len(tree.soup.triangles), "triangle")

        def work() -> "Marks":
            from viewer.render.marks import Marks, mark_node, mark_triangle

            shapes, tints = Marks([], []) if node is None else mark_node(tree, node, tinted)
            return Marks(shapes if triangle is None else mark_triangle(tree, triangle) + shapes, tints)

        if (node, triangle) != (None, None) and (
            marks := self._ask("mark", "marks", tree, (node, triangle, tinted), work)
        ):
            side.shapes += marks.shapes
            side.tints += marks.tints

    def _replay(self, side: Side, pane: Pane) -> None:
        tree, wanted = side.tree, pane.replay
        if wanted is None:
            return

        def work() -> Replayed | None:
            from viewer.render.marks import mark_node
            from viewer.trees.census import census_of

            if tree.method == "imported" or not len(splits := census_of(tree).splits):
                return None
            node = int(splits[number := min(wanted, len(splits) - 1)])
            return Replayed(number, len(splits), node, tree.split_of(node), mark_node(tree, node, tinted=True))

        if replayed := self._ask("mark", "replay", tree, (wanted,), work):
            side.replayed = replayed
            side.shapes += replayed.marks.shapes
            side.tints += replayed.marks.tints

    def _follow(self, number: int, side: Side, pane: Pane) -> None:
        tree, ray, reach = side.tree, pane.ray, pane.reach
        if ray is None:
            return

        def traced() -> tuple[Tree, RayLog, Verdict]:
            log = RayLog.of(tree, np.array(ray[:3]), np.array(ray[3:]), reach or math.inf, reach is not None)
            return tree, log, log.verdict(tree)

        if not (found := self._ask("follow", ("ray", number), tree, (ray, reach), traced)):
            return
        its_tree, log, verdict = found
        taken = len(log.steps) if pane.step is None else min(pane.step, len(log.steps))

        def drawn() -> Followed:
            from viewer.render.ray_marks import ray_shapes

            return Followed(log, verdict, taken, ray_shapes(its_tree, log, taken))

        moment = log.origin.tobytes(), log.direction.tobytes(), log.reach, taken
        if followed := self._ask("follow", ("ray step", number), its_tree, moment, drawn):
            side.followed = followed
            side.shapes += followed.shapes


_tint_meshes: "WeakKeyDictionary[Tree, TintMesh]" = WeakKeyDictionary()


def _tint(coloring: Coloring, root: int) -> Tint:
    from viewer.render.marks import leaf_colors

    if (tree := coloring.tree) not in _tint_meshes:
        _tint_meshes[tree] = TintMesh.of(tree.triangles)
    return Tint(_tint_meshes[tree], leaf_colors(coloring, root))

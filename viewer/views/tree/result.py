"""What a view shows of one tree."""

from typing import TYPE_CHECKING, NamedTuple

from viewer.rendering.debug_draw import DebugDraw
from viewer.trees.analysis.ray_log import RayLog, Verdict
from viewer.trees.records import Split
from viewer.trees.tree import Tree
from viewer.views.drawing import Drawing
from viewer.views.tree.node_colors import Coloring
from viewer.views.tree.overlay import Overlay

if TYPE_CHECKING:
    from viewer.views.tree.selection import Marks


class RayStep(NamedTuple):
    """The inspected ray, after some of its steps."""

    log: RayLog
    verdict: Verdict
    taken: int  # the number of steps
    shapes: list[DebugDraw]

    @property
    def finished(self) -> bool:
        return self.taken == len(self.log.steps)

    @property
    def node(self) -> int | None:
        """The node of the latest step."""
        return int(self.log.steps[self.taken - 1]["node"]) if self.taken else None

    @property
    def words(self) -> str:
        if not self.finished:
            what = self.log.words(self.taken - 1) if self.taken else "sets out"
            return f"Step {self.taken:,} of {len(self.log.steps):,}: the ray {what}"
        triangle, _ = self.log.hit()
        counts = self.log.counts()
        outcome = f"Hit {self.log.triangle_name(triangle)}" if triangle >= 0 else "No hit"
        doubt = "" if self.verdict.right else f"; {self.verdict.text}"
        nodes = _counted(counts.nodes, "node")
        box_tests = _counted(counts.boxes, "box test")
        triangles = _counted(counts.tests, "triangle")
        return f"{outcome}, after {nodes}, {box_tests} and {triangles}{doubt}"


class BuildStep(NamedTuple):
    """The replay of a build, at one of its splits."""

    number: int
    total: int
    node: int
    split: Split | None
    marks: "Marks"

    @property
    def words(self) -> str:
        return f"Split {self.number + 1:,} of {self.total:,}: node {self.node}"


class TreeView(NamedTuple):
    """One tree's share of a view. In the window, what is derived from the tree may be a moment behind it."""

    tree: Tree
    coloring: Coloring | None = None
    overlay: Overlay | None = None
    ray_step: RayStep | None = None
    build_step: BuildStep | None = None
    node: int | None = None  # the selected one, if this tree has it
    drawing: Drawing = Drawing()

    @property
    def focus(self) -> int | None:
        """The node that the view is about just now."""
        if self.build_step:
            node: int | None = self.build_step.node
        elif self.ray_step and not self.ray_step.finished:
            node = self.ray_step.node
        else:
            node = self.node
        # A step that was made for an earlier tree may name a node that this one lacks.
        return node if node is None or node < len(self.tree.children) else None

    @property
    def levels(self) -> tuple[int, int]:
        """The first and last of the levels that the colours of depth are spread over."""
        return self.overlay.depth if self.overlay else (0, len(self.tree.levels) - 1)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"

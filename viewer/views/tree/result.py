"""What a view shows of one tree."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from viewer.rendering.debug_draw import DebugDraw
from viewer.rendering.frame import FaceColorDraw, Frame
from viewer.rendering.hud.legend import draw_label
from viewer.trees.analysis.ray_log import RayLog, Verdict
from viewer.trees.records import Split
from viewer.trees.tree import Tree
from viewer.views.tree.node_colors import Coloring
from viewer.views.tree.overlay import Overlay

if TYPE_CHECKING:
    from viewer.views.tree.selection import Marks


class RayStep(NamedTuple):
    """A ray at one moment."""

    log: RayLog
    verdict: Verdict
    taken: int
    shapes: list[DebugDraw]

    @property
    def finished(self) -> bool:
        return self.taken == len(self.log.steps)

    @property
    def node(self) -> int | None:
        return int(self.log.steps[self.taken - 1]["node"]) if self.taken else None

    @property
    def words(self) -> str:
        if not self.finished:
            what = self.log.words(self.taken - 1) if self.taken else "sets out"
            return f"Step {self.taken:,} of {len(self.log.steps):,}: the ray {what}"
        (triangle, _), (nodes, tests) = self.log.hit(), self.log.counts()
        outcome = f"Hit triangle {triangle}" if triangle >= 0 else "No hit"
        doubt = "" if self.verdict.right else f"; {self.verdict.text}"
        return f"{outcome}, after {nodes:,} node{'s' * (nodes != 1)} and {tests:,} triangle{'s' * (tests != 1)}{doubt}"


class BuildStep(NamedTuple):
    """A build at one of its splits."""

    number: int
    total: int
    node: int
    split: Split | None
    marks: "Marks"


@dataclass(eq=False)
class TreeView:
    """One tree's share of a view. In the window, what is derived from the tree may be a moment behind it."""

    tree: Tree
    coloring: Coloring | None = None
    overlay: Overlay | None = None
    ray_step: RayStep | None = None
    build_step: BuildStep | None = None
    node: int | None = None  # the selected one, if this tree has it
    shapes: list[DebugDraw] = field(default_factory=list)
    face_colors: list[FaceColorDraw] = field(default_factory=list)
    hide_scene: bool = False

    @property
    def focus(self) -> int | None:
        """The node that the view is about just now."""
        stepping = self.ray_step and not self.ray_step.finished
        node = (
            self.build_step.node if self.build_step else self.ray_step.node if self.ray_step and stepping else self.node
        )
        return node if node is None or node < len(self.tree.children) else None

    @property
    def levels(self) -> tuple[int, int]:
        """Those that the colours of depth are spread over."""
        return self.overlay.depth if self.overlay else (0, len(self.tree.levels) - 1)

    def draw_into(self, frame: Frame) -> None:
        frame.shapes += self.shapes
        frame.face_colors += self.face_colors
        frame.hide_scene |= self.hide_scene
        frame.dim_scene |= bool(self.shapes)
        if self.ray_step:
            frame.legends.append(draw_label(self.ray_step.words, frame.scale))
        if build_step := self.build_step:
            words = f"Split {build_step.number + 1:,} of {build_step.total:,}: node {build_step.node}"
            frame.legends.append(draw_label(words, frame.scale))

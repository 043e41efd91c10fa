"""What a view shows of one tree."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from viewer.render.frame import Frame, Tint
from viewer.render.legend import draw_label
from viewer.render.node_colors import Coloring
from viewer.render.overlay import Overlay
from viewer.render.shapes import Shapes
from viewer.trees.ray_log import RayLog, Verdict
from viewer.trees.records import Split
from viewer.trees.tree import Tree

if TYPE_CHECKING:
    from viewer.render.marks import Marks


class Followed(NamedTuple):
    """A ray at one moment."""

    log: RayLog
    verdict: Verdict
    taken: int
    shapes: list[Shapes]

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


class Replayed(NamedTuple):
    """A build at one of its splits."""

    number: int
    total: int
    node: int
    split: Split | None
    marks: "Marks"


@dataclass(eq=False)
class Side:
    """One tree's share of a view. In the window, what is derived from the tree may be a moment behind it."""

    tree: Tree
    coloring: Coloring | None = None
    overlay: Overlay | None = None
    followed: Followed | None = None
    replayed: Replayed | None = None
    node: int | None = None  # the selected one, if this tree has it
    shapes: list[Shapes] = field(default_factory=list)
    tints: list[Tint] = field(default_factory=list)
    bare: bool = False

    @property
    def focus(self) -> int | None:
        """The node that the view is about just now."""
        stepping = self.followed and not self.followed.finished
        node = self.replayed.node if self.replayed else self.followed.node if self.followed and stepping else self.node
        return node if node is None or node < len(self.tree.children) else None

    @property
    def levels(self) -> tuple[int, int]:
        """Those that the colours of depth are spread over."""
        return self.overlay.depth if self.overlay else (0, len(self.tree.levels) - 1)

    def draw_into(self, frame: Frame) -> None:
        frame.shapes += self.shapes
        frame.tints += self.tints
        frame.bare |= self.bare
        frame.muted |= bool(self.shapes)
        if self.followed:
            frame.legends.append(draw_label(self.followed.words, frame.scale))
        if replayed := self.replayed:
            words = f"Split {replayed.number + 1:,} of {replayed.total:,}: node {replayed.node}"
            frame.legends.append(draw_label(words, frame.scale))

"""The topology of the meshes on show: their components, and each place where they are not closed and oriented."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, box_corners, offsets
from viewer.mesh.topology import analyse
from viewer.rendering.debug_draw import DebugDraw, line_shapes, rgba
from viewer.rendering.frame import FaceColors, FrameInputs
from viewer.rendering.hud import colormaps
from viewer.scene.pose import Pose
from viewer.settings.mesh import MeshSettings
from viewer.settings.view_state import ViewState
from viewer.views.mesh.lesson import (
    BLUE,
    GREY,
    ORANGE,
    PINK,
    RED,
    VIOLET,
    WHITE,
    YELLOW,
    Fact,
    Focus,
    Lesson,
    Picture,
    Style,
)
from viewer.views.mesh.merged_mesh import welded


class Kind(NamedTuple):
    one: str
    many: str
    color: str
    corners: int  # how many of a face's mark it


#: The gravest first.
KINDS = {
    "non_manifold_edges": Kind("Non-manifold edge", "Non-manifold edges", RED, 2),
    "bow_tie_vertices": Kind("Bow-tie vertex", "Bow-tie vertices", ORANGE, 1),
    "flipped_faces": Kind("Flipped face", "Flipped faces", PINK, 3),
    "misoriented_edges": Kind("Misoriented edge", "Misoriented edges", YELLOW, 2),
    "boundary_edges": Kind("Boundary edge", "Boundary edges", BLUE, 2),
    "degenerate_faces": Kind("Degenerate face", "Degenerate faces", VIOLET, 3),
}
ROOM = 6.0  # round a flaw, in its own lengths
MOST_MARKED = 200_000  # of each kind


class Flaws(Lesson):
    def __init__(self, parts: Array, pose: Pose, by_component: bool) -> None:
        self.merged, face_counts = welded(parts, pose)
        topology = analyse(self.merged.faces)
        self.summary, self.kinds = topology.summary(), Counter(each.kind for each in topology.summaries(face_counts))
        self.corners = {kind: getattr(topology, kind) for kind in KINDS}
        self.starts = offsets([len(each) for each in self.corners.values()])  # of each kind, in the list of all
        shades = colormaps.as_rgba(colormaps.distinct(np.arange(self.summary.components + 1)))
        self._component_colors = FaceColors(shades[topology.component_of]) if by_component else None

    @property
    def verdict(self) -> str:
        meshes = self.kinds.total()
        return self.summary.kind.capitalize() if meshes <= 1 else f"{meshes:,} meshes"

    @property
    def facts(self) -> list[Fact]:
        summary = self.summary
        return [
            *(Fact(kind.capitalize(), count) for kind, count in sorted(self.kinds.items()) if self.kinds.total() > 1),
            Fact("Components", summary.components),
            Fact("Euler", f"{summary.vertices:,} - {summary.edges:,} + {summary.faces:,} = {summary.euler:,}"),
            Fact("Orientable", {True: "yes", False: "no", None: "undefined"}[summary.orientable]),
            Fact("Consistently oriented", "yes" if summary.consistently_oriented else "no"),
        ]

    def last_step(self, settings: MeshSettings) -> int:
        return max(int(self.starts[-1]) - 1, 0)

    def flaw(self, number: int) -> tuple[str, int, list[int]]:
        """Its kind, a face that it lies on, and its vertices."""
        row = int(self.starts.searchsorted(number, "right")) - 1
        kind = list(KINDS)[row]
        face, slot = divmod(int(self.corners[kind][number - self.starts[row]]), 3)
        return kind, face, np.roll(self.merged.faces[face], -slot)[: KINDS[kind].corners].tolist()

    def focus(self, pose: Pose, state: ViewState) -> Focus | None:
        if (chosen := self._chosen(state)) is None:
            return self.merged.whole(pose)
        (kind, face, vertices), points = chosen, self.merged.points(pose)
        close, whole = self.merged.close_up(pose, np.array([face]), ROOM), pose.landmarks(self.merged.parts)
        middle, normal = points[vertices].mean(axis=0), close.normal
        reach = ROOM * np.ptp(points[vertices], axis=0).max() or np.ptp(close.points, axis=0).max()
        reach = min(reach, np.ptp(whole, axis=0).max()) / 3
        facing = -normal if kind == "flipped_faces" and normal is not None else normal
        return Focus(box_corners(np.array([middle - reach, middle + reach])), facing)

    def picture(self, inputs: FrameInputs) -> Picture:
        style, pose, chosen = Style.of(inputs), inputs.pose, self._chosen(inputs.state)
        flipped = self.corners["flipped_faces"] // 3, PINK
        colors = self._component_colors or self.merged.plain(style.surface(GREY), flipped)
        picture = self.merged.painted(pose, colors, near=self.focus(pose, inputs.state) if chosen else None)
        points, facts = self.merged.points(pose), self.facts
        found = {} if self._component_colors else {kind: each for kind, each in self.corners.items() if len(each)}
        picture.shapes += [self._marks(points, kind) for kind in reversed(found) if KINDS[kind].corners < 3]
        facts += [Fact(KINDS[kind].many, len(each), KINDS[kind].color) for kind, each in found.items()]
        if chosen:
            corners, (name, _, color, _) = points[chosen[2]], KINDS[chosen[0]]
            for code, width in ((WHITE, 8.0), (color, 4.5)):
                thick = width + 10 * (len(corners) == 1)
                picture.shapes.append(line_shapes(corners, np.roll(corners, 1, axis=0), rgba(code), thick, 0.8))
            picture.tags.append((corners.mean(axis=0), style.tag(name, color)))
        many = any(len(each) > MOST_MARKED for each in found.values())
        picture.cards.append(
            style.facts(self.verdict, facts, f"The first {MOST_MARKED:,} of a kind are drawn" * many, 330)
        )
        return picture

    def _chosen(self, state: ViewState) -> tuple[str, int, list[int]] | None:
        return None if state.mesh.scrub is None or not self.starts[-1] else self.flaw(self.step(state))

    def _marks(self, points: Array, kind: str) -> DebugDraw:
        (faces, slots), (*_, color, corners) = np.divmod(self.corners[kind][:MOST_MARKED], 3), KINDS[kind]
        starts, ends = (points[self.merged.faces[faces, (slots + step) % 3]] for step in (0, corners - 1))
        return line_shapes(
            starts, ends, rgba(color), *((2.6, 0.18) if kind == "boundary_edges" else (4.0 + 7 * (corners == 1), 0.6))
        )

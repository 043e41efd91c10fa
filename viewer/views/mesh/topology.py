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
    """A kind of flaw, with its name in the singular and the plural."""

    one: str
    many: str
    color: str
    corners: int  # the vertices that one flaw has: 1 for a vertex, 2 for an edge and 3 for a face


class Flaw(NamedTuple):
    kind: str  # a key of KINDS
    face: int  # one that it lies on
    vertices: list[int]


#: By the name of its field in a `Topology`, with the gravest first.
KINDS = {
    "non_manifold_edges": Kind("Non-manifold edge", "Non-manifold edges", RED, 2),
    "bow_tie_vertices": Kind("Bow-tie vertex", "Bow-tie vertices", ORANGE, 1),
    "flipped_faces": Kind("Flipped face", "Flipped faces", PINK, 3),
    "misoriented_edges": Kind("Misoriented edge", "Misoriented edges", YELLOW, 2),
    "boundary_edges": Kind("Boundary edge", "Boundary edges", BLUE, 2),
    "degenerate_faces": Kind("Degenerate face", "Degenerate faces", VIOLET, 3),
}
ROOM = 6.0  # the space that the camera leaves round a flaw, in multiples of its size
MOST_MARKED = 200_000  # of each kind


class Flaws(Lesson):
    """`corners` lists the flaws of each kind, each as 3 * face + slot. The steps go through all the lists in turn."""

    def __init__(self, parts: Array, pose: Pose, by_component: bool) -> None:
        self.merged, face_counts = welded(parts, pose)
        topology = analyse(self.merged.faces)
        self.summary = topology.summary()
        self.kinds = Counter(each.kind for each in topology.summaries(face_counts))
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

    def flaw(self, number: int) -> Flaw:
        row = int(self.starts.searchsorted(number, "right")) - 1
        kind = list(KINDS)[row]
        face, slot = divmod(int(self.corners[kind][number - self.starts[row]]), 3)
        vertices = np.roll(self.merged.faces[face], -slot)[: KINDS[kind].corners]
        return Flaw(kind, face, vertices.tolist())

    def focus(self, pose: Pose, state: ViewState) -> Focus | None:
        flaw = self._chosen(state)
        if flaw is None:
            return self.merged.whole(pose)
        corners = self.merged.points(pose)[flaw.vertices]
        on_face = self.merged.close_up(pose, np.array([flaw.face]), ROOM)

        # A flaw that is a point takes its size from its face. No close-up is wider than the mesh.
        width = ROOM * np.ptp(corners, axis=0).max() or np.ptp(on_face.points, axis=0).max()
        reach = min(width, np.ptp(pose.landmarks(self.merged.parts), axis=0).max()) / 3
        normal = on_face.normal
        if flaw.kind == "flipped_faces" and normal is not None:
            normal = -normal
        middle = corners.mean(axis=0)
        return Focus(box_corners(np.array([middle - reach, middle + reach])), normal)

    def picture(self, inputs: FrameInputs) -> Picture:
        style = Style.of(inputs)
        pose = inputs.pose
        chosen = self._chosen(inputs.state)
        flipped = self.corners["flipped_faces"] // 3, PINK
        colors = self._component_colors or self.merged.plain(style.surface(GREY), flipped)
        picture = self.merged.painted(pose, colors, near=self.focus(pose, inputs.state) if chosen else None)
        points = self.merged.points(pose)

        # The gravest flaws are drawn last, and so on top.
        found = {} if self._component_colors else {kind: each for kind, each in self.corners.items() if len(each)}
        picture.shapes += [self._marks(points, kind) for kind in reversed(found) if KINDS[kind].corners < 3]
        if chosen:
            _highlight(picture, points[chosen.vertices], KINDS[chosen.kind], style)

        facts = self.facts + [Fact(KINDS[kind].many, len(each), KINDS[kind].color) for kind, each in found.items()]
        too_many = any(len(each) > MOST_MARKED for each in found.values())
        note = f"The first {MOST_MARKED:,} of a kind are drawn" if too_many else ""
        picture.cards.append(style.facts(self.verdict, facts, note, 330))
        return picture

    def _chosen(self, state: ViewState) -> Flaw | None:
        if state.mesh.scrub is None or not self.starts[-1]:
            return None
        return self.flaw(self.step(state))

    def _marks(self, points: Array, name: str) -> DebugDraw:
        """A line on each flawed edge of one kind, or a dot on each flawed vertex."""
        kind = KINDS[name]
        faces, slots = np.divmod(self.corners[name][:MOST_MARKED], 3)
        starts = points[self.merged.faces[faces, slots]]
        ends = points[self.merged.faces[faces, (slots + kind.corners - 1) % 3]]
        if name == "boundary_edges":  # they are common and often harmless, so they are drawn lightly
            return line_shapes(starts, ends, rgba(kind.color), 2.6, 0.18)
        return line_shapes(starts, ends, rgba(kind.color), 11.0 if kind.corners == 1 else 4.0, 0.6)


def _highlight(picture: Picture, corners: Array, kind: Kind, style: Style) -> None:
    """Draw one flaw boldly, with a white border, and name it."""
    extra_width = 10 if len(corners) == 1 else 0
    for color, width in ((WHITE, 8.0), (kind.color, 4.5)):
        picture.shapes.append(line_shapes(corners, np.roll(corners, 1, axis=0), rgba(color), width + extra_width, 0.8))
    picture.tags.append((corners.mean(axis=0), style.tag(kind.one, kind.color)))

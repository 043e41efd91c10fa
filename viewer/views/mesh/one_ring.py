"""A walk round one vertex in an adjacency structure, with each record's pointers as arrows."""

import time
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array, unit
from viewer.mesh.adjacency import STRUCTURES, NotManifold
from viewer.mesh.adjacency.links import Element, Step, link
from viewer.mesh.normals import face_normals
from viewer.mesh.topology import cut_to_manifold
from viewer.rendering.debug_draw import DebugDraw, line_shapes, polygon_shapes, rgba
from viewer.rendering.frame import FrameInputs
from viewer.rendering.hud.side_panel import Moment
from viewer.scene.camera import DEFAULT_BEARING
from viewer.scene.pose import Pose
from viewer.settings.mesh import MeshSettings
from viewer.settings.view_state import ViewState
from viewer.views.code.walks import vertex_walk_moment
from viewer.views.mesh.arrows import arc, arrow
from viewer.views.mesh.lesson import (
    BLUE,
    GREY,
    ORANGE,
    PINK,
    RED,
    TEAL,
    VIOLET,
    WHITE,
    YELLOW,
    Fact,
    Focus,
    Lesson,
    Picture,
    Style,
)
from viewer.views.mesh.merged_mesh import MergedMesh, welded

POINTER_COLORS = (BLUE, TEAL, PINK, VIOLET, ORANGE, RED, "b4e34a", "7fe3ff")
#: Of a larger fan, only this many faces and steps are drawn.
MOST_SPOKES = 100


class Cost(NamedTuple):
    nbytes: int
    seconds: float  # measured, to walk round every vertex


class VertexWalk(Lesson):
    """Meshes that are not oriented manifolds are first cut apart where they fail to be."""

    def __init__(self, parts: Array, pose: Pose) -> None:
        self.merged, _ = welded(parts, pose)
        self.cut = ""  # why the mesh had to be cut, if it was
        try:
            links = link(self.merged.faces)
        except NotManifold as error:
            faces, sources = cut_to_manifold(self.merged.faces)
            place = self.merged.place
            self.merged = MergedMesh(parts, faces, lambda pose: place(pose)[sources], pose)
            links = link(faces)
            self.cut = error.obstacles
        self.structures = {name: kind(links) for name, kind in STRUCTURES.items()}
        self.costs = {
            name: Cost(each.nbytes, min(self._timed(name) for _ in range(3))) for name, each in self.structures.items()
        }
        self._default = _presentable_vertex(self.merged.points(pose), self.merged.faces)
        self._steps = lru_cache(4)(lambda structure, vertex: self.structures[structure].steps(vertex))
        self._fan = lru_cache(4)(lambda vertex: np.flatnonzero(self.merged.faces.ravel() == vertex) // 3)

    def vertex(self, settings: MeshSettings) -> int:
        if settings.vertex is None:
            return self._default
        return min(settings.vertex, self.structures["half"].vertex_count - 1)

    def steps(self, settings: MeshSettings) -> list[Step]:
        return self._steps(settings.structure, self.vertex(settings))

    def vertex_at(self, pose: Pose, point: Array) -> int:
        """The vertex nearest to a point, of those that are in a face."""
        used = self.merged.faces.ravel()
        if not len(used):
            return 0
        distances = np.linalg.norm(self.merged.points(pose) - point, axis=1)
        return int(used[distances[used].argmin()])

    def last_step(self, settings: MeshSettings) -> int:
        return max(len(self.steps(settings)) - 1, 0)

    def step(self, state: ViewState) -> int:
        return self.scrubbed(state.mesh, 1)

    def focus(self, pose: Pose, state: ViewState) -> Focus | None:
        fan = self._fan(self.vertex(state.mesh))
        return self.merged.close_up(pose, fan, 1.35) if len(fan) else self.merged.whole(pose)

    def moment(self, inputs: FrameInputs) -> Moment | None:
        settings = inputs.state.mesh
        if not self.steps(settings):
            return None
        structure = self.structures[settings.structure]
        return vertex_walk_moment(settings.structure, structure, self.vertex(settings), self.step(inputs.state))

    def picture(self, inputs: FrameInputs) -> Picture:
        settings = inputs.state.mesh
        style = Style.of(inputs)
        pose = inputs.pose
        hub = self.vertex(settings)
        steps = self.steps(settings)
        plain = self.merged.plain(style.surface("596273"))
        picture = self.merged.painted(pose, plain, near=self.focus(pose, inputs.state))
        if not steps:
            picture.cards.append(style.facts(f"Vertex {hub:,} is in no triangle", []))
            return picture

        # The fan round the vertex, and the records that have been passed.
        structure = self.structures[settings.structure]
        taken = self.step(inputs.state)
        ring = structure.ring(hub)
        pen = _Pen(self.merged.points(pose), hub, ring, self.merged.faces[self._fan(hub)])
        picture.shapes += pen.backdrop(with_halves=settings.structure == "half")
        for step in steps[:taken][-MOST_SPOKES:]:
            picture.shapes += pen.mark(step.record, YELLOW, 2.0, 0.4)

        # The current record, and an arrow for each of its pointers. The one that is followed is bold.
        record, pointers, followed = steps[taken]
        facts = []
        for (name, target), color in zip(pointers.items(), POINTER_COLORS, strict=False):
            is_followed = name == followed
            facts.append(Fact(f"{name}  (followed)" if is_followed else name, _named(target), color))
            if target:
                picture.shapes += [*pen.mark(target, color, 3.0), pen.pointer(record, target, color, is_followed)]
                picture.tags.append((pen.tag_place(target), style.tag(name, color)))
        picture.shapes += pen.mark(record, WHITE, 4.5)

        note = f"Step {taken} of {len(steps) - 1} round vertex {hub:,}, which has {len(ring):,} neighbours"
        picture.cards.append(style.facts(f"{structure.title}: {_named(record)}", facts, note, 330))
        if self.cut:
            picture.cards.append(style.tag("Cut apart where it is not an oriented manifold", ORANGE))
        return picture

    def _timed(self, name: str) -> float:
        progress.report(None)
        started = time.perf_counter()
        self.structures[name].rings()
        return time.perf_counter() - started


class _Pen:
    """Draws at the size of one vertex's fan, and flat against it."""

    def __init__(self, points: Array, hub: int, ring: Array, fan: Array) -> None:
        self._points = points
        self._fan = fan[:MOST_SPOKES]
        self._normal = unit(face_normals(points[fan]).sum(axis=0))
        self._size = float(np.median(np.linalg.norm(points[ring] - points[hub], axis=1)))

    def backdrop(self, with_halves: bool) -> list[DebugDraw]:
        corners = self._points[self._fan.ravel()]
        shapes = [polygon_shapes(corners, np.full(len(self._fan), 3), rgba("dfe5ee", 0.9), 1.6, 0.12, 1.0)]
        if with_halves:
            sides = np.stack([self._fan, np.roll(self._fan, -1, axis=1)], axis=2).reshape(-1, 2)
            for side in sides.tolist():
                shapes += self.mark(Element("half-edge", 0, tuple(side)), GREY, 1.3)
        return shapes

    def mark(self, element: Element, color: str, width: float, alpha: float = 1.0) -> list[DebugDraw]:
        outline = self._outline(element)
        if element.kind == "vertex":
            return [line_shapes(outline, outline, rgba(color, alpha), 4 * width, 1.0)]
        if element.kind == "face":
            return [polygon_shapes(outline, np.array([3]), rgba(color, alpha), width / 2, 0.22 * alpha, 1.0)]
        return [arrow(outline, self._normal, 0.06 * self._size, rgba(color, alpha), width)]

    def pointer(self, record: Element, target: Element, color: str, bold: bool) -> DebugDraw:
        start = self._outline(record).mean(axis=0)
        end = self._outline(target).mean(axis=0)
        path = arc(start, end, self._normal, max(0.06 * self._size, 0.15 * float(np.linalg.norm(end - start))))
        return arrow(path, self._normal, 0.04 * self._size, rgba(color, 1.0 if bold else 0.8), 4.0 if bold else 1.2)

    def tag_place(self, element: Element) -> Array:
        outline = self._outline(element)
        return np.asarray(0.7 * outline[0] + 0.3 * outline[1] if len(outline) == 2 else outline.mean(axis=0))

    def _outline(self, element: Element) -> Array:
        """An element's corners, shrunk so that neighbours stay apart. A half-edge is also moved into its face."""
        corners = self._points[list(element.vertices)]
        middle = corners.mean(axis=0)
        if element.kind != "half-edge":
            return np.asarray(middle + 0.84 * (corners - middle))
        left = unit(np.cross(self._normal, corners[1] - corners[0]))
        return np.asarray(middle + 0.7 * (corners - middle) + 0.04 * self._size * left)


def _named(element: Element | None) -> str:
    return f"{element.kind} {element.number:,}" if element else "none"


def _presentable_vertex(points: Array, faces: Array) -> int:
    """The default vertex: one with a flat, even fan of about six faces, on the side that the opening view sees."""
    if not len(points):
        return 0
    stride = max(len(points) // 20_000, 1)  # a sample of the vertices will do
    faces = faces[(faces % stride == 0).any(axis=1)]
    triangles = points[faces]
    corners = faces.ravel().astype(int)

    def sum_by_vertex(face_values: Array) -> Array:
        return np.bincount(corners, np.repeat(face_values, 3), len(points))[::stride]

    valence = sum_by_vertex(np.ones(len(faces)))
    face_counts = np.maximum(valence, 1)
    sides = np.linalg.norm(triangles - np.roll(triangles, 1, axis=1), axis=2)
    evenness = sides.min(axis=1, initial=np.inf) / sides.max(axis=1, initial=1e-300)
    mean_normal = np.stack([sum_by_vertex(axis) for axis in face_normals(triangles).T], axis=1) / face_counts[:, None]
    flatness = np.linalg.norm(mean_normal, axis=1)
    facing = mean_normal @ DEFAULT_BEARING
    nearness = points[::stride] @ DEFAULT_BEARING

    score = 3 * sum_by_vertex(evenness) / face_counts + 6 * flatness + facing
    score += nearness / (np.ptp(nearness) or 1) - 0.6 * np.abs(valence - 6)
    return stride * int(score.argmax())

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
from viewer.scene.camera import DEFAULT_BEARING
from viewer.scene.pose import Pose
from viewer.settings.mesh import MeshSettings
from viewer.settings.view_state import ViewState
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
MOST_SPOKES = 100


class Cost(NamedTuple):
    nbytes: int
    seconds: float  # measured, to walk round every vertex


class VertexWalk(Lesson):
    """Meshes that are not oriented manifolds are first cut apart where they fail to be."""

    def __init__(self, parts: Array, pose: Pose) -> None:
        self.merged, self.cut = welded(parts, pose)[0], ""
        try:
            links = link(self.merged.faces)
        except NotManifold as error:
            (faces, sources), place = cut_to_manifold(self.merged.faces), self.merged.place
            self.merged = MergedMesh(parts, faces, lambda pose: place(pose)[sources], pose)
            links, self.cut = link(faces), error.obstacles
        self.structures = {name: kind(links) for name, kind in STRUCTURES.items()}
        self.costs = {
            name: Cost(each.nbytes, min(self._timed(name) for _ in range(3))) for name, each in self.structures.items()
        }
        self._default = _presentable_vertex(self.merged.points(pose), self.merged.faces)
        self._steps = lru_cache(4)(lambda structure, vertex: self.structures[structure].steps(vertex))
        self._fan = lru_cache(4)(lambda vertex: np.flatnonzero(self.merged.faces.ravel() == vertex) // 3)

    def vertex(self, settings: MeshSettings) -> int:
        return (
            self._default if settings.vertex is None else min(settings.vertex, self.structures["half"].vertex_count - 1)
        )

    def steps(self, settings: MeshSettings) -> list[Step]:
        return self._steps(settings.structure, self.vertex(settings))

    def vertex_at(self, pose: Pose, point: Array) -> int:
        """The one nearest to a point."""
        faces = self.merged.faces.ravel()
        return int(faces[np.linalg.norm(self.merged.points(pose) - point, axis=1)[faces].argmin()]) if len(faces) else 0

    def last_step(self, settings: MeshSettings) -> int:
        return max(len(self.steps(settings)) - 1, 0)

    def step(self, state: ViewState) -> int:
        return self.scrubbed(state.mesh, 1)

    def focus(self, pose: Pose, state: ViewState) -> Focus | None:
        fan = self._fan(self.vertex(state.mesh))
        return self.merged.close_up(pose, fan, 1.35) if len(fan) else self.merged.whole(pose)

    def picture(self, inputs: FrameInputs) -> Picture:
        settings, style, pose = inputs.state.mesh, Style.of(inputs), inputs.pose
        focus, steps, hub = self.focus(pose, inputs.state), self.steps(settings), self.vertex(settings)
        picture = self.merged.painted(pose, self.merged.plain(style.surface("596273")), near=focus)
        if not steps:
            picture.cards.append(style.facts(f"Vertex {hub:,} is in no triangle", []))
            return picture
        structure, taken = self.structures[settings.structure], self.step(inputs.state)
        ring, fan = structure.ring(hub), self.merged.faces[self._fan(hub)]
        pen = _Pen(self.merged.points(pose), hub, ring, fan)
        picture.shapes += pen.backdrop(settings.structure == "half")
        picture.shapes += [
            shape for step in steps[:taken][-MOST_SPOKES:] for shape in pen.mark(step.record, YELLOW, 2.0, 0.4)
        ]
        (record, pointers, followed), facts = steps[taken], []
        for (name, target), own in zip(pointers.items(), POINTER_COLORS, strict=False):
            color = YELLOW if name == followed else own
            facts.append(Fact(f"{name}{'  (followed)' * (name == followed)}", _named(target), color))
            if target:
                picture.shapes += [*pen.mark(target, color, 3.0), pen.pointer(record, target, color, name == followed)]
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
        self._points, self._fan = points, fan[:MOST_SPOKES]
        self._normal = unit(face_normals(points[fan]).sum(axis=0))
        self._size = float(np.median(np.linalg.norm(points[ring] - points[hub], axis=1)))

    def backdrop(self, with_halves: bool) -> list[DebugDraw]:
        corners = self._points[self._fan.ravel()]
        shapes = [polygon_shapes(corners, np.full(len(self._fan), 3), rgba("dfe5ee", 0.9), 1.6, 0.12, 1.0)]
        sides = np.stack([self._fan, np.roll(self._fan, -1, axis=1)], axis=2).reshape(-1, 2).tolist() * with_halves
        return shapes + [
            shape for side in sides for shape in self.mark(Element("half-edge", 0, tuple(side)), GREY, 1.3)
        ]

    def mark(self, element: Element, color: str, width: float, alpha: float = 1.0) -> list[DebugDraw]:
        outline = self._outline(element)
        if element.kind == "vertex":
            return [line_shapes(outline, outline, rgba(color, alpha), 4 * width, 1.0)]
        if element.kind == "face":
            return [polygon_shapes(outline, np.array([3]), rgba(color, alpha), width / 2, 0.22 * alpha, 1.0)]
        return [arrow(outline, self._normal, 0.06 * self._size, rgba(color, alpha), width)]

    def pointer(self, record: Element, target: Element, color: str, bold: bool) -> DebugDraw:
        start, end = self._outline(record).mean(axis=0), self._outline(target).mean(axis=0)
        path = arc(start, end, self._normal, max(0.06 * self._size, 0.15 * float(np.linalg.norm(end - start))))
        return arrow(path, self._normal, 0.04 * self._size, rgba(color, 1.0 if bold else 0.8), 3.0 if bold else 1.4)

    def tag_place(self, element: Element) -> Array:
        outline = self._outline(element)
        return np.asarray(0.7 * outline[0] + 0.3 * outline[1] if len(outline) == 2 else outline.mean(axis=0))

    def _outline(self, element: Element) -> Array:
        """Drawn in a little, and a half-edge moved towards its face."""
        corners = self._points[list(element.vertices)]
        middle = corners.mean(axis=0)
        if element.kind != "half-edge":
            return np.asarray(middle + 0.84 * (corners - middle))
        left = unit(np.cross(self._normal, corners[1] - corners[0]))
        return np.asarray(middle + 0.7 * (corners - middle) + 0.04 * self._size * left)


def _named(element: Element | None) -> str:
    return f"{element.kind} {element.number:,}" if element else "none"


def _presentable_vertex(points: Array, faces: Array) -> int:
    """One with a flat, even fan, on the side that the opening view sees."""
    step = max(len(points) // 20_000, 1)
    faces = faces[(faces % step == 0).any(axis=1)]  # a sample will do
    triangles, corners = points[faces], faces.ravel().astype(int)
    sides = np.linalg.norm(triangles - np.roll(triangles, 1, axis=1), axis=2)
    normals, evenness = face_normals(triangles), sides.min(axis=1, initial=np.inf) / sides.max(axis=1, initial=1e-300)

    def total(values: Array) -> Array:
        return np.bincount(corners, np.repeat(values, 3), len(points))[::step]

    valence = total(np.ones(len(faces)))
    normal = np.stack([total(axis) for axis in normals.T], axis=1) / np.maximum(valence, 1)[:, None]
    height = points[::step] @ DEFAULT_BEARING
    score = 3 * total(evenness) / np.maximum(valence, 1) + 6 * np.linalg.norm(normal, axis=1) + normal @ DEFAULT_BEARING
    score += height / (np.ptp(height) or 1) - 0.6 * np.abs(valence - 6) if len(height) else 0
    return step * int(score.argmax()) if len(score) else 0

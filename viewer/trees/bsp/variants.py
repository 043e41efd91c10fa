"""Two variants of the BSP: one builds its subtrees only when they are seen, and one keeps its planes in 16 bits."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from viewer.base.arrays import Array, enclosing_box
from viewer.trees.bsp.build import build
from viewer.trees.bsp.classify import SOLID
from viewer.trees.bsp.fragments import Faces, Fragments
from viewer.trees.bsp.top_down import Rules, Tables, Task, build_subtree
from viewer.trees.bsp.tree import Bsp
from viewer.trees.building.parallel import NODE, Subtree
from viewer.trees.geometry.polygons import PLANE, Viewpoint, points_of
from viewer.trees.parameters import Parameters
from viewer.trees.soup import Soup

QUANTISED_PLANE = np.dtype([(name, np.int16) for name in "xyzw"])
_ONE = 32767  # 1.0 in 16-bit fixed point

#: Says for each of some boxes (n, 2, 3) in world space whether it can be seen.
VisibilityTest = Callable[[Array], Array]


class LazyBsp:
    """A BSP whose subtrees are built when they first come into view, and are kept from then on.

    Until then a subtree is one large leaf, which gives the right hits for rays but has no order.
    """

    def __init__(self, triangles: Array, method: str, parameters: Parameters) -> None:
        self._soup = Soup.of(triangles)
        self._method = method
        self._parameters = parameters._replace(tries=1)
        # A task's seed identifies it from one build to the next.
        self._grown: dict[int, Subtree[Task, Tables]] = {}
        self._ungrown: dict[int, Task] = {}

    def grown_for(self, is_visible: VisibilityTest) -> tuple[Bsp, Array]:
        """A tree that orders all that is in view, and the boxes of the subtrees that are still to grow."""
        unbuilt_boxes: list[Array] = []

        def step(task: Task, faces: Faces, rules: Rules, whole: bool) -> Subtree[Task, Tables]:
            if task.seed not in self._grown:
                fragments = task.fetch(0.0)
                box = enclosing_box(points_of(fragments.corners)) + self._soup.origin
                if not is_visible(box[None])[0]:
                    unbuilt_boxes.append(box)
                    return _single_leaf(fragments)
                self._grown[task.seed] = self._set_tasks_aside(build_subtree(task, faces, rules, whole))
                self._ungrown.pop(task.seed, None)
            return self._grown[task.seed]

        started = time.perf_counter()
        tree = build(self._soup, self._method, self._parameters, step, partly=True)
        seconds = time.perf_counter() - started
        return tree.labelled("bsp", self._method, seconds), np.array(unbuilt_boxes).reshape(-1, 2, 3)

    def _set_tasks_aside(self, piece: Subtree[Task, Tables]) -> Subtree[Task, Tables]:
        """A piece is kept for good, so it must not hold the polygons of its tasks: those go once they are grown."""
        pending = []
        for node, task, size in piece.pending:
            self._ungrown[task.seed] = task
            pending.append((node, task._replace(fetch=partial(self._fetch, task.seed)), size))
        return piece._replace(pending=pending)

    def _fetch(self, seed: int, room: float) -> Fragments:
        return self._ungrown[seed].fetch(room)


def _single_leaf(fragments: Fragments) -> Subtree[Task, Tables]:
    count = len(fragments.polygons)
    tables = Tables(np.empty(0, PLANE), fragments, np.empty(0), 0.0)
    return Subtree(np.array([(SOLID, -1, 0, count)], NODE), count, tables, [])


class QuantisedPlanes:
    """A tree's planes in a quarter of the memory.

    An eye near a plane may be put on its wrong side, and that flips the order there.
    """

    def __init__(self, tree: Bsp) -> None:
        self._exact = tree.planes.view(float).reshape(-1, 4)
        self._centre = tree.soup.box.mean(axis=0)
        self._radius = float(np.linalg.norm(tree.soup.box[1] - self._centre)) or 1.0
        self._rows = np.rint(self._rescaled(tree.planes).clip(-1, 1) * _ONE).astype(np.int16)
        face_planes = self._rescaled(tree.arrangement.face_planes).ravel().view(PLANE)  # they meet the same eye
        self.arrangement = tree.arrangement._replace(
            planes=self._rows.ravel().view(QUANTISED_PLANE), face_planes=face_planes
        )

    def _rescaled(self, planes: Array) -> Array:
        """As rows of four, for a space in which the scene fits the unit ball."""
        rows = planes.view(float).reshape(-1, 4)
        normals = rows[:, :3]
        offsets = (rows[:, 3] + normals @ self._centre) / self._radius
        return np.column_stack([normals, offsets])

    def scaled(self, eye: Viewpoint) -> Viewpoint:
        """An eye in the units of these planes."""
        x, y, z = ((np.array(eye[:3]) - self._centre * eye[3]) / self._radius).tolist()
        return x, y, z, eye[3]

    def flipped(self, eye: Viewpoint) -> int:
        """At how many planes the eye is put on the wrong side."""
        truly_in_front = self._exact @ eye > 0
        seems_in_front = self._rows @ np.array(self.scaled(eye)) > 0
        return int((truly_in_front != seems_in_front).sum())

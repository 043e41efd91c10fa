"""Keeps trees that are being worked on in step with their files.

The second tree of a comparison is read again when its file changes. After a reload the nodes and triangles have new
numbers, so the selection is carried over by its place in the scene.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.formats.file_watcher import Stamp, stamp_of
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState
from viewer.trees.analysis.fitted import fitted_boxes
from viewer.trees.tree import Tree
from viewer.views.tree.comparison import versus_file


class VersusWatcher:
    """Says when the picture must be made again. `TreeSource` then finds the new version of the file by itself."""

    def __init__(self) -> None:
        self._seen: tuple[Path, Stamp] | None = None

    def changed(self, state: ViewState) -> bool:
        return _version(state) != self._seen

    def acknowledge(self, state: ViewState) -> None:
        self._seen = _version(state)


def _version(state: ViewState) -> tuple[Path, Stamp] | None:
    path = versus_file(state)
    return (path, stamp_of(path)) if path else None


class Selection(NamedTuple):
    node: int | None
    triangle: int | None


class SelectionCarrier:
    """Holds the selection of the old tree until the new one is ready and has been searched."""

    def __init__(self) -> None:
        self._held: tuple[Tree, Selection] | None = None

    @property
    def is_holding(self) -> bool:
        return self._held is not None

    def hold(self, tree: Tree | None, state: ViewState) -> None:
        """A file may be written twice in quick succession. Then what is held already stays."""
        selection = Selection(state.trees.node, state.trees.triangle)
        if tree and selection != (None, None) and not self._held:
            self._held = (tree, selection)

    def drop(self) -> None:
        self._held = None

    def carried(self, tree: Tree | None, state: ViewState, jobs: Jobs) -> Selection | None:
        """The selection in the new tree, once it is known."""
        if not self._held or tree is None or tree is self._held[0]:
            return None
        old_tree, selection = self._held
        if selection != (state.trees.node, state.trees.triangle):
            self.drop()  # the person has chosen something else meanwhile
            return None
        found = jobs.request("selection", (old_tree, tree, selection), lambda: same_place(old_tree, selection, tree))
        if found.current:
            self.drop()
        return found.value


def same_place(old: Tree, selection: Selection, new: Tree) -> Selection:
    """The node and the triangle of a new tree that lie where those of an old one did."""
    node, triangle = selection
    with np.errstate(all="ignore"):
        return Selection(
            None if node is None or node >= len(old.children) else _same_node(old, node, new),
            None if triangle is None or triangle >= len(old.soup.triangles) else _same_triangle(old, triangle, new),
        )


def _same_node(old: Tree, node: int, new: Tree) -> int | None:
    """Nodes are matched by the boxes that fit their triangles, since their own boxes may be what was mended."""
    wanted = _places(old)[node]
    distances = np.abs(_places(new) - wanted).sum(axis=(1, 2))
    distances[np.isnan(distances) | (new.depth_first.size == 0)] = np.inf
    if not np.isfinite(distances.min()):
        return None
    nearest = np.flatnonzero(distances == distances.min())
    return int(nearest[np.argmin(np.abs(new.depth[nearest] - old.depth[node]))])


def _places(tree: Tree) -> Array:
    """A box in world space for each node. One that holds nothing has only its own box to go by."""
    boxes = tree.boxes
    if tree.placed is None:  # the triangles of a two-level tree cannot all be listed
        fitted = fitted_boxes(tree)
        boxes = np.where(np.isfinite(fitted), fitted, boxes)
    return np.asarray(boxes + tree.soup.origin)


def _same_triangle(old: Tree, triangle: int, new: Tree) -> int | None:
    if new.placed is not None:
        # A two-level tree numbers its triangles by instance, and a builder does not change that order.
        return triangle if triangle < len(new.soup.triangles) else None
    centroid = old.soup.triangles[np.array([triangle])][0].mean(axis=0) + old.soup.origin - new.soup.origin
    distances = np.nan_to_num(np.abs(new.soup.triangles.mean(axis=1) - centroid).sum(axis=1), nan=np.inf)
    if not len(distances):
        return None
    has_stayed = triangle < len(distances) and distances[triangle] == distances.min()
    return triangle if has_stayed else int(np.argmin(distances))

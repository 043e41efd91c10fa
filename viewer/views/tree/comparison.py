"""What two trees need before their figures can be compared: names, the same mesh, and the differences."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from viewer.base.errors import SapwoodError
from viewer.scene.model import Scene
from viewer.settings.view_state import ViewState
from viewer.trees.tree import Tree

#: Two meshes are the same if their signatures agree to this share of their size. That allows for printing with %g.
SAME_MESH = 2e-5
#: The figures whose difference means something.
COMPARED = (
    "nodes",
    "leaves",
    "depth",
    "duplicates",
    "sah_cost",
    "trace_cost",
    "nodes_per_ray",
    "boxes_per_ray",
    "tests_per_ray",
    "epo",
    "sibling_overlap",
    "memory_bytes",
    "build_seconds",
    "rays_per_second",
)


class MeshSignature(NamedTuple):
    """A few numbers that stand for a mesh. They ignore the order of its triangles, since builders sort those."""

    triangles: int
    low: list[float]
    high: list[float]
    centre: list[float]  # the mean of the corners

    @classmethod
    def of(cls, tree: Tree) -> "MeshSignature":
        soup = tree.soup
        usable = soup.triangles if len(soup.usable) == len(soup.triangles) else soup.triangles[soup.usable]
        centre = [column.sum() / max(len(column), 1) for column in usable.reshape(-1, 3).T] + soup.origin
        low, high = soup.box + soup.origin
        return cls(tree.figures["triangles"], low.tolist(), high.tolist(), centre.tolist())

    def check_same(self, other: "MeshSignature", name: str, other_name: str) -> None:
        """Raise if they differ by more than rounding, because the figures of different meshes say nothing."""
        mine = np.array([self.low, self.high, self.centre])
        theirs = np.array([other.low, other.high, other.centre])
        if self.triangles != other.triangles:
            how = f"{self.triangles:,} triangles against {other.triangles:,}"
        elif np.abs(mine - theirs).max() > SAME_MESH * np.abs(mine).max():
            how = f"both have {self.triangles:,} triangles, but in different places"
        else:
            return
        raise SapwoodError(f"cannot compare {name} with {other_name}, because their meshes differ: {how}")


def versus_file(state: ViewState) -> Path | None:
    """The file of the second tree, if it comes from one."""
    path = Path(state.trees.versus or "")
    return path if path.suffix else None


def file_names(scene: Scene, state: ViewState) -> tuple[str, str]:
    """The files that the first and the second tree come from. Two of the same name are told apart by their folders."""
    second = versus_file(state)
    if second is None:
        return scene.name, scene.name
    if scene.path and second.name == scene.name:
        return str(Path(scene.path.parent.name, scene.name)), str(Path(second.parent.name, second.name))
    return scene.name, second.name


def parameters_of(tree: Tree) -> dict[str, Any]:
    """The parameters that the tree's method read. An imported tree has none."""
    method = tree.traits.about.get(tree.method)
    if not method or not tree.parameters:
        return {}
    return {name: getattr(tree.parameters, name) for name in method.parameters}


def percent_change(old: float | None, new: float | None) -> float | None:
    """None where a figure is missing, or where there is nothing to take a percentage of."""
    if old is None or new is None:
        return None
    if old == new:
        return 0.0
    return 100 * (new - old) / old if old else None


def differences(old: dict[str, Any], new: dict[str, Any]) -> dict[str, float | None]:
    """By how many percent each figure of one report lies above that of another."""
    changes = {name: percent_change(old.get(name), new.get(name)) for name in COMPARED}
    if not old.get("build_seconds") or not new.get("build_seconds"):
        changes["build_seconds"] = None  # an imported tree was not timed
    return changes

"""What two trees need before their figures can be compared: names, the same mesh, and the differences."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array, enclosing_box
from viewer.base.errors import SapwoodError
from viewer.scene.model import Scene
from viewer.settings.view_state import ViewState
from viewer.trees.placed import PlacedTriangles
from viewer.trees.soup import MAX_COORDINATE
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
    centre: list[float]  # the mean of the corners
    spread: list[float]  # their standard deviation along each axis

    @classmethod
    def of(cls, tree: Tree) -> "MeshSignature":
        if tree.placed is None:
            moments = _moments(tree.soup.triangles)
        else:
            moments = _moments_of_instances(tree.placed.measured_from(tree.soup.origin))
        means = moments / max(moments[3, 3], 1)
        centre = means[3, :3]
        spread = np.sqrt(np.maximum(means.diagonal()[:3] - centre**2, 0))
        return cls(len(tree.soup.triangles), (centre + tree.soup.origin).tolist(), spread.tolist())

    def check_same(self, other: "MeshSignature", name: str, other_name: str) -> None:
        """Raise if they differ by more than rounding, because the figures of different meshes say nothing."""
        mine = np.array([self.centre, self.spread])
        theirs = np.array([other.centre, other.spread])
        if self.triangles != other.triangles:
            how = f"{self.triangles:,} triangles against {other.triangles:,}"
        elif np.abs(mine - theirs).max() > SAME_MESH * np.abs(mine).max():
            how = f"both have {self.triangles:,} triangles, but in different places"
        else:
            return
        raise SapwoodError(f"cannot compare {name} with {other_name}, because their meshes differ: {how}")


def _moments(triangles: Array) -> Array:
    """The sum of the outer products (4, 4) of the corners, in homogeneous coordinates."""
    if not np.abs(enclosing_box(triangles)).max() < MAX_COORDINATE:
        triangles = triangles[(np.abs(triangles) < MAX_COORDINATE).all(axis=(1, 2))]
    corners = triangles.reshape(-1, 3)
    moments = np.empty((4, 4))
    moments[:3, :3] = corners.T @ corners
    moments[3, :3] = moments[:3, 3] = [column.sum() for column in corners.T]
    moments[3, 3] = len(corners)
    return moments


def _moments_of_instances(placed: PlacedTriangles) -> Array:
    """Moments transform with their points, so the instances' triangles need not be listed."""
    of_meshes = np.array([_moments(placed.stored[placed.members_of(mesh)]) for mesh in range(len(placed.mesh_boxes))])
    is_finite = np.isfinite(placed.matrices).all(axis=(1, 2))
    matrices = np.zeros((is_finite.sum(), 4, 4))
    matrices[:, :, :3] = placed.matrices[is_finite]
    matrices[:, 3, 3] = 1
    of_instances = matrices.transpose(0, 2, 1) @ of_meshes.reshape(-1, 4, 4)[placed.mesh_of[is_finite]] @ matrices
    return np.asarray(of_instances.sum(axis=0))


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

"""Names the objects that a tree's triangles belong to, and ranks them by the work that they give rays.

An *object* is a node of the scene that has a mesh, with all of its instances.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, enclosing_box, offsets
from viewer.scene.draw_list import DrawList
from viewer.scene.locate import locate
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.trees.analysis.costs import Costs
from viewer.trees.hierarchy import box_areas
from viewer.trees.records import NodeWork
from viewer.trees.tree import Tree
from viewer.views.tree.node_colors import thinned

#: Objects are ranked by the work of this many random rays.
RANKING_RAYS = 1 << 17
#: Only this many of the costliest objects get a reason, since finding one compares a box with all the others.
EXPLAINED = 200
#: A whole room is often one object, so an object's work is broken down into this many of its materials.
MATERIALS_LISTED = 5
#: A reason is judged from at most this many of an object's triangles, and of its parts.
SAMPLED_TRIANGLES = 4096
SAMPLED_PARTS = 8
#: Triangles are long and thin when their boxes have this many times their area. Well-shaped ones come to about 8.
THIN = 40.0
#: Two parts overlap when the box that they share has this much of the larger one's area.
OVERLAP = 0.5
#: Instances are said to overlap when each has this many such neighbours, on average.
CROWDED = 2.0
#: An object is dense if it has this many triangles, and no fewer for its box's area than the whole scene has.
DENSE = 1000


class ObjectNames(NamedTuple):
    """A node with no name takes that of its mesh. Where the file gives no name at all, the number stands for one."""

    node: int
    name: str
    mesh: str
    material: str


class ObjectCost(NamedTuple):
    node: int
    name: str
    share: float  # of all the traversal work, from 0 to 1
    triangles: int
    mesh: str
    material: str  # its costliest
    reason: str
    materials: dict[str, float]  # the costliest few, each with its share of all the work


class SceneObjects(NamedTuple):
    """The parts of a scene whose triangles, laid end to end, are those of a tree."""

    scene: Scene
    pose: Pose
    parts: Array

    @classmethod
    def of(cls, scene: Scene, pose: Pose, tree: Tree) -> "SceneObjects | None":
        """None if the tree's triangles are not the scene's, as in a tree file with some that are not finite."""
        draw_list = pose.draw_list
        for parts in (draw_list.triangle_parts, draw_list.transparent_parts):
            if len(parts) and draw_list.count_triangles(parts) == len(tree.soup.triangles):
                return cls(scene, pose, parts)
        return None

    @property
    def draw_list(self) -> DrawList:
        return self.pose.draw_list

    def names_of_triangle(self, triangle: int) -> ObjectNames:
        location = locate(self.draw_list, self.parts, triangle)
        return self._names(int(location.node), int(location.material))

    def names_below(self, tree: Tree, node: int) -> tuple[ObjectNames, int] | None:
        """The object with the most triangles below a node of the tree, and how many other objects have some."""
        triangles = thinned(tree.depth_first.triangles_below(node), SAMPLED_TRIANGLES)
        if not len(triangles):
            return None
        location = locate(self.draw_list, self.parts, triangles)
        nodes, counts = np.unique(location.node, return_counts=True)
        commonest = int(nodes[np.argmax(counts)])
        material = int(np.bincount(location.material[location.node == commonest]).argmax())
        return self._names(commonest, material), len(nodes) - 1

    def ranked(self, tree: Tree, costs: Costs, work: NodeWork | None = None) -> list[ObjectCost]:
        """Every object, with the costliest first. Without `work`, they are ranked by random rays.

        `work` must have been counted in `tree.charging_instances()`.
        """
        face_counts = self.draw_list.face_counts(self.parts)
        starts = offsets(face_counts)
        by_part = _work_between(tree, work or _work_of_random_rays(tree), costs, starts)
        total = by_part.sum() or 1.0

        # Parts are in the order of their nodes, so each object is a run of them.
        part_nodes = self.draw_list.part_node[self.parts]
        run_starts = np.flatnonzero(np.diff(part_nodes, prepend=-1))
        run_ends = np.append(run_starts[1:], len(part_nodes))
        shares = np.add.reduceat(by_part, run_starts) / total
        by_material = self._by_material(run_starts, by_part / total)

        ranked = []
        for rank, run in enumerate(np.argsort(-shares, kind="stable").tolist()):
            first = run_starts[run]
            end = run_ends[run]
            materials = by_material[run]
            names = self._names(int(part_nodes[first]), next(iter(materials)))
            triangles = range(starts[first], starts[end])
            reason = self._reason(tree, self.parts[first:end], triangles) if rank < EXPLAINED else ""
            by_name: dict[str, float] = {}
            for material, share in materials.items():
                name = self._material_name(material)
                by_name[name] = by_name.get(name, 0.0) + share  # two materials may have one name
            ranked.append(
                ObjectCost(
                    **names._asdict(),
                    share=float(shares[run]),
                    triangles=len(triangles),
                    reason=reason,
                    materials=by_name,
                )
            )
        return ranked

    def _by_material(self, run_starts: Array, shares: Array) -> list[dict[int, float]]:
        """For each run of parts, its costliest materials, with the costliest first. `shares` are those of the parts."""
        runs = run_starts.searchsorted(np.arange(len(self.parts)), "right") - 1
        material_count = len(self.scene.materials)
        pairs, pair_of = np.unique(
            runs * material_count + self.draw_list.part_material[self.parts], return_inverse=True
        )
        runs, materials = np.divmod(pairs, material_count)
        sums = np.bincount(pair_of, shares)

        costliest: list[dict[int, float]] = [{} for _ in run_starts]
        order = np.argsort(-sums, kind="stable")
        for run, material, share in zip(*(column[order].tolist() for column in (runs, materials, sums)), strict=True):
            if len(costliest[run]) < MATERIALS_LISTED:
                costliest[run][material] = share
        return costliest

    def _material_name(self, material: int) -> str:
        return self.scene.materials[material].name or f"material {material}"

    def _names(self, node: int, material: int) -> ObjectNames:
        mesh = self.scene.nodes[node].mesh
        assert mesh is not None
        return ObjectNames(
            node,
            self.scene.nodes[node].name or self.scene.meshes[mesh].name or f"node {node}",
            self.scene.meshes[mesh].name or f"mesh {mesh}",
            self._material_name(material),
        )

    def _reason(self, tree: Tree, parts: Array, triangles: range) -> str:
        """The likeliest cause of an object's cost."""
        sample = triangles[:: len(triangles) // SAMPLED_TRIANGLES + 1]
        if _are_thin(tree.soup.triangles[np.array(sample, int)]):
            return "long thin triangles"
        if np.mean([self._neighbours(part) for part in thinned(parts, SAMPLED_PARTS)]) >= CROWDED:
            return "overlapping instances"
        return "density" if self._is_dense(parts, len(triangles)) else "size"

    def _is_dense(self, parts: Array, triangle_count: int) -> bool:
        """A wide ground may have many triangles, but it is costly because most rays meet it."""
        if triangle_count < DENSE:
            return False
        boxes = np.stack([enclosing_box(self.pose.boxes[each]) for each in (parts, self.parts)])
        area, scene_area = box_areas(boxes)
        share_of_triangles = triangle_count / self.draw_list.count_triangles(self.parts)
        return bool(share_of_triangles * scene_area >= area)

    def _neighbours(self, part: int) -> int:
        """How many parts fill much the same box as this one. The other primitives of its own mesh do not count."""
        draw_list = self.draw_list
        boxes = self.pose.boxes
        box = boxes[part]
        # Most parts miss the box along x, and only the others need a closer look.
        is_near = (boxes[:, 0, 0] <= box[1, 0]) & (boxes[:, 1, 0] >= box[0, 0])
        near = self.parts[is_near[self.parts]]
        is_same_node = draw_list.part_node[near] == draw_list.part_node[part]
        is_same_shape = draw_list.part_shape[near] == draw_list.part_shape[part]
        others = boxes[near[(~is_same_node | is_same_shape) & (near != part)]]
        shared = np.stack([np.maximum(others[:, 0], box[0]), np.minimum(others[:, 1], box[1])], axis=1)
        meets = (shared[:, 0] <= shared[:, 1]).all(axis=1)
        larger_areas = np.maximum(box_areas(others), box_areas(box[None]))
        return int(np.count_nonzero(meets & (box_areas(shared) > OVERLAP * larger_areas)))


def _work_between(tree: Tree, work: NodeWork, costs: Costs, starts: Array) -> Array:
    """The work of each run of triangles. `starts` has the number of each run's first triangle, and then the total."""
    if tree.placed is None:
        dfs = tree.depth_first
        by_holder = _work_by_holder(tree, work, costs, tree.count)
        by_reference = by_holder[dfs.holders] / tree.count[dfs.holders]
        by_triangle = np.bincount(dfs.references, by_reference, len(tree.soup.triangles))
        return np.diff(np.append(0, np.cumsum(by_triangle))[starts])

    # In a two-level tree, each instance's node has been charged with all the work inside it.
    own_triangles = np.zeros(len(tree.children), int)
    own_triangles[tree.instance_nodes] = tree.placed.counts
    by_instance = _work_by_holder(tree, work, costs, own_triangles)[tree.instance_nodes]
    work_before: Array = np.interp(starts, tree.placed.starts, np.append(0, np.cumsum(by_instance)))
    return np.diff(work_before)


def _work_by_holder(tree: Tree, work: NodeWork, costs: Costs, own_triangles: Array) -> Array:
    """Shares out all the work among the nodes that hold triangles.

    A node's tests go to its own triangles. Its visits go to the triangles below it, in proportion to their tests,
    because the triangles that rays come to test are what draws them through the node.
    """
    dfs = tree.depth_first
    visits = costs.node * work.visits.astype(float)
    for level in reversed(tree.levels[1:]):
        empty = level[dfs.held[level] == 0]  # their work goes to the nearest node above that has triangles
        np.add.at(visits, tree.parent[empty], visits[empty])

    # The small extra weight decides where no triangle below a node was ever tested.
    weights = work.tests + 1e-3 * (own_triangles > 0)
    weight_before = np.append(0, np.cumsum(weights[dfs.order]))
    weight_below = weight_before[dfs.place + dfs.size] - weight_before[dfs.place]
    visits_by_weight = np.divide(visits, weight_below, out=np.zeros(len(visits)), where=weight_below > 0)
    for level in tree.levels[1:]:
        visits_by_weight[level] += visits_by_weight[tree.parent[level]]

    return np.asarray(costs.triangle * work.tests + weights * visits_by_weight)


def _work_of_random_rays(tree: Tree) -> NodeWork:
    from viewer.trees.analysis.metrics import standard_rays  # the first frame must not wait for Numba

    work = NodeWork(*np.zeros((2, len(tree.children)), np.int64))
    origins, directions = standard_rays(tree, RANKING_RAYS)
    tree.charging_instances().intersect(origins, directions, work=work)
    return work


def _are_thin(triangles: Array) -> bool:
    """A thin triangle does harm when it lies aslant, so that most rays which meet its box miss it."""
    a, b, c = triangles.transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    boxes = np.stack([triangles.min(axis=1), triangles.max(axis=1)], axis=1)
    return bool(np.nansum(box_areas(boxes)) > THIN * np.nansum(areas))

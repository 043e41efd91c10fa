"""Moving geometry in a fixed tree: the kBSP scheme.

The tree is built once over what stands still. The leaves that a mover can ever reach are marked, and their convex sets
are unfolded into planes, so that only empty cells remain there. For each pose, the movers alone are sent down the tree,
and a small subtree grows in each cell that they land in. Nothing that stands still is cut again.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, enclosing_box, far_off_origin
from viewer.base.jit import inline, kernel
from viewer.base.tables import enlarged
from viewer.trees.bsp.budget import over_budget
from viewer.trees.bsp.build import STRATEGIES, UNGUIDED, Rules, grow_piece, root_task
from viewer.trees.bsp.classify import ON, ROOM, SOLID, Group, side_of, slack_among, steadiest_plane
from viewer.trees.bsp.fragments import Faces, Fragments, describe_faces
from viewer.trees.bsp.painter_order import Arrangement
from viewer.trees.bsp.select_plane import Search
from viewer.trees.bsp.tree import Bsp
from viewer.trees.bsp.triangulate import Triangulation, triangulate
from viewer.trees.building.parallel import joined_rows, set_node
from viewer.trees.geometry.polygons import Plane, dot, measured_from, plane_at, set_plane, signed_distance
from viewer.trees.tree import Parameters, Soup

_MOVERS_SEED = 2**40  # no task of the fixed tree has it, so the lines of their cuts differ


class Grafted(NamedTuple):
    """The fixed tree with the movers in it. Their polygons are numbered after the fixed ones."""

    arrangement: Arrangement
    fragments: Fragments
    triangulation: Triangulation
    leaves_used: int


class KineticBsp:
    """`ranks` give each fixed triangle's place in the file, among the movers' too. Coplanar faces blend by them."""

    def __init__(self, fixed: Bsp, ranks: Array, reach: Array, parameters: Parameters) -> None:
        self.fixed, self._ranks, self._parameters = fixed, ranks[fixed.items], parameters
        self.origin = fixed.soup.origin if len(fixed.items) else far_off_origin(reach[0])
        self._unfolded, self._reach = fixed.arrangement, reach
        self._finest_slack = float(fixed.faces.slack[fixed.items].min(initial=np.inf))
        self.marked_leaves = 0
        self._mark(reach)

    def local(self, viewpoint: Array) -> Plane:
        return measured_from(self.origin, viewpoint)

    def graft(self, triangles: Array, ranks: Array, boxes: Array) -> Grafted:
        """Place the movers' triangles, in world space. `boxes` hold the same objects as the rows of `reach`."""
        if (boxes[:, 0] < self._reach[:, 0]).any() or (boxes[:, 1] > self._reach[:, 1]).any():
            self._mark(np.stack([np.minimum(boxes, self._reach)[:, 0], np.maximum(boxes, self._reach)[:, 1]], axis=1))
        host, soup, settings = self._unfolded, Soup.of(triangles), self._parameters
        # The movers get the tolerances that they would have in one tree with all that stands still.
        box = soup.box + soup.origin
        if len(self.fixed.items):
            box = enclosing_box(np.concatenate([box, self.fixed.soup.box + self.origin]))
        soup = soup._replace(triangles=triangles - self.origin, origin=self.origin, box=box - self.origin)
        faces = describe_faces(soup, settings.sliver)
        task = root_task(soup, faces, _MOVERS_SEED)
        search = Search(STRATEGIES["cost"], 1, settings.leaf_size)
        rules = Rules(search, settings.max_fragments, host.nodes, host.planes, self._thickness, self._finest_slack)
        nodes, count, (planes, fragments, guides, _), unfinished = grow_piece(task, faces, rules, True)
        if unfinished or count > settings.max_fragments:
            raise over_budget(settings.max_fragments)
        sources = fragments.polygons["source"]
        arrangement, leaves = _merged(host, Arrangement.of(nodes, planes, faces.planes[sources]), guides)
        _keep_file_order(arrangement, len(host.owners), host.nodes, np.concatenate([self._ranks, ranks[sources]]))
        return Grafted(arrangement, fragments, triangulate(fragments, soup.triangles, faces), leaves)

    def _mark(self, reach: Array) -> None:
        fixed, plain = self.fixed, self.fixed.arrangement
        marked = np.flatnonzero(_reached(fixed.nodes, fixed.planes, reach - self.origin, len(fixed.levels)))
        full = marked[fixed.count[marked] > 0]
        nodes, planes, owners = _unfold(plain, fixed.fragments, fixed.faces, full, int(fixed.count[full].sum()))
        self._unfolded = plain._replace(nodes=nodes, planes=planes, owners=owners)
        self._thickness = _plane_thickness(self._unfolded, fixed)
        self._reach, self.marked_leaves = reach, len(marked)


def _plane_thickness(unfolded: Arrangement, fixed: Bsp) -> Array:
    """For each plane, the thickness of the thickest face in it. A moving decal lies in the plane within that."""
    of_polygons = np.minimum(fixed.faces.rounding, fixed.faces.slack)[fixed.items]
    planes = unfolded.nodes["split"][unfolded.owners]
    thickness = np.zeros(len(unfolded.planes))
    np.maximum.at(thickness, planes[planes >= 0], of_polygons[planes >= 0])
    return thickness


def _merged(host: Arrangement, guest: Arrangement, guides: Array) -> tuple[Arrangement, int]:
    """The guest followed the host's planes down. What it grew below the host's leaves is grafted on there."""
    nodes, inner, followed = guest.nodes, guest.nodes["split"] >= 0, guides != UNGUIDED
    sockets = followed & (host.nodes["split"][guides] < 0) & (inner | (nodes["count"] > 0))
    nodes["child"] += inner * np.int32(len(host.nodes))
    nodes["split"] += inner * np.int32(len(host.planes))
    joined = joined_rows([host.nodes, nodes])
    joined[guides[sockets]] = nodes[sockets]
    joined["child"][len(host.nodes) :][followed] = -1  # these were only copies of the host's nodes
    homes = np.where(followed, guides, np.arange(len(nodes), dtype=np.int32) + len(host.nodes))
    owners = np.concatenate([host.owners, homes[guest.owners]])
    planes, face_planes = joined_rows([host.planes, guest.planes]), joined_rows([host.face_planes, guest.face_planes])
    return Arrangement(joined, planes, owners, face_planes, np.arange(len(owners), dtype=np.int32)), int(sockets.sum())


def _keep_file_order(merged: Arrangement, fixed_count: int, host_nodes: Array, ranks: Array) -> None:
    """Where a mover lies in a fixed plane, the two kinds of polygon share a node and have to be interleaved."""
    homes = merged.owners[fixed_count:]
    homes = homes[homes < len(host_nodes)]
    if len(shared := homes[host_nodes["split"][homes] >= 0]):
        involved = np.flatnonzero(np.isin(merged.owners, shared))
        merged.sequence[involved] = involved[np.argsort(ranks[involved], kind="stable")]


@kernel
def _reached(nodes: Array, planes: Array, boxes: Array, levels: int) -> Array:
    """For each node, whether it is a leaf whose cell some box may touch."""
    reached, stack = np.zeros(len(nodes), np.bool_), np.empty(levels + 1, np.int32)
    for box in boxes:
        middle = (box[0, 0] + box[1, 0]) / 2, (box[0, 1] + box[1, 1]) / 2, (box[0, 2] + box[1, 2]) / 2
        half = box[1, 0] - middle[0], box[1, 1] - middle[1], box[1, 2] - middle[2]
        stack[0], size = 0, 1
        while size:
            size -= 1
            node = nodes[stack[size]]
            if node["split"] < 0:
                reached[stack[size]] = True
                continue
            plane = plane_at(planes, node["split"])
            rise, spread = signed_distance(plane, middle), dot((abs(plane[0]), abs(plane[1]), abs(plane[2])), half)
            for side in range(2):
                stack[size] = node["child"] + side
                size += rise + spread >= 0 if side else rise - spread <= 0
    return reached


@kernel
def _unfold(
    tree: Arrangement, fragments: Fragments, faces: Faces, leaves: Array, total: int
) -> tuple[Array, Array, Array]:
    """Turn each leaf's convex set into a chain of its faces' planes. No face crosses another's, so nothing is cut."""
    node_count, plane_count = len(tree.nodes), len(tree.planes)
    nodes, planes = (
        enlarged(tree.nodes, node_count // 2 + total + 1),
        enlarged(tree.planes, (plane_count + total) // 2 + 1),
    )
    owners, members = tree.owners.copy(), tree.sequence.copy()
    for leaf in leaves:
        start, count, inwards = tree.nodes[leaf]["first"], tree.nodes[leaf]["count"], tree.nodes[leaf]["split"] == ROOM
        at = leaf
        while count:
            slack, coarsest, finest = slack_among(fragments.polygons, members, start + 0, count + 0, faces)
            group = Group(fragments.polygons, fragments.corners, members, start + 0, count + 0, slack, coarsest, finest)
            plane, thickness = steadiest_plane(group, faces, 0)
            turned = dot(plane, plane_at(tree.face_planes, members[start])) < 0
            count = _take_coplanar(group, faces, plane, thickness, owners, at)
            set_plane(planes, plane_count, plane)
            set_node(nodes, at, plane_count, node_count, 0, 0)
            set_node(nodes, node_count, SOLID, -1, 0, 0)
            set_node(nodes, node_count + 1, SOLID, -1, 0, 0)
            at, node_count, plane_count = node_count + (inwards != turned), node_count + 2, plane_count + 1
    return nodes[:node_count], planes[:plane_count], owners


@inline
def _take_coplanar(group: Group, faces: Faces, plane: Plane, thickness: float, owners: Array, node: int) -> int:
    """Give a node the group's first member and all others in the plane. Returns how many members are left."""
    left = 0
    for member in range(group.size):
        at = group.members[group.start + member]
        if member == 0 or side_of(group, faces, member, plane, thickness)[0] == ON:
            owners[at] = node
        else:
            group.members[group.start + left], left = at, left + 1
    return left

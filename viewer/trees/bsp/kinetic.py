"""Moving geometry in a fixed tree: the kBSP scheme.

The tree is built once over what stands still. The leaves that a mover can ever reach are marked, and their convex sets
are unfolded into planes, so that only empty cells remain there. For each pose, the movers alone are sent down the tree,
and a small subtree grows in each cell that they land in. Nothing that stands still is cut again.

A *mover* is an object that moves, and its *reach* is a box round all of its motion. The unfolded fixed tree is the
*host*. The movers' own tree is the *guest*: it is built with the host as its guide (see `top_down.Rules`), and then
grafted on to it.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, enclosing_box, far_off_origin
from viewer.base.jit import inline, kernel, widen
from viewer.base.tables import enlarged
from viewer.trees.bsp.budget import over_budget
from viewer.trees.bsp.classify import ON, ROOM, SOLID, Group, largest_coplanar_face, side_of, slack_among
from viewer.trees.bsp.fragments import Faces, Fragments, describe_faces
from viewer.trees.bsp.painter_order import Arrangement
from viewer.trees.bsp.select_plane import BY_COST, Search
from viewer.trees.bsp.top_down import UNGUIDED, Rules, build_subtree, root_task
from viewer.trees.bsp.tree import Bsp
from viewer.trees.bsp.triangulate import Triangulation, triangulate
from viewer.trees.building.parallel import joined_rows, set_node
from viewer.trees.geometry.polygons import Plane, Viewpoint, dot, measured_from, plane_at, set_plane, signed_distance
from viewer.trees.parameters import Parameters
from viewer.trees.soup import Soup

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
        self.fixed = fixed
        self._ranks = ranks[fixed.items]
        self._parameters = parameters
        self.origin = fixed.soup.origin if len(fixed.items) else far_off_origin(reach[0])
        self._unfolded = fixed.arrangement
        self._reach = reach
        self._finest_slack = float(fixed.faces.slack[fixed.items].min(initial=np.inf))
        self.marked_leaves = 0
        self._mark(reach)

    def local(self, viewpoint: Array) -> Viewpoint:
        return measured_from(self.origin, viewpoint)

    def graft(self, triangles: Array, ranks: Array, boxes: Array) -> Grafted:
        """Place the movers' triangles, in world space. `boxes` hold the same objects as the rows of `reach`."""
        self._widen_reach(boxes)
        host = self._unfolded
        parameters = self._parameters

        # Build the guest.
        soup = self._movers_soup(triangles)
        faces = describe_faces(soup, parameters.sliver)
        rules = Rules(
            Search(BY_COST, effort=1, leaf_size=parameters.leaf_size),
            largest_subtree=parameters.max_fragments,
            guide_nodes=host.nodes,
            guide_planes=host.planes,
            guide_thickness=self._thickness,
            guide_slack=self._finest_slack,
        )
        piece = build_subtree(root_task(soup, faces, _MOVERS_SEED), faces, rules, whole=True)
        if piece.pending or piece.item_count > parameters.max_fragments:
            raise over_budget(parameters.max_fragments)
        fragments = piece.tables.fragments
        sources = fragments.polygons["source"]
        guest = Arrangement.of(piece.nodes, piece.tables.planes, faces.planes[sources])

        # Graft it on.
        arrangement, leaves_used = _merged(host, guest, piece.tables.guides)
        _keep_file_order(arrangement, len(host.owners), host.nodes, np.concatenate([self._ranks, ranks[sources]]))
        return Grafted(arrangement, fragments, triangulate(fragments, soup.triangles, faces), leaves_used)

    def _widen_reach(self, boxes: Array) -> None:
        """If a mover has left its box, enlarge the box and mark the leaves again."""
        low = self._reach[:, 0]
        high = self._reach[:, 1]
        if (boxes[:, 0] < low).any() or (boxes[:, 1] > high).any():
            self._mark(np.stack([np.minimum(boxes[:, 0], low), np.maximum(boxes[:, 1], high)], axis=1))

    def _movers_soup(self, triangles: Array) -> Soup:
        """The movers with the origin and the box, and so the tolerances, that they would have in one tree of all."""
        soup = Soup.of(triangles)
        box = soup.box + soup.origin
        if len(self.fixed.items):
            box = enclosing_box(np.concatenate([box, self.fixed.soup.box + self.origin]))
        return soup._replace(triangles=triangles - self.origin, origin=self.origin, box=box - self.origin)

    def _mark(self, reach: Array) -> None:
        """Unfold every leaf that the movers can reach."""
        fixed = self.fixed
        folded = self.fixed.arrangement
        marked = np.flatnonzero(_reached(fixed.nodes, fixed.planes, reach - self.origin, len(fixed.levels)))
        occupied = marked[fixed.count[marked] > 0]
        nodes, planes, owners = _unfold(
            folded, fixed.fragments, fixed.faces, occupied, int(fixed.count[occupied].sum())
        )
        self._unfolded = folded._replace(nodes=nodes, planes=planes, owners=owners)
        self._thickness = _plane_thickness(self._unfolded, fixed)
        self._reach = reach
        self.marked_leaves = len(marked)


def _plane_thickness(unfolded: Arrangement, fixed: Bsp) -> Array:
    """For each plane, the thickness of the thickest face in it. A moving decal lies in the plane within that."""
    of_polygons = np.minimum(fixed.faces.rounding, fixed.faces.slack)[fixed.items]
    planes = unfolded.nodes["split"][unfolded.owners]
    thickness = np.zeros(len(unfolded.planes))
    np.maximum.at(thickness, planes[planes >= 0], of_polygons[planes >= 0])
    return thickness


def _merged(host: Arrangement, guest: Arrangement, guides: Array) -> tuple[Arrangement, int]:
    """One tree of both, and the number of the host's leaves that the guest landed in.

    The top of the guest copies the host's nodes, and `guides` says which. What it grew below a leaf of the host takes
    that leaf's place.
    """
    nodes = guest.nodes
    is_inner = nodes["split"] >= 0
    is_copy = guides != UNGUIDED
    is_at_host_leaf = is_copy & (host.nodes["split"][guides] < 0)
    is_graft = is_at_host_leaf & (is_inner | (nodes["count"] > 0))

    # The guest's nodes and planes go after the host's. Multiplying by a mask is quicker than indexing by it.
    nodes["child"] += is_inner * np.int32(len(host.nodes))
    nodes["split"] += is_inner * np.int32(len(host.planes))
    all_nodes = joined_rows([host.nodes, nodes])
    all_nodes[guides[is_graft]] = nodes[is_graft]
    all_nodes["child"][len(host.nodes) :][is_copy] = -1  # nothing leads to the copies, so they become empty leaves

    # A polygon in a copied node belongs to the host's node.
    merged_index = np.where(is_copy, guides, np.arange(len(nodes), dtype=np.int32) + len(host.nodes))
    owners = np.concatenate([host.owners, merged_index[guest.owners]])
    planes = joined_rows([host.planes, guest.planes])
    face_planes = joined_rows([host.face_planes, guest.face_planes])
    sequence = np.arange(len(owners), dtype=np.int32)
    return Arrangement(all_nodes, planes, owners, face_planes, sequence), int(is_graft.sum())


def _keep_file_order(merged: Arrangement, fixed_count: int, host_nodes: Array, ranks: Array) -> None:
    """Where a mover lies in a fixed plane, the two kinds of polygon share a node and have to be interleaved."""
    mover_nodes = merged.owners[fixed_count:]
    mover_nodes = mover_nodes[mover_nodes < len(host_nodes)]
    shared = mover_nodes[host_nodes["split"][mover_nodes] >= 0]
    if len(shared):
        involved = np.flatnonzero(np.isin(merged.owners, shared))
        merged.sequence[involved] = involved[np.argsort(ranks[involved], kind="stable")]


@kernel
def _reached(nodes: Array, planes: Array, boxes: Array, levels: int) -> Array:
    """For each node, whether it is a leaf whose cell some box may touch."""
    reached = np.zeros(len(nodes), np.bool_)
    stack = np.empty(levels + 1, np.int32)
    for box in boxes:
        centre = (box[0, 0] + box[1, 0]) / 2, (box[0, 1] + box[1, 1]) / 2, (box[0, 2] + box[1, 2]) / 2
        half_size = box[1, 0] - centre[0], box[1, 1] - centre[1], box[1, 2] - centre[2]
        stack[0] = 0
        stack_size = 1
        while stack_size:
            stack_size -= 1
            node = nodes[stack[stack_size]]
            if node["split"] < 0:
                reached[stack[stack_size]] = True
                continue
            plane = plane_at(planes, node["split"])
            distance = signed_distance(plane, centre)
            radius = dot((abs(plane[0]), abs(plane[1]), abs(plane[2])), half_size)  # of the box, along the normal
            if distance - radius <= 0:
                stack[stack_size] = node["child"]
                stack_size += 1
            if distance + radius >= 0:
                stack[stack_size] = node["child"] + 1
                stack_size += 1
    return reached


@kernel
def _unfold(
    tree: Arrangement, fragments: Fragments, faces: Faces, leaves: Array, total: int
) -> tuple[Array, Array, Array]:
    """Turn each leaf's convex set into a chain of its faces' planes. No face crosses another's, so nothing is cut.

    `total` is the number of polygons in those leaves. Returns the new nodes, planes and owners.
    """
    node_count = len(tree.nodes)
    plane_count = len(tree.planes)
    nodes = enlarged(tree.nodes, node_count // 2 + total + 1)
    planes = enlarged(tree.planes, (plane_count + total) // 2 + 1)
    owners = tree.owners.copy()
    members = tree.sequence.copy()
    for leaf in leaves:
        start = widen(tree.nodes[leaf]["first"])
        count = widen(tree.nodes[leaf]["count"])
        faces_inwards = tree.nodes[leaf]["split"] == ROOM
        node = leaf
        while count:
            # The first polygon that is left gives its plane to this node.
            slack, max_slack, finest = slack_among(fragments.polygons, members, start, count, faces)
            group = Group(fragments.polygons, fragments.corners, members, start, count, slack, max_slack, finest)
            plane, thickness = largest_coplanar_face(group, faces, 0)
            is_flipped = dot(plane, plane_at(tree.face_planes, members[start])) < 0
            count = _take_coplanar(group, faces, plane, thickness, owners, node)
            set_plane(planes, plane_count, plane)
            set_node(nodes, node, plane_count, node_count, 0, 0)
            set_node(nodes, node_count, SOLID, -1, 0, 0)
            set_node(nodes, node_count + 1, SOLID, -1, 0, 0)

            # The rest of a solid is behind each of its faces, and the rest of a room is in front.
            rest_is_in_front = faces_inwards != is_flipped
            node = node_count + 1 if rest_is_in_front else node_count
            node_count += 2
            plane_count += 1
    return nodes[:node_count], planes[:plane_count], owners


@inline
def _take_coplanar(group: Group, faces: Faces, plane: Plane, thickness: float, owners: Array, node: int) -> int:
    """Give a node the group's first member and all others in the plane. Returns how many members are left."""
    left = 0
    for member in range(group.size):
        polygon = group.members[group.start + member]
        if member == 0 or side_of(group, faces, member, plane, thickness)[0] == ON:
            owners[polygon] = node
        else:
            group.members[group.start + left] = polygon
            left += 1
    return left

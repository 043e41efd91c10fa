"""A batch cut by a BSP, which gives an exact order from anywhere. Importing this imports Numba."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.rendering.frame import Primitives
from viewer.rendering.geometry.batches import Batch
from viewer.trees.bsp.fragments import Fragments
from viewer.trees.bsp.kinetic import KineticBsp
from viewer.trees.bsp.painter_order import Painter
from viewer.trees.bsp.tree import Bsp
from viewer.trees.bsp.triangulate import Triangulation, interpolated
from viewer.trees.bsp.variants import QuantisedPlanes
from viewer.trees.geometry.polygons import Plane
from viewer.trees.parameters import Parameters
from viewer.views.transparency.depth_sort import TransparentBatch


@dataclass(eq=False)
class BspOrder:
    tree: Bsp  # where there are movers, the tree of what stands still
    batch: Batch  # with the vertices that cuts made
    painter: Painter
    local: Callable[[Array], Plane]  # takes a viewpoint to the space of the painter's planes
    fragments: list[tuple[Fragments, Array]]  # each with its origin
    figures: dict[str, object] = field(default_factory=dict)
    quantised: QuantisedPlanes | None = None

    def back_to_front(self, viewpoint: Array) -> Primitives:
        return Primitives(self.batch, self.painter.back_to_front(self.local(viewpoint)))

    def only(self, polygons: Array) -> Primitives:
        """Some of the polygons, in the order given."""
        starts = self.painter.starts
        return Primitives(
            self.batch, self.painter.faces.take(ranges(starts[polygons], np.diff(starts)[polygons]), axis=0)
        )


def still_order(
    transparent: TransparentBatch, tree: Bsp, faces: Array | None = None, quantise: bool = False
) -> BspOrder:
    """The tree's triangles are the transparent batch's faces, or just those given."""
    mesh = tree.triangulate()
    vertices = transparent.batch.vertices_in(transparent.pose)
    made, drawn = _cut(vertices, transparent.faces if faces is None else faces, mesh, len(vertices))
    batch = replace(transparent.batch, vertices=np.concatenate([vertices, made]), sources=None)
    quantised = QuantisedPlanes(tree) if quantise else None
    arrangement = (quantised or tree).arrangement

    def local(viewpoint: Array) -> Plane:
        return quantised.scaled(tree.local(viewpoint)) if quantised else tree.local(viewpoint)

    figures: dict[str, object] = {
        "Triangles": len(tree.soup.triangles),
        "Polygons after cutting": len(tree.items),
        "Triangles drawn": len(drawn),
        "Nodes and planes": f"{(tree.nodes.nbytes + arrangement.planes.nbytes) / 1e3:,.0f} kB",
        "Built in": f"{1000 * tree.build_seconds:,.0f} ms",
    }
    painter = Painter(arrangement, drawn, mesh.starts)
    fragments = [(tree.fragments, tree.soup.origin)]
    order = BspOrder(tree.indexed(), batch, painter, local, fragments, figures, quantised)
    order.back_to_front(np.array([0.0, 0, 1, 0]))  # loads the kernels now, and not during a frame
    return order


class MovingOrder:
    """The exact order for each pose of an animation.

    `moving` marks the batch's parts that it moves, and `motion_bounds` has a box round all the motion of each.
    """

    def __init__(
        self, transparent: TransparentBatch, moving: Array, motion_bounds: Array, fixed: Bsp, parameters: Parameters
    ) -> None:
        still_faces = transparent.face_numbers(~moving)
        self._parts = transparent.batch.parts[moving]
        self._faces = transparent.face_numbers(moving)
        self._still = still_order(transparent, fixed, transparent.faces[still_faces])
        self._kinetic = KineticBsp(fixed, still_faces, motion_bounds, parameters)
        self.triangles = len(self._faces)
        self.at(transparent)  # loads the kernels

    def at(self, transparent: TransparentBatch) -> BspOrder:
        """The order for one pose: the moving triangles are grafted onto the tree of what stands still."""
        still = self._still
        kinetic = self._kinetic
        pose = transparent.pose
        grafted = kinetic.graft(pose.triangles(self._parts), self._faces, pose.boxes[self._parts])
        vertices = transparent.batch.vertices_in(pose)
        mesh = grafted.triangulation
        made, drawn = _cut(vertices, transparent.faces[self._faces], mesh, len(still.batch.vertices))
        batch = replace(still.batch, vertices=np.concatenate([vertices, still.batch.vertices[len(vertices) :], made]))
        starts = np.concatenate([still.painter.starts[:-1], mesh.starts + np.int32(len(still.painter.faces))])
        painter = Painter(grafted.arrangement, np.concatenate([still.painter.faces, drawn]), starts)
        figures = still.figures | {
            "Moving triangles": self.triangles,
            "Leaves they can reach": f"{kinetic.marked_leaves:,} of {still.tree.figures['leaves']:,}",
            "Cells they are in": grafted.leaves_used,
        }
        fragments = [*still.fragments, (grafted.fragments, kinetic.origin)]
        return BspOrder(still.tree, batch, painter, kinetic.local, fragments, figures)


def _cut(vertices: Array, faces: Array, mesh: Triangulation, first_new: int) -> tuple[Array, Array]:
    """The vertices that cutting some faces made, to be numbered from `first_new`, and the triangles to draw."""
    made = interpolated(vertices, faces.take(mesh.cut_sources, axis=0), mesh.cut_weights)
    numbers = np.concatenate([faces.ravel(), np.arange(first_new, first_new + len(made), dtype=np.uint32)])
    return made, numbers[mesh.faces]

"""A built BSP."""

from typing import Any

from viewer.base.arrays import Array
from viewer.trees.bsp.fragments import Faces, Fragments
from viewer.trees.bsp.order import back_to_front
from viewer.trees.bsp.triangulate import Triangulation, triangulate
from viewer.trees.plane_tree import PlaneTree
from viewer.trees.tree import Soup


class Bsp(PlaneTree):
    """Item k is the source of `fragments.polygons[k]`. A leaf is a convex set, and its `split` says of which kind."""

    def __init__(self, soup: Soup, nodes: Array, planes: Array, fragments: Fragments, faces: Faces) -> None:
        items = fragments.polygons["source"].copy()
        super().__init__(soup, nodes, planes, items, 2 * float(faces.slack[items].max(initial=0)))
        self.fragments, self.faces = fragments, faces

    def back_to_front(self, viewpoint: Array) -> Array:
        """The numbers of the polygons in painter's order, from a homogeneous point."""
        eye = self.local(viewpoint)
        return back_to_front(self.nodes, self.planes, self.faces.planes, self.items, eye, len(self.levels))

    def triangulate(self) -> Triangulation:
        return triangulate(self.fragments, self.soup.triangles, self.faces)

    def stats(self) -> dict[str, Any]:
        whole = int((self.faces.areas[self.soup.usable] > 0).sum())
        return super().stats() | {"cuts": len(self.items) - whole}

"""The reference painter's walk of a BSP tree.

After Fuchs, Kedem and Naylor, "On Visible Surface Generation by A Priori Tree Structures" (SIGGRAPH 1980).

This code defines the order. `painter_order` is the tuned version, and tests hold it equal to this one. The viewer draws
with that version, which also has no limit on the depth of a tree.
"""

from collections.abc import Iterator

from viewer.trees.bsp.classify import ROOM
from viewer.trees.bsp.tree import Bsp
from viewer.trees.geometry.polygons import Plane, Viewpoint
from viewer.trees.records import ROOT


def back_to_front(tree: Bsp, eye: Viewpoint, index: int = ROOT) -> Iterator[int]:
    """The polygons of a subtree, in an order in which none hides one that comes after it."""
    node = tree.nodes[index]
    polygons = range(node["first"], node["first"] + node["count"])
    if node["child"] < 0:  # a leaf has no plane, so its `split` tells which kind of convex set it is
        yield from convex_back_to_front(tree, eye, polygons, faces_inwards=node["split"] == ROOM)
        return

    # Nothing on the far side of the plane can hide anything on the eye's side.
    back, front = tree.children[index]
    if is_in_front(eye, tree.planes[node["split"]]):
        far, near = back, front
    else:
        far, near = front, back
    yield from back_to_front(tree, eye, far)
    yield from polygons  # these lie in the plane, and keep the order of the file
    yield from back_to_front(tree, eye, near)


def convex_back_to_front(tree: Bsp, eye: Viewpoint, polygons: range, faces_inwards: bool) -> list[int]:
    """A leaf is a convex set. A ray meets it at most once from each side, so facing alone orders it."""
    front_faces = []
    back_faces = []
    for polygon in polygons:
        triangle = tree.items[polygon]
        if is_in_front(eye, tree.faces.planes[triangle]):
            front_faces.append(polygon)
        else:
            back_faces.append(polygon)
    if faces_inwards:
        return front_faces + back_faces  # the far walls of a room face the eye
    return back_faces + front_faces  # the far side of a solid faces away


def is_in_front(eye: Viewpoint, plane: Plane) -> bool:
    """The eye is a homogeneous point, so that an orthographic camera can be one at infinity, with w = 0."""
    a, b, c, d = plane
    x, y, z, w = eye
    return a * x + b * y + c * z + d * w > 0

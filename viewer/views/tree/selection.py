"""Highlights for parts of a tree: the selected node, a marked triangle, and the leaf that holds each triangle."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.debug_draw import DebugDraw, Rgba, polygon_shapes, rgba
from viewer.rendering.frame import DebugMesh, FaceColorDraw, FaceColors
from viewer.rendering.hud import colormaps
from viewer.scene.pose import MAX_COORDINATE
from viewer.trees.tree import Tree
from viewer.views.tree.node_colors import Coloring
from viewer.views.tree.overlay import drawable, draws_planes

CHOSEN = rgba("ffffff")
TRIANGLE = rgba("ff3d8b")
PLAIN = rgba("b9bec8")
#: A node's children take these colours in turn.
SIDES = (rgba("4da3ff"), rgba("ffa63d"))
#: For a triangle that goes to children of both colours.
STRADDLING = rgba("d58bf0")
#: Of a longer list of nodes or triangles, only this many at its end are outlined.
MOST_OUTLINED = 500


class Marks(NamedTuple):
    shapes: list[DebugDraw]
    face_colors: list[FaceColorDraw]


def cells(
    tree: Tree, nodes: Array | list[int], color: Rgba, width: float, fill: float = 0, hidden: float = 0.55
) -> DebugDraw:
    """Outline the regions of some nodes. `fill` is the opacity of their faces, and `hidden` that of hidden lines."""
    outlines = drawable(tree, tree.cell_outlines(np.asarray(nodes, np.int32)[-MOST_OUTLINED:]))
    return polygon_shapes(outlines.points, outlines.counts, color, width, fill, hidden)


def plane_of(tree: Tree, node: int, color: Rgba) -> list[DebugDraw]:
    """The node's splitting plane, or nothing in a tree of boxes."""
    outlines = tree.outlines(np.array([node], np.int32))
    return [polygon_shapes(outlines.points, outlines.counts, color, 3.0, 0.22, 0.6)] if outlines.filled else []


def triangles(tree: Tree, numbers: Array | list[int], color: Rgba, width: float, fill: float) -> DebugDraw:
    """Outline and fill some of the tree's triangles."""
    corners = tree.soup.triangles[np.asarray(numbers, int)[-MOST_OUTLINED:]] + tree.soup.origin
    corners = corners[(np.abs(corners) < MAX_COORDINATE).all(axis=(1, 2))]
    return polygon_shapes(corners.reshape(-1, 3), np.full(len(corners), 3), color, width, fill, 0.7)


def mark_node(tree: Tree, node: int, color_triangles: bool) -> Marks:
    """Show a node's region and how it is split, and optionally which child each of its triangles goes to."""
    children = tree.children_of(node)
    shapes = plane_of(tree, node, CHOSEN)
    if not draws_planes(tree):
        shapes += [cells(tree, children[side::2], color, 2.0) for side, color in enumerate(SIDES)]
    # An empty leaf has no triangles to colour, so its region is shaded.
    is_empty = not tree.depth_first.held[node]
    shapes.append(cells(tree, [node], CHOSEN, 3.0, fill=0.15 if is_empty else 0))
    return Marks(shapes, [_colored_by_child(tree, node, children)] if color_triangles else [])


def _colored_by_child(tree: Tree, node: int, children: list[int]) -> FaceColorDraw:
    index = tree.depth_first
    numbers = _distinct(index.triangles_below(node))

    # A triangle gets a bit for each of the two colours of child that hold it, and the bits index the palette.
    sides = np.zeros(len(numbers), np.uint8)
    for number, child in enumerate(children):
        sides[np.isin(numbers, index.triangles_below(child), kind="table")] |= 1 << (number % 2)
    in_no_child = STRADDLING if children else SIDES[1]
    palette = colormaps.as_rgba(np.array([in_no_child, *SIDES, STRADDLING])[:, :3])

    mesh = DebugMesh.of(tree.soup.triangles[numbers])
    mesh = replace(mesh, origin=mesh.origin + tree.soup.origin)
    return FaceColorDraw(mesh, FaceColors(palette[sides]))


def _distinct(numbers: Array) -> Array:
    """In rising order. This is quicker than sorting, and takes a byte for each number in their range."""
    if not len(numbers):
        return numbers
    least = numbers.min()
    is_there = np.zeros(numbers.max() - least + 1, bool)
    is_there[numbers - least] = True
    return np.asarray(least + np.flatnonzero(is_there))


def leaf_mesh(tree: Tree) -> DebugMesh:
    """The triangles that `leaf_colors` gives colours to."""
    listed = _listed_triangles(tree)
    return DebugMesh.of(tree.triangles if listed is None else tree.soup.triangles[listed] + tree.soup.origin)


def _listed_triangles(tree: Tree) -> Array | None:
    """None stands for all of them. A two-level tree may have too many, and its index then lists only some."""
    return None if tree.placed is None else _distinct(tree.depth_first.references)


def mark_triangle(tree: Tree, triangle: int) -> list[DebugDraw]:
    """Show a triangle, and the nodes that hold it."""
    return [
        cells(tree, tree.depth_first.holders_of(triangle), TRIANGLE, 1.4),
        triangles(tree, [triangle], TRIANGLE, 3.0, 0.6),
    ]


def leaf_colors(coloring: Coloring, root: int) -> FaceColors:
    """Give each triangle the colour of a node that holds it. With a metric, that is the node with the highest value.

    In a subtree, the triangles that it does not hold are left out. In a whole tree they are lost, and are white.
    """
    tree = coloring.tree
    index = tree.depth_first
    below = index.within(index.holders, root)
    numbers = index.references[below]
    holders = index.holders[below]
    listed = _listed_triangles(tree)
    if listed is not None:
        numbers = listed.searchsorted(numbers)
    colors = np.full((len(tree.soup.triangles if listed is None else listed), 4), 0 if root else 255, np.uint8)
    if coloring.values is None:
        colors[numbers] = colormaps.as_rgba(colormaps.distinct(holders))
    else:
        highest = np.zeros(len(colors))
        np.maximum.at(highest, numbers, coloring.values[holders])
        colors[numbers] = colormaps.as_rgba(coloring.rgb_of_values(highest[numbers]))
    return FaceColors(colors)

"""What points out a part of a tree in the picture: the selected node, a triangle, a split, and each triangle's leaf."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.debug_draw import DebugDraw, Rgba, polygon_shapes, rgba
from viewer.rendering.frame import DebugMesh, FaceColorDraw, FaceColors
from viewer.rendering.hud import colormaps
from viewer.scene.pose import MAX_COORDINATE
from viewer.trees.analysis.dfs_index import children_of, depth_first_index
from viewer.trees.tree import Tree
from viewer.views.tree.node_colors import Coloring
from viewer.views.tree.overlay import drawable, draws_planes

CHOSEN, TRIANGLE, PLAIN = rgba("ffffff"), rgba("ff3d8b"), rgba("b9bec8")
#: For the children of a node in turn, and for what is in more than one of them.
SIDES, STRADDLING = (rgba("4da3ff"), rgba("ffa63d")), rgba("d58bf0")
MOST_OUTLINED = 500


class Marks(NamedTuple):
    shapes: list[DebugDraw]
    face_colors: list[FaceColorDraw]


def cells(
    tree: Tree, nodes: Array | list[int], color: Rgba, width: float, fill: float = 0, hidden: float = 0.55
) -> DebugDraw:
    """The regions of some nodes."""
    outlines = drawable(tree, tree.cell_outlines(np.asarray(nodes, np.int32)[-MOST_OUTLINED:]))
    return polygon_shapes(outlines.points, outlines.counts, color, width, fill, hidden)


def plane_of(tree: Tree, node: int, color: Rgba) -> list[DebugDraw]:
    """If it splits by one."""
    outlines = tree.outlines(np.array([node], np.int32))
    return [polygon_shapes(outlines.points, outlines.counts, color, 3.0, 0.22, 0.6)] if outlines.filled else []


def triangles(tree: Tree, numbers: Array | list[int], color: Rgba, width: float, fill: float) -> DebugDraw:
    corners = tree.soup.triangles[np.asarray(numbers, int)[-MOST_OUTLINED:]] + tree.soup.origin
    corners = corners[(np.abs(corners) < MAX_COORDINATE).all(axis=(1, 2))]
    return polygon_shapes(corners.reshape(-1, 3), np.full(len(corners), 3), color, width, fill, 0.7)


def mark_node(tree: Tree, node: int, tinted: bool) -> Marks:
    """Its region, how it divides, and its triangles in the colours of the children that they go to."""
    below = children_of(tree, node)
    shapes = plane_of(tree, node, CHOSEN)
    if not draws_planes(tree):
        shapes += [cells(tree, below[side::2], color, 2.0) for side, color in enumerate(SIDES)]
    shapes.append(cells(tree, [node], CHOSEN, 3.0))
    if not tinted:
        return Marks(shapes, [])
    dfs, sides = depth_first_index(tree), np.zeros(len(tree.soup.triangles), np.uint8)
    sides[dfs.triangles_below(node)] = 4
    for number, child in enumerate(below):
        sides[dfs.triangles_below(child)] |= 1 << number % 2
    numbers = np.flatnonzero(sides)
    palette = colormaps.as_rgba(np.array([STRADDLING if below else SIDES[1], *SIDES, STRADDLING])[:, :3])
    mesh = DebugMesh.of(tree.soup.triangles[numbers])
    return Marks(
        shapes,
        [FaceColorDraw(replace(mesh, origin=mesh.origin + tree.soup.origin), FaceColors(palette[sides[numbers] & 3]))],
    )


def mark_triangle(tree: Tree, triangle: int) -> list[DebugDraw]:
    return [
        cells(tree, depth_first_index(tree).holders_of(triangle), TRIANGLE, 1.4),
        triangles(tree, [triangle], TRIANGLE, 3.0, 0.6),
    ]


def leaf_colors(coloring: Coloring, root: int) -> FaceColors:
    """Each triangle in the colour of a node that holds it; with a metric, the one that has the most of it.

    Below a root, the others are left out. In a whole tree they are lost, and are white.
    """
    tree, dfs = coloring.tree, depth_first_index(coloring.tree)
    below = dfs.within(dfs.holders, root)
    numbers, holders = dfs.references[below], dfs.holders[below]
    paint = np.full((len(tree.soup.triangles), 4), 0 if root else 255, np.uint8)
    if coloring.values is None:
        paint[numbers] = colormaps.as_rgba(colormaps.distinct(holders))
    else:
        most = np.zeros(len(paint))
        np.maximum.at(most, numbers, coloring.values[holders])
        paint[numbers] = colormaps.as_rgba(coloring.rgb_of_values(most[numbers]))
    return FaceColors(paint)

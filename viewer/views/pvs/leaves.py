"""A level's solid and empty leaves, where a plane cuts them. Whole cells would hide each other; a slice is a plan."""

import numpy as np

from viewer.base.arrays import Array, polygon_edges
from viewer.rendering.debug_draw import FILL_VERTEX, DebugDraw, Rgba, segments
from viewer.rendering.hud.legend import as_colors, draw_legend
from viewer.scene.pvs import VisibleSets
from viewer.trees.tree import Tree
from viewer.views.drawing import Drawing

SOLID: Rgba = (0.62, 0.36, 0.2, 0.8)
EMPTY: Rgba = (0.3, 0.8, 0.95, 0.3)
BORDER: Rgba = (0.95, 0.95, 0.95, 0.55)


def draw_leaves(tree: Tree, sets: VisibleSets, plane: Array, scale: float) -> Drawing:
    leaves = np.flatnonzero(sets.children[:, 0] < 0)
    starts, ends, owners = slice_cells(tree, leaves, plane)
    origin = tree.soup.origin + tree.soup.box.mean(axis=0)

    # A cell's slice is convex, so it is filled by a fan from any one of its corners.
    _, first_edges, slice_of_edge = np.unique(owners, return_index=True, return_inverse=True)
    hubs = starts[first_edges[slice_of_edge]]
    vertices = np.empty(3 * len(owners), FILL_VERTEX)
    vertices["position"] = np.stack([hubs, starts, ends], axis=1).reshape(-1, 3) - origin
    vertices["color"] = np.where(sets.empty_leaves[owners, None], EMPTY, SOLID).repeat(3, axis=0)
    faces = np.arange(len(vertices), dtype=np.uint32).reshape(-1, 3)
    borders = segments(starts - origin, ends - origin, BORDER, 1.0)
    shapes = DebugDraw(origin, borders, vertices, lambda _viewpoint: faces, hidden_opacity=0.6)

    empty_count = int(sets.empty_leaves.sum())
    ticks = ((0.25, f"{len(leaves) - empty_count:,} solid"), (0.75, f"{empty_count:,} empty"))
    swatches = as_colors(np.array([SOLID, EMPTY])[:, :3])
    legend = draw_legend("The level's leaves, in a slice", swatches, ticks, scale, of_shapes=True)
    return Drawing(shapes=(shapes,), legends=(legend,))


def slice_cells(tree: Tree, nodes: Array, plane: Array) -> tuple[Array, Array, Array]:
    """The edges in which a plane meets the faces of some nodes' cells: their starts, their ends and their nodes."""
    cells = tree.cell_outlines(nodes)
    following = polygon_edges(cells.counts)
    distances = cells.points @ plane[:3] + plane[3]
    in_front = distances > 0
    face_of_corner = np.repeat(np.arange(len(cells.counts)), cells.counts)

    def crossings(edges: Array) -> tuple[Array, Array]:
        """Where the first such edge of each face meets the plane. Only rounding gives a convex face more than one."""
        faces, first = np.unique(face_of_corner[edges], return_index=True)
        tails = np.flatnonzero(edges)[first]
        heads = following[tails]
        share = distances[tails] / (distances[tails] - distances[heads])
        return cells.points[tails] + share[:, None] * (cells.points[heads] - cells.points[tails]), faces

    starts, faces = crossings(in_front & ~in_front[following])
    ends, _ = crossings(~in_front & in_front[following])
    owners = cells.nodes[faces]
    # Where a node's plane lies on a side of the scene's box, a cell has that face twice.
    _, distinct = np.unique(np.column_stack([owners, starts, ends]).round(4), axis=0, return_index=True)
    return starts[distinct], ends[distinct], owners[distinct]

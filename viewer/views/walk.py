"""Walking: level moves that follow the floor and slide along walls, by queries on the scene's BSP."""

from dataclasses import replace

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.rendering.debug_draw import DebugDraw, Rgba, polygon_shapes
from viewer.scene.camera import Y_UP, Camera
from viewer.trees.bsp.collision import slide, touched_nodes
from viewer.trees.bsp.tree import Bsp
from viewer.trees.tree import Tree

BODY_RADIUS = 0.18  # of the eye's height
STEEPEST = 2.0  # rise or fall for each unit walked
TOUCHED: Rgba = (0.3, 0.95, 0.75, 0.9)


def walked(tree: Tree, start: Camera, wanted: Camera, height: float) -> Camera:
    """As near to the wanted camera as a body can get. With no floor below, it stays level."""
    assert isinstance(tree, Bsp)
    radius, distance = BODY_RADIUS * height, float(np.linalg.norm(wanted.eye - start.eye))
    eye = slide(tree, start.eye, wanted.eye, radius)
    if (floor := float(tree.intersect(eye, -Y_UP).t)) < np.inf:
        eye = slide(tree, eye, eye + Y_UP * np.clip(height - floor, -STEEPEST * distance, STEEPEST * distance), radius)
    return replace(wanted, eye=eye, target=eye + wanted.axes[2] * height)


def touched_shapes(tree: Tree, eye: Array, height: float) -> tuple[list[DebugDraw], int]:
    """The planes of the nodes that the body's query enters, the polygons that it tests, and the number of nodes."""
    assert isinstance(tree, Bsp)
    nodes, tested = touched_nodes(tree, eye, BODY_RADIUS * height)
    planes, polygons = tree.outlines(nodes), tree.polygon_outlines(ranges(tree.first[tested], tree.count[tested]))
    faint = (*TOUCHED[:3], 0.35)
    return [
        polygon_shapes(planes.points, planes.counts, faint, 1.0, fill=0, hidden=0.0),
        polygon_shapes(*polygons, TOUCHED, 1.5, fill=0.35, hidden=0.15),
    ], len(nodes)

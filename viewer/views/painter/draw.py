"""The whole scene drawn by its BSP alone: part of the way, or as culled from a frozen eye."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import BOX_FACES, Array, box_corners
from viewer.rendering.debug_draw import DebugDraw, Rgba, line_shapes, polygon_shapes
from viewer.rendering.frame import Frame, GradientHighlight, Order, TransparentDrawList
from viewer.rendering.hud import colormaps
from viewer.rendering.hud.legend import as_colors, draw_legend, is_light, ramp
from viewer.scene.camera import Camera
from viewer.scene.pose import Pose
from viewer.trees.bsp import culling
from viewer.trees.bsp.fragments import cut_edges
from viewer.trees.bsp.tree import Bsp
from viewer.views.transparency.bsp_order import BspOrder
from viewer.views.transparency.view import points_and_lines_of

LIT: Rgba = (1.0, 0.8, 0.25, 1.0)
INK_ON_DARK: Rgba = (1.0, 1.0, 1.0, 0.85)
INK_ON_LIGHT: Rgba = (0.08, 0.09, 0.12, 0.85)
FAR, NEAR = (0.05, 0.42, 0.4), (1.0, 0.95, 0.45)
SKIPPED = {culling.OUTSIDE: (0.35, 0.62, 1.0), culling.HIDDEN: (1.0, 0.36, 0.36)}
BOXES_SHOWN = 6  # of each kind, the largest
FEW_CUT_EDGES, MAX_CUT_EDGES = 50, 200_000


class Painted(NamedTuple):
    """What the panel tells of it."""

    drawn: int
    total: int
    node: int | None  # the one whose polygon was drawn last
    counts: dict[str, object]


def cull_from(order: BspOrder, pose: Pose, eye: Camera, size: tuple[int, int], samples: int) -> culling.Culled:
    draw_list, parts = pose.draw_list, order.batch.parts
    hiding = [
        culling.SEE_THROUGH if each.transparent or each.alpha_mode == "MASK" else culling.ONE_SIDED + each.double_sided
        for each in draw_list.materials
    ]
    faces = draw_list.face_counts(parts)
    solidity = np.repeat(np.array(hiding, np.int8)[draw_list.part_material[parts]], faces)
    fine = min(samples, 8)  # the standard patterns put n samples on the middles of an n by n grid
    grid = fine * size[0], fine * size[1]
    return culling.cull(order.tree, solidity, eye.viewpoint, eye.eye, eye.projection(size[0] / size[1]), grid)


def paint(frame: Frame, order: BspOrder, frozen: Camera | None, culled: culling.Culled | None) -> Painted:
    """Fill in a frame. The frozen eye decides what is drawn and when; the camera still sees it in its own order."""
    tree, state = order.tree, frame.state
    seen_order = tree.back_to_front(frame.camera.viewpoint)
    sequence = tree.back_to_front(frozen.viewpoint) if frozen else seen_order
    if culled:
        sequence = sequence[culled.polygon_fates[sequence] == culling.KEPT]
    count = len(sequence) if state.ordering.painter is None else round(state.ordering.painter * len(sequence))
    # Painting near to far under a mask of what is covered gives the picture that the near end gives, far to near.
    done = sequence[len(sequence) - count :] if state.ordering.front_to_back else sequence[:count]
    shown = np.zeros(len(seen_order), bool)
    shown[done] = True
    triangles = order.only(seen_order[shown[seen_order]])
    frame.transparent = TransparentDrawList(Order.PAINTED, triangles, points_and_lines_of(frame.batches))

    if state.ordering.order_colors:
        show_order(frame, order, done)
    if state.ordering.cuts:
        frame.shapes.append(cut_shapes(order, ink_for(frame), shown))
    node = None
    if 0 < count < len(sequence):
        latest = done[:1] if state.ordering.front_to_back else done[-1:]
        node = int(tree.arrangement.owners[latest[0]])
        frame.shapes += _lit_planes(tree, node)
        frame.shapes.append(polygon_shapes(*tree.polygon_outlines(latest), ink_for(frame), 3.0, fill=0.9, hidden=1.0))
    if frozen:
        frame.shapes.append(_frustum(frozen, frame))
    return Painted(count, len(sequence), node, _show_skipped(frame, order, culled, seen_order) if culled else {})


def show_order(frame: Frame, order: BspOrder, polygons: Array | None) -> None:
    """Colour some polygons, or all the frame's layers, from far to near."""
    if layers := frame.transparent.triangles if polygons is None else order.only(polygons):
        frame.highlights.append(GradientHighlight(layers, _linear(FAR, 0.88), _linear(NEAR, 0.88)))
        colors = ramp(np.array([FAR, NEAR]), 64)
        frame.legends.append(draw_legend("Painter's order", colors, ((0.0, "far"), (1.0, "near")), frame.scale))


def ink_for(frame: Frame) -> Rgba:
    return INK_ON_LIGHT if is_light(frame.state.background) else INK_ON_DARK


def cut_shapes(order: BspOrder, ink: Rgba, shown: Array | None = None) -> DebugDraw:
    edges = [[ends + origin for ends in cut_edges(fragments, shown)] for fragments, origin in order.fragments]
    starts, ends = (np.concatenate(column) for column in zip(*edges, strict=True))
    if len(starts) > MAX_CUT_EDGES:
        longest = np.argsort(np.abs(ends - starts).sum(axis=1))[-MAX_CUT_EDGES:]
        starts, ends = starts[longest], ends[longest]
    return line_shapes(starts, ends, ink, 2.5 if len(starts) <= FEW_CUT_EDGES else 1.0, hidden=0.0)


def _lit_planes(tree: Bsp, node: int) -> list[DebugDraw]:
    """The plane being crossed. Deep down that is tiny, so the nearest ancestor that is easy to see is drawn too."""
    shapes: list[DebugDraw] = []
    while node >= 0:
        plane, node = tree.outlines(np.array([node])), int(tree.parent[node])
        if len(plane.points):
            easy_to_see = np.ptp(plane.points, axis=0).max() > 0.2 * np.ptp(tree.soup.box, axis=0).max()
            if easy_to_see or not shapes:
                fill = 0.2 if shapes else 0.45
                shapes.append(polygon_shapes(plane.points, plane.counts, LIT, 2.0, fill, hidden=0.4))
            if easy_to_see:
                break
    return shapes[::-1]


def _show_skipped(frame: Frame, order: BspOrder, culled: culling.Culled, seen_order: Array) -> dict[str, object]:
    counts: dict[str, object] = {"Nodes kept": int((culled.fates == culling.KEPT).sum())}
    for (fate, color), name in zip(SKIPPED.items(), ("Out of view", "Hidden"), strict=True):
        polygons, boxes = seen_order[culled.polygon_fates[seen_order] == fate], culled.boxes[culled.fates == fate]
        counts[name] = f"{len(polygons):,} polygons, {len(boxes):,} subtrees"
        frame.highlights.append(GradientHighlight(order.only(polygons), _linear(color, 0.1), _linear(color, 0.1)))
        largest = boxes[np.argsort(np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1))[-BOXES_SHOWN:]]
        corners = box_corners(largest)[:, BOX_FACES].reshape(-1, 3)
        frame.shapes.append(polygon_shapes(corners, np.full(len(corners) // 4, 4), (*color, 0.4), 1.0, 0, hidden=0.2))
    swatches, names = as_colors(np.array([*SKIPPED.values()])), ((0.25, "out of view"), (0.75, "hidden"))
    frame.legends.append(draw_legend("Subtrees that culling skips", swatches, names, frame.scale))
    return counts


def _frustum(eye: Camera, frame: Frame) -> DebugDraw:
    """From the eye to the depth of its target."""
    corners = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    near, far = (np.array([eye.point_at(x, y, depth, frame.aspect) for x, y in corners]) for depth in (0, eye.distance))
    ends = np.vstack([far, np.roll(near, 1, axis=0), np.roll(far, 1, axis=0)])
    return line_shapes(np.vstack([near, near, far]), ends, LIT, 2.0, hidden=0.35)


def _linear(srgb: tuple[float, float, float], alpha: float) -> Rgba:
    red, green, blue = colormaps.to_linear(np.array(srgb)).tolist()
    return red, green, blue, alpha

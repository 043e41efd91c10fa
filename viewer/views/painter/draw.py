"""The painter's algorithm at work: the whole scene drawn by its BSP alone, part of the way or from a frozen eye."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import BOX_FACES, Array, box_corners
from viewer.base.srgb import to_linear
from viewer.rendering.debug_draw import DebugDraw, Rgba, line_shapes, polygon_shapes
from viewer.rendering.frame import FrameInputs, GradientHighlight, Order, Primitives, TransparentDrawList
from viewer.rendering.hud.legend import as_colors, draw_legend, is_light, ramp
from viewer.scene.camera import Camera
from viewer.scene.material import Material
from viewer.scene.pose import Pose
from viewer.trees.bsp import culling
from viewer.trees.bsp.fragments import cut_edges
from viewer.trees.bsp.tree import Bsp
from viewer.views.drawing import Drawing
from viewer.views.frozen_eye import frustum_shapes
from viewer.views.transparency.bsp_order import BspOrder
from viewer.views.transparency.view import points_and_lines_of

Rgb = tuple[float, float, float]

LIT: Rgba = (1.0, 0.8, 0.25, 1.0)
INK_ON_DARK: Rgba = (1.0, 1.0, 1.0, 0.85)
INK_ON_LIGHT: Rgba = (0.08, 0.09, 0.12, 0.85)
FAR: Rgb = (0.05, 0.42, 0.4)
NEAR: Rgb = (1.0, 0.95, 0.45)
#: Of the subtrees that are skipped for each reason, the boxes of this many of the largest are drawn.
BOXES_SHOWN = 6
#: Up to this many cut edges are drawn thick.
FEW_CUT_EDGES = 50
MAX_CUT_EDGES = 200_000


class _Skipped(NamedTuple):
    """A reason for which culling skips a subtree."""

    fate: int
    name: str
    color: Rgb


SKIPPED = (
    _Skipped(culling.OUTSIDE, "Out of view", (0.35, 0.62, 1.0)),
    _Skipped(culling.HIDDEN, "Hidden", (1.0, 0.36, 0.36)),
)


class PainterProgress(NamedTuple):
    """How far the painter has got, for its panel."""

    drawn: int  # polygons
    total: int
    node: int | None  # the one whose polygon was drawn last
    counts: dict[str, object]  # what culling kept and skipped
    tree: Bsp
    viewpoint: Array  # the homogeneous point that the order is for
    polygon: int | None  # the one that was drawn last
    painted: Array  # all those that have been drawn


def cull_from(order: BspOrder, pose: Pose, eye: Camera, size: tuple[int, int], samples: int) -> culling.Culled:
    """Which nodes and polygons can be seen from an eye, in a picture of this size."""
    draw_list = pose.draw_list
    parts = order.batch.parts
    material_solidity = np.array([_solidity(material) for material in pose.materials], np.int8)
    face_solidity = np.repeat(material_solidity[draw_list.part_material[parts]], draw_list.face_counts(parts))
    # The standard multisample patterns put n samples on the middles of the cells of an n by n grid.
    cells_per_pixel = min(samples, 8)
    grid = (cells_per_pixel * size[0], cells_per_pixel * size[1])
    return culling.cull(order.tree, face_solidity, eye.viewpoint, eye.eye, eye.projection(size[0] / size[1]), grid)


def paint(
    inputs: FrameInputs, order: BspOrder, frozen: Camera | None, culled: culling.Culled | None
) -> tuple[PainterProgress, Drawing]:
    """A frozen eye decides which polygons are painted and when. The camera still sees them in its own order."""
    tree = order.tree
    settings = inputs.state.ordering
    ink = ink_for(inputs.state.background)

    camera_order = tree.back_to_front(inputs.camera.viewpoint)
    sequence = tree.back_to_front(frozen.viewpoint) if frozen else camera_order
    if culled:
        sequence = sequence[culled.polygon_fates[sequence] == culling.KEPT]
    count = len(sequence) if settings.painter is None else round(settings.painter * len(sequence))
    # Painting near to far, under a mask of what is covered, gives the same picture as the near end does far to near.
    painted = sequence[len(sequence) - count :] if settings.front_to_back else sequence[:count]
    is_painted = np.zeros(len(camera_order), bool)
    is_painted[painted] = True
    triangles = order.only(camera_order[is_painted[camera_order]])
    drawing = Drawing(transparent=TransparentDrawList(Order.PAINTED, triangles, points_and_lines_of(inputs.batches)))

    if settings.order_colors:
        drawing += draw_order_colors(order.only(painted), inputs.scale)
    if settings.cuts:
        drawing += Drawing(shapes=(cut_shapes(order, ink, is_painted),))
    node = None
    if 0 < count < len(sequence):
        latest = painted[:1] if settings.front_to_back else painted[-1:]
        node = int(tree.arrangement.owners[latest[0]])
        outline = polygon_shapes(*tree.polygon_outlines(latest), ink, 3.0, fill=0.9, hidden=1.0)
        drawing += Drawing(shapes=(*_lit_planes(tree, node), outline))
    if frozen:
        drawing += Drawing(shapes=(frustum_shapes(frozen, inputs.aspect),))
    counts: dict[str, object] = {}
    if culled:
        drawing += _draw_skipped(order, culled, camera_order, inputs.scale)
        counts = _culling_counts(culled)
    polygon = int(painted[0 if settings.front_to_back else -1]) if count else None
    viewpoint = (frozen or inputs.camera).viewpoint
    return PainterProgress(count, len(sequence), node, counts, tree, viewpoint, polygon, painted), drawing


def draw_order_colors(triangles: Primitives, scale: float) -> Drawing:
    """Colours some triangles by their place in the order, from far to near."""
    highlight = GradientHighlight(triangles, _linear(FAR, 0.88), _linear(NEAR, 0.88))
    legend = draw_legend("Painter's order", ramp(np.array([FAR, NEAR]), 64), ((0.0, "far"), (1.0, "near")), scale)
    return Drawing(highlights=(highlight,), legends=(legend,))


def ink_for(background: str) -> Rgba:
    return INK_ON_LIGHT if is_light(background) else INK_ON_DARK


def cut_shapes(order: BspOrder, ink: Rgba, shown: Array | None = None) -> DebugDraw:
    """The edges along which the BSP cut triangles. `shown` is a mask of the polygons to draw them for."""
    all_starts = []
    all_ends = []
    for fragments, origin in order.fragments:
        local_starts, local_ends = cut_edges(fragments, shown)
        all_starts.append(local_starts + origin)
        all_ends.append(local_ends + origin)
    starts = np.concatenate(all_starts)
    ends = np.concatenate(all_ends)
    if len(starts) > MAX_CUT_EDGES:
        longest = np.argsort(np.abs(ends - starts).sum(axis=1))[-MAX_CUT_EDGES:]
        starts = starts[longest]
        ends = ends[longest]
    width = 2.5 if len(starts) <= FEW_CUT_EDGES else 1.0
    return line_shapes(starts, ends, ink, width, hidden=0.0)


def _solidity(material: Material) -> int:
    """From which sides a surface hides what is behind it."""
    if material.transparent or material.alpha_mode == "MASK":
        return culling.SEE_THROUGH
    return culling.TWO_SIDED if material.double_sided else culling.ONE_SIDED


def _lit_planes(tree: Bsp, node: int) -> list[DebugDraw]:
    """The plane being crossed. Deep down that is tiny, so the nearest ancestor that is easy to see is drawn too."""
    scene_size = np.ptp(tree.soup.box, axis=0).max()
    shapes: list[DebugDraw] = []
    while node >= 0:
        plane = tree.outlines(np.array([node]))
        node = int(tree.parent[node])
        if not len(plane.points):
            continue
        easy_to_see = np.ptp(plane.points, axis=0).max() > 0.2 * scene_size
        if easy_to_see or not shapes:
            fill = 0.2 if shapes else 0.45
            shapes.append(polygon_shapes(plane.points, plane.counts, LIT, 2.0, fill, hidden=0.4))
        if easy_to_see:
            break
    return shapes[::-1]


def _draw_skipped(order: BspOrder, culled: culling.Culled, camera_order: Array, scale: float) -> Drawing:
    """The polygons that culling skips are drawn faintly, with the boxes of the largest skipped subtrees."""
    drawing = Drawing()
    for fate, _, color in SKIPPED:
        polygons = camera_order[culled.polygon_fates[camera_order] == fate]
        faint = _linear(color, 0.1)
        boxes = culled.boxes[culled.fates == fate]
        diagonals = np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1)
        largest = boxes[np.argsort(diagonals)[-BOXES_SHOWN:]]
        corners = box_corners(largest)[:, BOX_FACES].reshape(-1, 3)
        outlines = polygon_shapes(corners, np.full(len(corners) // 4, 4), (*color, 0.4), 1.0, 0, hidden=0.2)
        drawing += Drawing(highlights=(GradientHighlight(order.only(polygons), faint, faint),), shapes=(outlines,))
    swatches = as_colors(np.array([reason.color for reason in SKIPPED]))
    ticks = tuple(((row + 0.5) / len(SKIPPED), reason.name.lower()) for row, reason in enumerate(SKIPPED))
    return drawing + Drawing(legends=(draw_legend("Subtrees that culling skips", swatches, ticks, scale),))


def _culling_counts(culled: culling.Culled) -> dict[str, object]:
    counts: dict[str, object] = {"Nodes kept": int((culled.fates == culling.KEPT).sum())}
    for fate, name, _ in SKIPPED:
        polygons = np.count_nonzero(culled.polygon_fates == fate)
        subtrees = np.count_nonzero(culled.fates == fate)
        counts[name] = f"{polygons:,} polygons, {subtrees:,} subtrees"
    return counts


def _linear(srgb: Rgb, alpha: float) -> Rgba:
    red, green, blue = to_linear(np.array(srgb)).tolist()
    return red, green, blue, alpha

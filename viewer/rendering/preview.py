"""What the window shows while the exact picture of a frame is still being drawn."""

from dataclasses import replace

from viewer.rendering.frame import Frame, Order, Sprite, TransparentDrawList
from viewer.rendering.hud.legend import draw_label

LABEL = "Draft: transparency is still being sorted"
LABEL_MARGIN = 14  # in points


def preview_of(frame: Frame) -> Frame:
    """The frame with a label, and with a sort by primitive wherever it asks for a sort at each pixel."""
    label = draw_label(LABEL, frame.scale)
    margin = round(LABEL_MARGIN * frame.scale)
    return replace(_roughly_sorted(frame), sprites=(*frame.sprites, Sprite(label, margin, margin)))


def _roughly_sorted(frame: Frame) -> Frame:
    # Errors that were measured against a rough order would be wrong, so a preview marks none.
    comparison = None if frame.state.ordering.difference else frame.comparison
    return replace(
        frame,
        transparent=_as_listed(frame, frame.transparent),
        comparison=comparison and _as_listed(frame, comparison),
        insets=tuple(inset._replace(frame=_roughly_sorted(inset.frame)) for inset in frame.insets),
    )


def _as_listed(frame: Frame, transparent: TransparentDrawList) -> TransparentDrawList:
    if not transparent.sorted_per_pixel:
        return transparent
    triangles = transparent.triangles and transparent.triangles.far_to_near(frame.pose, frame.camera)
    points_and_lines = tuple(each.far_to_near(frame.pose, frame.camera) for each in transparent.points_and_lines)
    return TransparentDrawList(Order.AS_LISTED, triangles, points_and_lines)

"""Takes polygons from the scene to the page."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from viewer.base.arrays import Array, offsets, polygon_edges
from viewer.rendering.frame import Frame
from viewer.rendering.hud.display_list import Spot
from viewer.scene.camera import frustum_planes

if TYPE_CHECKING:
    from viewer.mesh.flattening.convex import Outlines


def view_planes(frame: Frame, sectioned: bool) -> Array:
    """Columns of planes, measured from the eye, that face what is in view."""
    planes = frustum_planes(frame.camera.projection(frame.aspect))
    return np.column_stack([planes, frame.section_from_eye]) if sectioned else planes


def projected(points: Array, frame: Frame) -> Array:
    """For points (..., 3) that are measured from the eye: their column, their row and their reversed depth."""
    projection = frame.camera.projection(frame.aspect)
    clip = points @ projection[:3] + projection[3]
    width, height = frame.size
    return np.asarray(clip[..., :3] / clip[..., 3:] * (width / 2, -height / 2, 1) + (width / 2, height / 2, 0))


def outlines_in_view(frame: Frame, corners: Array, counts: Array, sectioned: bool) -> "Outlines":
    """Convex polygons, clipped to the view, projected, and made to run clockwise. One that is out of view is empty."""
    from viewer.mesh.flattening.convex import Outlines, clip_in_space  # it imports Numba

    planes = np.ascontiguousarray(view_planes(frame, sectioned).T)
    corners, starts = clip_in_space(np.ascontiguousarray(corners, float), offsets(counts), planes)
    corners = projected(corners, frame)

    counts = np.diff(starts)
    owners = np.arange(len(counts)).repeat(counts)
    following = corners[polygon_edges(counts[counts > 0])]
    shoelace = corners[:, 0] * following[:, 1] - following[:, 0] * corners[:, 1]
    is_anticlockwise = np.bincount(owners, shoelace, len(counts)) < 0
    forwards = np.arange(len(corners))
    backwards = starts[owners] + starts[owners + 1] - 1 - forwards
    return Outlines(corners[np.where(is_anticlockwise[owners], backwards, forwards)], starts)


def as_spots(corners: Array, starts: Array) -> list[list[Spot]]:
    """Outlines in the form of a display list."""
    spots = list(zip(corners[:, 0].tolist(), corners[:, 1].tolist(), strict=True))
    return [spots[start:end] for start, end in pairwise(starts.tolist())]

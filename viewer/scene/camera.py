"""A camera, its projection, and the ways a person moves it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, box_corners, enclosing_box, unit
from viewer.scene.components import Projection

Y_UP = np.array([0.0, 1.0, 0.0])
DEFAULT_FOV = 35.0
#: From the target towards the eye when a scene opens: the front, a little from the right and above.
DEFAULT_BEARING = unit(np.array([0.45, 0.38, 1.0]))
FRAMING_MARGIN = 1.15
MAX_PITCH = math.radians(89.9)


class Room(NamedTuple):
    """The part of a picture that a caption and a side panel leave free: shares of its size, from the top left.

    The whole view is shrunk until it fits there, and is centred by a lens shift. So the perspective does not change.
    """

    width: float = 1.0
    height: float = 1.0

    @property
    def zoom(self) -> float:
        return min(self.width, self.height)

    @property
    def centre(self) -> tuple[float, float]:
        """From -1 to 1 across the picture, with y upwards."""
        return self.width - 1, 1 - self.height

    @property
    def matrix(self) -> Array:
        """Moves clip space into the room, for row vectors."""
        matrix = np.diag([self.zoom, self.zoom, 1.0, 1.0])
        matrix[3, :2] = self.centre
        return matrix


WHOLE_PICTURE = Room()


@dataclass(frozen=True, eq=False)
class Camera:
    """An orthographic camera shows the same extent at the target as a perspective one with the same `fov`."""

    eye: Array
    target: Array
    up: Array
    fov: float = DEFAULT_FOV  # vertical, in degrees
    orthographic: bool = False
    near: float = 0.0
    far: float = math.inf
    room: Room = WHOLE_PICTURE

    @classmethod
    def from_projection(cls, projection: Projection, world: Array, box: Array, aspect: float) -> "Camera":
        """A file's camera on its node. Its target lies at the depth of the middle of the scene's box.

        All that the file's camera sees fits a picture of this `aspect`, which shows more where its shape differs.
        """
        eye = world[3, :3]
        forward = -unit(world[2, :3])
        if not forward.any():  # the node has a scale of zero
            forward = np.array([0.0, 0.0, -1.0])

        # The target must be in front of the eye, and far enough from it to survive rounding.
        centre_depth = float((box.mean(axis=0) - eye) @ forward)
        distance = max(centre_depth, 0.1 * _diagonal(box), 1e-9 * float(np.abs(eye).max()))
        slope = math.tan(projection.yfov / 2) if projection.yfov else (projection.ymag or 1) / distance
        if projection.aspect and projection.aspect > aspect:
            slope *= projection.aspect / aspect
        return cls(
            eye=eye,
            target=eye + forward * distance,
            up=unit(world[1, :3]),
            fov=math.degrees(2 * math.atan(slope)),
            orthographic=not projection.yfov,
            near=projection.near,
            far=projection.far,
        )

    @cached_property
    def distance(self) -> float:
        return float(np.linalg.norm(self.target - self.eye))

    @cached_property
    def axes(self) -> Array:
        """Rows: right, up and forward."""
        forward = unit(self.target - self.eye)
        # Where the view runs along `up`, another direction has to stand in for it.
        sideways = (np.cross(forward, up) for up in (unit(self.up), (0, 0, -1), Y_UP))
        right = unit(next(side for side in sideways if np.linalg.norm(side) > 1e-9))
        return np.array([right, np.cross(right, forward), forward])

    @property
    def slope(self) -> float:
        """Half the height of the view, for each unit of distance."""
        return math.tan(math.radians(self.fov) / 2)

    @property
    def picture_slope(self) -> float:
        """Like `slope`, but for the whole picture, which shows more than the view where that is shrunk into a room."""
        return self.slope / self.room.zoom

    @property
    def viewpoint(self) -> Array:
        """The eye as a homogeneous point. An orthographic eye is infinitely far back."""
        return np.append(-self.axes[2], 0.0) if self.orthographic else np.append(self.eye, 1.0)

    def projection(self, aspect: float) -> Array:
        """From world space less the eye to clip space, for row vectors.

        Depth is reversed, 1 at the near plane and 0 at the far one, which is where floats are most precise.
        """
        right, up, forward = self.axes
        half_height = self.slope * (self.distance if self.orthographic else 1)
        matrix = np.zeros((4, 4))
        matrix[:3, 0] = right / (half_height * aspect)
        matrix[:3, 1] = up / half_height
        if self.orthographic:
            matrix[:3, 2] = -forward / (self.far - self.near)
            matrix[3, 2] = self.far / (self.far - self.near)
            matrix[3, 3] = 1
        else:
            far_term = self.near / (self.far - self.near)  # zero where the far plane is at infinity
            matrix[:3, 2] = -forward * far_term
            matrix[3, 2] = self.near * (1 + far_term)
            matrix[:3, 3] = forward
        return matrix @ self.room.matrix

    def rays(self, xs: Array, ys: Array, aspect: float) -> tuple[Array, Array]:
        """Origins and directions of the rays through a grid of screen positions, each from -1 to 1, row by row.

        Whichever of the two is the same for all rays has a single row.
        """
        right, up, forward = self.axes
        centre_x, centre_y = self.room.centre
        column_offsets = np.outer((xs - centre_x) * self.picture_slope * aspect, right)
        row_offsets = np.outer((ys - centre_y) * self.picture_slope, up)
        if self.orthographic:
            row_starts = row_offsets * self.distance + self.eye + forward * self.near
            return _sums_by_row(row_starts, column_offsets * self.distance), forward[None]
        return self.eye[None], _sums_by_row(row_offsets + forward, column_offsets)

    def on_screen(self, points: Array, aspect: float) -> Array:
        """Where points (n, 3) show, from 0 to 1 from the top left. Not a number for those behind the eye."""
        projection = self.projection(aspect)
        x, y, _, w = ((points - self.eye) @ projection[:3] + projection[3]).T
        return np.asarray(np.stack([x, -y], axis=1) / np.where(w > 0, 2 * w, np.nan)[:, None] + 0.5)

    def point_at(self, x: float, y: float, depth: float, aspect: float) -> Array:
        """The point at a screen position and a distance along the view direction."""
        origins, directions = self.rays(np.array([x]), np.array([y]), aspect)
        point: Array = origins[0] + directions[0] * (depth - self.near if self.orthographic else depth)
        return point

    def clipped_to(self, box: Array) -> "Camera":
        """With clip planes that keep all of a box, and waste little depth precision outside it."""
        depths = (box_corners(box) - self.eye) @ self.axes[2]
        if self.orthographic:
            slack = 0.01 * _diagonal(box)
            return replace(self, near=float(depths.min()) - slack, far=float(depths.max()) + slack)
        nearest = 1e-3 * min(self.distance, _diagonal(box))
        return replace(self, near=max(0.9 * float(depths.min()), nearest), far=math.inf)

    def framing(self, points: Array, aspect: float) -> "Camera":
        """Looking the same way, from just far enough to see all the points."""
        whole = enclosing_box(points)
        centre = whole.mean(axis=0)
        x, y, z = self.axes @ (points - centre).T
        if self.orthographic:
            z = np.zeros_like(z)
        slope = self.slope * (self.room.height / self.room.zoom) / FRAMING_MARGIN
        aspect *= self.room.width / self.room.height

        # How far each side of the frustum has to be from the centre, at the centre's depth, to clear every point.
        top = (y - slope * z).max()
        bottom = (-y - slope * z).max()
        side = (np.abs(x) - slope * aspect * z).max()
        distance = max((top + bottom) / (2 * slope), side / (slope * aspect), 0.6 * _diagonal(whole))

        # Perspective enlarges the near side, so the target may have to move up or down from the centre to fit it in.
        lift = np.clip(0, top - distance * slope, distance * slope - bottom)
        target = centre + self.axes[1] * lift
        return replace(self, eye=target - self.axes[2] * distance, target=target)

    def orbited(self, yaw: float, pitch: float) -> "Camera":
        """Carried round the target, as on a turntable."""
        return replace(self, eye=self.target - self._turned(yaw, pitch), up=Y_UP)

    def turned(self, yaw: float, pitch: float) -> "Camera":
        """Looking elsewhere from the same spot."""
        return replace(self, target=self.eye + self._turned(yaw, pitch), up=Y_UP)

    def moved(self, right: float, up: float, forward: float) -> "Camera":
        shift = np.array([right, up, forward]) @ self.axes
        return replace(self, eye=self.eye + shift, target=self.target + shift)

    def zoomed(self, factor: float, anchor: Array) -> "Camera":
        """Scaled about a point, which stays where it is on screen. The target moves to that point's depth."""
        eye = anchor + (self.eye - anchor) * factor
        depth = self.distance if self.orthographic else float((anchor - self.eye) @ self.axes[2])
        if not 1e-12 * float(np.abs(eye).max()) < depth * factor < 1e18:  # past what floats can show
            return self
        return replace(self, eye=eye, target=eye + self.axes[2] * depth * factor)

    def _turned(self, yaw: float, pitch: float) -> Array:
        """The vector from eye to target, turned left by `yaw` and up by `pitch`, short of the poles."""
        _, up, forward = self.axes
        horizontal = forward * (1, 0, 1)
        if np.linalg.norm(horizontal) <= 1e-6:  # looking straight up or down, so the top of the screen is the guide
            horizontal = up * (1, 0, 1) * -np.sign(forward[1])
        heading = unit(horizontal)
        elevation = np.clip(math.asin(np.clip(forward[1], -1, 1)) + pitch, -MAX_PITCH, MAX_PITCH)
        heading = heading * math.cos(yaw) + np.cross(Y_UP, heading) * math.sin(yaw)  # turned about the vertical
        turned: Array = (heading * math.cos(elevation) + Y_UP * math.sin(elevation)) * self.distance
        return turned


def frustum_planes(projection: Array) -> Array:
    """Six columns, each a plane that faces inwards, by Gribb and Hartmann's method. The near one is last."""
    x, y, z, w = projection.T
    return np.array([w + x, w - x, w + y, w - y, z, w - z]).T


def in_frustum(boxes: Array, projection: Array) -> Array:
    """For each box, measured from the eye, whether it may be in view."""
    planes = frustum_planes(projection)
    # Each plane is tested against the corner of the box that lies farthest along its normal.
    farthest_inside = boxes[:, 0] @ planes[:3].clip(max=0) + boxes[:, 1] @ planes[:3].clip(min=0) + planes[3]
    return np.asarray((farthest_inside >= 0).all(axis=1))


def _diagonal(box: Array) -> float:
    """The size of a box, taking a point as one unit. It is never lost in the rounding of the box's place."""
    return max(float(np.linalg.norm(box[1] - box[0])) or 1.0, 1e-9 * float(np.abs(box).max()))


def _sums_by_row(row_vectors: Array, column_vectors: Array) -> Array:
    """Each row's vector plus each column's, row by row. Broadcasting is slower, as it adds only three at a time."""
    sums = np.tile(row_vectors, len(column_vectors))
    sums += column_vectors.ravel()
    return sums.reshape(-1, 3)

"""All that the renderer needs for one picture, as plain data."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, enclosing_box
from viewer.base.sorting import stable_argsort
from viewer.rendering.debug_draw import DebugDraw
from viewer.rendering.geometry.batches import Batch, Batches
from viewer.rendering.hud.legend import is_light
from viewer.rendering.lighting.ibl import Environment
from viewer.rendering.lighting.shadowing import Shadowing
from viewer.scene.camera import Camera
from viewer.scene.material import Image
from viewer.scene.pose import MAX_COORDINATE, Pose
from viewer.settings.view_state import ViewState


class Primitives(NamedTuple):
    """Some of a batch's triangles, lines or points, in the order to draw them."""

    batch: Batch
    faces: Array  # vertex numbers, a row for each primitive; a triangle's run counter-clockwise from the front

    @property
    def parts(self) -> Array:
        """The part that each primitive belongs to."""
        return self.batch.column("PART")[self.faces[:, 0]].astype(np.intp)

    def of_parts(self, shown: Array) -> "Primitives":
        """Only those of the parts that a mask picks."""
        return Primitives(self.batch, self.faces[shown[self.parts]])

    def far_to_near(self, pose: Pose, camera: Camera) -> "Primitives":
        """Sorted by the depth of their centroids. That is exact for points, and for nothing else."""
        towards_eye = np.append(-camera.axes[2], 0.0)[:, None]
        nearness = self.batch.projected(pose, camera.eye, towards_eye)[:, 0]
        order = stable_argsort(nearness.take(self.faces.T).sum(axis=0))
        return Primitives(self.batch, self.faces.take(order, axis=0))


class Order(Enum):
    """How the renderer is to treat a list of transparent primitives."""

    AS_LISTED = auto()
    PAINTED = auto()  # as listed; the triangles are the whole scene, and are drawn with no depth test
    PER_PIXEL = auto()  # listed in file order, and sorted at each pixel in the quickest way that the driver has
    PEELED = auto()  # likewise, but always by depth peeling


class TransparentDrawList(NamedTuple):
    order: Order = Order.AS_LISTED
    triangles: Primitives | None = None
    points_and_lines: tuple[Primitives, ...] = ()

    @property
    def draws(self) -> tuple[Primitives, ...]:
        return (*self.points_and_lines, self.triangles) if self.triangles else self.points_and_lines

    @property
    def sorted_per_pixel(self) -> bool:
        return self.order in (Order.PER_PIXEL, Order.PEELED)

    def of_parts(self, shown: Array | None) -> "TransparentDrawList":
        """Only the parts that a mask picks, if there is one."""
        if shown is None:
            return self
        triangles = self.triangles and self.triangles.of_parts(shown)
        return TransparentDrawList(self.order, triangles, tuple(each.of_parts(shown) for each in self.points_and_lines))


class GradientHighlight(NamedTuple):
    """Triangles painted over the scene, in linear RGBA that runs from one colour to another along their order."""

    triangles: Primitives
    first: tuple[float, float, float, float]
    last: tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class DebugMesh:
    """Triangles for a `FaceColorDraw`. Keep the object from frame to frame, and it is uploaded once."""

    origin: Array
    points: Array  # float32 (n, 3), measured from the origin
    faces: Array  # uint32 (m, 3)

    @classmethod
    def of(cls, triangles: Array) -> "DebugMesh":
        """A triangle that cannot be placed shrinks to a point."""
        box = enclosing_box(triangles)
        valid = np.ones((1, 1, 1), bool)
        if not (np.abs(box) < MAX_COORDINATE).all():
            valid = np.reshape((np.abs(triangles) < MAX_COORDINATE).all(axis=(1, 2)), (-1, 1, 1))
            box = enclosing_box(triangles[valid.ravel()])
        origin = box.mean(axis=0)
        points = np.where(valid, triangles - origin, 0).astype(np.float32).reshape(-1, 3)
        return cls(origin, points, np.arange(len(points), dtype=np.uint32).reshape(-1, 3))


@dataclass(frozen=True, eq=False)
class FaceColors:
    rgba: Array  # sRGB bytes (m, 4), a row for each face; one with no alpha is not drawn


class FaceColorDraw(NamedTuple):
    """Opaque triangles with a colour each, lit from the eye. They win over the surfaces that they coincide with."""

    mesh: DebugMesh
    colors: FaceColors
    drawn: int | None = None  # only this many, from the first


class GroundGrid(NamedTuple):
    """Lines on a level plane. Every tenth one is stronger."""

    height: float
    spacing: float
    radius: float  # how far from the camera's target it has faded out


class Sprite(NamedTuple):
    """A picture laid over the frame, at pixels from its top left."""

    image: Image
    left: int
    top: int


class Inset(NamedTuple):
    """Another frame within this one, at pixels from its top left. Keep the object, and it is drawn once."""

    frame: "Frame"
    left: int
    top: int

    def contains(self, column: float, row: float) -> bool:
        """Whether it covers a position in the outer frame, in pixels."""
        width, height = self.frame.size
        return 0 <= column - self.left < width and 0 <= row - self.top < height


@dataclass(frozen=True, eq=False, kw_only=True)
class FrameInputs:
    """What is settled before any view draws: the scene, and how it is seen. Each view is given this."""

    state: ViewState
    size: tuple[int, int]
    scale: float  # pixels to a point: line widths and legends follow it
    camera: Camera
    pose: Pose
    batches: Batches
    environment: Environment
    lights: Array
    section: Array | None = None  # a plane; what lies behind it is cut away
    selected_parts: Array | None = None

    @property
    def aspect(self) -> float:
        return self.size[0] / self.size[1]


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame(FrameInputs):
    """The inputs, and all that the views drew. `viewer.views.drawing.make_frame` puts one together."""

    transparent: TransparentDrawList = field(default_factory=TransparentDrawList)
    comparison: TransparentDrawList | None = None  # another order, for the right of a wipe or to find errors by
    highlights: tuple[GradientHighlight, ...] = ()
    face_colors: tuple[FaceColorDraw, ...] = ()
    hide_scene: bool = False  # if so the scene's own surfaces are left out, and `face_colors` stand for them
    fullscreen_image: Image | None = None  # takes the place of the shaded scene
    shapes: tuple[DebugDraw, ...] = ()
    grid: GroundGrid | None = None
    legends: tuple[Image, ...] = ()
    wipe_labels: tuple[Image, Image] | None = None
    insets: tuple[Inset, ...] = ()
    sprites: tuple[Sprite, ...] = ()
    dim_scene: bool = False  # so that what is drawn over the scene stands out
    clear_color: str | None = None  # in place of the background, for drawing a matte
    shadowing: Shadowing = field(default_factory=Shadowing)  # the renderer fills this in before it shades

    def innermost(self, x: float, y: float) -> "tuple[Frame, float, float]":
        """The frame that shows at a position from 0 to 1 from the top left, and the position in that one."""
        column = x * self.size[0]
        row = y * self.size[1]
        for inset in reversed(self.insets):
            if inset.contains(column, row):
                width, height = inset.frame.size
                return inset.frame.innermost((column - inset.left) / width, (row - inset.top) / height)
        return self, x, y

    @property
    def section_from_eye(self) -> Array:
        if self.section is None:
            return np.array([0.0, 0.0, 0.0, 1.0])
        return np.append(self.section[:3], self.section @ np.append(self.camera.eye, 1))

    @property
    def point_size(self) -> float:
        """In pixels."""
        return max(2.0 * self.scale, 1.0)

    def darkens(self, shapes: DebugDraw) -> bool:
        """Whether some shapes' colours are changed to suit a light background."""
        return is_light(self.state.background) and not (self.fullscreen_image or shapes.keeps_colors)

    @property
    def draws_only_parts(self) -> bool:
        """Whether the scene's passes draw nothing beyond the pose's boxes. A pass that does has to be named here."""
        return not (self.state.show_environment or self.shadowing.has_shadows or self.grid or self.face_colors)

    @property
    def wants_shadowing(self) -> bool:
        """Whether shadows or ambient occlusion are asked for, and would show."""
        state = self.state
        is_lit = state.channel == "shaded" and not (self.hide_scene or self.fullscreen_image)
        return is_lit and (state.shadows or state.ambient_occlusion)

    @property
    def sorts_per_pixel(self) -> bool:
        """Whether drawing it may take many steps."""
        lists = (self.transparent, self.comparison)
        here = not self.hide_scene and any(each and each.sorted_per_pixel for each in lists)
        return here or any(inset.frame.sorts_per_pixel for inset in self.insets)

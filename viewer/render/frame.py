"""All that the renderer needs for one picture, as plain data."""

from dataclasses import dataclass, field
from typing import NamedTuple

from viewer.base.arrays import Array
from viewer.render.batches import Batch, Batches
from viewer.render.environment import Environment
from viewer.render.shapes import Shapes
from viewer.render.state import ViewState
from viewer.scene.camera import Camera
from viewer.scene.material import Image
from viewer.scene.pose import Pose


class Layers(NamedTuple):
    """The transparent triangles."""

    batch: Batch
    faces: Array  # in the order to draw them, counter-clockwise from the front
    peel: bool = False  # if so they are in file order, and are sorted at each pixel
    painted: bool = False  # if so they are the whole scene, and are drawn with no depth test


class Wash(NamedTuple):
    """Triangles painted over the scene, in linear RGBA that runs from one colour to another along their order."""

    layers: Layers
    first: tuple[float, float, float, float]
    last: tuple[float, float, float, float]


@dataclass(eq=False)
class Frame:
    state: ViewState
    size: tuple[int, int]
    scale: float  # pixels to a point: line widths and legends follow it
    camera: Camera
    pose: Pose
    batches: Batches
    environment: Environment
    lights: Array
    layers: Layers | None = None
    wisps: list[Batch] = field(default_factory=list)  # points and lines to peel along with the layers
    rival: Layers | None = None  # another order, for the right of a wipe or to take the difference from
    washes: list[Wash] = field(default_factory=list)
    selected_parts: Array | None = None
    cover: Image | None = None  # takes the place of the shaded scene
    shapes: list[Shapes] = field(default_factory=list)
    legends: list[Image] = field(default_factory=list)
    wipe_labels: tuple[Image, Image] | None = None

    @property
    def aspect(self) -> float:
        return self.size[0] / self.size[1]

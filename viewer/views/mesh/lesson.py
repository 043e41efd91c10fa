"""What every picture of a mesh topic is made of."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from viewer.base.arrays import Array
from viewer.base.text import Font
from viewer.rendering.debug_draw import DebugDraw
from viewer.rendering.frame import FaceColorDraw, FrameInputs
from viewer.rendering.hud.canvas import Canvas, Ink, Spot
from viewer.rendering.hud.legend import LIGHT, Theme, theme_for
from viewer.rendering.hud.side_panel import Moment
from viewer.scene.material import Image
from viewer.scene.pose import Pose
from viewer.settings.mesh import MeshSettings
from viewer.settings.view_state import ViewState

#: They stay apart for readers with the common kinds of colour blindness.
BLUE, TEAL, YELLOW, ORANGE, RED = "4da3ff", "35d0b0", "ffdd55", "ff9a3c", "ff4d4d"
PINK, VIOLET, GREY, PALE, WHITE = "ff7ad9", "a98bff", "9aa3b2", "e4e8ef", "ffffff"
MARGIN, ROW = 14.0, 21.0  # in points


def ink(code: str) -> Ink:
    return tuple(bytes.fromhex(code))


class Fact(NamedTuple):
    name: str
    value: object = ""
    color: str | None = None  # of its swatch


class Style(NamedTuple):
    scale: float
    colors: Theme

    @classmethod
    def of(cls, inputs: FrameInputs) -> "Style":
        return cls(inputs.scale, theme_for(inputs.state.background))

    def surface(self, on_dark: str) -> str:
        """A colour for plain faces. On a light background lines are dark, so the faces are pale."""
        return PALE if self.colors == LIGHT else on_dark

    def card(self, size: Spot, title: str) -> Canvas:
        card = Canvas(size, self.scale, (*self.colors.paper, 240))
        card.text((MARGIN, 19), title, self.colors.ink, 15)
        return card

    def facts(self, title: str, facts: Sequence[Fact], note: str = "", width: float = 300) -> Image:
        card = self.card((width, 42 + ROW * (len(facts) + bool(note))), title)
        for row, (name, value, color) in enumerate(facts):
            y = 45 + ROW * row
            if color:
                card.box((MARGIN, y - 6), (MARGIN + 12, y + 6), ink(color), 3)
            card.text((MARGIN + 20 * bool(color), y), name, self.colors.dim)
            card.text(
                (width - MARGIN, y), f"{value:,}" if isinstance(value, int) else str(value), self.colors.ink, 13, "rm"
            )
        card.text((MARGIN, 45 + ROW * len(facts)), note, self.colors.dim, 11.5)
        return card.image()

    def tag(self, text: str, color: str) -> Image:
        """A small label for a place on the mesh."""
        card = Canvas((Font(12.5).width(text) + 12, 19), self.scale, (16, 18, 23, 225))
        card.text((card.size[0] / 2, 9.5), text, ink(color), 12.5, "mm")
        return card.image()


@dataclass(eq=False)
class Picture:
    """What a lesson draws. It is kept while the camera moves, so its tags are at points in the world."""

    face_colors: list[FaceColorDraw] = field(default_factory=list)  # if there are any, they stand for the scene
    shapes: list[DebugDraw] = field(default_factory=list)
    cards: list[Image] = field(default_factory=list)
    tags: list[tuple[Array, Image]] = field(default_factory=list)
    parts: Array | None = None  # the only ones to show
    dim_scene: bool = False


class Focus(NamedTuple):
    """What a camera should take in, and from which side if that matters."""

    points: Array
    normal: Array | None = None


class Lesson(ABC):
    """Making one is the slow part, and is a job. Its pictures are quick enough to be made within a frame."""

    follows_camera = False

    def last_step(self, settings: MeshSettings) -> int:
        """As far as `scrub` goes."""
        return 0

    def step(self, state: ViewState) -> int:
        """The one on show."""
        return self.scrubbed(state.mesh, 0)

    def scrubbed(self, settings: MeshSettings, otherwise: int) -> int:
        return min(otherwise if settings.scrub is None else settings.scrub, self.last_step(settings))

    def moment(self, inputs: FrameInputs) -> Moment | None:
        """The lesson's code at the current step, if it has any to show."""
        return None

    def focus(self, pose: Pose, state: ViewState) -> Focus | None:
        return Focus(pose.outline)

    @abstractmethod
    def picture(self, inputs: FrameInputs) -> Picture: ...

"""Labels, arrows and node numbers that are pinned to the scene. They keep their size, and nothing hides them."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.base.errors import printable
from viewer.base.text import Font
from viewer.rendering.frame import FrameInputs, Inset, Sprite
from viewer.rendering.hud.canvas import Canvas, Ink
from viewer.rendering.hud.legend import theme_for
from viewer.scene.material import Image
from viewer.scene.pose import Pose
from viewer.settings.pins import MAX_PINS, Pin, Place, parse_pins
from viewer.settings.presentation import slide_scale
from viewer.views.annotations import named_points
from viewer.views.code.node_numbers import MAX_NUMBERS, NodeNumber
from viewer.views.drawing import Drawing

# Lengths, in points of a slide.
TEXT_SIZE = 28
LINE_WIDTH = 5
HEAD_LENGTH = 24
#: From a pin's point to its label, if it has no arrow of its own.
LEADER = (45, -70)
LONGEST_LABEL = 60  # in characters


class Pinner:
    def __init__(self) -> None:
        self._label = lru_cache(maxsize=2 * (MAX_PINS + MAX_NUMBERS))(_draw_label)
        self._arrow = lru_cache(maxsize=2 * MAX_PINS)(_draw_arrow)

    def update(self, inputs: FrameInputs, insets: tuple[Inset, ...], numbers: list[NodeNumber]) -> Drawing:
        pins = parse_pins(inputs.state.presentation.pins)
        if not (pins or numbers):
            return Drawing()
        scale = slide_scale(inputs.size)
        # Side by side, the two halves are the first insets. The numbers are those of the first tree.
        viewports: list[tuple[FrameInputs, int, int]] = [(inputs, 0, 0)]
        if inputs.state.side_by_side:
            viewports = list(insets[:2])
        sprites = self._numbers(viewports[0][0], numbers, scale)
        for viewport, left, _ in viewports:
            for pin in pins:
                sprites += [each._replace(left=each.left + left) for each in self._pin(viewport, pin, scale)]
        return Drawing(sprites=tuple(sprites))

    def _numbers(self, viewport: FrameInputs, numbers: list[NodeNumber], scale: float) -> list[Sprite]:
        """A number that would cover an earlier one moves to its right."""
        theme = theme_for(viewport.state.background)
        sprites: list[Sprite] = []
        for number in numbers:
            pixel = _pixel_of(viewport, number.point)
            if pixel is None:
                continue
            ink, paper = (theme.paper, theme.accent) if number.is_current else (theme.ink, theme.paper)
            sprite = _centred(self._label(str(number.node), scale, ink, paper), pixel)
            for other in sorted(sprites, key=lambda each: each.left):
                if _overlap(sprite, other):
                    sprite = sprite._replace(left=other.left + other.image.pixels.shape[1] + 1)
            sprites.append(sprite)
        return sprites

    def _pin(self, viewport: FrameInputs, pin: Pin, scale: float) -> Iterator[Sprite]:
        theme = theme_for(viewport.state.background)
        color = tuple(bytes.fromhex(pin.color)) if pin.color else theme.accent
        tip = _pixel_of(viewport, _point_of(viewport.pose, pin.tip))
        if tip is None:
            return
        tail: Array | None = tip + np.multiply(LEADER, scale)
        if pin.tail is not None:
            tail = _pixel_of(viewport, _point_of(viewport.pose, pin.tail), margin=0.5)
        if tail is None:
            return
        right, down = np.rint(tip - tail).tolist()
        yield _centred(self._arrow(right, down, scale, color, theme.paper), (tip + tail) / 2)
        if pin.label:
            is_bright = np.dot(color, (0.3, 0.6, 0.1)) > 125
            label = self._label(pin.label, scale, (16, 18, 23) if is_bright else (255, 255, 255), color)
            # The label touches the arrow's tail from behind, and stays within the scene's room.
            half = np.array(label.pixels.shape[1::-1]) / 2
            backwards = unit(tail - tip)
            centre = tail + backwards / max(np.abs(backwards / half).max(), 1e-9)
            room = np.multiply(viewport.size, viewport.camera.room)
            yield _centred(label, np.maximum(np.minimum(centre, room - half), half))


def _point_of(pose: Pose, place: Place) -> Array:
    if not isinstance(place, str):
        return np.array(place)
    hidden = np.full(3, np.nan)
    return next((point for _, point in named_points(pose, {place}, "pins")), hidden)


def _pixel_of(viewport: FrameInputs, point: Array, margin: float = 0.0) -> Array | None:
    """None if the point is out of the picture by more than a share of its size."""
    position = viewport.camera.on_screen(point[None], viewport.aspect)[0]
    return position * viewport.size if (np.abs(position - 0.5) < 0.5 + margin).all() else None


def _centred(image: Image, pixel: Array) -> Sprite:
    height, width = image.pixels.shape[:2]
    return Sprite(image, round(pixel[0] - width / 2), round(pixel[1] - height / 2))


def _overlap(first: Sprite, second: Sprite) -> bool:
    first_height, first_width = first.image.pixels.shape[:2]
    second_height, second_width = second.image.pixels.shape[:2]
    across = -first_width < first.left - second.left < second_width
    return bool(across and -first_height < first.top - second.top < second_height)


def _draw_label(text: str, scale: float, ink: Ink, paper: Ink) -> Image:
    text = printable(text[:LONGEST_LABEL])
    canvas = Canvas((Font(TEXT_SIZE).width(text) + 18, TEXT_SIZE + 10), scale, paper)
    canvas.text((canvas.size[0] / 2, canvas.size[1] / 2), text, ink, TEXT_SIZE, "mm")
    return canvas.image()


def _draw_arrow(right: float, down: float, scale: float, color: Ink, rim: Ink) -> Image:
    """It runs so many pixels, and its middle is the image's. The rim sets it off from a scene of its own colour."""
    run = np.array([right, down]) / scale
    width, height = np.abs(run) + 2 * HEAD_LENGTH
    canvas = Canvas((width, height), scale, (*rim[:3], 0))
    tail = (np.array([width, height]) - run) / 2
    tip = tail + run
    along = unit(run)
    across = np.array([-along[1], along[0]])
    neck = tip - along * min(HEAD_LENGTH, float(np.linalg.norm(run)))
    shaft = across * LINE_WIDTH / 2
    barb = across * HEAD_LENGTH * 0.45
    corners = (tail + shaft, neck + shaft, neck + barb, tip, neck - barb, neck - shaft, tail - shaft)
    outline = [(float(x), float(y)) for x, y in corners]
    canvas.line([*outline, outline[0]], rim, 3)
    canvas.polygon(outline, color)
    return canvas.image()

"""The axes gizmo in the top left corner, which shows how the world's axes lie on screen.

It is a picture, so that it is in screenshots too. The window lays a button over each of its handles.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.jobs.scheduler import Jobs, Memo
from viewer.rendering.frame import FrameInputs, Sprite
from viewer.rendering.hud.canvas import Canvas, Spot
from viewer.rendering.hud.colormaps import AXIS_COLORS
from viewer.rendering.hud.legend import DARK, theme_for
from viewer.scene.material import Image
from viewer.scene.model import Scene
from viewer.views.drawing import Drawing

# In points.
MARGIN = 8
SIZE = 88
ARM = 33
HANDLE_RADIUS = 9


class Handle(NamedTuple):
    """The disc at one end of an axis."""

    axis: int
    sign: int
    centre: Spot  # in points, from the gizmo's top left

    @property
    def direction(self) -> Array:
        return np.asarray(np.eye(3)[self.axis] * self.sign)


class AxesView(NamedTuple):
    drawing: Drawing = Drawing()
    handles: tuple[Handle, ...] = ()  # from far to near


class AxesOverlay:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._memo = Memo()

    def update(self, inputs: FrameInputs) -> AxesView:
        if not inputs.state.axes:
            return AxesView()
        handles = _place_handles(inputs.camera.axes)
        arguments = (handles, inputs.scale, inputs.state.background)
        image = self._memo.get("gizmo", arguments, lambda: _draw_gizmo(*arguments))
        margin = round(MARGIN * inputs.scale)
        return AxesView(Drawing(sprites=(Sprite(image, margin, margin),)), handles)


def _place_handles(camera_axes: Array) -> tuple[Handle, ...]:
    right, up, forward = camera_axes
    handles = []
    for axis in range(3):
        for sign in (1, -1):
            x = SIZE / 2 + ARM * sign * float(right[axis])
            y = SIZE / 2 - ARM * sign * float(up[axis])
            handles.append(Handle(axis, sign, (round(x, 1), round(y, 1))))
    return tuple(sorted(handles, key=lambda handle: -float(handle.direction @ forward)))


def _draw_gizmo(handles: tuple[Handle, ...], scale: float, background: str) -> Image:
    """A positive end is solid and has a letter. A negative end is a ring."""
    paper = theme_for(background).paper
    middle = (SIZE / 2, SIZE / 2)
    canvas = Canvas((SIZE, SIZE), scale, (*paper, 0))
    canvas.disc(middle, SIZE / 2 - 0.5, (*paper, 110))
    for handle in handles:
        color = tuple(bytes.fromhex(AXIS_COLORS[handle.axis]))
        if handle.sign > 0:
            canvas.line([middle, handle.centre], color, 2)
            canvas.disc(handle.centre, HANDLE_RADIUS, color)
            canvas.text(handle.centre, "XYZ"[handle.axis], DARK.paper, 12, "mm")
        else:
            canvas.disc(handle.centre, HANDLE_RADIUS - 2, paper, color)
    return canvas.image()

"""The picture in the window. No frame holds the window for long: a slow one is drawn over several turns of the loop."""

import math
import time

from viewer.app.pacing import Pacer
from viewer.rendering.frame import Frame
from viewer.rendering.renderer import Picture, Renderer, Steps

#: How long to go on drawing before the window gets its turn.
TURN_SECONDS = 0.03


class LivePicture:
    """With `wait`, as for a picture of the panels, every frame is drawn to its end at once."""

    def __init__(self, renderer: Renderer, wait: bool = False) -> None:
        self._renderer = renderer
        self.turn_seconds = math.inf if wait else TURN_SECONDS
        self.pacer = Pacer()
        self.picture: Picture | None = None
        self.is_preview = False  # if so its transparency is not in the exact order yet
        self._steps: Steps[Picture] | None = None
        self._in_steps = False  # whether the frame sorts at each pixel
        self._seconds = 0.0  # spent on the frame so far

    @property
    def unfinished(self) -> bool:
        return self._steps is not None

    @property
    def polish_is_due(self) -> bool:
        """Whether the view has rested, so that a draft should be drawn again with anti-aliasing and shadows."""
        return self.pacer.polish_is_due and not self.unfinished

    def draw(self, frame: Frame, started: float, view_changed: bool, same_picture: bool) -> None:
        """Begin a frame whose preparation began at `started`, by `time.perf_counter`.

        `view_changed` is about what the person asked for, and not about work that has come in. With `same_picture` the
        one on screen shows this frame already, only without anti-aliasing, and it stays until the new one is ready.
        """
        self._in_steps = frame.sorts_per_pixel
        is_costly = self._in_steps or frame.wants_shadowing
        if is_costly and self._renderer.device.in_software and self.turn_seconds < math.inf:
            self.pacer.expect_slow_frames()
        # A new picture that takes steps starts without anti-aliasing, since one step is then often enough.
        draft = self.pacer.begin(view_changed or (is_costly and not same_picture))
        self._steps = self._renderer.begin(frame, anti_aliased=not draft)
        self._seconds = time.perf_counter() - started
        self.resume()
        # Shadows take steps too, but only a sort at each pixel has a preview to stand in for it.
        while self.unfinished and not (same_picture or self._in_steps):
            self.resume()
        if not self.unfinished:
            return
        self.pacer.expect_slow_frames()
        if not same_picture:
            self.picture = self._renderer.draw_preview(frame)
            self.is_preview = True

    def resume(self) -> None:
        """Go on with an unfinished frame for one turn."""
        assert self._steps
        started = time.perf_counter()
        picture = self._renderer.advance(self._steps, self.turn_seconds)
        self._renderer.device.context.finish()
        self._seconds += time.perf_counter() - started
        if picture:
            self.picture = picture
            self.is_preview = False
            self._steps = None
            self.pacer.end(self._seconds, self._in_steps)

    def abandon(self) -> None:
        """Call this before drawing any other frame with the renderer."""
        self._steps = None

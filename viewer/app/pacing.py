"""Keeps a slow machine responsive.

While the view changes, it draws drafts, which have no anti-aliasing, shadows or ambient occlusion. Once the view has
rested, it polishes the picture by drawing the same frame again with them. A machine whose finished frames are quick
never draws a draft.
"""

import time

#: Drafts are used if a finished frame takes more seconds than this.
SLOW_FRAME = 0.04
#: The seconds after the last draft at which the view counts as resting.
REST = 0.25
#: After drafts as slow as this, the finished frame would hold the window for a second or more, and is left out.
SLOWEST_TO_POLISH = 0.3


class Pacer:
    def __init__(self) -> None:
        self._finished_seconds = 0.0  # what the last finished frame took
        self._last_draft: float | None = None  # when it ended, if it is still to be polished
        self._drafting = False
        self._slow_drafts = 0  # in a row

    @property
    def polish_is_due(self) -> bool:
        return self._last_draft is not None and time.monotonic() - self._last_draft > REST

    def expect_slow_frames(self) -> None:
        self._finished_seconds = max(self._finished_seconds, SLOWEST_TO_POLISH)

    def begin(self, changed: bool) -> bool:
        """Whether the frame should be a draft. `changed` is about the view, and not about work that has come in."""
        changed_lately = self._last_draft is not None and not self.polish_is_due
        wants_draft = changed or changed_lately or self._slow_drafts > 0
        self._drafting = wants_draft and self._finished_seconds > SLOW_FRAME
        return self._drafting

    def end(self, seconds: float, in_steps: bool = False) -> None:
        """A frame that is drawn `in_steps` never holds the window, so it is polished however slow it is."""
        slow = self._drafting and seconds > SLOWEST_TO_POLISH and not in_steps
        self._slow_drafts = self._slow_drafts + 1 if slow else 0
        # One slow draft may only have compiled a shader, so it is tried again.
        will_polish = self._drafting and self._slow_drafts < 2
        self._last_draft = time.monotonic() if will_polish else None
        if not self._drafting:
            self._finished_seconds = seconds

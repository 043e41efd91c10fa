"""Keeps a slow machine responsive: drafts while the view changes, and a finished frame once it rests."""

import time

SLOW_FRAME, REST = 0.04, 0.25  # seconds
#: After drafts as slow as this, the finished frame would hold the window for a second or more, and is left out.
SLOWEST_TO_POLISH = 0.3


class Pacer:
    def __init__(self) -> None:
        self._finished_seconds = 0.0  # what the last finished frame took
        self._last_draft: float | None = None
        self._drafting, self._slow_drafts = False, 0  # in a row

    @property
    def polish_is_due(self) -> bool:
        return self._last_draft is not None and time.monotonic() - self._last_draft > REST

    def expect_slow_frames(self) -> None:
        self._finished_seconds = max(self._finished_seconds, SLOWEST_TO_POLISH)

    def begin(self, changed: bool) -> bool:
        """Whether the frame should be a draft. `changed` is about the view, and not about work that has come in."""
        still_warm = self._last_draft is not None and not self.polish_is_due
        self._drafting = (changed or still_warm or self._slow_drafts > 0) and self._finished_seconds > SLOW_FRAME
        return self._drafting

    def end(self, seconds: float, in_steps: bool = False) -> None:
        """A frame that is drawn `in_steps` never holds the window, so it is polished however slow it is."""
        slow = self._drafting and seconds > SLOWEST_TO_POLISH and not in_steps
        self._slow_drafts = self._slow_drafts + 1 if slow else 0
        # One slow draft may only have compiled a shader, so it is tried again.
        self._last_draft = time.monotonic() if self._drafting and self._slow_drafts < 2 else None
        if not self._drafting:
            self._finished_seconds = seconds

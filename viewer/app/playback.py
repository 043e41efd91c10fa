"""The clock that plays an animation."""

from dataclasses import dataclass


@dataclass
class Playback:
    playing: bool = False
    speed: float = 1.0
    loop: bool = True

    def advanced(self, time: float, seconds: float, duration: float) -> float:
        """The time after some real seconds. Without looping, playing stops at the end."""
        time += seconds * self.speed
        if self.loop and duration > 0:
            return time % duration
        self.playing = time < duration
        return min(time, duration)

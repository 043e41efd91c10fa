"""Keyframed animation, sampled as the glTF specification's Appendix C defines it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from viewer.base.arrays import Array


@dataclass(frozen=True, eq=False)
class Channel:
    node: int
    path: str  # translation, rotation, scale or weights
    interpolation: Literal["STEP", "LINEAR", "CUBICSPLINE"]
    times: Array
    values: Array  # (keys, width); for CUBICSPLINE (keys, 3, width): in-tangent, value, out-tangent

    def sample(self, time: float) -> Array:
        """The value at a time. Before the first key and after the last it holds still."""
        cubic = self.interpolation == "CUBICSPLINE"
        keys = self.values[:, 1] if cubic else self.values
        after = int(self.times.searchsorted(np.float32(time), "right"))
        before = max(after - 1, 0)
        start: Array = keys[before]
        if after in (0, len(keys)) or self.interpolation == "STEP":
            return start
        end: Array = keys[after]
        span = float(self.times[after]) - float(self.times[before])
        t = (time - float(self.times[before])) / span
        if cubic:
            return _hermite(start, self.values[before, 2] * span, end, self.values[after, 0] * span, t)
        return _slerp(start, end, t) if self.path == "rotation" else start + (end - start) * t


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    channels: list[Channel]

    @cached_property
    def duration(self) -> float:
        return max((float(channel.times[-1]) for channel in self.channels), default=0.0)


def _hermite(start: Array, leaving: Array, end: Array, arriving: Array, t: float) -> Array:
    ease = t * t * (3 - 2 * t)
    return start * (1 - ease) + end * ease + leaving * (t * (1 - t) ** 2) - arriving * (t * t * (1 - t))


def _slerp(start: Array, end: Array, t: float) -> Array:
    """Turn at a steady rate, the short way round. `compose` normalises the result."""
    cosine = float(start @ end)
    angle = np.arccos(min(abs(cosine), 1.0))
    near, far = (np.sin((1 - t) * angle), np.sin(t * angle)) if angle > 1e-6 else (1 - t, t)
    turned: Array = start * near + end * (far if cosine >= 0 else -far)
    return turned

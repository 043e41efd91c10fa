"""Keyframed animation, sampled as the glTF specification's Appendix C defines it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from viewer.base.arrays import Array

#: The three rows of a CUBICSPLINE key.
_IN_TANGENT, _VALUE, _OUT_TANGENT = range(3)

PropertyKind = Literal["material", "light", "camera"]
#: The names that lead to a property within a material, light or camera. Only the file's reader understands them.
PropertyPath = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Channel:
    """The keyframes of one property of one node."""

    node: int
    path: str  # translation, rotation, scale, weights or visible
    interpolation: Literal["STEP", "LINEAR", "CUBICSPLINE"]
    times: Array
    values: Array  # (keys, width); for CUBICSPLINE (keys, 3, width): in-tangent, value, out-tangent
    element: int | None = None  # the morph target, if the channel sets just one of the weights

    @property
    def greatest(self) -> Array:
        """The largest value that each component has at a key."""
        keys = self.values[:, _VALUE] if self.interpolation == "CUBICSPLINE" else self.values
        return np.asarray(keys.max(axis=0))

    def sample(self, time: float) -> Array:
        """The value at a time. Before the first key and after the last it holds still."""
        cubic = self.interpolation == "CUBICSPLINE"
        keys = self.values[:, _VALUE] if cubic else self.values
        after = int(self.times.searchsorted(np.float32(time), "right"))
        before = max(after - 1, 0)
        start: Array = keys[before]
        if after in (0, len(keys)) or self.interpolation == "STEP":
            return start
        end: Array = keys[after]
        start_time = float(self.times[before])
        span = float(self.times[after]) - start_time
        t = (time - start_time) / span
        if cubic:
            out_tangent = self.values[before, _OUT_TANGENT] * span
            in_tangent = self.values[after, _IN_TANGENT] * span
            return _hermite(start, out_tangent, end, in_tangent, t)
        if self.path == "rotation":
            return _slerp(start, end, t)
        blended: Array = start + (end - start) * t
        return blended


class PropertyChannel(NamedTuple):
    """The keyframes of one property of a material, light or camera."""

    kind: PropertyKind
    number: int
    path: PropertyPath
    keys: Channel  # it belongs to no node


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    channels: list[Channel]  # those that move or deform nodes
    switches: list[Channel] = field(default_factory=list)  # those that make nodes visible and invisible
    properties: list[PropertyChannel] = field(default_factory=list)

    @cached_property
    def duration(self) -> float:
        channels = [*self.channels, *self.switches, *(each.keys for each in self.properties)]
        return max((float(channel.times[-1]) for channel in channels), default=0.0)


def _hermite(start: Array, out_tangent: Array, end: Array, in_tangent: Array, t: float) -> Array:
    """The cubic Hermite spline between two keys."""
    ease = t * t * (3 - 2 * t)
    return start * (1 - ease) + end * ease + out_tangent * (t * (1 - t) ** 2) - in_tangent * (t * t * (1 - t))


def _slerp(start: Array, end: Array, t: float) -> Array:
    """Turn at a steady rate, the short way round. `compose` normalises the result."""
    cosine = float(start @ end)
    angle = np.arccos(min(abs(cosine), 1.0))
    if angle > 1e-6:
        start_weight = np.sin((1 - t) * angle)
        end_weight = np.sin(t * angle)
    else:
        start_weight = 1 - t
        end_weight = t
    if cosine < 0:  # a quaternion and its negative are the same rotation, and the negative is nearer
        end_weight = -end_weight
    turned: Array = start * start_weight + end * end_weight
    return turned

"""Interpolation for tours: of the values that a step sweeps through, and of the camera between two steps."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.scene.camera import Camera


def value_at(values: list[Any], progress: float) -> Any:
    """The value of a sweep at a progress from 0 to 1.

    Real numbers are interpolated linearly. Two whole numbers count from one to the other. Any other values are shown
    one after another, each for an equal time.
    """
    if is_continuous(values):
        return _piecewise_linear(values, progress)
    if len(values) == 2 and _dtype_kind(values) == "i":
        start, end = np.array(values)
        distance = int(np.abs(end - start).max())
        counted = _index_at(progress, distance + 1)
        return (start + (end - start) * counted // max(distance, 1)).tolist()
    return values[_index_at(progress, len(values))]


def is_continuous(values: list[Any]) -> bool:
    """Whether a sweep passes through all the values between these."""
    return _dtype_kind(values) == "f"


def smoothstep(progress: float) -> float:
    """Goes from 0 to 1, slowly at both ends."""
    return progress * progress * (3 - 2 * progress)


def between(start: Camera, end: Camera, share: float) -> Camera:
    """Swings round the target the short way with the horizon level, and zooms at an even rate."""
    turn = (_angles(end) - _angles(start) + math.pi) % math.tau - math.pi
    yaw, pitch, roll = _angles(start) + share * turn
    right, up, forward = _level_axes(yaw, pitch)
    fov = start.fov + share * (end.fov - start.fov)
    target = start.target + share * (end.target - start.target)
    # Half the height that is seen at the target. It changes geometrically, which looks like an even zoom.
    half_height = (start.distance * start.slope) ** (1 - share) * (end.distance * end.slope) ** share
    eye = target - forward * half_height / math.tan(math.radians(fov) / 2)
    return replace(end, eye=eye, target=target, up=up * math.cos(roll) + right * math.sin(roll), fov=fov)


def _piecewise_linear(values: list[Any], progress: float) -> Any:
    place = progress * (len(values) - 1)
    segment = min(int(place), len(values) - 2)
    share = place - segment
    start = np.array(values[segment])
    end = np.array(values[segment + 1])
    blended = start * (1 - share) + end * share
    # Rounding could carry the value just past an end, and out of the setting's range.
    return np.clip(blended, np.minimum(start, end), np.maximum(start, end)).tolist()


def _angles(camera: Camera) -> Array:
    """Yaw, pitch and roll. Looking straight up or down, the top of the picture gives the yaw."""
    _, up, forward = camera.axes
    heading = forward if math.hypot(forward[0], forward[2]) > 1e-6 else -up * forward[1]
    yaw = math.atan2(heading[0], heading[2])
    pitch = math.asin(np.clip(forward[1], -1, 1))
    level_right, level_up, _ = _level_axes(yaw, pitch)
    roll = math.atan2(up @ level_right, up @ level_up)
    return np.array([yaw, pitch, roll])


def _level_axes(yaw: float, pitch: float) -> tuple[Array, Array, Array]:
    """The right, up and forward axes of a camera with no roll."""
    forward = np.array([math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)])
    right = np.array([-math.cos(yaw), 0, math.sin(yaw)])
    return right, np.cross(right, forward), forward


def _dtype_kind(values: list[Any]) -> str:
    """NumPy's letter for the values, if they have one shape."""
    try:
        return np.array(values).dtype.kind
    except ValueError:
        return "O"


def _index_at(progress: float, count: int) -> int:
    """Which of so many equal intervals the progress lies in."""
    return min(int(progress * count), count - 1)

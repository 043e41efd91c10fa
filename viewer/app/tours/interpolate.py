"""Values on their way from one to another."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.scene.camera import Camera


def value_at(values: list[Any], progress: float) -> Any:
    """Real numbers glide through the values, two whole numbers count from one to the other, and the rest take turns."""
    if glides(values):
        place = progress * (len(values) - 1)
        first = min(int(place), len(values) - 2)
        start, end, share = np.array(values[first]), np.array(values[first + 1]), place - first
        return np.clip(start * (1 - share) + end * share, np.minimum(start, end), np.maximum(start, end)).tolist()
    if len(values) == 2 and _kind(values) == "i":
        start, end = np.array(values)
        stops = int(np.abs(end - start).max())
        return (start + (end - start) * _turn(progress, stops + 1) // max(stops, 1)).tolist()
    return values[_turn(progress, len(values))]


def glides(values: list[Any]) -> bool:
    return _kind(values) == "f"


def smooth(progress: float) -> float:
    """Slow at both ends."""
    return progress * progress * (3 - 2 * progress)


def between(start: Camera, end: Camera, share: float) -> Camera:
    """Swings round the target the short way with the horizon level, and zooms at an even rate."""
    turn = (_angles(end) - _angles(start) + math.pi) % math.tau - math.pi
    yaw, pitch, roll = _angles(start) + share * turn
    right, up, forward = _level_axes(yaw, pitch)
    fov = start.fov + share * (end.fov - start.fov)
    extent = (start.distance * start.slope) ** (1 - share) * (end.distance * end.slope) ** share
    target = start.target + share * (end.target - start.target)
    eye = target - forward * extent / math.tan(math.radians(fov) / 2)
    return replace(end, eye=eye, target=target, up=up * math.cos(roll) + right * math.sin(roll), fov=fov)


def _angles(camera: Camera) -> Array:
    """Yaw, pitch and roll. Looking straight up or down, the top of the picture gives the yaw."""
    _, up, forward = camera.axes
    heading = forward if math.hypot(forward[0], forward[2]) > 1e-6 else -up * forward[1]
    yaw, pitch = math.atan2(heading[0], heading[2]), math.asin(np.clip(forward[1], -1, 1))
    level_right, level_up, _ = _level_axes(yaw, pitch)
    return np.array([yaw, pitch, math.atan2(up @ level_right, up @ level_up)])


def _level_axes(yaw: float, pitch: float) -> tuple[Array, Array, Array]:
    forward = np.array([math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)])
    right = np.array([-math.cos(yaw), 0, math.sin(yaw)])
    return right, np.cross(right, forward), forward


def _kind(values: list[Any]) -> str:
    """NumPy's letter for the values, if they have one shape."""
    try:
        return np.array(values).dtype.kind
    except ValueError:
        return "O"


def _turn(progress: float, count: int) -> int:
    return min(int(progress * count), count - 1)

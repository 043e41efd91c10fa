"""Generates studio.npz, the built-in lighting: a grey cove with a few soft boxes.

python assets/make_studio.py
"""

from pathlib import Path

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.rendering.lighting.ibl import WIDTH, directions, prefilter

#: Direction, half the width and height as tangents, and radiance.
SOFT_BOXES = [
    ((-0.55, 0.75, 0.65), (0.34, 0.26), (7.4, 7.0, 6.4)),  # key
    ((0.95, 0.25, 0.45), (0.13, 0.42), (1.7, 1.8, 2.0)),  # fill
    ((0.35, 0.55, -0.9), (0.5, 0.1), (5.0, 5.1, 5.4)),  # rim
    ((-0.9, 0.2, -0.5), (0.1, 0.4), (2.6, 2.6, 2.7)),
    ((0.15, 0.12, 1.0), (0.3, 0.16), (0.7, 0.7, 0.7)),  # by the camera, so that flat metal is not black
]


def ease(low: float, high: float, value: Array) -> Array:
    t = np.clip((value - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def panorama() -> Array:
    looks = directions(WIDTH)
    up = looks[..., 1:2]
    floor = (0.12 + 0.2 * ease(-0.9, -0.05, up)) * (1.02, 1.0, 0.97)
    walls = (0.16 + 0.34 * ease(0.0, 0.9, up)) * (0.97, 1.0, 1.05)
    radiance = floor + (walls - floor) * ease(-0.03, 0.03, up)
    for towards, (half_width, half_height), light in SOFT_BOXES:
        forward = unit(np.array(towards))
        right = unit(np.cross(forward, (0, 1, 0)))
        depth = np.maximum(looks @ forward, 1e-6)
        across, along = np.abs(looks @ right) / depth / half_width, np.abs(looks @ np.cross(right, forward)) / depth
        radiance += ease(1.15, 0.85, (across**6 + (along / half_height) ** 6) ** (1 / 6))[..., None] * light
    return radiance


if __name__ == "__main__":
    studio = prefilter(panorama())
    levels = {f"level{number}": level for number, level in enumerate(studio.levels)}
    np.savez_compressed(Path(__file__).with_name("studio.npz"), irradiance=studio.irradiance, **levels)

"""An environment's key light: the brightest part of its sky, which is the part that casts shadows."""

import math
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.rendering.lighting.ibl import Environment, directions, solid_angles

#: The key light is what stands out within this angle of the brightest direction.
CONE = math.radians(28)
#: The search uses a blurred level, so that a large soft box wins over a small glint.
SEARCHED_LEVEL = 2


class KeyLight(NamedTuple):
    direction: Array  # towards the light
    irradiance: Array  # RGB, on a surface that faces it, divided by pi


def find_key_light(environment: Environment) -> KeyLight:
    """An even sky gives one with no irradiance."""
    blurred = environment.levels[SEARCHED_LEVEL].astype(np.float32).sum(axis=2)
    sky = blurred[: len(blurred) // 2]
    row, column = np.unravel_index(sky.argmax(), sky.shape)
    brightest = directions(blurred.shape[1])[row, column]

    radiance = environment.levels[0].astype(np.float32)
    rays = directions(radiance.shape[1])
    cosines = rays @ brightest
    in_cone = cosines > math.cos(CONE)
    around_cone = ~in_cone & (cosines > math.cos(1.5 * CONE))
    excess = (radiance[in_cone] - np.median(radiance[around_cone], axis=0)).clip(0)
    power = excess * solid_angles(rays)[in_cone][:, None]
    direction = unit(power.sum(axis=1) @ rays[in_cone]) if power.any() else brightest
    return KeyLight(direction, power.sum(axis=0) / np.pi)

"""A file's lights as the shader's block."""

import math

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.scene.components import Light
from viewer.scene.pose import Pose

MAX_LIGHTS = 256  # what the smallest uniform block holds
#: A white surface under this much light shows as white.
FULL_ILLUMINANCE = math.pi

LIGHT = np.dtype([("position", "f4", 4), ("direction", "f4", 4), ("color", "f4", 4), ("cone", "f4", 4)])


def light_block(lights: list[Light], pose: Pose, eye: Array) -> Array:
    """The lights placed in the scene, measured from the eye, and dimmed together to a sensible exposure.

    Exporters disagree about units by a factor of hundreds, and no real camera is used at one fixed exposure either.
    """
    draw_list = pose.draw_list
    lights = [pose.changed.lights.get(number, light) for number, light in enumerate(lights)]
    placed = [(lights[light], node) for node, light in draw_list.lit_nodes if np.isfinite(pose.world[node]).all()]
    placed = sorted(placed, key=lambda pair: -pair[0].intensity)[:MAX_LIGHTS]
    block = np.zeros(len(placed), LIGHT)
    colors = np.zeros((len(placed), 3))
    middle = pose.box.mean(axis=0)
    typical_distance = float(np.linalg.norm(pose.box[1] - pose.box[0])) / 4 or 1.0
    illuminance = 0.0  # from all the lights, near the middle of the scene
    for row, (light, node) in enumerate(placed):
        position = pose.world[node, 3, :3]
        has_position = light.kind != "directional"
        block["position"][row] = *(position - eye).clip(-1e18, 1e18), has_position
        block["direction"][row] = *-unit(pose.world[node, 2, :3]), has_position / max(light.range, 1e-9)
        block["cone"][row, :2] = _cone(light)
        colors[row] = np.clip(light.color, 0, 1) * light.intensity
        distance = max(float(np.linalg.norm(position - middle)), typical_distance)
        # An animated light counts at its brightest, or the exposure would undo the animation.
        illuminance += max(light.brightness, light.peak) / (distance**2 if has_position else 1)
    block["color"][:, :3] = colors * FULL_ILLUMINANCE / max(illuminance, FULL_ILLUMINANCE)
    return block


def _cone(light: Light) -> tuple[float, float]:
    """The scale and offset that take the cosine from the light's axis to 1 at the inner angle and 0 at the outer."""
    if light.kind != "spot":
        return 0.0, 1.0
    scale = 1 / max(math.cos(light.inner_cone) - math.cos(light.outer_cone), 0.001)
    return scale, -math.cos(light.outer_cone) * scale

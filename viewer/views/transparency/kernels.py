"""The groups of kernels that order transparent triangles by a BSP."""

import numpy as np

from viewer.scene.animation import Channel, Clip
from viewer.scene.model import Scene
from viewer.views.kernels import FeatureKernels, sample_scene


def _transparent_animated_scene() -> Scene:
    scene = sample_scene()
    scene.materials[0].alpha_mode = "BLEND"
    scale = Channel(0, "scale", "STEP", np.zeros(1, np.float32), np.ones((1, 3)))
    scene.clips.append(Clip("", [scale]))
    return scene


# These ask for the BSP by name, because `auto` may judge that the sample is better sorted at each pixel.
BSP_ORDER_KERNELS = FeatureKernels("bsp-order", {"transparency": "bsp"}, _transparent_animated_scene)
QUANTISED_ORDER_KERNELS = FeatureKernels(
    "quantised-order", {"transparency": "bsp", "bsp_variant": "quantised"}, _transparent_animated_scene
)
MOVING_ORDER_KERNELS = FeatureKernels("moving-order", {"transparency": "bsp", "time": 0}, _transparent_animated_scene)

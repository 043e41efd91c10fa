"""Chooses how depth reaches the depth buffer. shaders/include/depth.glsl describes the three routes."""

from viewer.base.arrays import box_corners
from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device

#: Without clip control the rasteriser rounds depth to 24 bits. That is as good as a float for a scene that ends within
#: this many times the distance of the near plane, as it does when it is seen from outside.
FIXED_POINT_RANGE = 4.0


def depth_defines(device: Device, frame: Frame, samples: int) -> dict[str, int]:
    """The constants of depth.glsl, for a target with so many samples a pixel."""
    clip_control = device.gl.has_clip_control
    shader_depth = not clip_control and _needs_float_depth(frame)
    per_sample = shader_depth and samples > 1 and device.has_sample_control
    return {"CLIP_CONTROL": int(clip_control), "SHADER_DEPTH": int(shader_depth), "DEPTH_PER_SAMPLE": int(per_sample)}


def _needs_float_depth(frame: Frame) -> bool:
    camera = frame.camera
    if camera.orthographic:  # its depth is linear, so even steps suit it
        return False
    distances = (box_corners(frame.pose.box) - camera.eye) @ camera.axes[2]
    return bool(distances.max() > FIXED_POINT_RANGE * camera.near)

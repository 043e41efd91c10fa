"""The framebuffers for one size of picture. Those that only some scenes need are made on first use."""

from functools import cached_property

import moderngl

from viewer.base.errors import SettingError
from viewer.rendering.gpu.device import Device


class Target:
    """Linear light in half floats, and reversed float depth."""

    def __init__(self, device: Device, size: tuple[int, int], samples: int, light: moderngl.Texture | None = None):
        self.samples = samples
        self.light = light or device.context.texture(size, 4, dtype="f2", samples=samples if samples > 1 else 0)
        self.depth = device.gl.float_depth_texture(size, samples)
        self.framebuffer = device.context.framebuffer(self.light, self.depth)


class Targets:
    """The scene is drawn in linear light to `scene`, and tone-mapped from there to `screen`."""

    def __init__(self, device: Device, size: tuple[int, int], samples: int) -> None:
        if max(size) > (largest := device.context.info["GL_MAX_TEXTURE_SIZE"]):
            raise SettingError(f"this driver draws at most {largest} pixels on a side")
        self._device = device
        self.size = size
        self.samples = samples
        self.scene = Target(device, size, samples)
        self.picture = device.context.texture(size, 4)
        self.picture.filter = moderngl.NEAREST, moderngl.NEAREST
        self.screen = device.context.framebuffer(self.picture)

    @cached_property
    def spare_depth(self) -> Target:
        """The scene's light with a depth buffer of its own."""
        return Target(self._device, self.size, self.samples, self.scene.light)

    @cached_property
    def backdrop(self) -> moderngl.Framebuffer:
        """For a copy of the opaque picture, which refraction reads."""
        texture = self._device.context.texture(self.size, 4, dtype="f2")
        texture.repeat_x = texture.repeat_y = False
        return self._device.context.framebuffer(texture)

"""The GPU's copies of a scene's images. Each is held once, however many materials and samplers use it."""

from typing import NamedTuple

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.gpu.context import SRGB8_ALPHA8
from viewer.rendering.gpu.device import Device
from viewer.scene.material import Image, Sampler


class Binding(NamedTuple):
    """What one texture unit holds."""

    image: Image
    sampler: Sampler
    srgb: bool
    least_alpha: int | None = None  # for a coverage texture: texels with less become zero, and the rest opaque


class BoundTexture(NamedTuple):
    texture: moderngl.Texture
    sampler: int  # the name of an OpenGL sampler object

    def use(self, device: Device, unit: int) -> None:
        self.texture.use(unit)
        device.gl.bind_sampler(unit, self.sampler)


def has_mipmaps(sampler: Sampler) -> bool:
    return sampler.min_filter not in (moderngl.NEAREST, moderngl.LINEAR)


def lowest_alpha(device: Device, image: Image) -> int:
    return device.cached_resource(image, "lowest alpha", lambda: int(image.pixels[..., 3].min()))


def texture_for(device: Device, binding: Binding) -> BoundTexture:
    key = binding.srgb, binding.least_alpha
    texture = device.cached_resource(binding.image, key, lambda: _upload(device, binding))
    if has_mipmaps(binding.sampler):
        device.cached_resource(binding.image, (*key, "mipmaps"), texture.build_mipmaps)
    sampler = device.cached_resource(device, binding.sampler, lambda: _make_sampler(device, binding.sampler))
    return BoundTexture(texture, sampler)


def _upload(device: Device, binding: Binding) -> moderngl.Texture:
    # An image that is larger than the driver allows is thinned out to fit.
    step = -(-max(binding.image.size) // device.context.info["GL_MAX_TEXTURE_SIZE"])
    pixels = np.ascontiguousarray(binding.image.pixels[::step, ::step])
    if binding.least_alpha is not None:
        pixels = _alpha_tested(pixels, binding.least_alpha)
    internal_format = SRGB8_ALPHA8 if binding.srgb else 0
    return device.context.texture(pixels.shape[1::-1], 4, pixels, internal_format=internal_format)


def _alpha_tested(pixels: Array, least_alpha: int) -> Array:
    """The mipmaps of this hold the share of texels that pass the test, and their colour premultiplied by it."""
    opaque: Array = pixels.view("<u4") | np.uint32(0xFF000000)
    opaque *= pixels[..., 3:] >= least_alpha
    return opaque.view(np.uint8)


def _make_sampler(device: Device, wanted: Sampler) -> int:
    trilinear = wanted.mag_filter == moderngl.LINEAR and wanted.min_filter == moderngl.LINEAR_MIPMAP_LINEAR
    anisotropy = int(device.anisotropy) if trilinear else 1
    return device.gl.make_sampler((wanted.min_filter, wanted.mag_filter), (wanted.wrap_s, wanted.wrap_t), anisotropy)

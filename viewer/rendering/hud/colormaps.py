"""Colour scales, as sRGB from 0 to 1."""

import numpy as np

from viewer.base.arrays import Array

#: The usual red, green and blue of the x, y and z axes.
AXIS_COLORS = ("f0606a", "8ccf52", "5a9cf5")


def from_hex(code: str) -> Array:
    return np.frombuffer(bytes.fromhex(code.removeprefix("#")), np.uint8) / 255


def for_light_background(srgb: Array) -> Array:
    """The colours (..., 3) of overlay lines on a light background. It is the twin of the one in debug_draw.frag."""
    white = srgb.min(axis=-1, keepdims=True)
    chroma = srgb.max(axis=-1, keepdims=True) - white
    dark = (srgb - 0.85 * white) * 0.95
    hue = (srgb - white) / np.maximum(chroma, 1e-6)
    pure = hue * ((0.92, 0.72, 0.92) - hue[..., 1:2] * (0, 0, 0.35))
    return np.asarray(dark + (pure - dark) * np.clip((chroma - 0.12) / 0.18, 0, 1))


def _stops(codes: str) -> Array:
    return np.array([from_hex(code) for code in codes.split()])


#: Inferno, by van der Walt and Smith (CC0): its lightness rises evenly, so it reads in grey and to every eye.
HEAT = _stops("000004 160b39 420a68 6a176e 932667 bc3754 dd513a f37819 fca50a f6d746 fcffa4")
#: The same without its darkest part, for lines.
GLOW = _stops("6a3fb5 a93a8c dd513a f37819 fca50a f6d746 fcffa4")
#: Yellow at the root and blue at the leaves. Lightness falls all the way, so no reader has to tell red from green.
DEPTH = _stops("fff07a ffb454 ff7f86 cf6fe0 5b7cff")
#: Blue below zero and orange above.
DIVERGING = _stops("bfe3ff 3d8fe6 14161c e6701e ffe2a8")
#: For a node that has nothing to tell.
IDLE = from_hex("59606e")


def distinct(numbers: Array) -> Array:
    """A colour for each number, far from those of its neighbours."""
    hue, lightness = numbers * 0.6180339887 % 1, 0.52 + 0.26 * (numbers * 0.7548776662 % 1)
    return np.clip(lightness[..., None] + 0.3 * np.cos(2 * np.pi * (hue[..., None] - (0, 1 / 3, 2 / 3))), 0, 1)


def as_rgba(srgb: Array) -> Array:
    """Opaque bytes."""
    rgba = np.full((*srgb.shape[:-1], 4), 255, np.uint8)
    rgba[..., :3] = np.rint(255 * srgb)
    return rgba


def sample(stops: Array, positions: Array) -> Array:
    """The colours at positions from 0 to 1."""
    places = np.linspace(0, 1, len(stops))
    return np.stack([np.interp(positions, places, channel) for channel in stops.T], axis=-1)

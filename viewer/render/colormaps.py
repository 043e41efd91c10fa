"""Colour scales, as sRGB from 0 to 1."""

import numpy as np

from viewer.base.arrays import Array


def from_hex(code: str) -> Array:
    return np.frombuffer(bytes.fromhex(code.removeprefix("#")), np.uint8) / 255


def to_linear(srgb: Array) -> Array:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def _stops(codes: str) -> Array:
    return np.array([from_hex(code) for code in codes.split()])


#: Inferno, by van der Walt and Smith (CC0): its lightness rises evenly, so it reads in grey and to every eye.
HEAT = _stops("000004 160b39 420a68 6a176e 932667 bc3754 dd513a f37819 fca50a f6d746 fcffa4")
#: Warm at the root and cool at the leaves, all bright enough to stand out as thin lines.
DEPTH = _stops("ff5c7a ff9f43 f5e050 5fe08a 38cfe8 6d8dff c58bff")


def sample(stops: Array, positions: Array) -> Array:
    """The colours at positions from 0 to 1."""
    places = np.linspace(0, 1, len(stops))
    return np.stack([np.interp(positions, places, channel) for channel in stops.T], axis=-1)

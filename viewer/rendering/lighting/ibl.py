"""Image-based lighting: a panorama prefiltered for each roughness, and its irradiance for diffuse surfaces.

After Karis, "Real Shading in Unreal Engine 4" (2013), and Ramamoorthi and Hanrahan, "An Efficient Representation for
Irradiance Environment Maps" (2001).
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.base.files import resource

WIDTH = 512
LEVELS = 6  # from roughness 0 to 1, each half the size of the last
MIN_CONVOLVED_WIDTH = 64
MAX_DETAIL_WIDTH = 4096


@dataclass(frozen=True, eq=False)
class Environment:
    """The middle of a panorama looks down -Z, and its top row straight up."""

    levels: list[Array]  # (height, width, 3) float16
    irradiance: Array  # (9, 3): the weights of `_quadratic`, already divided by pi
    detail: Array | None = None  # a larger copy of the first level, for a sharp background


@cache
def studio() -> Environment:
    """The built-in one, as assets/make_studio.py left it."""
    with np.load(resource("assets", "studio.npz")) as stored:
        return Environment([stored[f"level{n}"] for n in range(LEVELS)], stored["irradiance"])


def directions(width: int) -> Array:
    """Where each pixel of a panorama looks, (width / 2, width, 3)."""
    down = (np.arange(width // 2)[:, None] + 0.5) * (2 * np.pi / width)
    around = (np.arange(width) + 0.5) * (2 * np.pi / width) - np.pi
    return np.stack(
        np.broadcast_arrays(np.sin(down) * np.sin(around), np.cos(down), -np.sin(down) * np.cos(around)), -1
    )


def prefilter(panorama: Array) -> Environment:
    """From linear radiance of any size, (height, width, 3)."""
    radiance = np.nan_to_num(panorama, posinf=0).clip(0, 1e30)
    sharp = _resized(radiance, WIDTH)
    levels = [sharp]
    for level in range(1, LEVELS):
        progress.report(level / LEVELS)
        source = _resized(sharp, max(WIDTH >> level, MIN_CONVOLVED_WIDTH))
        levels.append(_resized(_blurred(source, level / (LEVELS - 1)), WIDTH >> level))
    detail_width = min(panorama.shape[1], MAX_DETAIL_WIDTH)
    detail = _half_floats(_resized(radiance, detail_width)) if detail_width > WIDTH else None
    return Environment([_half_floats(level) for level in levels], _irradiance(_resized(sharp, 64)), detail)


def turning(degrees: float) -> Array:
    """The matrix for row vectors that turns an environment anticlockwise, as seen from above."""
    cosine = np.cos(np.radians(degrees))
    sine = np.sin(np.radians(degrees))
    return np.array([[cosine, 0, -sine], [0, 1, 0], [sine, 0, cosine]])


def turned_irradiance(environment: Environment, degrees: float) -> Array:
    """The weights for a turned environment. A turned quadratic is again a quadratic, so the fit is exact."""
    if degrees == 0:
        return environment.irradiance
    normals = directions(8).reshape(-1, 3)
    values = _quadratic(normals) @ environment.irradiance
    return np.asarray(np.linalg.lstsq(_quadratic(normals @ turning(degrees)), values)[0])


def irradiance_on(environment: Environment, normal: Array) -> Array:
    """RGB, divided by pi."""
    return np.asarray(_quadratic(normal[None])[0] @ environment.irradiance)


def _half_floats(radiance: Array) -> Array:
    return radiance.clip(0, 6e4).astype(np.float16)


def _resized(panorama: Array, width: int) -> Array:
    from PIL import Image

    planes = (Image.fromarray(np.ascontiguousarray(plane, np.float32)) for plane in np.moveaxis(panorama, 2, 0))
    return np.stack([np.asarray(plane.resize((width, width // 2), Image.Resampling.BOX)) for plane in planes], axis=2)


def solid_angles(rays: Array) -> Array:
    weights = np.hypot(rays[..., 0], rays[..., 2])
    return np.asarray(weights * (4 * np.pi / weights.sum()))


def _blurred(panorama: Array, roughness: float) -> Array:
    """Convolved with the GGX lobe. Along a row the lobe only shifts, so each pair of rows is one Fourier product."""
    rays = directions(panorama.shape[1])
    cosine = np.einsum("ok,iwk->oiw", rays[:, 0], rays)
    lobe = cosine.clip(0) * solid_angles(rays) / ((1 + cosine) / 2 * (roughness**4 - 1) + 1) ** 2
    lobe /= lobe.sum(axis=(1, 2), keepdims=True)
    spectrum = np.einsum("oif,ifc->ofc", np.fft.rfft(lobe).real, np.fft.rfft(panorama, axis=1))
    return np.fft.irfft(spectrum, axis=1)


def _quadratic(rays: Array) -> Array:
    """The terms of `irradiance` in lighting.glsl. They span the first three bands of spherical harmonics."""
    x, y, z = rays.T
    return np.stack([np.ones_like(x), x, y, z, x * y, y * z, z * x, x * x, y * y], axis=1)


def _irradiance(panorama: Array) -> Array:
    """The quadratic that fits the exact irradiance best, by least squares over the sphere."""
    rays = directions(panorama.shape[1])
    normals = directions(32)
    arriving = (panorama * solid_angles(rays)[..., None]).reshape(-1, 3)
    exact = (normals.reshape(-1, 3) @ rays.reshape(-1, 3).T).clip(0) @ arriving / np.pi
    weights = np.sqrt(solid_angles(normals)).reshape(-1, 1)
    return np.asarray(np.linalg.lstsq(_quadratic(normals.reshape(-1, 3)) * weights, exact * weights)[0])

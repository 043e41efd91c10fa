"""The visible spectrum at a few wavelengths, for the shader that sums thin-film interference over them."""

import numpy as np

from viewer.base.arrays import Array

WAVELENGTHS = np.linspace(410, 690, 15)  # in nanometres

#: The CIE 1931 colour matching functions as sums of lopsided Gaussians, from Wyman, Sloan and Shirley, "Simple Analytic
#: Approximations to the CIE XYZ Color Matching Functions" (2013). A lobe has a height, a peak and two widths.
_LOBES = (
    ((1.056, 599.8, 37.9, 31.0), (0.362, 442.0, 16.0, 26.7), (-0.065, 501.1, 20.4, 26.2)),
    ((0.821, 568.8, 46.9, 40.5), (0.286, 530.9, 16.3, 31.1)),
    ((1.217, 437.0, 11.8, 36.0), (0.681, 459.0, 26.0, 13.8)),
)
_XYZ_TO_RGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])


def rgb_weights(wavelengths: Array) -> Array:
    """What each wavelength adds to linear sRGB, scaled so that a flat spectrum comes out white."""
    xyz = np.zeros((3, len(wavelengths)))
    for channel, lobes in enumerate(_LOBES):
        for height, peak, width_below, width_above in lobes:
            width = np.where(wavelengths < peak, width_below, width_above)
            xyz[channel] += height * np.exp(-0.5 * ((wavelengths - peak) / width) ** 2)
    rgb = (_XYZ_TO_RGB @ xyz).T
    return np.asarray(rgb / rgb.sum(axis=0))


def spectrum_define() -> str:
    """The body of iridescence.glsl's EACH_WAVELENGTH macro."""
    rows = zip(WAVELENGTHS, rgb_weights(WAVELENGTHS), strict=True)
    return " ".join(
        f"DO({length:.1f}, vec3({red:.6f}, {green:.6f}, {blue:.6f}))" for length, (red, green, blue) in rows
    )

"""Iridescence, anisotropy, diffuse transmission and dispersion, against their formulas worked out in float64."""

import numpy as np
import OpenEXR
import pytest
from numpy.testing import assert_allclose
from support.models import FACING, linear

from viewer.rendering.lighting.spectrum import rgb_weights

TANGENTS = [[1, 0, 0, 1]] * 4
MATTE = {"KHR_materials_specular": {"specularFactor": 0}}


def sky(tmp_path, radiance):
    path = tmp_path / f"sky{radiance}.exr"
    OpenEXR.File({}, {"RGB": np.full((2, 4, 3), radiance, "f4")}).write(str(path))
    return path


def add_light(model, light, **node):
    model.json["extensions"] = {"KHR_lights_punctual": {"lights": [light]}}
    model.node(extensions={"KHR_lights_punctual": {"light": 0}}, **node)


def film_reflectance(film_ior, base_ior, thickness):
    """Head on, by the characteristic matrix of the film (Born and Wolf), at every nanometre."""
    wavelengths = np.arange(380.0, 780.0)
    phase = 2 * np.pi * film_ior * thickness / wavelengths
    electric = np.cos(phase) + 1j * np.sin(phase) * base_ior / film_ior
    magnetic = 1j * film_ior * np.sin(phase) + np.cos(phase) * base_ior
    return (np.abs((electric - magnetic) / (electric + magnetic)) ** 2 @ rgb_weights(wavelengths)).clip(0, 1)


def test_the_spectrum_has_its_colours_in_the_right_places():
    assert rgb_weights(np.array([450.0, 540.0, 620.0])).argmax(axis=1).tolist() == [2, 1, 0]


@pytest.mark.parametrize("thickness", [100, 250, 400, 700])
@pytest.mark.parametrize("film_ior", [1.3, 2.0])
def test_a_film_reflects_the_colour_of_its_interference(model, tmp_path, thickness, film_ior):
    film = {"iridescenceFactor": 1, "iridescenceIor": film_ior, "iridescenceThicknessMaximum": thickness}
    model.square(model.material((0, 0, 0), {"roughnessFactor": 0}, KHR_materials_iridescence=film))
    seen = linear(model.middle(environment=sky(tmp_path, 1), exposure=1)) / 2
    assert_allclose(seen, film_reflectance(film_ior, 1.5, thickness), atol=0.008)


def test_a_films_textures_give_its_strength_in_red_and_its_thickness_in_green(model, tmp_path):
    film = {"iridescenceFactor": 1, "iridescenceIor": 2, "iridescenceThicknessMinimum": 200}
    film["iridescenceTexture"] = model.texture([[[255, 0, 0], [0, 255, 255]]])
    film["iridescenceThicknessTexture"] = model.texture([[[255, 51, 255]]])
    model.square(model.material((0, 0, 0), {"roughnessFactor": 0}, KHR_materials_iridescence=film))
    seen = linear(model.picture(environment=sky(tmp_path, 1), exposure=1)[8, [4, 12]]) / 2
    assert_allclose(seen, [film_reflectance(2, 1.5, 240), [0.04] * 3], atol=0.008)


@pytest.mark.parametrize(
    ("rotation", "texel", "angle", "strength"),
    [(0, None, 0, 0.7), (0.6, None, 0.6, 0.7), (0.3, [128, 255, 204], 0.3 + np.pi / 2, 0.7 * 0.8)],
)
@pytest.mark.parametrize("tangents", [{"TANGENT": TANGENTS}, {}], ids=["given", "derived"])
def test_an_anisotropic_highlight_follows_the_specification(
    model, tmp_path, rotation, texel, angle, strength, tangents
):
    brushed = {"anisotropyStrength": 0.7, "anisotropyRotation": rotation}
    if texel:
        brushed["anisotropyTexture"] = model.texture([[texel]])
    metal = {"metallicFactor": 1, "roughnessFactor": 0.5}
    model.square(model.material(pbr=metal, KHR_materials_anisotropy=brushed), NORMAL=FACING, **tangents)
    add_light(model, {"type": "point", "intensity": 1}, translation=[0, 0, 1])

    row, column = (np.mgrid[:16, :16] - 7.5) / 8
    to_light = np.dstack([-column, row, np.ones_like(row)])
    distance = np.linalg.norm(to_light, axis=2)
    to_light /= distance[..., None]
    half = to_light + (0, 0, 1)
    half /= np.linalg.norm(half, axis=2, keepdims=True)
    along, across = np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0]])
    alpha_across = 0.25
    alpha_along = alpha_across + (1 - alpha_across) * strength**2
    slopes = (half @ along / alpha_along) ** 2 + (half @ across / alpha_across) ** 2 + half[..., 2] ** 2
    distribution = 1 / (np.pi * alpha_along * alpha_across * slopes**2)
    cosine = to_light[..., 2]
    masking = np.sqrt((alpha_along * to_light @ along) ** 2 + (alpha_across * to_light @ across) ** 2 + cosine**2)
    expected = distribution * 0.5 / (cosine + masking) * cosine / distance**2
    assert_allclose(linear(model.picture(environment=sky(tmp_path, 0))[..., 0]), expected, atol=0.012)


@pytest.mark.parametrize(("turn", "expected"), [(0, [0.6, 0, 0]), (1, [0, 0.4, 0.2])], ids=["front", "back"])
def test_diffuse_transmission_moves_light_from_the_front_to_the_back(model, tmp_path, turn, expected):
    leaf = {"diffuseTransmissionFactor": 0.5, "diffuseTransmissionColorFactor": [0, 1, 0.5]}
    leaf["diffuseTransmissionTexture"] = model.texture([[[0, 0, 0, 204]]])
    model.square(model.material((1, 0, 0), KHR_materials_diffuse_transmission=leaf, **MATTE))
    add_light(model, {"type": "directional", "intensity": np.pi}, rotation=[0, turn, 0, 1 - turn])
    assert_allclose(linear(model.middle(environment=sky(tmp_path, 0))), expected, atol=0.01)
    assert_allclose(linear(model.middle(environment=sky(tmp_path, 1), lights=False)), [0.6, 0.4, 0.2], atol=0.01)


def test_dispersion_bends_blue_more_than_red_by_the_abbe_number(model, tmp_path):
    """A prism's face, turned by 45 degrees, in front of a white wall that ends at x = 0."""
    model.square(model.paint(1, 1, 1), {"translation": [-3, 0, -3], "scale": [3, 3, 3]})
    glass = {"KHR_materials_transmission": {"transmissionFactor": 1}, "KHR_materials_volume": {"thicknessFactor": 1}}
    material = model.material(pbr={"roughnessFactor": 0}, KHR_materials_dispersion={"dispersion": 12}, **glass | MATTE)
    model.square(material, {"rotation": [0, np.sin(np.pi / 8), 0, np.cos(np.pi / 8)]})
    seen = model.picture((400, 400), environment=sky(tmp_path, 0))[200, 80:330]
    edges = (80 + (seen > 128).sum(axis=0)) / 200 - 1
    iors = 1.5 + np.array([-1, 0, 1]) * 0.5 * 0.5 * 12 / 20
    assert_allclose(edges, np.sin(np.pi / 4 - np.arcsin(np.sin(np.pi / 4) / iors)), atol=0.008)

"""Shadows, ambient occlusion and the environment as a background, against geometry that is worked out by hand."""

import numpy as np
import pytest
from support.models import FACING, Model, linear

from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.jobs.scheduler import Jobs
from viewer.rendering.lighting import ibl
from viewer.rendering.lighting.key_light import find_key_light
from viewer.settings.view_state import ViewState

SIDE = 64
FACING_UP = [-(0.5**0.5), 0, 0, 0.5**0.5]
#: A parallel view straight down on the floor from -4 to 4, with -Z at the top.
FROM_ABOVE = {"eye": (0, 4, 0), "target": (0, 0, 0), "up": (0, 0, -1), "fov": 90, "size": (SIDE, SIDE)}
#: Where assets/make_studio.py puts the key light.
STUDIO_KEY = np.array([-0.55, 0.75, 0.65])


def level_square(model, material, half_width, centre):
    node = {"rotation": FACING_UP, "scale": [half_width] * 3, "translation": list(centre)}
    return model.square(material, node, NORMAL=FACING)


def matte(model, color=(0.5, 0.5, 0.5, 1), **fields):
    return model.material(color, KHR_materials_specular={"specularFactor": 0}, doubleSided=True, **fields)


def add_light(model, kind, intensity, **node):
    model.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": kind, "intensity": intensity}]}}
    model.node(extensions={"KHR_lights_punctual": {"light": 0}}, **node)


def at(picture, x, z):
    return picture[int((z + 4) / 8 * SIDE), int((x + 4) / 8 * SIDE)]


def light_of(model, **view):
    return linear(model.picture(**FROM_ABOVE | view))[..., 1]


def share_of_the_files_light(model):
    """At each pixel, how much of the file's light is left with shadows on. A black panorama leaves no other light."""
    black = write_panorama(model.folder / "black.hdr", np.zeros((2, 4, 3)))
    return light_of(model, environment=black, shadows=True) / np.maximum(light_of(model, environment=black), 1e-6)


def write_panorama(path, radiance):
    """Radiance from 0 to 2, in a Radiance file that is not compressed."""
    height, width, _ = radiance.shape
    texels = np.dstack([radiance * 128, np.full((height, width), 129)]).clip(0, 255).astype(np.uint8)
    texels[~radiance.any(axis=2)] = 0
    path.write_bytes(f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {height} +X {width}\n".encode() + texels.tobytes())
    return path


def floor_and_card(model, material):
    """Under a lamp that throws the card's shadow on to x from 0 to 4 and z from -2 to 2. The card hides x below 0.5."""
    level_square(model, matte(model), 4, (0, 0, 0))
    level_square(model, material, 1, (-0.5, 2, 0))
    add_light(model, "point", 100, translation=[-3, 4, 0])


def test_the_studios_key_light_is_found():
    key = find_key_light(ibl.studio())
    assert key.direction @ STUDIO_KEY / np.linalg.norm(STUDIO_KEY) > np.cos(np.radians(3))
    solid_angle = 4 * np.arcsin(np.sin(np.arctan(0.34)) * np.sin(np.arctan(0.26)))
    assert key.irradiance[1] == pytest.approx(7.0 * solid_angle / np.pi, rel=0.1)


def test_an_even_sky_casts_no_shadow():
    assert find_key_light(ibl.prefilter(np.ones((8, 16, 3)))).irradiance == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(("turn", "x_sign", "z_sign"), [(0, 1, -1), (90, -1, -1)])
def test_the_key_lights_shadow_falls_away_from_it(model, turn, x_sign, z_sign):
    level_square(model, matte(model), 4, (0, 0, 0))
    level_square(model, matte(model), 0.7, (0, 2.5, 0))
    share = light_of(model, shadows=True, environment_turn=turn) / light_of(model, environment_turn=turn)
    for x in (-1, 1):
        for z in (-1, 1):
            if (x, z) == (x_sign, z_sign):
                assert 0.4 < at(share, 2 * x, 2 * z) < 0.7
            else:
                assert at(share, 2 * x, 2 * z) == pytest.approx(1, abs=0.02)


def test_a_point_lights_shadow_is_the_casters_projection(model):
    floor_and_card(model, matte(model))
    share = share_of_the_files_light(model)
    z, x = (np.mgrid[:SIDE, :SIDE] + 0.5) * 8 / SIDE - 4
    assert share[(x > 0.7) & (x < 3.7) & (abs(z) < 1.8)].max() < 0.02
    assert share[(x < -0.2) | (abs(z) > 2.2)].min() > 0.97


def test_a_directional_lights_shadow_is_the_casters_projection(model):
    level_square(model, matte(model), 4, (0, 0, 0))
    level_square(model, matte(model), 1, (0, 2, 2))
    add_light(model, "directional", 3, rotation=[-np.sin(np.pi / 8), 0, 0, np.cos(np.pi / 8)])
    share = share_of_the_files_light(model)
    z, x = (np.mgrid[:SIDE, :SIDE] + 0.5) * 8 / SIDE - 4
    assert share[(abs(x) < 0.8) & (abs(z) < 0.8)].max() < 0.02
    assert share[(abs(x) > 1.2) | (abs(z) > 1.2)].min() > 0.97


def test_a_mask_casts_a_cut_out_shadow(model):
    far_half_only = model.texture([[[255, 255, 255, 255]], [[255, 255, 255, 0]]])
    floor_and_card(model, matte(model, pbr={"baseColorTexture": far_half_only}, alphaMode="MASK"))
    share = share_of_the_files_light(model)
    assert at(share, 2, -1) < 0.02
    assert at(share, 2, 1) > 0.97


@pytest.mark.parametrize(
    ("fields", "passing"),
    [
        ({"color": (1, 1, 1, 0.3), "alphaMode": "BLEND"}, 0.7),
        ({"color": (1, 1, 1, 1), "alphaMode": "BLEND"}, 0.0),
        ({"color": (1, 1, 1, 1), "KHR_materials_transmission": {"transmissionFactor": 1}}, 0.9),
        ({"emissiveFactor": [1, 1, 1]}, 1.0),
    ],
)
def test_what_a_surface_lets_through(model, fields, passing):
    floor_and_card(model, matte(model, **fields))
    assert at(share_of_the_files_light(model), 2, 0) == pytest.approx(passing, abs=0.04)


def test_the_ground_is_darkened_under_and_behind_a_thing_and_not_from_below(model):
    level_square(model, matte(model), 0.05, (0, 0, 0))
    level_square(model, matte(model), 0.7, (0, 2.5, 0))
    level_square(model, matte(model), 0.5, (-1.5, 0.02, 0.5))
    ground = light_of(model, shadows=True, background="ffffff")
    assert at(ground, 1.8, -2.1) < 0.7
    assert at(ground, -2.1, 0.5) < 0.9 < at(ground, 2.1, 0.5)
    assert at(ground, 3, 3) == 1
    below = {"eye": (0, -4, 0), "background": "ffffff"}
    assert at(light_of(model, shadows=True, **below), 2, 2) == at(light_of(model, shadows=True, **below), -2, 2) == 1


@pytest.mark.parametrize("orthographic", [True, False])
def test_ambient_occlusion_darkens_a_corner_and_leaves_open_faces_alone(model, orthographic):
    level_square(model, matte(model), 4, (0, 0, 0))
    model.square(matte(model), {"scale": [4, 4, 4], "translation": [0, 4, 0]}, NORMAL=FACING)
    view = {"eye": (0, 3, 3), "target": (0, 0, 0), "up": (0, 1, 0), "fov": 60, "orthographic": orthographic}
    share = (light_of(model, ambient_occlusion=True, **view) / light_of(model, **view).clip(1e-6))[:, SIDE // 2]
    assert 0.3 < share[SIDE // 2] < 0.75  # a wall hides half of the sky from its foot
    assert share[[2, -3]] == pytest.approx(1, abs=0.02)


def test_drafts_have_no_shadows_and_an_orbit_draws_no_maps(model):
    floor_and_card(model, matte(model))
    document = Document(model.load(), Jobs(wait=True))
    plain = ViewState().edit(eye=(0, 9, 9), target=(0, 0, 0))
    shadowed = plain.edit(shadows=True)
    with headless_renderer() as renderer:

        def draw(state, anti_aliased):
            pixels = renderer.draw(document.view(state, (32, 32)).frame, anti_aliased).pixels()
            return pixels, renderer.device.draw_calls

        pixels, calls = draw(plain, False)
        draft, draft_calls = draw(shadowed.edit(ambient_occlusion=True), False)
        assert np.array_equal(draft, pixels)
        assert draft_calls == calls
        assert draw(shadowed, True)[1] > calls
        assert draw(shadowed.edit(eye=(1, 9, 9)), True)[1] == calls


def test_shadows_follow_the_animation(model):
    level_square(model, matte(model), 4, (0, 0, 0))
    card = level_square(model, matte(model), 0.7, (0, 2.5, 0))
    model.animate(card, "translation", [0, 1], [[0, 2.5, 0], [0, 2.5, 3]])
    scene = model.load()
    document = Document(scene, Jobs(wait=True))
    view = {name: value for name, value in FROM_ABOVE.items() if name != "size"}
    state = ViewState().edit(**view, orthographic=True, shadows=True, samples=1)
    with headless_renderer() as renderer:
        early, late = (renderer.draw(document.view(state.edit(time=t), (SIDE, SIDE)).frame).pixels() for t in (0, 1))
    assert at(early, 1.8, -2.1)[1] < at(late, 1.8, -2.1)[1]
    assert at(early, 1.8, 0.9)[1] > at(late, 1.8, 0.9)[1]


def test_the_ground_stays_behind_when_a_thing_jumps(model):
    card = level_square(model, matte(model), 1, (0, 0, 0))
    model.animate(card, "translation", [0, 1], [[0, 0, 0], [0, 2, 0]])
    assert at(light_of(model, shadows=True, background="ffffff", time=0), 1.5, -1.7) > 0.95
    assert at(light_of(model, shadows=True, background="ffffff", time=1), 1.5, -1.7) < 0.8


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e6, 0), (1, 6e6)])
def test_the_picture_does_not_depend_on_the_scenes_scale_or_place(tmp_path, scale, offset):
    def draw(scale, offset):
        model = Model(tmp_path)
        level_square(model, matte(model), 4 * scale, (offset, 0, 0))
        level_square(model, matte(model), scale, (offset, scale, 0))
        view = {"eye": (offset, 6 * scale, 9 * scale), "target": (offset, 0, 0), "fov": 50, "orthographic": False}
        return model.picture((SIDE, SIDE), shadows=True, ambient_occlusion=True, background="ffffff", **view)

    assert np.abs(draw(scale, offset) - draw(1, 0)).mean() < 0.5


def test_an_empty_scene_shows_only_its_background(model):
    model.node()
    assert (model.picture(shadows=True, ambient_occlusion=True, background="808080") == 128).all()


def test_a_picture_with_alpha_keeps_the_grounds_shadow_and_leaves_out_the_environment(model):
    level_square(model, matte(model), 0.05, (0, 0, 0))
    level_square(model, matte(model), 0.7, (0, 2.5, 0))
    picture = model.picture(**FROM_ABOVE, shadows=True, show_environment=True, alpha=True)
    assert at(picture, 1.8, -2.1)[:3].max() == 0
    assert 30 < at(picture, 1.8, -2.1)[3] < 128
    assert at(picture, 3, 3)[3] == 0


def test_a_sharp_background_shows_more_detail_than_the_lighting_keeps(model):
    radiance = np.zeros((1024, 2048, 3))
    radiance[:, 0::4] = radiance[:, 1::4] = 1.0  # stripes that average to grey in 512 columns
    model.node()
    view = {"environment": write_panorama(model.folder / "stripes.hdr", radiance), "show_environment": True, "fov": 3}
    assert np.ptp(linear(model.picture((SIDE, SIDE), **view, environment_blur=0))) > 0.5
    assert np.ptp(linear(model.picture((SIDE, SIDE), **view, environment_blur=0.2))) < 0.02


def test_turning_the_environment_turns_the_background_and_the_light_alike(model):
    radiance = np.zeros((2, 4, 3))
    radiance[:, :2, 0] = 0.5  # red towards -X
    radiance[:, 2:, 2] = 0.5  # blue towards +X
    view = {"environment": write_panorama(model.folder / "sky.hdr", radiance), "show_environment": True}
    model.square(matte(model, (1, 1, 1, 1)), {"scale": [0.4] * 3}, NORMAL=FACING)
    unturned = linear(model.picture(**view, environment_blur=0))
    assert unturned[8, 0] == pytest.approx([0.5, 0, 0], abs=0.02)
    assert unturned[8, 15] == pytest.approx([0, 0, 0.5], abs=0.02)

    # A quarter turn anticlockwise takes +X to -Z, which is behind the square. The square then faces the red half.
    turned = linear(model.picture(**view, environment_blur=0, environment_turn=90))
    assert turned[8, 0] == pytest.approx([0, 0, 0.5], abs=0.02)
    assert turned[8, 8] == pytest.approx([0.5, 0, 0], abs=0.04)

    blurred = linear(model.picture(**view, environment_blur=1))
    assert 0.02 < blurred[8, 0, 2] < blurred[8, 0, 0]

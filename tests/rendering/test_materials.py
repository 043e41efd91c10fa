"""Materials and lights, by their pixels. Under an even white sky, a surface's brightness is its albedo."""

import numpy as np
import OpenEXR
import pytest
from numpy.testing import assert_allclose
from support import truth
from support.models import FACING, SQUARE, SQUARE_FACES, SQUARE_UVS, Model, linear, srgb

import viewer
from viewer.app.output.headless import headless_renderer

SMOOTH = {"roughnessFactor": 0}
MATTE = {"KHR_materials_specular": {"specularFactor": 0}}
CLEAR = {"KHR_materials_transmission": {"transmissionFactor": 1}}


def write_exr(path, radiance):
    OpenEXR.File({}, {"RGB": np.array(radiance, "f4")}).write(str(path))
    return path


@pytest.fixture
def white(tmp_path):
    return write_exr(tmp_path / "white.exr", np.ones((2, 4, 3)))


@pytest.fixture
def dark(tmp_path):
    return write_exr(tmp_path / "dark.exr", np.zeros((2, 4, 3)))


def light_of(model, sky, **view):
    return linear(model.middle(environment=sky, **view))


def test_base_colour_is_factor_times_srgb_texture_times_vertex_colour(model):
    material = model.material((0.5, 1, 1), {"baseColorTexture": model.texture([[[255, 128, 255]]])}, unlit=True)
    model.square(material, COLOR_0=model.accessor([[255, 255, 51, 255]] * 4, "uint8", normalized=True))
    assert_allclose(model.middle(), [srgb(0.5), 128, srgb(0.2)], atol=1)
    assert model.middle(tonemap="neutral", exposure=3) == model.middle()


@pytest.mark.parametrize(("mode", "seen"), [("OPAQUE", [1, 1]), ("MASK", [0, 1]), ("BLEND", [0.2, 0.6])])
def test_alpha_modes(model, mode, seen):
    texture = model.texture([[[255, 255, 255, 51], [255, 255, 255, 153]]])
    model.square(model.material(pbr={"baseColorTexture": texture}, unlit=True, alphaMode=mode, alphaCutoff=0.3))
    assert_allclose(model.picture()[8, [4, 12], 0], srgb(seen), atol=1)


@pytest.mark.parametrize(
    ("wrap", "seen"), [(10497, [0, 255, 0, 255]), (33071, [0, 255, 255, 255]), (33648, [0, 255, 255, 0])]
)
def test_wrapping(model, wrap, seen):
    texture = model.texture([[0, 255]], wrapS=wrap)
    model.square(model.material(pbr={"baseColorTexture": texture}, unlit=True), TEXCOORD_0=SQUARE_UVS * 2)
    assert model.picture()[8, 2::4, 0].tolist() == seen


def test_mipmaps_average_in_linear_light(model):
    checks = model.texture(np.indices((256, 256)).sum(axis=0) % 2 * 255, minFilter=9987)
    model.square(model.material(pbr={"baseColorTexture": checks}, unlit=True))
    assert_allclose(model.picture(), srgb(0.5), atol=2)


def test_metal_and_roughness_come_from_blue_and_green(model):
    texture = model.texture([[[0, 200, 100]]])
    model.square(
        model.material(
            (0.2, 0.4, 0.6), {"metallicFactor": 1, "roughnessFactor": 0.5, "metallicRoughnessTexture": texture}
        )
    )
    assert_allclose([model.middle(channel=name)[0] for name in ("metal", "roughness")], [100, 100], atol=1)
    assert_allclose(model.middle(channel="base"), srgb([0.2, 0.4, 0.6]), atol=1)
    assert_allclose(model.picture(channel="uv")[3, 11], [255 * 11.5 / 16, 255 * 3.5 / 16, 0], atol=1)


@pytest.mark.parametrize("metallic", [0, 1])
@pytest.mark.parametrize("roughness", [0, 0.5, 1])
def test_white_materials_neither_make_nor_lose_light(model, white, metallic, roughness):
    points = truth.sphere().reshape(-1, 3)
    material = model.material(pbr={"metallicFactor": metallic, "roughnessFactor": roughness})
    model.node(mesh=model.mesh(points, material=material, NORMAL=points))
    assert_allclose(linear(model.picture(environment=white, exposure=-1)[3:13, 3:13]), 0.5, atol=0.02)


def test_emission_and_occlusion(model, white):
    glow = {"emissiveFactor": [0.1, 0, 0], "emissiveTexture": model.texture([[188]])}
    shade = model.texture([[[51, 255, 255]]]) | {"strength": 0.5}
    model.square(
        model.material(
            (0, 1, 0), occlusionTexture=shade, KHR_materials_emissive_strength={"emissiveStrength": 6}, **glow | MATTE
        )
    )
    assert_allclose(light_of(model, white), [0.3, 0.6, 0], atol=0.01)


def test_short_of_texture_units_occlusion_is_kept_before_emission(model, white, monkeypatch):
    textures = {"emissiveTexture": model.texture([[0]]), "occlusionTexture": model.texture([[51]])}
    model.square(model.material((0, 1, 0), emissiveFactor=[0.3, 0, 0], **textures | MATTE))
    with headless_renderer() as renderer:
        monkeypatch.setattr(renderer.device, "material_units", 1)
    assert_allclose(light_of(model, white), [0.3, 0.2, 0], atol=0.01)


@pytest.mark.parametrize(
    ("extensions", "reflected"),
    [
        ({}, [0.04] * 3),
        ({"KHR_materials_ior": {"ior": 3}}, [0.25] * 3),
        ({"KHR_materials_specular": {"specularFactor": 0.5, "specularColorFactor": [10, 2, 100]}}, [0.2, 0.04, 0.5]),
        (MATTE | {"KHR_materials_clearcoat": {"clearcoatFactor": 1}}, [0.04] * 3),
        (
            {"KHR_materials_pbrSpecularGlossiness": {"diffuseFactor": [0, 0, 0, 1], "specularFactor": [0.8, 0.4, 0.1]}},
            [0.8, 0.4, 0.1],
        ),
    ],
)
def test_reflectance_head_on(model, white, extensions, reflected):
    model.square(model.material((0, 0, 0), SMOOTH, **extensions))
    assert_allclose(light_of(model, white), reflected, atol=0.008)


@pytest.mark.parametrize(
    ("extension", "name", "texel", "factor", "others"),
    [
        ("specular", "specular", [9, 9, 9, 102], 0.4, {"specularColorFactor": [9, 9, 9]}),
        ("specular", "specularColor", [170, 0, 255, 9], [0.402, 0, 1], {}),
        ("clearcoat", "clearcoat", [102, 9, 9, 9], 0.4, {}),
        ("clearcoat", "clearcoatRoughness", [9, 102, 9, 9], 0.4, {"clearcoatFactor": 1}),
        ("sheen", "sheenColor", [170, 0, 255, 9], [0.402, 0, 1], {"sheenRoughnessFactor": 0.8}),
        ("sheen", "sheenRoughness", [9, 9, 9, 102], 0.4, {"sheenColorFactor": [1, 1, 1]}),
        ("transmission", "transmission", [102, 9, 9, 9], 0.4, {}),
        ("volume", "thickness", [9, 102, 9, 9], 0.4, {"attenuationDistance": 1, "attenuationColor": [1, 0.2, 0.2]}),
    ],
)
def test_each_extension_texture_scales_its_factor_by_the_right_channel(
    tmp_path, extension, name, texel, factor, others
):
    def drawn(value, textured):
        model, points = Model(tmp_path), truth.sphere().reshape(-1, 3)
        fields = others | {f"{name}Factor": value} | ({f"{name}Texture": model.texture([[texel]])} if textured else {})
        extensions = (CLEAR if extension == "volume" else {}) | {f"KHR_materials_{extension}": fields}
        model.node(mesh=model.mesh(points, NORMAL=points, material=model.material([0.1] * 3, SMOOTH, **extensions)))
        return model.picture((32, 32), background="ffffff")

    whole = np.ones_like(factor).tolist()
    assert_allclose(drawn(whole, textured=True), drawn(factor, textured=False), atol=2)
    assert np.abs(drawn(whole, textured=False) - drawn(factor, textured=False)).max() > 10


def test_sheen_gathers_at_the_rim(model, white):
    points, sheen = truth.sphere().reshape(-1, 3), {"sheenColorFactor": [1, 0, 0], "sheenRoughnessFactor": 0.5}
    model.node(
        mesh=model.mesh(points, NORMAL=points, material=model.material((0, 0, 0), KHR_materials_sheen=sheen, **MATTE))
    )
    seen = linear(model.picture((64, 64), environment=white))
    assert seen[32, 1, 0] > 3 * seen[32, 32, 0] > 0
    assert not seen[..., 1:].any()


@pytest.mark.parametrize("tangents", [False, True])
@pytest.mark.parametrize("flip", [(1, 1), (-1, 1), (1, -1)], ids=["plain", "mirrored u", "mirrored v"])
@pytest.mark.parametrize("mirrored_node", [1, -1])
def test_normal_maps(model, tangents, flip, mirrored_node):
    tilt = np.array([0.48, 0.6, 0.64])
    material = model.material(normalTexture=model.texture([[np.rint((tilt + 1) * 127.5)]]), doubleSided=True)
    given = {"TANGENT": [[flip[0], 0, 0, flip[0] * flip[1]]] * 4} if tangents else {}
    model.square(material, {"scale": [mirrored_node, 1, 1]}, NORMAL=FACING, TEXCOORD_0=SQUARE_UVS * flip, **given)
    expected = tilt * (flip[0] * mirrored_node, flip[1], 1)
    assert_allclose(model.middle(channel="normals"), (1 + expected) * 127.5, atol=2)
    assert_allclose(model.middle(channel="normals", eye=(0, 0, -1)), (1 - expected) * 127.5, atol=2)


@pytest.mark.parametrize("given", [{}, {"NORMAL": 0 * FACING}, {"NORMAL": [[0.6, 0, 0.8]] * 4}])
def test_normals_are_flat_unless_given_and_survive_uneven_scale(model, given):
    slope = [[-1, -1, 0.75], [1, -1, -0.75], [1, 1, -0.75], [-1, 1, 0.75]]
    model.node(mesh=model.mesh(slope, [0, 1, 2, 0, 2, 3], **given), scale=[1, 1, 4 / 3])
    assert_allclose(model.middle(channel="normals"), [218, 128, 218], atol=1)


def lit_square(model, light, **node):
    model.square(model.material(**MATTE))
    model.json["extensions"] = {"KHR_lights_punctual": {"lights": [light]}}
    model.node(extensions={"KHR_lights_punctual": {"light": 0}}, **node)


def test_a_directional_light_follows_lamberts_law(model, dark):
    lit_square(model, {"type": "directional", "intensity": 2, "color": [1, 0.5, 0]}, rotation=[0.5, 0, 0, 0.75**0.5])
    assert_allclose(light_of(model, dark), np.array([1, 0.5, 0]) / np.pi, atol=0.005)
    assert not light_of(model, dark, lights=False).any()


@pytest.mark.parametrize("light", [{"type": "point"}, {"type": "point", "range": 1.5}, {"type": "spot"}])
def test_point_and_spot_lights_fall_off_as_specified(model, dark, light):
    lit_square(model, light | {"intensity": 2}, translation=[0, 0, 1])
    distance = np.sqrt(1 + ((np.mgrid[:16, :16] - 7.5) ** 2).sum(axis=0) / 64)
    expected = 2 / np.pi / distance**3 * np.clip(1 - (distance / light.get("range", np.inf)) ** 4, 0, 1)
    if light["type"] == "spot":
        expected *= np.clip((1 / distance - 0.5**0.5) / (1 - 0.5**0.5), 0, 1) ** 2
    assert_allclose(linear(model.picture(environment=dark)[..., 0]), expected, atol=0.006)


def test_lights_in_thousands_of_candela_do_not_white_out_the_picture(model, dark):
    lit_square(model, {"type": "point", "intensity": 50_000}, translation=[0, 0, 1])
    seen = model.picture(environment=dark)
    assert seen[0, 0, 0] < 160 < 240 < seen[8, 8, 0]


@pytest.mark.parametrize("order", ["bsp", "peel"])
@pytest.mark.parametrize("roughness", [0, 0.5])
def test_transmissive_panes_tint_and_show_through_each_other(model, dark, order, roughness):
    for z, color in ((0.6, (1, 0.5, 0.5)), (0.2, (0.8, 1, 0.5))):
        model.square(model.material(color, {"roughnessFactor": roughness}, **CLEAR | MATTE), {"translation": [0, 0, z]})
    model.square(model.paint(0, 0, 1, 0.5), {"translation": [0, 0, 0.4]})
    model.square(model.paint(1, 1, 1))
    assert_allclose(light_of(model, dark, transparency=order), [0.4, 0.25, 0.375], atol=0.006)


def test_a_volume_absorbs_over_its_scaled_thickness(model, dark):
    volume = {"thicknessFactor": 1, "attenuationDistance": 1.5, "attenuationColor": [1, 0.5, 0.8]}
    model.square(model.material(pbr=SMOOTH, KHR_materials_volume=volume, **CLEAR | MATTE), {"scale": [3, 3, 3]})
    assert_allclose(light_of(model, dark, background="ffffff"), [1, 0.25, 0.64], atol=0.006)


@pytest.mark.parametrize("normals", [False, True])
@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("scale", [(2, 2, 0.02), (-3, 2, 0.5)])
def test_an_unevenly_scaled_volume_looks_like_the_same_one_baked(tmp_path, dark, scale, turned, normals):
    turn = np.eye(3) if not turned else np.array([[0.8, 0, 0.6], [0, 1, 0], [-0.6, 0, 0.8]])

    def slab(baked):
        """The front of a cube of side 2, before a backdrop with an edge that shows the refraction."""
        model, thickness = Model(tmp_path), 2 * scale[2] if baked else 2
        volume = {"thicknessFactor": thickness, "attenuationDistance": 0.5, "attenuationColor": [0.2, 0.8, 0.4]}
        material = model.material(pbr=SMOOTH, doubleSided=True, KHR_materials_volume=volume, **CLEAR | MATTE)
        matrix = np.eye(4)
        matrix[:3, :3] = np.diag(scale) @ turn
        points, facing = SQUARE + FACING, FACING
        if baked:
            points, facing, matrix = points @ np.abs(np.diag(scale)) @ turn, FACING @ turn, np.eye(4)
        mesh = model.mesh(points, SQUARE_FACES, material=material, **{"NORMAL": facing} if normals else {})
        model.node(mesh=mesh, matrix=matrix.ravel().tolist())
        model.square(model.paint(0.3, 0.3, 0.3), {"translation": [1, 0, -3]})
        return model.picture((32, 32), environment=dark, background="ffffff")

    baked = slab(baked=True)
    assert_allclose(slab(baked=False), baked, atol=1)
    path = 2 * scale[2]
    assert_allclose(linear(baked[16, 2]), np.array([0.2, 0.8, 0.4]) ** (path / 0.5), atol=0.01)


def test_thick_glass_bends_by_snells_law_and_rough_glass_blurs(tmp_path, dark):
    def edge_seen_through(pbr, **extensions):
        model = Model(tmp_path)
        model.square(model.paint(1, 1, 1), {"translation": [1, 0, -1]})
        model.square(model.material(pbr=pbr, **CLEAR | MATTE | extensions), NORMAL=[[0.6, 0, 0.8]] * 4)
        return linear(model.picture((200, 200), environment=dark)[100, :, 0])

    turn = np.arcsin(0.6) - np.arcsin(0.6 / 1.5)
    assert edge_seen_through(SMOOTH).sum() == pytest.approx(100, abs=0.5)
    assert edge_seen_through(SMOOTH, KHR_materials_volume={"thicknessFactor": 1}).sum() == pytest.approx(
        100 - 100 * np.sin(turn), abs=1
    )
    blurred = edge_seen_through({"roughnessFactor": 0.7})
    assert ((blurred > 0.1) & (blurred < 0.9)).sum() > 10


@pytest.mark.parametrize("form", ["exr", "plain hdr", "coded hdr"])
def test_a_mirror_shows_the_users_panorama_the_right_way_round(model, form, capfd):
    sky = np.zeros((8, 16, 4), np.uint8)
    sky[:4, :, 0], sky[:, 8:, 1], sky[..., 3] = 128, 128, 128  # red above, green towards +X, each 0.5
    path = model.folder / f"sky.{form[-3:]}"
    if form == "exr":
        write_exr(path, sky[..., :3] / 256)
    else:
        runs = (b"\2\2\0\x10" + bytes([144, row[0, 0], 136, 0, 8, *row[8:, 1], 144, 0, 144, 128]) for row in sky)
        body = sky.tobytes() if form == "plain hdr" else b"".join(runs)
        path.write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 8 +X 16\n" + body)
    points = truth.sphere().reshape(-1, 3)
    model.node(mesh=model.mesh(points, NORMAL=points, material=model.material(pbr=SMOOTH | {"metallicFactor": 1})))
    seen = linear(model.picture((64, 64), environment=path)[18::28, 18::28, :2])
    assert_allclose(seen, [[[0.5, 0], [0.5, 0.5]], [[0, 0], [0, 0.5]]], atol=0.03)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(viewer.SapwoodError, match=path.name):
        model.picture(environment=path)
    assert capfd.readouterr() == ("", "")


def test_the_neutral_tone_map_keeps_colours_and_compresses_highlights(model, white):
    model.square(model.material((0.6, 0.3, 0.1), SMOOTH))
    assert_allclose(light_of(model, white, tonemap="neutral"), [0.6, 0.3, 0.1], atol=0.035)
    reds = [model.middle(environment=white, tonemap="neutral", exposure=stops)[0] for stops in (0, 1, 2, 3)]
    assert reds == sorted(set(reds))


def test_multisampling_softens_edges_and_wireframe_draws_them(model):
    model.square(model.paint(1, 1, 1), {"rotation": [0, 0, 0.1, 1], "scale": [0.6] * 3})
    assert len(np.unique(model.picture((64, 64)))) == 2
    assert len(np.unique(model.picture((64, 64), samples=4))) >= 4
    middle = model.picture((64, 64), wireframe=True)[24:40, 24:40, 0]
    assert 10 < (middle < 200).sum() < 40

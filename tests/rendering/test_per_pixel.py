"""The sort at each pixel, against an independent rasteriser that knows alpha textures, lines and points."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import truth
from support.models import EXACT, SQUARE, SQUARE_FACES, SQUARE_UVS, srgb
from support.raster import Raster

import viewer
from viewer.app.document import Document
from viewer.app.live_picture import LivePicture
from viewer.app.output.headless import headless_renderer
from viewer.jobs.scheduler import Jobs
from viewer.rendering.passes.highlight import SELECTION
from viewer.rendering.per_pixel import fragment_lists, sorter
from viewer.settings.view_state import ViewState

SIZE = (320, 240)
FOV = 50
VIEW = EXACT | {"eye": (0, 0, 0), "target": (0, 0, -1), "fov": FOV, "legend": False}
LINEAR_CLAMPED = {"magFilter": 9729, "minFilter": 9729, "wrapS": 33071, "wrapT": 33071}
METHODS = pytest.mark.parametrize("mode", ["pixel", "peel"])
LIMIT = 0.001


class Cloud:
    """Unlit things round a point in front of the eye, kept both as a file and for the rasteriser."""

    def __init__(self, model, seed=0):
        self.model = model
        self.rng = np.random.default_rng(seed)
        self.drawings = []

    def places(self, count, spread=0.7):
        """`spread` is sideways only."""
        return self.rng.uniform(-1, 1, (count, 3)) * (spread, spread, 0.7) + (0, 0, -3)

    def cards(self, count, opacity=1.0, side=0.25, upright=False, spread=0.7):
        """All ways up, with a soft disc for a texture. At an opacity of 1 the middle of the disc is opaque."""
        y, x = np.mgrid[-1:1:16j, -1:1:16j]
        texels = np.full((16, 16, 4), 255)
        texels[..., 3] = np.clip((1 - x * x - y * y) * 500, 0, 255)
        turns = [np.eye(3) if upright else truth.rotation(self.rng) for _ in range(count)]
        corners = np.float32(side * SQUARE @ np.array(turns) + self.places(count, spread)[:, None])
        colors = np.float32(self.rng.random((count, 3)))
        texture = {"baseColorTexture": self.model.texture(texels, **LINEAR_CLAMPED)}
        mesh = self.model.mesh(
            corners.reshape(-1, 3),
            SQUARE_FACES + 4 * np.arange(count)[:, None, None],
            material=self.model.paint(1, 1, 1, opacity, pbr=texture),
            TEXCOORD_0=np.tile(SQUARE_UVS, (count, 1)),
            COLOR_0=colors.repeat(4, axis=0),
        )
        self.model.node(mesh=mesh)

        def draw(raster):
            for card, color in zip(corners.astype(float), colors, strict=True):
                for face in SQUARE_FACES:
                    raster.add_triangle(card[face], (*color, opacity), SQUARE_UVS[face], texels[..., 3] / 255)

        self.drawings.append(draw)
        return self

    def points(self, count, opacity=0.5, spread=0.7):
        places, colors = np.float32(self.places(count, spread)), np.float32(self.rng.random((count, 3)))
        # They are kept off the borders between pixels, where drivers round differently.
        pitch = Raster(SIZE, FOV).pitch * -places[:, 2:]
        places[:, :2] = (np.floor(places[:, :2] / pitch) + 0.25) * pitch
        self.model.node(
            mesh=self.model.mesh(places, mode=0, material=self.model.paint(1, 1, 1, opacity), COLOR_0=colors)
        )
        rgba = np.column_stack([colors, np.full(count, opacity)])
        self.drawings.append(lambda raster: raster.add_points(places.astype(float), rgba))
        return self

    def lines(self, count):
        for middle in self.places(count):
            way = np.append(self.rng.permutation([3, self.rng.uniform(-2, 2)]), self.rng.uniform(-0.5, 0.5))
            ends, rgba = np.float32([middle - way, middle + way]), (*self.rng.random(3), 0.6)
            self.model.node(mesh=self.model.mesh(ends, mode=1, material=self.model.paint(*rgba)))
            self.drawings.append(lambda raster, ends=ends, rgba=rgba: raster.add_line(ends.astype(float), rgba))
        return self

    def wall(self):
        """An opaque one, slanted through the middle."""
        corners = np.float32(0.6 * SQUARE @ truth.rotation(self.rng) + (0, 0, -3))
        self.model.node(mesh=self.model.mesh(corners, SQUARE_FACES, material=self.model.paint(0.2, 0.5, 0.1)))
        for face in SQUARE_FACES:
            self.drawings.append(
                lambda raster, face=face: raster.add_triangle(corners[face].astype(float), (0.2, 0.5, 0.1, 1))
            )
        return self

    def raster(self, offset=(0.5, 0.5)):
        raster = Raster(SIZE, FOV, offset)
        for draw in self.drawings:
            draw(raster)
        return raster

    def picture(self, **view):
        return viewer.render(self.model.glb(), SIZE, **VIEW | view)

    def wrong_share(self, **view):
        return wrong_share(self.picture(**view), self.raster().light())


def wrong_share(seen, light):
    assert light.any(axis=2).sum() > 500
    return (np.abs(seen - srgb(light)).max(axis=2) > 5).sum() / light.any(axis=2).sum()


def view_of(scene, jobs=None, **view):
    return Document(scene, jobs or Jobs(wait=True)).view(ViewState().edit(**VIEW | view), SIZE)


@METHODS
@pytest.mark.parametrize("opacity", [1.0, 0.4, 0.03], ids=["foliage", "smoke", "haze"])
def test_crossing_cards_round_a_wall(model, mode, opacity):
    assert Cloud(model).cards(900, opacity).wall().wrong_share(transparency=mode) <= LIMIT


@pytest.mark.parametrize("eye", [(0, 0, 0), (2.5, 0.4, -3.1), (0.5, 1, -6)], ids=["in front", "between", "behind"])
@pytest.mark.parametrize("orthographic", [False, True])
def test_parallel_cards_are_exact_without_a_tree(model, eye, orthographic):
    cloud = Cloud(model, 11).cards(1200, 0.4, side=0.1, upright=True)
    for color in ((1, 0, 0, 0.6), (0, 0, 1, 0.6)):  # two in one plane, which keep their order in the file
        model.square(model.paint(*color), {"translation": [0, 0, -3], "scale": [0.5] * 3})
    view = {"eye": eye, "target": (0, 0, -3), "orthographic": orthographic}
    assert view_of(model.load(), **view).transparency.mode == "plane"
    difference = cloud.picture(**view).astype(int) - cloud.picture(transparency="pixel", **view)
    assert (np.abs(difference).max(axis=2) > 5).mean() <= LIMIT / 5


def test_one_card_askew_is_enough_to_need_a_tree(model):
    Cloud(model, 11).cards(600, upright=True).cards(1).cards(600, upright=True)
    assert view_of(model.load()).transparency.mode == "bsp"


def test_sorting_the_cards_is_not_enough(model):
    assert Cloud(model).cards(900).wrong_share(transparency="triangle") > 0.1


@pytest.mark.parametrize("mode", ["auto", "peel"])
def test_points_and_lines_are_ordered_with_the_triangles(model, mode):
    cloud = Cloud(model, 1).cards(200, 0.6).points(30_000).lines(12).wall()
    assert cloud.wrong_share(transparency=mode) <= LIMIT


@pytest.mark.parametrize("mode", ["auto", "peel"])
@pytest.mark.parametrize("spread", [0.7, 0.07], ids=["near", "far"])
def test_points_alone_are_exact_at_any_number(model, mode, spread):
    cloud = Cloud(model, 2).points(40_000, spread=spread).points(2000, opacity=0.02, spread=0.3)
    assert cloud.wrong_share(transparency=mode) <= LIMIT


def test_faint_points_erase_nothing_even_when_unsorted(model):
    model.node(mesh=model.mesh([[0.06, 0.06, 0.5]], mode=0, material=model.paint(1, 0, 0, 0.001)))
    model.node(mesh=model.mesh([[0.06, 0.06, 0]], mode=0, material=model.paint(0, 1, 0, 0.9)))
    assert model.picture(transparency="none")[7, 8, 1] > 240


def test_small_tiles_give_the_same_picture(model, monkeypatch):
    cloud = Cloud(model, 3).cards(300, 0.3)
    whole = cloud.picture(transparency="pixel")
    monkeypatch.setattr(fragment_lists, "_fits", lambda fragments: fragments < 20_000)
    assert_array_equal(cloud.picture(transparency="pixel"), whole)


def test_more_layers_than_a_list_holds(model):
    cloud = Cloud(model, 4).cards(1300, opacity=0.004, side=0.2, upright=True, spread=0.05)
    assert cloud.raster().layer_counts().max() > fragment_lists.MAX_LAYERS
    assert cloud.wrong_share(transparency="pixel") <= LIMIT


@METHODS
def test_each_sample_has_its_own_exact_order(model, mode):
    """The offsets are the standard pattern for four samples."""
    cloud = Cloud(model, 5).cards(300, side=0.3).wall()
    offsets = np.array([(6, 14), (14, 10), (2, 6), (10, 2)]) / 16
    seen = cloud.picture(transparency=mode, samples=4)
    mirrored = [
        np.mean([cloud.raster((x, y)).light() for x, y in each], axis=0)
        for each in (offsets, offsets * (1, -1) + (0, 1))
    ]
    assert min(wrong_share(seen, light) for light in mirrored) <= LIMIT
    assert wrong_share(seen, cloud.raster().light()) > 0.02


@pytest.mark.parametrize(
    "camera",
    [
        {"eye": (0.1, 0, -3), "target": (1, 0.3, -4), "fov": 100},
        {"target": (0, 0, -3), "orthographic": True},
        {"section": "z"},
    ],
    ids=["inside", "parallel", "sectioned"],
)
@pytest.mark.parametrize("opacity", [1.0, 0.5])
def test_culling_changes_nothing(model, monkeypatch, camera, opacity):
    cloud = Cloud(model, 6).cards(1500, opacity).wall()
    culled = cloud.picture(transparency="pixel", **camera).astype(int)
    monkeypatch.setattr(sorter, "WORTH_CULLING", 10**9)
    monkeypatch.setattr(sorter, "occlude_by_opaque_texels", lambda *arguments: None)
    assert (np.abs(culled - cloud.picture(transparency="pixel", **camera)).max(axis=2) > 2).mean() <= 1e-4


def test_a_bright_lamp_does_not_leak_through_dense_smoke(model, monkeypatch):
    glow = {"emissiveFactor": [1, 1, 1], "KHR_materials_emissive_strength": {"emissiveStrength": 5000}}
    model.square(model.material(**glow), {"translation": [0, 0, -5]})
    cloud = Cloud(model, 10).cards(1000, 0.5, upright=True, spread=0.3)
    culled = cloud.picture(transparency="pixel").astype(int)
    monkeypatch.setattr(sorter, "WORTH_CULLING", 10**9)
    assert np.abs(culled - cloud.picture(transparency="pixel")).max() <= 2


@METHODS
def test_tinted_glass_agrees_with_the_bsp(model, mode):
    rng = np.random.default_rng(7)
    for _ in range(6):
        glass = {"pbr": {"roughnessFactor": 0}, "KHR_materials_transmission": {"transmissionFactor": 0.9}}
        material = model.material(rng.uniform(0.3, 1, 3), doubleSided=True, **glass)
        model.node(mesh=model.mesh(SQUARE @ truth.rotation(rng) + (0, 0, -3), SQUARE_FACES, material=material))
    cloud = Cloud(model).cards(20, 0.5)
    by_pixel, by_tree = (cloud.picture(transparency=each, background="c0c0c0").astype(int) for each in (mode, "bsp"))
    assert (np.abs(by_pixel - by_tree).max(axis=2) > 5).mean() <= LIMIT


def test_the_window_shows_a_preview_and_then_the_exact_picture(model):
    cloud = Cloud(model, 8).cards(400, 0.5).wall()
    exact = cloud.picture(transparency="peel")
    frame = view_of(model.load(), transparency="peel").frame
    with headless_renderer() as renderer:
        live = LivePicture(renderer)
        live.turn_seconds = 0
        live.draw(frame, 0.0, view_changed=True, same_picture=False)
        preview, turns = live.picture.pixels(), 0
        while live.unfinished:
            assert live.is_preview
            assert_array_equal(live.picture.pixels(), preview)
            renderer.pick(frame, 0.1, 0.1)  # other drawing comes between the turns
            live.resume()
            turns += 1
        assert turns > 10
        assert not live.is_preview
        assert_array_equal(live.picture.pixels(), exact)
    assert preview[14:48, 14:200].any(axis=2).mean() > 0.9  # its label


def test_the_layer_view_counts_what_the_rasteriser_does(model):
    cloud = Cloud(model, 9).cards(200, 0.5).points(500)
    with headless_renderer() as renderer:
        picture = renderer.draw(view_of(model.load(), layers=True, samples=4).frame)
        seen, counts = picture.pixels(), picture.layers.counts
    expected = cloud.raster().layer_counts()
    # A driver filters textures in fixed point, so the faintest rim of a disc can round to nothing.
    assert (np.abs(counts - expected) > 1).mean() < 0.002
    assert (counts == expected).mean() > 0.97
    assert not seen[counts == 0].any()
    for count in (1, 5):
        assert len(np.unique(seen[counts == count], axis=0)) == 1
    assert seen[counts == 1][0].sum() < seen[counts == counts.max()][0].sum()


@METHODS
def test_the_background_round_the_sorted_region_is_left_alone(model, mode):
    """With several samples a pixel, Mesa's scissor test reaches half a pixel too far."""
    cloud = Cloud(model).cards(20, opacity=0.5, spread=0.3)
    view = {"samples": 4, "background": "808080"}
    untouched = (cloud.picture(transparency="none", **view) == 128).all(axis=2)
    assert untouched.mean() > 0.5
    assert np.abs(cloud.picture(transparency=mode, **view)[untouched] - 128.0).max() <= 5


def test_selected_foliage_is_tinted_once_and_only_where_it_has_texels(model):
    cloud = Cloud(model).cards(300)
    plain, selected = cloud.picture(), cloud.picture(selection=0)
    light = cloud.raster().light()
    assert_array_equal(selected[~light.any(axis=2)], plain[~light.any(axis=2)])
    *tint, opacity = SELECTION
    deep = cloud.raster().layer_counts() > 3
    tinted_once = srgb(light * (1 - opacity) + np.multiply(tint, opacity))
    assert (np.abs(selected - tinted_once).max(axis=2)[deep] > 5).mean() < 0.01

"""Vector figures, rasterised by other programs and compared with ray casting and with the renderer."""

import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageFilter
from support import truth
from support.models import EXACT, HEAD_ON, SQUARE, sapwood, srgb

import viewer
from viewer.app.figures import surfaces

SIZE = (200, 160)
SVG = "{http://www.w3.org/2000/svg}"
CAMERA = {"eye": (1.5, 1.2, 4), "target": (0, 0, 0), "fov": 40}

pytestmark = pytest.mark.skipif(
    not (shutil.which("rsvg-convert") and shutil.which("pdftoppm")), reason="needs librsvg and Poppler"
)
either_format = pytest.mark.parametrize("name", ["figure.svg", "figure.pdf"])


def rasterised(name, mode="RGB"):
    if name.endswith(".svg"):
        subprocess.run(["rsvg-convert", name, "-o", "raster.png"], check=True)
    else:
        subprocess.run(["pdftoppm", "-r", "96", "-png", "-singlefile", name, "raster"], check=True)
    return np.asarray(Image.open("raster.png").convert(mode), int)[: SIZE[1], : SIZE[0]]


def away_from_edges(picture, reach=2):
    image = Image.fromarray(np.rint(picture).astype(np.uint8))
    highest, lowest = (image.filter(kind(2 * reach + 1)) for kind in (ImageFilter.MaxFilter, ImageFilter.MinFilter))
    return (np.subtract(highest, lowest) < 2).all(axis=2)


def elements(tag):
    return list(ElementTree.parse("figure.svg").iter(SVG + tag))


@either_format
@pytest.mark.parametrize("orthographic", [False, True])
def test_crossing_triangles_blend_as_rays_say(model, name, orthographic):
    rng = np.random.default_rng(5)
    triangles = rng.uniform(-1.6, 1.6, (9, 3, 3)).astype(np.float32).astype(float)
    colors = np.column_stack([rng.random((9, 3)), [0.3, 0.5, 0.7] * 2 + [1] * 3])
    one_sided = np.arange(9) % 4 == 0
    for triangle, color, culled in zip(triangles, colors.tolist(), one_sided.tolist(), strict=True):
        material = model.paint(*color[: 3 if color[3] == 1 else 4], doubleSided=not culled)
        model.node(mesh=model.mesh(triangle, material=material))

    assert viewer.save_figure(name, model.glb(), SIZE, orthographic=orthographic, **EXACT, **CAMERA) == []

    # Three rays to a pixel's side find the slivers too.
    width, height = SIZE
    rays = truth.pixel_rays(*CAMERA.values(), (3 * width, 3 * height), orthographic)
    fine = srgb(truth.blended(triangles, colors, one_sided, *rays)).reshape(3 * height, 3 * width, 3)
    expected = fine[1::3, 1::3]
    inside = away_from_edges(fine, reach=6)[1::3, 1::3]
    assert (inside & expected.any(axis=2)).mean() > 0.1
    errors = np.abs(rasterised(name) - expected).max(axis=2)[inside]
    assert (errors > 2).mean() < 0.005  # smoothed edges leave a trace where pieces meet
    assert (errors > 8).mean() < 0.0005  # a sliver that is thinner still is drawn as wide as its outline


@either_format
@pytest.mark.parametrize("color", [(1, 1, 1), (1, 1, 1, 0.5)])
def test_no_seams_show_between_pieces(model, name, color):
    rng = np.random.default_rng(0)
    points = np.mgrid[-3:3:9j, -3:3:9j, 0:1].reshape(3, -1).T + rng.uniform(-0.1, 0.1, (81, 3))
    model.node(mesh=model.mesh(points, truth.grid_faces(9, 9), material=model.paint(*color)))
    viewer.save_figure(name, model.glb(), SIZE, **EXACT | HEAD_ON)
    difference = np.abs(rasterised(name) - srgb([*color, 1][3]))
    assert difference.max() <= 8  # unsealed, a quarter of the background would show


def test_hidden_polygons_are_left_out(model):
    model.square(model.paint(1, 0, 0), {"translation": [0, 0, -1], "scale": [0.5, 0.5, 0.5]})
    model.square(model.paint(0, 1, 0))
    viewer.save_figure("figure.svg", model.glb(), SIZE, **EXACT | HEAD_ON)
    assert {path.get("fill") for path in elements("path")} == {"#00ff00"}
    assert not elements("image")


@either_format
@pytest.mark.parametrize(
    "view",
    [
        {"tree": "bvh", "overlay": True},
        {"tree": "bsp", "overlay": True, "background": "f7f8fa"},
        {"tree": "kd", "overlay": True, "section": "x"},
        {"painter": 0.6},
        {"tree": "bvh", "heatmap": "nodes"},
    ],
    ids=str,
)
def test_a_figure_shows_what_the_picture_does(model, name, view):
    model.crossed_panes()
    model.square(model.paint(0.9, 0.8, 0.1), {"translation": [0.6, 0, 0.5], "scale": [0.5, 0.5, 0.5]})
    settings = CAMERA | view | {"legend": False}
    notes = viewer.save_figure(name, model.glb(), SIZE, **settings)
    assert bool(notes) == ("heatmap" in view)
    expected = viewer.render(model.glb(), SIZE, **settings).astype(int)
    difference = np.abs(rasterised(name) - expected).max(axis=2)
    assert (difference[away_from_edges(expected)] > 4).mean() < 0.005
    assert difference.mean() < 6


@pytest.mark.parametrize(
    "view", [{}, {"tonemap": "none"}, {"exposure": 2.5}, {"tree": "bvh", "overlay": True}], ids=str
)
def test_light_is_tone_mapped_as_by_the_renderer(model, view):
    model.square(model.material((0, 0, 0), emissiveFactor=[1, 0.4, 0.05], KHR_materials_specular={"specularFactor": 0}))
    settings = HEAD_ON | view | {"legend": False}
    viewer.save_figure("figure.svg", model.glb(), SIZE, **settings)
    expected = viewer.render(model.glb(), SIZE, **settings)[60, 70]
    assert rasterised("figure.svg")[60, 70] == pytest.approx(expected, abs=2)


def test_a_wall_hides_the_lines_behind_it(model):
    model.square(model.paint(0, 0, 1), {"scale": [0.5, 0.5, 0.5]})
    model.node(mesh=model.mesh(np.array([[-1.0, 0, -1], [1, 0, -1]]), mode=1, material=model.paint(1, 0, 0)))
    assert viewer.save_figure("figure.svg", model.glb(), SIZE, **EXACT | HEAD_ON) == []
    red = rasterised("figure.svg")[..., 0].sum(axis=0) > 128
    assert red[22:58].all() and red[142:178].all() and not red[62:138].any()


def test_textures_and_large_scenes_are_embedded_under_vector_lines(model, monkeypatch):
    model.square(model.paint(1, 1, 1, pbr={"baseColorTexture": model.texture([[[255, 0, 0], [0, 0, 255]]])}))
    notes = viewer.save_figure("figure.svg", model.glb(), SIZE, tree="bvh", overlay=True, **HEAD_ON)
    assert notes == ["the scene is an embedded picture, because it has textures"]
    assert len(elements("image")) == 1
    assert any(path.get("fill") == "none" for path in elements("path"))

    monkeypatch.setattr(surfaces, "MAX_TRIANGLES", 1)
    assert "more than 1 triangles" in viewer.save_figure("figure.svg", SQUARE[[[0, 1, 2], [0, 2, 3]]], SIZE)[0]


def test_alpha_leaves_out_the_background(model):
    model.square(model.paint(0, 1, 0), {"scale": [0.5, 0.5, 0.5]})
    viewer.save_figure("figure.svg", model.glb(), SIZE, alpha=True, **EXACT | HEAD_ON)
    picture = rasterised("figure.svg", "RGBA")
    assert picture[80, 100].tolist() == [0, 255, 0, 255]
    assert picture[5, 5, 3] == 0


def test_text_stays_text(model):
    model.crossed_panes()
    caption = "</text><script>a & b</script> (c) {nb} \\ é"
    for name in ("figure.svg", "figure.pdf"):
        done = sapwood("render", model.glb(), "-o", name, "--size", "640x360", "--caption", caption)
        assert (done.returncode, done.stderr) == (0, "")
    assert ["".join(text.itertext()) for text in elements("text")] == [caption]
    assert not elements("script")
    assert caption in subprocess.check_output(["pdftotext", "figure.pdf", "-"], encoding="utf-8")


@either_format
def test_faces_that_a_view_colours_look_as_they_do_in_a_picture(name):
    view = {"sketch": "wall A 0,6 16,6\neye 8,5 8,6", "tree": "bsp"}  # The wall fills the eye's view.
    viewer.save_figure(name, size=SIZE, **view)
    in_the_eyes_view = (70, 160)
    expected = viewer.render(size=SIZE, **view)[in_the_eyes_view].astype(int)
    assert expected[0] > expected[1] + 50
    assert rasterised(name)[in_the_eyes_view] == pytest.approx(expected, abs=2)

"""Hiding, selecting, measuring and looking at textures, without a window."""

import numpy as np
import pytest

import viewer
from tests.support.models import SQUARE, SQUARE_FACES, Model, picture, sapwood
from viewer.base.errors import SettingError
from viewer.scene.material import Image
from viewer.views.inspection.textures import fitted, list_textures
from viewer.views.inspection.uv_layout import INK

COLORS = [(1, 0, 0, 0.5), (0, 1, 0, 0.5), (0, 0, 1)]


def panes(folder, kept=(0, 1, 2)):
    """Two crossed panes of glass as the primitives of one node, and a wall behind them on another."""
    model = Model(folder)
    primitives = {}
    for number, (color, slant, depth) in enumerate(zip(COLORS, (0.3, -0.3, 0), (0, 0, -0.6), strict=True)):
        points = np.array(SQUARE, float) * 0.7
        points[:, 2] = depth + slant * points[:, 0]
        attributes = {"POSITION": model.accessor(points)}
        indices = model.accessor(np.ravel(SQUARE_FACES), "uint32")
        primitives[number] = {"attributes": attributes, "indices": indices, "material": model.paint(*color)}
    for group in ((0, 1), (2,)):
        own = [primitives[number] for number in group if number in kept]
        model.node(**{"mesh": model.add("meshes", primitives=own)} if own else {})
    return model


@pytest.mark.parametrize("view", [{}, {"transparency": "pixel"}, {"heatmap": "tests", "legend": False}])
@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({"hide": 0}, [2]),
        ({"only": [0]}, [0, 1]),
        ({"hide_primitives": [(0, 0)]}, [1, 2]),
        ({"only_primitives": [(0, 1)], "only": [1]}, [1, 2]),
        ({"hide_materials": [1, 2]}, [0]),
        ({"only_materials": [0, 2], "hide": [1]}, [0]),
        ({"hide": [0, 1]}, []),
    ],
)
def test_hiding_looks_like_a_file_without_those_things(tmp_path, settings, kept, view):
    expected = panes(tmp_path, kept).picture(**view)
    assert np.array_equal(panes(tmp_path).picture(**settings, **view), expected)


def test_a_primitive_and_a_material_can_be_selected(tmp_path):
    scene = panes(tmp_path).load()
    aslant = {"eye": (2, 1, 3)}  # from the front, the two panes cover the same pixels
    by_primitive = picture(scene, selection=0, selected_primitive=1, **aslant)
    assert np.array_equal(by_primitive, picture(scene, selected_material=1, **aslant))
    assert not np.array_equal(by_primitive, picture(scene, selection=0, **aslant))
    assert not np.array_equal(by_primitive, picture(scene, **aslant))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hide": [2]}, "no node 2"),
        ({"unhide": [5]}, "no node 5"),
        ({"only_primitives": [(1, 1)]}, "no primitive 1 on node 1"),
        ({"selected_material": 9}, "no material 9"),
        ({"texture": 0}, "no texture 0"),
        ({"measure": [(0, 0, 0)] * 3}, "measure cannot be"),
    ],
)
def test_what_the_file_lacks_is_named(tmp_path, settings, message):
    with pytest.raises(SettingError, match=message):
        panes(tmp_path).picture(**settings)


def test_the_flags_give_what_the_keywords_do(tmp_path):
    import PIL.Image

    path = panes(tmp_path).glb()
    flags = ["--only", "0,1", "--hide-primitives", "0,1", "--measure", "0,0,0;0.5,0,0"]
    sapwood("render", path, "-o", tmp_path / "out.png", "--size", "64x48", *flags)
    expected = viewer.render(path, (64, 48), only=[0, 1], hide_primitives=[(0, 1)], measure=[(0, 0, 0), (0.5, 0, 0)])
    assert np.array_equal(np.asarray(PIL.Image.open(tmp_path / "out.png").convert("RGB")), expected)


def test_uvs_are_drawn_where_the_sampler_reads(tmp_path):
    model = Model(tmp_path)
    material = model.material(pbr={"baseColorTexture": model.texture(np.full((2, 2, 4), (9, 9, 9, 255), np.uint8))})
    uvs = np.array([[0.1, 0.2], [0.5, 0.2], [0.1, 0.9]]) + 3  # The sampler repeats.
    model.node(mesh=model.mesh(material=material, TEXCOORD_0=uvs))
    pixels = model.picture((100, 100), texture=0)[7:93, 7:93]
    rows, columns = np.nonzero((pixels == INK[:3]).all(axis=2))
    assert np.allclose(
        [columns.min(), columns.max(), rows.min(), rows.max()], np.multiply([0.1, 0.5, 0.2, 0.9], 86), atol=1
    )
    assert (model.picture((100, 100), texture=0, uvs=False)[7:93, 7:93] == 9).all()


def test_memory_counts_a_shared_image_once_with_its_mipmaps(tmp_path):
    model = Model(tmp_path)
    shared = model.texture(np.zeros((2, 4, 4), np.uint8), minFilter=9987)
    plain = model.texture(np.zeros((3, 3, 4), np.uint8))
    model.square(model.material(pbr={"baseColorTexture": shared}, emissiveTexture=plain))
    model.square(model.material(normalTexture=shared))
    assert [each.nbytes for each in list_textures(model.load().materials)] == [4 * (8 + 2 + 1), 4 * 9]


def test_a_thumbnail_leaves_a_large_image_released():
    decodings = []

    def decode():
        decodings.append(True)
        return np.full((8, 16, 4), 255, np.uint8)

    image = Image(decode(), decode)
    image.release()
    assert fitted(image, (4, 4)).shape == (2, 4, 4)
    assert image.pixels.shape == (8, 16, 4)
    assert len(decodings) == 3

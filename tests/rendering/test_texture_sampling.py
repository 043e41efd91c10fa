"""Textures at the edges of triangles, and alpha masks at a distance."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.models import SQUARE, SQUARE_FACES, SQUARE_UVS, linear

from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState

TRILINEAR = {"magFilter": 9729, "minFilter": 9987}


@pytest.mark.parametrize("alpha", [(), (0.9,)], ids=["opaque", "blended"])
@pytest.mark.parametrize("uv_set", [0, 2])
@pytest.mark.parametrize("eye", [(3, -9, 4), (0.3, -2, 0.6)], ids=["outside", "inside"])
def test_msaa_reads_no_texel_outside_a_triangles_cell_of_an_atlas(model, alpha, uv_set, eye):
    atlas = np.full((48, 48, 3), (255, 0, 0))
    atlas[16:32, 16:32] = 0, 255, 0
    material = model.paint(1, 1, 1, *alpha, pbr={"baseColorTexture": model.texture(atlas) | {"texCoord": uv_set}})
    uvs = {f"TEXCOORD_{number}": (16.05 + 15.9 * SQUARE_UVS) / 48 for number in range(uv_set + 1)}
    tile = model.mesh(SQUARE / 2, SQUARE_FACES, material=material, **uvs)
    for x, y in np.ndindex(6, 6):
        model.node(mesh=tile, translation=[x - 2.5, y - 2.5, 0])
    seen = model.picture((120, 90), eye=eye, up=(0, 0, 1), fov=50, orthographic=False, samples=4)
    assert (seen[..., 1] > 200).mean() > 0.1
    assert not seen[..., 0].any()


def test_msaa_changes_no_mip_level_along_the_edges_of_triangles(model):
    stripes = model.texture(np.indices((64, 64))[0] // 2 % 2 * 255, **TRILINEAR)
    model.square(model.paint(1, 1, 1, pbr={"baseColorTexture": stripes}), TEXCOORD_0=SQUARE_UVS * 4)
    assert_allclose(model.picture((64, 64), samples=4), model.picture((64, 64)), atol=1)


def fence(model, bar=2, cutoff=0.5, opacity=1, alphas=(0, 255), **node):
    """White bars, with black in the holes as image editors leave it. Returns the share that the bars cover."""
    solid = (np.indices((256, 256)) % 16 < bar).any(axis=0)
    texels = np.where(solid[..., None], (255, 255, 255, alphas[1]), (0, 0, 0, alphas[0]))
    pbr = {"baseColorTexture": model.texture(texels, **TRILINEAR)}
    model.square(model.paint(1, 1, 1, opacity, pbr=pbr, alphaMode="MASK", alphaCutoff=cutoff), node)
    return solid.mean()


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize(
    "mask",
    [{}, {"bar": 8}, {"cutoff": 0.05}, {"cutoff": 0.95}, {"cutoff": 0.3, "opacity": 0.5, "alphas": (140, 170)}],
    ids=str,
)
def test_a_mask_covers_the_same_share_at_any_distance(model, mask, samples):
    share = fence(model, **mask)
    for pixels in (190, 100, 45, 20, 12):
        seen = linear(model.picture((pixels, pixels), samples=samples))
        assert seen.mean() == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize(("cutoff", "seen"), [(0, 1), (1.1, 0)])
def test_a_distant_mask_keeps_all_or_nothing_at_the_extreme_cutoffs(model, cutoff, seen):
    fence(model, cutoff=cutoff)
    assert ((model.picture(background="ff00ff")[..., 1] > 0) == seen).all()


def test_a_mask_is_not_dithered_from_close_by(model):
    texture = model.texture([[[255, 255, 255, 0], [255, 255, 255, 255]]], wrapS=33071, **TRILINEAR)
    model.square(model.paint(1, 1, 1, pbr={"baseColorTexture": texture}, alphaMode="MASK", alphaCutoff=0.25))
    assert (model.picture(samples=4)[..., 0] == 255 * (np.arange(16) >= 6)).all()


@pytest.mark.parametrize("samples", [1, 4])
def test_distant_layers_of_a_mask_fill_each_others_holes(model, samples):
    for z in np.linspace(0, -1, 10):
        fence(model, translation=[0, 0, z])
    assert linear(model.picture(samples=samples)).mean() > 0.8


def test_a_distant_mask_can_be_picked(model):
    fence(model)
    frame = Document(model.load(), Jobs(wait=True)).view(ViewState().edit(eye=(0, 0, 6)), (16, 16)).frame
    with headless_renderer() as renderer:
        assert all(renderer.pick(frame, x, -x) for x in (-0.2, 0.2))

"""Textures and material tables are held once."""

import tracemalloc

import numpy as np
from numpy.testing import assert_array_equal
from support.models import picture

from viewer.app.output.headless import headless_renderer
from viewer.rendering.gpu.material_table import FIELD_COUNT, make_material_sets
from viewer.rendering.gpu.textures import Binding, texture_for
from viewer.scene.material import Image, Material, Sampler, TextureUse

NEAREST = Sampler(9728, 9728, 10497, 10497)
MIPMAPPED = Sampler(9729, 9987, 33648, 33071)


def test_a_large_image_is_freed_once_it_is_drawn_and_can_be_read_again(model):
    texels = np.zeros((1024, 1024, 4), np.uint8)
    texels[:, :512], texels[:, 512:] = (255, 0, 0, 255), (0, 0, 255, 255)
    model.square(model.paint(1, 1, 1, pbr={"baseColorTexture": model.texture(texels)}))
    picture(model.load())  # so that what is allocated only once is not counted
    tracemalloc.start()
    try:
        scene = model.load()
        loaded, _ = tracemalloc.get_traced_memory()
        seen = picture(scene)
        drawn, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert drawn < loaded - 0.8 * texels.nbytes
    assert [seen[8, 2].tolist(), seen[8, 13].tolist()] == [[255, 0, 0], [0, 0, 255]]
    assert_array_equal(scene.materials[0].textures["base_color"].image.pixels, texels)


def test_samplers_share_one_copy_of_an_image():
    image = Image(np.zeros((4, 4, 4), np.uint8))
    with headless_renderer() as renderer:
        first, second = (texture_for(renderer.device, Binding(image, each, True)) for each in (NEAREST, MIPMAPPED))
    assert first.texture is second.texture
    assert first.sampler != second.sampler


def test_memory_is_linear_in_textured_materials(monkeypatch):
    uses = [TextureUse(Image(np.zeros((1, 1, 4), np.uint8)), NEAREST, 0, ((1, 0, 0), (0, 1, 0))) for _ in range(600)]
    materials = [Material(alpha_mode="BLEND", textures={"base_color": use}) for use in uses]
    with headless_renderer() as renderer:
        device, uploaded = renderer.device, []
        table = device.table
        monkeypatch.setattr(device, "table", lambda rows, *rest: uploaded.append(rows.nbytes) or table(rows, *rest))
        material_sets, _ = make_material_sets(device, materials, device.material_units)
        for material_set in material_sets:
            material_set.use(device, {})
    assert len(material_sets) == 50
    assert sum(uploaded) == 600 * FIELD_COUNT * 16

"""Leaving out hidden triangles, and the background's part of the tone map, changes no pixel."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import truth

import viewer
from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.jobs.scheduler import Jobs
from viewer.rendering.frame import Frame
from viewer.rendering.gpu import occlusion_culling
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.settings.view_state import ViewState

SIZE = (131, 97)


@pytest.fixture(autouse=True)
def as_in_software(monkeypatch):
    with headless_renderer() as renderer:
        if not renderer.device.in_software:
            pytest.skip("only a software renderer culls hidden triangles")
    monkeypatch.setattr(occlusion_culling, "TASK_TRIANGLES", 2000)
    monkeypatch.setattr(occlusion_culling, "FLUSHED_TRIANGLES", 500)


def optimized_document(model):
    document = Document(model.load(), Jobs(wait=True))
    assert document.geometry.optimize(ViewState()).value.occlusion_culled
    return document


def check_picture(document, **view):
    """Compare it with the picture that has every triangle drawn, and return it."""
    frame = document.view(ViewState().edit(**view), SIZE).frame
    with headless_renderer() as renderer:
        culled = renderer.draw(frame).pixels()
        whole = renderer.draw(replace(frame, batches=frame.batches._replace(occlusion_culled=False))).pixels()
    assert_array_equal(culled, whole, str(view))
    return culled


def add_clutter(model, rng, scale, offset):
    """Closed meshes, some mirrored or flattened, among walls, slivers, specks and triangles that coincide."""
    points, faces = np.unique(truth.torus(90, 50).reshape(-1, 3), axis=0, return_inverse=True)
    torus = model.mesh(points, faces, material=model.material((0.8, 0.5, 0.2, 1)))
    meshes = [(torus, (1, 1, 1)), (model.mesh(points, faces), (-0.7, 1.2, 0.4)), (model.mesh(points, faces), (1, 1, 0))]
    for sides, count in (((3, 3), 4), ((2, 0.002), 300), ((0.02, 0.02), 1500), ((0.3, 0.3), 100)):
        edges = rng.normal(size=(count, 3, 3)) * np.reshape([0, *sides], (3, 1))
        triangles = rng.normal(size=(count, 1, 3)) + edges
        for double_sided in (False, True):
            material = model.material((*rng.random(3), 1), doubleSided=double_sided)
            meshes.append((model.mesh(triangles.reshape(-1, 3), material=material), (1, 1, 1)))
    for mesh, stretch in meshes:
        model.node(mesh=mesh, scale=np.multiply(stretch, scale).tolist(), translation=[offset] * 3)


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("has_clip_control", [True, False])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-4, 0), (300, 6e6)])
def test_the_picture_is_that_of_all_the_triangles(model, monkeypatch, samples, has_clip_control, scale, offset):
    with headless_renderer() as renderer:
        gl = renderer.device.gl
        monkeypatch.setattr(gl, "has_clip_control", gl.has_clip_control and has_clip_control)
    rng = np.random.default_rng(samples)
    add_clutter(model, rng, scale, offset)
    document = optimized_document(model)
    for distance, fov in ((0.3, 100), (1, 60), (1, 2), (3, 40), (3, 150), (20, 10), (2000, 0.1)):
        eye = offset + scale * distance * rng.normal(size=3)
        target = offset + scale * 0.3 * rng.normal(size=3)
        for orthographic in (False, True):
            check_picture(document, eye=eye, target=target, fov=fov, orthographic=orthographic, samples=samples)
    check_picture(document, section="x", samples=samples)


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("holes", [False, True])
def test_what_is_hidden_is_not_drawn_but_what_shows_through_a_mask_is(model, monkeypatch, samples, holes):
    faces = truth.grid_faces(30, 30)
    u, v = np.mgrid[-1:1:30j, -1:1:30j].reshape(2, -1)
    sheet = np.stack([u, v, 0 * u], axis=1)
    colors = np.ones((len(u), 4))
    colors[:, 3] = np.hypot(u - 0.2, v - 0.3) > 0.1
    front = model.paint(1, 0, 0, 1, alphaMode="MASK" if holes else "OPAQUE")
    model.node(mesh=model.mesh(sheet / 2 - (0, 0, 1), faces, material=model.paint(0, 1, 0, 1, alphaMode="OPAQUE")))
    model.node(mesh=model.mesh(sheet, faces, COLOR_0=colors, material=front))
    drawn = []
    draw = BatchRenderer.draw_in_order
    monkeypatch.setattr(
        BatchRenderer, "draw_in_order", lambda *given: drawn.append(len(given[1].faces)) or draw(*given)
    )
    picture = check_picture(optimized_document(model), eye=(0, 0, 4), target=(0, 0, 0), samples=samples)
    assert (picture == (0, 255, 0)).all(axis=2).any() == holes
    assert holes or 0 < sum(drawn) < 1.1 * len(faces)


@pytest.mark.parametrize(
    "view",
    [
        {},
        {"background": "fa8072", "overlay": True},
        {"orthographic": True, "wireframe": True},
        {"eye": (0, 0, 9), "target": (9, 0, 0), "fov": 10},
        {"compare": "object"},
        {"grid": True},
    ],
)
def test_the_tone_map_may_skip_the_background(model, monkeypatch, view):
    model.crossed_panes()
    model.node(mesh=model.mesh([[2, 2, 0], [-2, -1, 1]], mode=0))
    scene = model.load()
    skipped = viewer.render(scene, SIZE, **view)
    monkeypatch.setattr(Frame, "draws_only_parts", False)
    assert_array_equal(skipped, viewer.render(scene, SIZE, **view))


def test_ambient_occlusion_is_that_of_all_the_triangles(model):
    add_clutter(model, np.random.default_rng(0), scale=1, offset=0)
    check_picture(optimized_document(model), eye=(3, 4, 5), target=(0, 0, 0), ambient_occlusion=True, samples=1)

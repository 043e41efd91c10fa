from collections import deque

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import truth

import viewer
from viewer.app.document import Document
from viewer.app.output.headless import render
from viewer.base.arrays import offsets
from viewer.jobs.scheduler import Jobs
from viewer.mesh.cache_model import simulate
from viewer.mesh.optimize import ORDERS, order_triangles, reorder
from viewer.rendering.geometry.batches import make_batches, optimized
from viewer.settings.view_state import ViewState


def queue(faces, size, model):
    """After each corner, whether it missed and what the cache holds, newest first."""
    cache = deque(maxlen=size)
    for vertex in faces.ravel().tolist():
        missed = vertex not in cache
        if model == "lru" and not missed:
            cache.remove(vertex)
        if vertex not in cache:
            cache.appendleft(vertex)
        yield missed, list(cache)


def acmr(faces, size=16, model="fifo"):
    return sum(missed for missed, _ in queue(faces, size, model)) / len(faces)


@pytest.mark.parametrize("model", ["fifo", "lru"])
@pytest.mark.parametrize("size", [1, 3, 16, 32, 1000])
def test_the_cache_model_equals_a_queue(size, model):
    faces = np.random.default_rng(size).integers(40, size=(1500, 3))
    missed, contents = zip(*queue(faces, size, model), strict=True)
    cache = simulate(faces, size, model)
    assert cache.missed.ravel().tolist() == list(missed)
    assert (cache.acmr, cache.atvr) == (sum(missed) / 1500, sum(missed) / 40)
    for drawn in (1, 2, 77, 1500):
        assert cache.contents(drawn) == contents[3 * drawn - 1]


@pytest.mark.parametrize("order", ORDERS)
def test_every_order_keeps_the_faces_and_each_mesh_in_its_place(order):
    rng = np.random.default_rng(0)
    for _ in range(20):
        counts = rng.integers(1, 90, 4)
        meshes = [rng.integers(rng.integers(1, 60), size=(count, 3)) + 60 * n for n, count in enumerate(counts)]
        ordered = order_triangles(np.vstack(meshes).astype(np.uint32).ravel(), 240, order, 3 * offsets(counts))
        for before, after in zip(meshes, np.split(ordered.reshape(-1, 3), np.cumsum(counts)), strict=False):
            assert sorted(after.tolist()) == sorted(before.tolist())


def test_a_large_mesh_comes_out_as_well_in_blocks_as_whole():
    in_rows = truth.grid_faces(400, 300)
    rows_shuffled = np.random.default_rng(0).permutation(in_rows.reshape(399, -1)).reshape(-1, 3)
    for faces in (in_rows, rows_shuffled):
        ordered = reorder(faces)
        assert simulate(ordered).acmr < 0.65
        assert_array_equal(*(np.sort(each @ (1, 2**20, 2**40)) for each in (ordered, faces)))


def test_forsyth_does_well_at_every_size_of_lru_cache():
    faces = reorder(reorder(truth.grid_faces(60, 60), "shuffled"), "forsyth")
    assert max(acmr(faces, size, "lru") for size in (12, 16, 32, 64)) < 0.8


def test_a_shuffled_grid_comes_close_to_the_best_possible():
    faces = np.random.default_rng(0).permutation(truth.grid_faces(60, 60))
    assert acmr(faces) > 2.9
    assert acmr(viewer.optimize_vertex_cache(faces)) < 0.68


@pytest.mark.parametrize("seed", range(12))
def test_any_faces_are_kept_and_never_made_worse(seed):
    rng = np.random.default_rng(seed)
    faces = rng.integers(rng.integers(1, 200), size=(rng.integers(1, 300), 3)) * [1, 10**9][seed % 2]
    ordered = viewer.optimize_vertex_cache(faces)
    assert sorted(ordered.tolist()) == sorted(faces.tolist())
    assert ordered.dtype == faces.dtype
    assert acmr(viewer.optimize_vertex_cache(ordered)) <= acmr(ordered) <= acmr(faces)


def test_optimised_buffers_draw_the_same_picture_with_vertices_in_order_of_use():
    document, state = Document(viewer.load(), Jobs(wait=True)), ViewState().edit(camera=2, selection=17, time=1)
    before = render(document, state, (200, 150))
    document.geometry.optimize(state)
    assert (render(document, state, (200, 150)) != before).any(axis=2).mean() < 0.002
    for batch in document.geometry.batches(state).solid:
        assert_array_equal(list(dict.fromkeys(batch.indices.tolist())), np.arange(len(batch.vertices)))


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize("scale", [[1, 1, 1], [-2, 1, 0.3], [1, 1, 0]])
def test_culling_clusters_leaves_the_picture_alone(model, orthographic, scale, monkeypatch):
    monkeypatch.setattr("viewer.rendering.geometry.batches.OCCLUSION_CULLED_TRIANGLES", np.inf)
    points, faces = np.unique(truth.torus(150, 80).reshape(-1, 3), axis=0, return_inverse=True)
    model.node(
        mesh=model.mesh(points, faces, material=model.material((0.8, 0.5, 0.2))), scale=scale, rotation=[1, 2, 3, 4]
    )
    plain, culled = (Document(model.load(), Jobs(wait=True)) for _ in range(2))
    clusters = culled.geometry.optimize(ViewState()).value.solid[0].clusters
    _, lengths = clusters.runs(clusters.depths(np.ones(1, bool), np.zeros((1, 6, 4)), np.array([[0, 0, 9, 1.0]]), True))
    assert lengths.sum() < 0.9 * faces.size
    for eye in np.random.default_rng(0).normal(size=(8, 3)) * 1.5:
        state = ViewState().edit(eye=eye, target=(0.5, 0, 0), orthographic=orthographic, samples=1, channel="base")
        differ = (render(culled, state, (120, 90)) != render(plain, state, (120, 90))).any(axis=2)
        assert differ.sum() <= 1  # the driver may round a sliver on the outline either way


def test_a_soup_is_welded_so_that_the_cache_can_work():
    before, after = optimized(make_batches(viewer.Scene.from_triangles(truth.torus(40, 30)).draw_list())).acmr
    assert before == 3
    assert after < 0.7

"""Blended pictures against an exact per-pixel ray cast."""

import numpy as np
import pytest
from support import truth
from support.models import EXACT, SQUARE, SQUARE_FACES, srgb

import viewer
from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState
from viewer.views.transparency import view as transparency_view
from viewer.views.transparency.forecast import Forecast

SIZE = (160, 120)
OUTSIDE = {"eye": (1.3, 1.7, 3.6), "target": (0, 0, 0), "fov": 50}
EXACT_MODES = pytest.mark.parametrize("mode", ["bsp", "pixel", "peel"])


class Glassware:
    """Unlit objects, kept both as a file and as plain triangles."""

    def __init__(self, model, seed=0, **root):
        self.model, self.rng, self.root = model, np.random.default_rng(seed), model.node(**root)
        self.objects = []

    def add(self, triangles, alpha=0.45, one_sided=False, textured=False, **node):
        code = np.append(self.rng.permutation([240, self.rng.integers(60, 240), 50]), 255)
        color = np.append(((code[:3] / 255 + 0.055) / 1.055) ** 2.4, alpha)
        texture = {"baseColorTexture": self.model.texture([[code]])} if textured else {}
        factors = (1, 1, 1, alpha) if textured else color
        mode = "BLEND" if alpha < 1 else "OPAQUE"
        material = self.model.paint(*factors, pbr=texture, alphaMode=mode, doubleSided=not one_sided)
        self.objects.append([triangles.astype("f4").astype(float), color, one_sided])
        return self.model.node(self.root, mesh=self.model.mesh(triangles.reshape(-1, 3), material=material), **node)

    def turned(self, triangles, spread=0.4):
        return triangles @ truth.rotation(self.rng) + self.rng.uniform(-spread, spread, 3)

    def wrong_share(self, seen, triangles=None, orthographic=False, **camera):
        shapes, colors, one_sided = zip(*self.objects, strict=True)
        counts = [len(shape) for shape in shapes]
        each = np.repeat(colors, counts, axis=0), np.repeat(one_sided, counts)
        rays = truth.pixel_rays(size=seen.shape[1::-1], orthographic=orthographic, **camera)
        light = truth.blended(np.concatenate(shapes) if triangles is None else triangles, *each, *rays, near=3e-3)
        assert light.any(axis=1).mean() > 0.1
        return (np.abs(seen.reshape(-1, 3) - srgb(light)).max(axis=1) > 5).sum() / light.any(axis=1).sum()

    def check(self, mode, size=SIZE, **camera):
        camera = OUTSIDE | camera
        seen = viewer.render(self.model.glb(), size, transparency=mode, **EXACT | camera)
        return self.wrong_share(seen, **camera)


def tangle(glass, **options):
    for _ in range(5):
        glass.add(glass.turned(truth.pane()), **options)
    glass.add(glass.turned(truth.torus(10, 6)), **options)
    glass.add(glass.turned(truth.sphere(5)), one_sided=True, **options)
    glass.add(glass.turned(truth.sphere(4) * 0.3), alpha=1)
    return glass


@EXACT_MODES
@pytest.mark.parametrize(
    "camera",
    [{}, {"eye": (0.1, 0.05, 0.2), "target": (1, 0, -1), "fov": 90}, {"orthographic": True}],
    ids=["outside", "inside", "parallel"],
)
def test_crossing_shapes(model, mode, camera):
    assert tangle(Glassware(model)).check(mode, **camera) <= 0.001


@pytest.mark.parametrize("mode", ["object", "triangle", "none"])
def test_sorting_is_not_enough(model, mode):
    assert tangle(Glassware(model)).check(mode) > 0.05


@pytest.mark.parametrize("planes", ["axis", "random", "input"])
def test_every_choice_of_planes_is_exact(model, planes):
    glass = tangle(Glassware(model))
    assert glass.wrong_share(viewer.render(model.glb(), SIZE, planes=planes, **EXACT | OUTSIDE), **OUTSIDE) <= 0.001


@EXACT_MODES
def test_the_eye_on_a_plane(model, mode):
    glass = Glassware(model)
    for pair in np.split(truth.sheets(3), 9):
        glass.add(pair)
    assert glass.check(mode, eye=(0, 1.31, 3.1), target=(0.23, 0.1, 0)) <= 0.001


@EXACT_MODES
@pytest.mark.parametrize(("scale", "offset"), [(1e-5, 0), (1e5, 0), (1, 1e7)])
def test_any_scale_and_distance(model, mode, scale, offset):
    glass = tangle(Glassware(model, 1, scale=[scale] * 3, translation=[offset] * 3))
    camera = {"eye": np.array(OUTSIDE["eye"]) * scale + offset, "target": [offset] * 3, "fov": 50}
    assert glass.wrong_share(viewer.render(model.glb(), SIZE, transparency=mode, **EXACT | camera), **OUTSIDE) <= 0.001


def test_small_glass_in_a_vast_scene(model):
    glass = tangle(Glassware(model, 2))
    glass.add(truth.pane() + (3e6, 0, 0))
    assert glass.check("bsp") <= 0.001


@EXACT_MODES
def test_mirrored_instances(model, mode):
    glass, shape = Glassware(model), truth.torus(8, 5)
    scales, shifts = (
        np.array([[1, 1, 1], [-1, 1, 2], [1, -0.5, 1]]),
        np.array([[0, 0, 0], [0.5, 0, 0], [0, 0.25, 0.25]]),
    )
    attributes = {"SCALE": model.accessor(scales), "TRANSLATION": model.accessor(shifts)}
    glass.add(shape, one_sided=True, extensions={"EXT_mesh_gpu_instancing": {"attributes": attributes}})
    copies = [
        (shape * scale + shift)[:, :: int(np.sign(scale.prod()))] for scale, shift in zip(scales, shifts, strict=True)
    ]
    glass.objects[0][0] = np.concatenate(copies)
    glass.add(glass.turned(truth.pane()))
    assert glass.check(mode) <= 0.001


@EXACT_MODES
@pytest.mark.parametrize("textures", [6, 40])
def test_textured_panes_even_past_the_texture_units(model, mode, textures, monkeypatch):
    with headless_renderer() as renderer:  # moderngl uploads through the last unit, which is this one on a Mac
        monkeypatch.setattr(renderer.device.context, "default_texture_unit", 15)
    glass = Glassware(model, 3)
    for _ in range(textures):
        glass.add(glass.turned(truth.pane() * 0.5, 0.8), textured=True)
    glass.add(glass.turned(truth.pane()))
    # Rounding decides the pixels on the lines where panes cross, and in a smaller picture those are too large a share.
    assert glass.check(mode, size=(320, 240)) <= 0.001


@EXACT_MODES
def test_a_hundred_layers(model, mode):
    glass = Glassware(model)
    for z in glass.rng.permutation(np.linspace(-1, 1, 100)):
        glass.add(truth.pane() + (0, 0, z), alpha=0.03)
    assert glass.check(mode, eye=(0.23, 0.31, 4)) <= 0.001


@EXACT_MODES
@pytest.mark.parametrize("wall", [0.5, 1])
@pytest.mark.parametrize("side", [1, -1])
def test_decals_keep_file_order_after_cuts(model, mode, wall, side):
    glass = Glassware(model, 4)
    turn = truth.rotation(glass.rng)
    glass.add(truth.pane() * 0.3 @ turn)
    glass.add(truth.pane() * 1.5 @ turn, alpha=wall)
    for number in range(4):
        glass.add((truth.pane() * 0.5 + (*glass.rng.uniform(-0.5, 0.5, 2), 0))[:, :: (-1) ** number] @ turn, alpha=0.6)
        glass.add(glass.turned(truth.pane() * 0.7), alpha=0.2)
    camera = OUTSIDE | {"eye": np.array([1, 0.7, 3.5 * side]) @ turn}
    seen = viewer.render(model.glb(), SIZE, transparency=mode, **EXACT | camera)
    for entry, size in zip(glass.objects[:2], (0.3, 1.5), strict=True):
        entry[0] = truth.pane() * size @ turn  # exactly coplanar, as they were meant
    for entry in glass.objects[2::2]:
        entry[0] = (entry[0] @ turn.T * (1, 1, 0)) @ turn
    assert glass.wrong_share(seen, **camera) <= 0.001


@pytest.mark.parametrize("samples", [1, 4])
def test_cuts_leave_no_cracks(model, samples):
    """An even pane, cut to shreds by shards that cannot be seen, has to stay even to the last pixel."""
    rng = np.random.default_rng(0)
    grid = (np.mgrid[:7, :7, :1].reshape(3, -1).T - (3, 3, 0)) * 1.2 + rng.uniform(-0.3, 0.3, (49, 3)) * (1, 1, 0.1)
    model.node(mesh=model.mesh(grid, truth.grid_faces(7, 7), material=model.paint(1, 1, 1, 0.5)))
    model.node(
        mesh=model.mesh((truth.soup(rng, 500) * (1.5, 1.5, 0.3)).reshape(-1, 3), material=model.paint(0, 0, 0, 0))
    )
    scene = model.load()
    for eye in ((0.3, 0.2, 3), (-0.6, 0.4, -2.9)):
        seen = viewer.render(
            scene, (900, 900), **EXACT | {"eye": eye, "target": (0, 0, 0), "fov": 50, "samples": samples}
        )
        assert np.ptp(seen) == 0


def moving_tangle(model):
    glass = tangle(Glassware(model, 5))
    tumbler = glass.add(truth.torus(8, 5) * 0.6)
    model.animate(tumbler, "translation", [0, 1], [[-1.5, 0, 0], [1.5, 0.3, 0]])
    model.animate(tumbler, "rotation", [0, 1], [[0, 0, 0, 1], [0.6, 0.6, 0, 0.53]])
    darter = glass.add(glass.turned(truth.pane() * 0.6))  # its dash falls between the samples that bound its motion
    model.animate(darter, "translation", [0, 0.49, 0.5, 0.51, 1], np.outer([9, 9, 0, 9, 9], (0, 1, 0)))
    glass.add(truth.pane())
    bulge = {"POSITION": model.accessor(glass.rng.normal(size=(6, 3)) * 0.5)}
    model.json["meshes"][-1]["primitives"][0]["targets"] = [bulge]
    model.animate(len(model.json["nodes"]) - 1, "weights", [0, 1], [0.2, 1])
    joints = [model.node(), model.node()]
    glass.add(truth.sphere(4) * 0.7, skin=model.add("skins", joints=joints))
    share = truth.sphere(4).reshape(-1, 3)[:, 0] / 2 + 0.5
    binding = {"JOINTS_0": model.accessor([[0, 1, 0, 0]] * len(share), "uint8")}
    binding["WEIGHTS_0"] = model.accessor(np.column_stack([share, 1 - share, 0 * share, 0 * share]))
    model.json["meshes"][-1]["primitives"][0]["attributes"] |= binding
    model.animate(joints[1], "translation", [0, 1], [[0, 0, 0], [0, 0.8, 0.6]])
    return glass


def test_rigid_skinned_and_morphed_movers_are_exact_at_every_moment(model):
    glass, scene = moving_tangle(model), model.load()
    document = Document(scene, Jobs(wait=True))
    with headless_renderer() as renderer:
        trees = set()
        for time in (0.1, 0.5, 0.8):
            view = document.view(ViewState().edit(clip="all", time=time, **EXACT | OUTSIDE), SIZE)
            seen = renderer.draw(view.frame).pixels()
            assert view.transparency.mode == "bsp"
            assert glass.wrong_share(seen, scene.triangles(time=time, clip="all"), **OUTSIDE) <= 0.001
            trees.add(view.transparency.bsp.tree)
    assert len(trees) == 1  # what stands still was built once


@pytest.mark.parametrize("side", [1, -1])
def test_a_decal_that_slides_between_fixed_ones_keeps_file_order(model, side):
    glass = Glassware(model)
    glass.add(truth.pane())
    model.animate(glass.add(truth.pane() * 0.6), "translation", [0, 1], [[-1, 0, 0], [1, 0, 0]])
    glass.add(truth.pane() * 0.4)
    camera = OUTSIDE | {"eye": (1, 1, 3 * side)}
    seen = viewer.render(model.glb(), SIZE, time=0.6, **EXACT | camera)
    assert glass.wrong_share(seen, model.load().triangles(time=0.6), **camera) <= 0.001


def test_a_small_mover_can_reach_few_leaves(model):
    glass = Glassware(model)
    glass.add(truth.torus(60, 30))
    model.animate(glass.add(truth.sphere(3) * 0.05), "translation", [0, 1], [[1.4, 0, 0], [1.4, 0.1, 0]])
    figures = Document(model.load(), Jobs(wait=True)).view(ViewState().edit(time=0.5), SIZE).transparency.bsp.figures
    reached, leaves = (int(number.replace(",", "")) for number in figures["Leaves they can reach"].split(" of "))
    assert 0 < reached < leaves / 20


def settled(document, state):
    while (view := document.view(state, SIZE)).transparency.settling or document.jobs.in_progress:
        document.jobs.dispatch()
        document.jobs.join()
    return view.transparency


def test_the_sort_at_each_pixel_takes_over_while_too_much_moves(model, monkeypatch):
    monkeypatch.setattr(transparency_view, "MOVING_BUDGET", 10)
    moving_tangle(model)
    document, state = Document(model.load(), Jobs()), ViewState().edit(clip="all", time=0.1)
    assert settled(document, state).mode == "bsp"
    hurried = document.view(state.edit(time=0.2), SIZE).transparency
    assert (hurried.mode, hurried.reason) == ("pixel", "too much is moving to rebuild the tree in time")
    assert settled(document, state.edit(time=0.2)).mode == "bsp"


def test_the_sort_at_each_pixel_takes_over_past_the_fragment_budget(model, monkeypatch):
    monkeypatch.setattr(transparency_view, "forecast_for", lambda transparent: Forecast(budget=100))
    glass = Glassware(model)
    for _ in range(9):
        glass.add(glass.turned(truth.pane()))
    ordered = settled(Document(model.load(), Jobs()), ViewState())
    assert (ordered.mode, ordered.reason) == ("pixel", "the tree cut the surfaces into too many pieces")
    assert (model.picture(SIZE) == model.picture(SIZE, transparency="pixel")).all()
    assert settled(Document(model.load(), Jobs()), ViewState().edit(transparency="bsp")).mode == "bsp"


def test_a_lazy_tree_grows_only_where_it_is_seen_and_gives_the_same_picture(model):
    for x in range(4):
        mesh = model.mesh(truth.torus(60, 40).reshape(-1, 3), material=model.paint(x / 4, 1, 0.2, 0.5))
        model.node(mesh=mesh, translation=[9 * x, 0, 0])
    scene, sizes = model.load(), []
    document = Document(scene, Jobs())
    for x in (0, 27):
        camera = {"eye": (x, 2, 3), "target": (x, 0, 0), "fov": 50}
        sizes.append(len(settled(document, ViewState().edit(bsp_variant="lazy", **camera)).bsp.tree.nodes))
        lazy, plain = (viewer.render(scene, SIZE, bsp_variant=variant, **camera) for variant in ("lazy", "plain"))
        assert (lazy == plain).all()
    assert sizes[0] < sizes[1] < 0.8 * len(settled(document, ViewState()).bsp.tree.nodes)


def test_quantised_planes_are_smaller_and_flip_only_for_an_eye_close_to_one(model):
    glass = tangle(Glassware(model))
    assert (
        glass.wrong_share(viewer.render(model.glb(), SIZE, bsp_variant="quantised", **EXACT | OUTSIDE), **OUTSIDE)
        < 0.002
    )
    order = settled(Document(model.load(), Jobs()), ViewState().edit(bsp_variant="quantised")).bsp
    assert order.painter.arrangement.planes.nbytes * 4 == order.tree.planes.nbytes
    planes = order.tree.planes.view(float).reshape(-1, 4)[:50]
    assert sum(order.quantised.flipped((*(plane[:3] * (1e-7 - plane[3])), 1.0)) for plane in planes) > 5


def test_with_no_plane_flipped_quantising_changes_nothing():
    document = Document(viewer.load(), Jobs(wait=True))
    plain, small = (
        document.view(ViewState().edit(camera=1, bsp_variant=each), SIZE) for each in ("plain", "quantised")
    )
    order = small.transparency.bsp
    assert order.quantised.flipped(order.tree.local(small.frame.camera.viewpoint)) == 0
    assert (plain.frame.transparent.triangles.faces == small.frame.transparent.triangles.faces).all()


def test_blended_squares_share_no_pixel_along_their_diagonal(model):
    model.node(mesh=model.mesh(SQUARE, SQUARE_FACES, material=model.paint(1, 1, 1, 0.5)))
    assert [np.ptp(model.picture(transparency=mode, samples=4)) for mode in ("bsp", "peel")] == [0, 0]


@pytest.mark.parametrize("with_pane", [False, True])
@pytest.mark.parametrize("mode", [0, 1])
def test_blended_points_and_lines_take_their_place_in_the_order(model, mode, with_pane):
    for z, color in ((0.5, (1, 0, 0, 0.5)), (-0.5, (0, 1, 0, 0.5))):
        model.node(mesh=model.mesh([[0.06, 0.06, z], [1, 0.06, z]], mode=mode, material=model.paint(*color)))
    if with_pane:
        model.square(model.paint(0, 0, 1, 0.5))
    expected = srgb([0.5, 0.125, 0.25] if with_pane else [0.5, 0.25, 0])
    assert np.abs(model.picture()[7, 8] - expected).max() < 2

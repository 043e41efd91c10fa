"""The traversals that leave the counts for later find the very hits of brute force."""

import pickle

import numpy as np
import pytest

import viewer
from viewer.trees.trace.brute_force import brute_force
from viewer.trees.uncounted import search

HEIGHT, WIDTH = 70, 100  # neither is a whole number of tiles


def terrain(random, side=30):
    """A height field, whose triangles share every edge."""
    x, z = np.meshgrid(*2 * [np.linspace(-1, 1, side + 1)])
    points = np.stack([x, 0.1 * random.normal(size=x.shape), z], axis=-1)
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    return np.concatenate([np.stack(corners, axis=2).reshape(-1, 3, 3) for corners in ((a, b, c), (a, c, d))])


def shards(random):
    sizes = 10 ** random.uniform(-3, 0, (1500, 1, 1))
    return random.uniform(-1, 1, (1500, 1, 3)) + sizes * random.normal(size=(1500, 3, 3))


def needles(random):
    """Long triangles, from thin down to having no area at all."""
    a, b = random.uniform(-1, 1, (2, 1500, 3))
    widths = 10 ** random.uniform(-12, -1, (1500, 1)) * (random.random((1500, 1)) > 0.1)
    return np.stack([a, b, (a + b) / 2 + widths * random.normal(size=a.shape)], axis=1)


def layers(random):
    """Copies of one surface, some exactly in the same place and some closer than float32 can tell."""
    surface = terrain(random, 10)
    return np.concatenate([surface + (0, gap, 0) for gap in (0, 1e-9, 0, -1e-7, 1e-5, -1e-3)])


def lattice(random):
    """Corners on a coarse grid, so that many triangles lie along the axes and many rays meet their edges exactly."""
    triangles = (random.integers(-4, 5, (500, 1, 3)) + random.integers(-1, 2, (500, 3, 3)) * [1, 1, 0]) / 4
    a, b, c = triangles.transpose(1, 0, 2)
    return triangles[np.cross(b - a, c - a).any(axis=1)]  # rounding alone decides whether one with no area is hit


def huge_floor(random):
    floor = 1e5 * np.array([[[-1, 0, -1], [1, 0, -1], [1, 0, 1]], [[-1, 0, -1], [1, 0, 1], [-1, 0, 1]]])
    return np.concatenate([terrain(random, 20), floor])


SCENES = [terrain, shards, needles, layers, lattice, huge_floor]


def picture(ahead, half_width=0.5):
    ahead = np.asarray(ahead) / np.linalg.norm(ahead)
    right = np.cross(ahead, (0.1, 1, 0.2))
    right /= np.linalg.norm(right)
    y, x = (np.mgrid[:HEIGHT, :WIDTH] - [[[HEIGHT / 2]], [[WIDTH / 2]]]) * 2 * half_width / WIDTH
    return ahead + x[..., None] * right + y[..., None] * np.cross(right, ahead)


def assert_as_brute_force(tree, origins, directions):
    hits = tree.intersect(origins, directions)
    assert tree.wide_copy is not None
    flat = (np.array(each, float).reshape(-1, 3) for each in np.broadcast_arrays(origins, directions))
    triangle, t = brute_force(tree.soup, *flat)
    np.testing.assert_array_equal(hits.triangle.ravel(), triangle)
    np.testing.assert_array_equal(hits.t.ravel(), t)
    return hits


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-4, 0), (1e3, 0), (1, 50), (1, 1e7)])
def test_camera_rays(scene, scale, shift):
    random = np.random.default_rng(1)
    tree = viewer.build("bvh", scene(random) * scale + shift)
    found = 0
    for distance, half_width in ((0.2, 0.6), (2, 0.5), (1000, 1e-3), (2, 1e-5)):
        eye = distance * random.normal(size=3)
        hits = assert_as_brute_force(tree, eye * scale + shift, picture(-eye, half_width))
        found += (hits.triangle >= 0).sum()
    assert found > 100


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-4, 0), (1, 50), (1, 1e7)])
def test_incoherent_rays(scene, scale, shift):
    random = np.random.default_rng(2)
    triangles = scene(random)
    origins = random.uniform(-1, 1, (6000, 3)) * random.choice([1, 1, 10, 1e4], (6000, 1))
    # A third of the rays aim at a vertex or at a point on an edge.
    weights = random.dirichlet(np.ones(3), 6000)
    weights[:1000] = (1, 0, 0)
    weights[1000:2000] = (0.5, 0.5, 0)
    targets = np.einsum("ij,ijk->ik", weights, random.choice(triangles, 6000))
    tree = viewer.build("bvh", triangles * scale + shift)
    hits = assert_as_brute_force(tree, origins * scale + shift, targets - origins)
    assert (hits.triangle >= 0).mean() > 0.3


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("sign", [-1, 1])
def test_rays_through_edges_and_in_the_planes_of_triangles(axis, sign):
    tree = viewer.build("bvh", lattice(np.random.default_rng(3)))
    y, x = np.mgrid[-32:38, -48:52] / 64
    directions = np.roll(np.stack([np.full(x.shape, sign), x, y], axis=-1), axis, axis=-1)
    hits = assert_as_brute_force(tree, np.roll([-sign, 0, 0], axis), directions)
    assert (hits.triangle >= 0).mean() > 0.3


@pytest.mark.parametrize("options", [{"leaf_size": 1}, {"leaf_size": 100}, {"max_depth": 1}, {"method": "morton"}])
def test_any_shape_of_tree(options):
    tree = viewer.build("bvh", shards(np.random.default_rng(4)), **options)
    assert_as_brute_force(tree, (1, 2, 3), picture((-1, -2, -3)))


def test_a_single_triangle():
    tree = viewer.build("bvh", [[[0, 0, 0], [1, 0, 0], [0, 1, 0]]])
    assert (assert_as_brute_force(tree, (0, 0, 2), picture((0, 0, -1))).triangle == 0).any()


@pytest.fixture(scope="module")
def tree():
    return viewer.build("bvh", shards(np.random.default_rng(5)))


@pytest.fixture(params=["camera", "incoherent"])
def rays(request):
    """Float32 arrays with a row for every ray."""
    random = np.random.default_rng(6)
    if request.param == "camera":
        given = np.broadcast_arrays((1, 1, 2), picture((-1, -1, -2)))
    else:
        given = random.uniform(-1, 1, (2, HEIGHT, WIDTH, 3))
    return [np.array(each, np.float32) for each in given]


def assert_same(hits, expected):
    for name in ("triangle", "t", "nodes", "boxes", "tests", "instance"):
        np.testing.assert_array_equal(getattr(hits, name), getattr(expected, name), name)


def test_limits_for_each_ray(tree, rays):
    random = np.random.default_rng(7)
    nearest = tree.intersect(*rays, counts=True).t
    nearest[np.isinf(nearest)] = 1
    # A limit that equals the nearest hit's t excludes that hit.
    tmin = nearest * random.choice([0, 0.5, 1, 1.1], nearest.shape)
    reach = nearest * random.choice([0, 0.5, 1, 1.1, np.inf], nearest.shape)
    assert_same(tree.intersect(*rays, reach, tmin=tmin), tree.intersect(*rays, reach, tmin=tmin, counts=True))


@pytest.mark.parametrize("number", [np.nan, np.inf, 0, 1e-42, 1e38])
def test_odd_rays_do_not_affect_the_others(tree, rays, number):
    origins, directions = rays
    directions[5, 7] = number
    directions[40, 50, 1] = number
    assert_same(tree.intersect(origins, directions), tree.intersect(origins, directions, counts=True))
    origins[20, 20, 0] = number
    assert_same(tree.intersect(origins, directions), tree.intersect(origins, directions, counts=True))


def test_counts_are_those_of_the_rays_as_they_were_given(tree, rays):
    limits = {"reach": np.full((HEIGHT, WIDTH), 2.0), "tmin": np.full((HEIGHT, WIDTH), 0.1)}
    expected = tree.intersect(*rays, **limits, counts=True)
    hits = tree.intersect(*rays, **limits)
    for reused in (*rays, *limits.values()):
        reused[:] = 1
    assert_same(pickle.loads(pickle.dumps(hits)), expected)


def test_a_tree_with_a_short_box_still_misses(rays):
    tree = viewer.build("bvh", shards(np.random.default_rng(5)))
    right = tree.intersect(*rays, counts=True)
    for nodes in (tree.count > 0, tree.depth == 2):
        broken = viewer.build("bvh", tree.triangles)
        broken.bounds[nodes, 1] = broken.bounds[nodes].mean(axis=1)
        hits = broken.intersect(*rays)
        assert (hits.triangle != right.triangle).any()
        assert_same(hits, broken.intersect(*rays, counts=True))


def test_tiles_settle_nearly_every_camera_ray(monkeypatch):
    traced_singly = []
    trace = search.trace_interleaved
    monkeypatch.setattr(
        search, "trace_interleaved", lambda *given: (traced_singly.append(len(given[-1])), trace(*given))
    )
    hits = viewer.build("bvh", terrain(np.random.default_rng(8))).intersect((1, 2, 1), picture((-1, -2, -1), 0.4))
    assert (hits.triangle >= 0).mean() > 0.4
    assert traced_singly and sum(traced_singly) < 0.01 * hits.t.size

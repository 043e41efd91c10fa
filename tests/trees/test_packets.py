"""Rays that are traced in packets get just the hits and counts that the reference traversal gives each alone."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import truth
from support.models import Model
from support.packets import assert_packets_match_reference
from support.trees import SCENES, built

import viewer
from viewer.trees.kinds import KINDS


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_on_triangles_that_cross_each_other(kind):
    assert_packets_match_reference(built(kind, None, "tori"), np.random.default_rng(0))


@pytest.mark.parametrize("scene", ["sheets", "flat", "duplicates", "far off", "one"])
@pytest.mark.parametrize("kind", ["kd", "bsp", "grid"])
def test_planes_and_cells_in_awkward_scenes(kind, scene):
    assert_packets_match_reference(built(kind, None, scene), np.random.default_rng(1))


@pytest.mark.parametrize("kind", ["hybrid", "tlas"])
def test_a_tie_between_instances_goes_to_the_lower_number(kind, tmp_path):
    """Each mesh is placed twice in one spot. A hybrid also has a static copy, which it searches after the others."""
    model = Model(tmp_path)
    corners = truth.torus(10, 6).reshape(-1, 3)
    static = model.mesh(corners)
    instanced = model.mesh(corners)
    model.node(mesh=static)
    for x in (0, 1, 0, 1, 0):
        model.node(mesh=instanced, translation=[x, 0, 0])
    scene = model.load()
    tree = viewer.build(kind, scene)
    assert_packets_match_reference(tree, np.random.default_rng(2))

    across = np.linspace(-0.2, 0.2, 64)
    rays = [0.1, 6, 5], [(x, y - 1.2, -1) for y in across for x in across]
    nodes = scene.locate(tree.intersect(*rays).triangle).node
    assert_array_equal(np.unique(nodes), [-1, 0, 2])


@pytest.mark.parametrize("scene", ["tori", "flat", "degenerate", "far off", "tiny"])
def test_a_frustum_culls_only_triangles_that_every_ray_would_miss(scene):
    """With one leaf for the whole scene, every packet culls a long list."""
    tree = viewer.build("kd", SCENES[scene], leaf_size=1024)
    assert len(tree.children) == 1
    assert_packets_match_reference(tree, np.random.default_rng(3))

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import truth
from support.models import SQUARE, SQUARE_FACES, TRIANGLE

import viewer


def about_z(degrees):
    return np.array([0, 0, np.sin(np.radians(degrees) / 2), np.cos(np.radians(degrees) / 2)])


@pytest.mark.parametrize(
    ("interpolation", "xs", "expected"),
    [
        ("STEP", [2, 6], [2, 2, 2, 6, 6]),
        ("LINEAR", [2, 6], [2, 2, 3, 6, 6]),
        # At a quarter of two seconds the Hermite weights are 27/32, 9/64, 5/32 and -3/64.
        ("CUBICSPLINE", [99, 2, 8, 4, 6, 99], [2, 2, 27 / 32 * 2 + 9 / 64 * 16 + 5 / 32 * 6 - 3 / 64 * 8, 6, 6]),
    ],
)
def test_interpolation(model, interpolation, xs, expected):
    model.animate(model.node(mesh=model.mesh()), "translation", [1, 3], np.outer(xs, (1, 0, 0)), interpolation)
    scene = model.load()
    assert_allclose([scene.triangles(time=time)[0, 0, 0] for time in (0, 1, 1.5, 3, 9)], expected)
    assert scene.triangles()[0, 0, 0] == 0


@pytest.mark.parametrize("sign", [1, -1])
def test_rotation_is_steady_and_goes_the_short_way(model, sign):
    model.animate(model.node(mesh=model.mesh()), "rotation", [0, 1], [about_z(0), sign * about_z(160)])
    x, y, _ = model.load().triangles(time=0.25)[0, 1]
    assert np.degrees(np.arctan2(y, x)) == pytest.approx(40, abs=1e-4)


def test_clips_by_name_number_and_all_at_once(model):
    parent = model.node()
    child = model.node(parent, mesh=model.mesh())
    model.animate(child, "translation", [0, 1], [[0, 0, 0], [1, 0, 0]], name="slide")
    model.animate(parent, "scale", [0, 1], [[1, 1, 1], [3, 3, 3]], name="grow")
    scene = model.load()
    assert [scene.triangles(time=1, clip=clip)[0, 1, 0] for clip in (None, "grow", 0, "all")] == [2, 3, 2, 6]


def test_morph_weights_come_from_the_animation_then_the_node_then_the_mesh(model):
    mesh = model.mesh(targets=[{"POSITION": model.accessor(np.tile(way, (3, 1)))} for way in ((1, 0, 0), (0, 0, 1))])
    model.json["meshes"][mesh]["weights"] = [0.5, 0]
    model.node(mesh=mesh)
    model.animate(model.node(mesh=mesh, weights=[0, 2]), "weights", [0, 1], [0, 0, 4, 8])
    scene = model.load()
    assert scene.triangles()[:, 0].tolist() == [[0.5, 0, 0], [0, 0, 2]]
    assert scene.triangles(time=0.5)[:, 0].tolist() == [[0.5, 0, 0], [2, 0, 4]]


@pytest.mark.parametrize("offset", [0, 1e7])
def test_skinning_blends_joints_and_ignores_the_meshs_own_node(model, offset):
    root = model.node(translation=[offset, 0, 0])
    elbow = model.node(root, translation=[1, 0, 0])
    unbind = np.eye(4)
    unbind[3, 0] = -1
    skin = model.add(
        "skins", joints=[root, elbow], inverseBindMatrices=model.accessor([np.eye(4).ravel(), unbind.ravel()])
    )
    first = {"JOINTS_0": model.accessor([[0, 0, 0, 0]] * 3, "uint8"), "WEIGHTS_0": np.outer([1, 0, 0.5], [1, 0, 0, 0])}
    second = {"JOINTS_1": model.accessor([[1, 0, 0, 0]] * 3, "uint8"), "WEIGHTS_1": np.outer([0, 1, 0.5], [1, 0, 0, 0])}
    model.node(mesh=model.mesh(2 * TRIANGLE, **first, **second), skin=skin, translation=[50, 0, 0])
    model.animate(elbow, "rotation", [0, 1], [about_z(0), about_z(90)])
    assert_allclose(
        model.load().triangles(time=1)[0] - (offset, 0, 0), [[0, 0, 0], [1, 1, 0], [-0.5, 0.5, 0]], atol=1e-6
    )


def test_skinned_normals_turn_with_their_joint(model):
    joint = model.node(rotation=[0, np.sin(np.pi / 8), 0, np.cos(np.pi / 8)])
    bound = {"JOINTS_0": model.accessor(np.zeros((4, 4)), "uint8"), "WEIGHTS_0": np.eye(4), "NORMAL": [[0, 0, 1]] * 4}
    model.square(model.material(), {"skin": model.add("skins", joints=[joint])}, **bound)
    assert_allclose(model.middle(channel="normals"), [218, 128, 218], atol=1)


@pytest.mark.parametrize("alpha", [(), (0.5,)])
def test_picture_and_heatmap_follow_the_pose(model, alpha):
    shift = {"POSITION": model.accessor([[1, 0, 0]] * 4)}
    mesh = model.mesh(SQUARE * 0.5 - (0.5, 0, 0), SQUARE_FACES, material=model.paint(1, 1, 1, *alpha), targets=[shift])
    model.animate(model.node(mesh=mesh), "weights", [0, 1], [0, 1])
    for view in ({}, {"heatmap": "tests", "legend": False}):
        assert [(model.picture(time=time, **view)[8, [4, 12], 0] > 20).tolist() for time in (0, 1)] == [[1, 0], [0, 1]]


def test_a_scale_that_turns_negative_keeps_the_front_in_front(model):
    model.animate(model.square(model.material(unlit=True)), "scale", [0, 1], [[1, 1, 1], [-1, 1, 1]])
    assert [model.middle(time=time)[0] for time in (0, 0.5, 1)] == [255, 0, 255]


def test_the_demo_has_wheels_that_ride_on_cars_that_ride_on_a_ferry():
    scene = viewer.load()
    wheel = next(number for number, node in enumerate(scene.nodes) if node.name == "Front left wheel")
    assert [scene.nodes[node].name for node in scene.graph.ancestors(wheel)] == ["Yellow car", "Ferry"]
    assert 0 < (scene.triangles(time=2) != scene.triangles()).any(axis=(1, 2)).mean() < 0.5


@pytest.mark.parametrize("scale", [[-1, 1, 1], [1, 2, -1], [-1, -1, 1]])
@pytest.mark.parametrize("alpha_mode", ["OPAQUE", "BLEND"])
def test_a_mirrored_skin_matches_the_same_mesh_mirrored_rigidly(model, scale, alpha_mode):
    points = truth.sphere().reshape(-1, 3)
    count = len(points)
    bumps = model.texture([[[200, 60, 220]]])
    mesh = model.mesh(
        points + (0.5, 0, 0),
        material=model.material((0.8, 0.5, 0.2, 0.7), normalTexture=bumps, alphaMode=alpha_mode),
        NORMAL=points,
        TANGENT=np.column_stack([np.cross(points, (0.1, 1, 0.2)), np.ones(count)]),
        TEXCOORD_0=points[:, :2],
        JOINTS_0=model.accessor(np.zeros((count, 4)), "uint8"),
        WEIGHTS_0=np.tile([1.0, 0, 0, 0], (count, 1)),
    )
    joint = model.node(mesh=mesh, scale=scale)
    rigid = model.load()
    del model.json["nodes"][joint]["mesh"]
    model.node(mesh=mesh, skin=model.add("skins", joints=[joint]))
    skinned = model.load()
    assert_allclose(skinned.triangles(), rigid.triangles(), atol=1e-6)
    difference = viewer.render(skinned, (48, 48)).astype(int) - viewer.render(rigid, (48, 48))
    assert (np.abs(difference).max(axis=2) > 2).mean() < 0.003

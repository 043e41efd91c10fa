"""Morphing and skinning, against the glTF specification's formulas in float64."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from viewer.base.arrays import unit
from viewer.scene.components import Mesh, Node, Primitive, SceneRoots, Skin
from viewer.scene.deform import BLOCK_VERTICES
from viewer.scene.graph import Graph, compose
from viewer.scene.material import Material
from viewer.scene.model import Scene

JOINTS = 20
MORPH_WEIGHTS = [0.7, 0, -0.4, 1.2, 0.3]


def character(count=2 * BLOCK_VERTICES + 7, skinned=True, mesh_offset=0, world_offset=0, scale=(1, 1, 1)):
    """Random vertices with five morph targets and eight weights. The last node holds the mesh; the rest are joints."""
    random = np.random.default_rng(0)

    def vectors(size):
        return random.uniform(-size, size, (count, 3)).astype(np.float32)

    attributes = {
        "POSITION": vectors(1) + np.float32(mesh_offset),
        "NORMAL": unit(vectors(1)),
        "TANGENT": np.column_stack([unit(vectors(1)), np.sign(vectors(1)[:, 0])]),
    }
    targets = [
        {"POSITION": vectors(0.1), "NORMAL": vectors(0.1), "TANGENT": np.pad(vectors(0.1), ((0, 0), (0, 1)))}
        for _ in MORPH_WEIGHTS
    ]
    joints = random.integers(JOINTS, size=(count, 8), dtype=np.int32)
    weights = random.dirichlet(np.ones(8), count)
    faces = np.arange(count // 3 * 3, dtype=np.uint32).reshape(-1, 3)
    primitive = Primitive(attributes, faces, 0, targets=targets, joints=joints, weights=weights)

    total = JOINTS + 1
    translations = world_offset + random.uniform(-1, 1, (total, 3)) * scale
    rotations = np.column_stack([random.uniform(-0.3, 0.3, (total, 3)), np.ones(total)])
    scales = random.uniform(0.7, 1.4, (total, 3)) * scale
    local = compose(translations, rotations, scales)
    graph = Graph([[] for _ in range(total)], np.full(total, -1), translations, rotations, scales, local)
    inverse_binds = np.tile(np.eye(4), (JOINTS, 1, 1))
    inverse_binds[:, 3, :3] = -mesh_offset
    nodes = [Node("joint")] * JOINTS + [Node("body", mesh=0, skin=0 if skinned else None)]
    meshes = [Mesh([primitive], MORPH_WEIGHTS)]
    skins = [Skin(np.arange(JOINTS), inverse_binds)]
    return Scene(graph, nodes, meshes, [Material()], [SceneRoots("", list(range(total)))], skins=skins)


def in_world(attributes, matrices):
    """Positions, normals, tangents and the tangents' signs, after one matrix for each vertex."""
    axes = matrices[:, :3, :3]
    positions = np.einsum("ni,nij->nj", attributes["POSITION"], axes) + matrices[:, 3, :3]
    normals = unit(np.einsum("ni,nji->nj", attributes["NORMAL"], np.linalg.inv(axes)))
    tangents = unit(np.einsum("ni,nij->nj", attributes["TANGENT"][:, :3], axes))
    return positions, normals, tangents, attributes["TANGENT"][:, 3] * np.sign(np.linalg.det(axes))


def reference(scene):
    primitive = scene.meshes[0].primitives[0]
    attributes = {name: values.astype(float) for name, values in primitive.attributes.items()}
    for weight, target in zip(MORPH_WEIGHTS, primitive.targets, strict=True):
        for name, offsets in target.items():
            attributes[name] += weight * offsets.astype(float)
    if scene.nodes[-1].skin is None:
        return in_world(attributes, np.tile(scene.graph.local[-1], (len(primitive.joints), 1, 1)))
    palette = scene.skins[0].inverse_binds @ scene.graph.local[:JOINTS]
    return in_world(attributes, np.einsum("nk,nkij->nij", primitive.weights, palette[primitive.joints]))


@pytest.mark.parametrize("skinned", [True, False])
@pytest.mark.parametrize(
    "case",
    [
        {},
        {"count": 3},
        {"world_offset": 1e8},
        {"mesh_offset": 1e5},
        {"scale": (-1, 1, 1)},
        {"scale": (1, 2, -1), "world_offset": -1e7, "mesh_offset": 1e4},
        {"scale": (1e-14,) * 3},
        {"scale": (1e14,) * 3},
    ],
    ids=str,
)
def test_a_pose_agrees_with_the_float64_formulas(case, skinned):
    scene = character(skinned=skinned, **case)
    scene.pose()  # an earlier pose must leave no trace
    pose = scene.pose()
    matrices = np.repeat(pose.matrices, len(pose.attributes["POSITION"]), axis=0)
    positions, *directions = in_world(pose.attributes, matrices)
    true_positions, *true_directions = reference(scene)

    tolerance = 1e-6 * np.ptp(true_positions, axis=0).max()
    assert_allclose(positions, true_positions, rtol=0, atol=tolerance)
    for found, true in zip(directions, true_directions, strict=True):
        assert_allclose(found, true, rtol=0, atol=1e-5)
    assert (pose.box[0] <= true_positions + tolerance).all()
    assert (pose.box[1] >= true_positions - tolerance).all()
    assert pose.mirrored[0] == (np.prod(case.get("scale", 1)) < 0)


def test_a_skin_scaled_to_zero_collapses_to_a_point():
    pose = character(30, world_offset=5, scale=(0, 0, 0)).pose()
    assert pose.box.tolist() == [[5, 5, 5], [5, 5, 5]]
    assert not pose.attributes["NORMAL"].any()


def test_deforming_does_not_import_numba():
    script = f"import runpy, sys; runpy.run_path({__file__!r})['character'](3).pose(); print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"

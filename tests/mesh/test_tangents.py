"""Derived tangents, against MikkTSpace's rule applied one corner at a time."""

from collections import defaultdict

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import truth
from support.models import FACING, SQUARE, SQUARE_FACES, SQUARE_UVS

from viewer.mesh.tangents import make_tangents


def unit(vector):
    return vector / np.linalg.norm(vector)


def corner_tangents(positions, normals, uvs, faces):
    sums, keys = defaultdict(float), []
    for face in faces:
        uv_edges = uvs[face[1:]] - uvs[face[0]]
        along_u, along_v = np.linalg.solve(uv_edges, positions[face[1:]] - positions[face[0]])
        for corner in range(3):
            here, following, previous = np.roll(face, -corner)
            flatten = np.eye(3) - np.outer(normals[here], normals[here])
            edges = [unit(flatten @ (positions[other] - positions[here])) for other in (following, previous)]
            # glTF's bitangent points up the image, against v.
            sign = -np.sign(np.cross(normals[here], along_u) @ along_v)
            keys.append((*positions[here], *uvs[here], sign))
            sums[keys[-1]] += unit(flatten @ along_u) * np.arccos(edges[0] @ edges[1])
    return np.array([(*unit(sums[key]), key[-1]) for key in keys]).reshape(-1, 3, 4)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("welded", [True, False])
def test_tangents_are_angle_weighted_means_on_each_side_of_a_mirror(mirrored, welded):
    rng = np.random.default_rng(0)
    grid = np.mgrid[:7, :7].reshape(2, -1).T.astype(float)
    positions = np.column_stack([grid + rng.uniform(-0.2, 0.2, grid.shape), rng.uniform(-0.2, 0.2, 49)])
    faces = truth.grid_faces(7, 7)
    side = np.sign(np.cross(*(positions[faces[0, 1:]] - positions[faces[0, 0]]))[2])
    normals = np.array([unit(each) for each in rng.normal(size=(49, 3)) * 0.1 + (0, 0, side)])
    uvs = np.column_stack([np.abs(grid[:, 0] - 3) if mirrored else grid[:, 0], -grid[:, 1]])
    vertices = [each.astype(np.float32) for each in (positions, normals, uvs)]
    expected = corner_tangents(*(each.astype(float) for each in vertices), faces)
    if not welded:
        vertices = [each[faces.ravel()] for each in vertices]
        faces = np.arange(faces.size).reshape(-1, 3)

    tangents, sources, new_faces = make_tangents(*vertices, faces)
    assert_array_equal(sources[new_faces], faces)
    assert len(sources) - len(vertices[0]) == (7 if mirrored and welded else 0)
    assert_allclose(tangents[new_faces], expected, atol=1e-5)


def test_a_normal_mapped_primitive_gets_tangents_and_a_plain_one_does_not(model):
    model.square(model.material(normalTexture=model.texture([[[128, 128, 255]]])), NORMAL=FACING)
    model.square(model.material(), NORMAL=FACING)
    mapped, plain = (mesh.primitives[0].attributes for mesh in model.load().meshes)
    assert_allclose(mapped["TANGENT"], [[1, 0, 0, 1]] * 4, atol=1e-6)
    assert "TANGENT" not in plain


def test_a_texture_with_no_area_gives_finite_tangents():
    vertices = (np.float32(each) for each in (SQUARE, FACING, 0 * SQUARE_UVS))
    assert np.isfinite(make_tangents(*vertices, SQUARE_FACES).tangents).all()

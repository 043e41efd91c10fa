import json
from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from support import truth

from viewer.base.errors import SettingError
from viewer.cli.info import info
from viewer.mesh.adjacency import STRUCTURES, NotManifold
from viewer.mesh.normals import smooth_normals
from viewer.mesh.strips import RESTART, make_fans, make_strips
from viewer.mesh.topology import analyse, cut_to_manifold
from viewer.mesh.weld import weld


def mobius(length=9):
    faces = truth.grid_faces(length + 1, 2)
    return np.where(faces >= 2 * length, 2 * length + 1 - faces, faces)


def cube():
    from viewer.base.arrays import BOX_FACES

    return np.array([[k >> axis & 1 for axis in range(3)] for k in range(8)], float), BOX_FACES[
        :, [0, 1, 2, 0, 2, 3]
    ].reshape(-1, 3)


def ragged(seed):
    """A torus with holes, which is an oriented manifold once its bow ties are cut."""
    rng = np.random.default_rng(seed)
    faces = rng.permutation(truth.grid_faces(*rng.integers(3, 9, 2), wrap=True))
    faces = np.array([np.roll(face, rng.integers(3)) for face in faces])
    return faces[: max(int(len(faces) * rng.choice([0.3, 0.7, 0.95, 1])), 1)]


def tangled(seed):
    rng = np.random.default_rng(seed)
    if seed % 2:
        return rng.integers(rng.integers(3, 16), size=(rng.integers(1, 11), 3))
    faces = [ragged(seed)[:10], mobius(5)][seed % 4 // 2]
    return np.where(rng.random((len(faces), 1)) < 0.3, faces[:, ::-1], faces)


def sides(faces):
    return [(face[k], face[(k + 1) % 3]) for face in faces for k in range(3)]


def count_groups(sets):
    """How many are left once all that overlap are merged."""
    groups = []
    for each in map(set, sets):
        groups = [g for g in groups if not g & each] + [each.union(*(g for g in groups if g & each))]
    return len(groups)


def oriented(faces):
    return Counter(min(tuple(np.roll(face, k).tolist()) for k in range(3)) for face in faces)


@pytest.mark.parametrize(
    ("faces", "kind", "euler", "boundary", "consistent", "orientable"),
    [
        (lambda: weld(truth.sphere())[1], "closed manifold", 2, 0, True, True),
        (lambda: weld(truth.torus())[1], "closed manifold", 0, 0, True, True),
        (lambda: truth.grid_faces(4, 5), "manifold with boundary", 1, 14, True, True),
        (mobius, "manifold with boundary", 0, 18, False, False),
        (lambda: [[0, 1, 2], [0, 3, 4]], "not a manifold", 1, 6, True, True),
        (lambda: [[0, 1, 2], [1, 0, 3], [0, 1, 4]], "not a manifold", 1, 6, False, None),
        (lambda: [[0, 1, 2], [0, 1, 3]], "manifold with boundary", 1, 4, False, True),
        (lambda: np.empty((0, 3), int), "empty", 0, 0, True, True),
    ],
    ids=["sphere", "torus", "disc", "mobius", "bow tie", "three on an edge", "flipped", "nothing"],
)
def test_known_shapes(faces, kind, euler, boundary, consistent, orientable):
    found = analyse(faces()).summary()
    assert (found.kind, found.euler, found.boundary_edges) == (kind, euler, boundary)
    assert (found.consistently_oriented, found.orientable) == (consistent, orientable)


def test_two_closed_surfaces_that_touch_at_a_vertex_make_a_bow_tie():
    faces = np.vstack([cube()[1], cube()[1] + 7])
    assert faces.ravel()[analyse(faces).bow_tie_vertices].tolist() == [7]


@pytest.mark.parametrize("seed", range(40))
def test_topology_equals_brute_force(seed):
    given = tangled(seed)
    topology, faces = analyse(given), [face for face in given.tolist() if len(set(face)) == 3]
    found, uses, vertices = topology.summary(), Counter(map(frozenset, sides(faces))), set(np.ravel(faces).tolist())

    def edges(corners):
        return {frozenset(sides(given.tolist())[corner]) for corner in corners}

    assert edges(topology.boundary_edges) == {edge for edge in uses if uses[edge] == 1}
    assert edges(topology.non_manifold_edges) == {edge for edge in uses if uses[edge] > 2}
    pinched = {v for v in vertices if count_groups(set(face) - {v} for face in faces if v in face) > 1}
    assert set(given.ravel()[topology.bow_tie_vertices].tolist()) == pinched
    assert (found.euler, found.components) == (len(vertices) - len(uses) + len(faces), count_groups(faces))
    assert found.degenerate_faces == len(given) - len(faces)
    assert found.consistently_oriented == (len(set(sides(faces))) == 3 * len(faces))
    if not found.non_manifold_edges:
        cures = [
            sum(flips)
            for flips in product((0, 1), repeat=len(faces))
            if len(set(sides([f[::-1] if flip else f for f, flip in zip(faces, flips, strict=True)]))) == 3 * len(faces)
        ]
        assert (found.orientable, found.flipped_faces) == (bool(cures), min(cures, default=0))
        given[topology.flipped_faces // 3] = given[topology.flipped_faces // 3, ::-1]
        assert analyse(given).summary().consistently_oriented == bool(cures)


@pytest.mark.parametrize("make", [ragged, tangled])
@pytest.mark.parametrize("seed", range(15))
def test_the_three_structures_agree_with_each_other_and_with_the_faces(make, seed):
    given = make(seed)
    faces, sources = cut_to_manifold(given)
    assert sources[faces].tolist() == [face for face in given.tolist() if len(set(face)) == 3]
    clockwise = defaultdict(dict)
    for a, b, c in (np.roll(face, k).tolist() for face in faces for k in range(3)):
        clockwise[a][c] = b
    structures = [kind(faces) for kind in STRUCTURES.values()]
    for vertex in range(structures[0].vertex_count):
        ring, after = structures[0].ring(vertex).tolist(), clockwise[vertex]
        assert sorted(ring) == sorted({*after, *after.values()})
        assert [after[each] for each in ring[:-1]] == ring[1:]
        for structure in structures:
            assert structure.ring(vertex).tolist() == ring
            steps = structure.steps(vertex)
            assert [step.pointers[step.followed] for step in steps[:-1]] == [step.record for step in steps[1:]]
            for target in (each for step in steps for each in step.pointers.values() if each and each.kind == "face"):
                assert oriented([target.vertices]) == oriented([faces[target.number]])
    for structure in structures:
        assert structure.rings().tolist() == [n for v in range(structure.vertex_count) for n in structure.ring(v)]


def test_the_structures_take_the_textbook_number_of_words():
    faces = truth.grid_faces(10, 10, wrap=True)
    assert {name: kind(faces).nbytes / 400 for name, kind in STRUCTURES.items()} == {
        "neighbour": 13,
        "winged": 27,
        "half": 21,
    }


@pytest.mark.parametrize(
    ("faces", "cause"),
    [
        ([[0, 1, 2], [0, 3, 4]], "bow-tie vertices: 1"),
        ([[0, 1, 2], [1, 0, 3], [0, 1, 4]], "non-manifold edges: 1"),
        (mobius(), "misoriented edges: 1"),
        ([[0, 0, 1]], "degenerate faces: 1"),
    ],
)
def test_what_is_not_a_manifold_is_refused_with_its_cause(faces, cause):
    for kind in STRUCTURES.values():
        with pytest.raises(NotManifold, match=cause):
            kind(faces)


@pytest.mark.parametrize("faces", [[[0, 1]], [[0.0, 1, 2]], [[0, 1, -1]], [[0, 1, 2**40]]])
def test_bad_faces_are_refused(faces):
    for function in (analyse, make_strips, *STRUCTURES.values()):
        with pytest.raises(SettingError):
            function(faces)


@pytest.mark.parametrize("make", [ragged, tangled])
@pytest.mark.parametrize("seed", range(15))
def test_strips_and_fans_draw_the_same_oriented_triangles(make, seed):
    faces = make(seed)
    for runs, fans in ((make_strips(faces), False), (make_fans(faces), True)):
        drawn, run = [], []
        for index in runs.indices.tolist():
            run = [] if index == RESTART else [*run, index]
            if len(run) >= 3:  # as OpenGL assembles them
                drawn.append([run[0], *run[-2:]] if fans else run[-3:] if len(run) % 2 else [run[-2], run[-3], run[-1]])
        assert [oriented([each]) for each in drawn] == [oriented([each]) for each in faces[runs.order]]
        assert sorted(runs.order.tolist()) == list(range(len(faces)))
        assert len(runs.indices) == (runs.lengths + 3).sum()


def test_strips_and_fans_are_as_long_as_the_mesh_allows():
    assert make_strips(np.random.default_rng(0).permutation(truth.grid_faces(30, 30))).lengths.mean() > 20
    wheel = np.array([(0, 1 + k, 1 + (k + 1) % 50) for k in range(50)])
    assert make_fans(wheel).lengths.tolist() == [50]


def test_a_seam_left_by_the_rounding_of_two_pi_is_welded():
    u, v = np.mgrid[:13, :7].reshape(2, -1) * 2 * np.pi / [[12], [6]]
    points = np.stack([(2 + np.cos(v)) * np.cos(u), (2 + np.cos(v)) * np.sin(u), np.sin(v)], 1).astype(np.float32)
    assert analyse(weld(points[truth.grid_faces(13, 7)])[1]).summary().kind == "closed manifold"


def test_smooth_normals_do_not_depend_on_how_faces_are_split():
    points, faces = cube()
    assert_allclose(smooth_normals(points, faces), (2 * points - 1) / np.sqrt(3))
    assert_array_equal(smooth_normals(points, np.vstack([faces, faces[:, ::-1]])), 0)


def test_info_judges_each_mesh_whole_across_its_primitives(model):
    points, faces = cube()
    halves = [
        {"attributes": {"POSITION": model.accessor(points[half].reshape(-1, 3))}} for half in (faces[:5], faces[5:])
    ]
    for mesh in (model.add("meshes", primitives=halves, name="die"), model.mesh(points, faces[2:]), model.mesh(mode=0)):
        model.node(mesh=mesh)
    found = json.loads(CliRunner().invoke(info, [str(model.glb()), "--topology", "--json"]).output)["topology"]
    assert [(each["boundary_edges"], each["euler"], each["consistently_oriented"]) for each in found] == [
        (0, 2, True),
        (4, 1, True),
        (0, 0, True),
    ]
    assert "die: closed manifold, Euler 2" in CliRunner().invoke(info, [str(model.glb()), "--topology"]).output

"""Indexed meshes, shorthands, kd-trees and BSPs from another builder."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import builders, truth
from support.packets import assert_packets_match_reference
from support.trees import assert_steps_tell_the_hits

import viewer

RANDOM = np.random.default_rng(8)
TRIANGLES = RANDOM.uniform(-1, 1, (120, 1, 3)) + RANDOM.normal(size=(120, 3, 3)) * 0.15
RAYS = RANDOM.uniform(-1.5, 1.5, (200, 3)), RANDOM.normal(size=(200, 3))
NEAREST = truth.all_hits(TRIANGLES, *RAYS)[0].min(axis=1)
both_layouts = pytest.mark.parametrize("layout", ["kd", "bsp"])


def plane_arrays(layout, triangles=TRIANGLES):
    """Nodes are numbered depth first, so siblings are not adjacent. A BSP's node holds the triangle in its plane."""
    nodes, items = [], []

    def build(mine, depth):
        node = {"children": [-1, -1], "axis": 3, "split": 0, "planes": np.zeros(4), "first": len(items), "count": 0}
        number = len(nodes)
        nodes.append(node)
        held = mine
        if len(mine) > 4 and depth < 7:
            if layout == "kd":
                node["axis"] = depth % 3
                node["split"] = np.median(triangles[mine, :, depth % 3])
                held = mine[:0]
                heights = triangles[mine, :, depth % 3] - node["split"]
            else:
                held, mine = mine[:1], mine[1:]
                a, b, c = triangles[held[0]]
                normal = np.cross(b - a, c - a)
                node["planes"] = np.append(normal, -normal @ a)
                heights = (triangles[mine] - a) @ normal
        items.extend(held)
        node["count"] = len(held)
        if held is not mine:
            sides = mine[heights.min(axis=1) <= 0], mine[heights.max(axis=1) > 0]
            node["children"] = [build(side, depth + 1) if len(side) else -1 for side in sides]
        return number

    build(np.arange(len(triangles)), 0)
    keys = ["children", "first", "count", *(["axis", "split"] if layout == "kd" else ["planes"])]
    arrays = {key: np.array([node[key] for node in nodes]) for key in keys}
    return arrays | {"triangles": triangles, "items": np.array(items)}


def loaded_from(suffix, arrays):
    if suffix == ".json":
        Path("t.json").write_text(json.dumps({key: np.asarray(table).tolist() for key, table in arrays.items()}))
    else:
        np.savez("t.npz", **arrays)
    return viewer.load_tree(f"t{suffix}")


@pytest.mark.parametrize("suffix", [".npz", ".json"])
def test_an_indexed_mesh_with_flat_bounds_and_no_items(suffix):
    arrays = builders.plain_arrays(TRIANGLES, 4)
    in_leaf_order = arrays.pop("triangles")[arrays.pop("items")]
    vertices, faces = np.unique(in_leaf_order.reshape(-1, 3), axis=0, return_inverse=True)
    arrays |= {"vertices": vertices, "faces": faces.reshape(-1, 3), "bounds": arrays["bounds"].reshape(-1, 6)}
    tree = loaded_from(suffix, arrays)
    assert_array_equal(tree.triangles, in_leaf_order)
    assert_allclose(tree.intersect(*RAYS).t, NEAREST)
    assert tree.validate() == []
    assert_allclose(viewer.load(f"t{suffix}").triangles(), in_leaf_order, atol=1e-6)


@both_layouts
@pytest.mark.parametrize("suffix", [".npz", ".json"])
def test_a_tree_of_planes_keeps_its_numbers_and_hits_what_brute_force_does(layout, suffix):
    arrays = plane_arrays(layout)
    tree = loaded_from(suffix, arrays)
    assert_array_equal(tree.children, arrays["children"])
    assert_allclose(tree.intersect(*RAYS).t, NEAREST)
    assert_steps_tell_the_hits(tree, *RAYS)
    assert tree.validate() == tree.diagnose().findings == []

    tree.save("again.npz")
    again = viewer.load_tree("again.npz")
    assert_array_equal(again.intersect(*RAYS), tree.intersect(*RAYS))
    assert again.stats() == tree.stats()


@both_layouts
def test_planes_far_from_the_origin(layout):
    offset = np.array([1e6, -3e5, 2e5])
    tree = viewer.Tree.from_arrays(**plane_arrays(layout, TRIANGLES + offset))
    assert_allclose(tree.intersect(RAYS[0] + offset, RAYS[1]).t, NEAREST, atol=1e-6)
    assert tree.validate() == []


def test_a_bsp_in_float32_is_sound():
    arrays = plane_arrays("bsp", TRIANGLES.astype(np.float32))
    arrays["planes"] = arrays["planes"].astype(np.float32)
    assert viewer.Tree.from_arrays(**arrays).validate() == []


@both_layouts
def test_each_outline_lies_in_its_own_nodes_plane(layout):
    arrays = plane_arrays(layout)
    outlines = viewer.Tree.from_arrays(**arrays).outlines(np.arange(len(arrays["first"])))
    nodes = outlines.nodes.repeat(outlines.counts)
    assert len(outlines.nodes) > 20
    if layout == "kd":
        assert_allclose(outlines.points[np.arange(len(nodes)), arrays["axis"][nodes]], arrays["split"][nodes])
    else:
        planes = arrays["planes"][nodes]
        assert_allclose((outlines.points * planes[:, :3]).sum(axis=1), -planes[:, 3], atol=1e-9)


@both_layouts
def test_a_moved_plane_is_blamed(layout):
    arrays = plane_arrays(layout)
    node = arrays["children"][0, 1]
    if layout == "kd":
        arrays["split"][node] += 0.3
    else:
        arrays["planes"][node, 3] += 0.2 * np.linalg.norm(arrays["planes"][node, :3])
    tree = viewer.Tree.from_arrays(**arrays)
    assert tree.validate()[0].blame == node
    assert tree.diagnose().findings[0].blame == node


@pytest.mark.parametrize(
    ("layout", "key", "value"),
    [("kd", "axis", 7), ("kd", "split", np.nan), ("bsp", "planes", 0), ("bsp", "planes", np.inf)],
)
def test_a_plane_that_is_none_is_a_fault(layout, key, value):
    arrays = plane_arrays(layout)
    arrays[key][1] = value
    fault = viewer.Tree.from_arrays(**arrays).validate()[0]
    assert (fault.kind, fault.node) == ("bad plane", 1)


VIEWS = [
    {"overlay": True, "inset": "both", "node": 2, "triangle": 3, "color": "visits"},
    {"heatmap": "nodes", "versus": "bvh", "ray": (0, 0, 3, 0.1, 0.1, -1), "step": 4},
    {"leaf_colors": True, "node": 1, "isolate": True, "color": "overlap", "replay": 0},
]


@both_layouts
@pytest.mark.parametrize("seed", range(4))
def test_however_broken_it_can_be_walked_judged_and_shown(layout, seed):
    random = np.random.default_rng(seed)
    arrays = plane_arrays(layout)
    for key in sorted(arrays.keys() - {"triangles"}):
        numbers = arrays[key].reshape(-1)
        junk = [np.nan, np.inf, -1e300, 1e30, 0] if numbers.dtype == float else [-1, -5, 0, 1, 2, 9, 2**31, 2**62]
        numbers[random.integers(len(numbers), size=3 * seed + 1)] = random.choice(junk, 3 * seed + 1)
    tree = viewer.Tree.from_arrays(**arrays)
    assert (tree.intersect(*RAYS).t >= NEAREST * (1 - 1e-9)).all()
    assert tree.diagnose().faults
    json.dumps(tree.stats(), allow_nan=False)
    for view in VIEWS:
        assert viewer.render(tree, (32, 24), **view).shape == (24, 32, 3)


def test_the_memory_is_the_users():
    arrays = builders.plain_arrays(TRIANGLES)
    types = {"bounds": np.float32, "children": np.int32, "first": np.uint32, "count": np.uint8, "items": np.uint16}
    arrays |= {key: arrays[key].astype(dtype) for key, dtype in types.items()}
    expected = (24 + 8 + 4 + 1) * len(arrays["first"]) + 2 * len(TRIANGLES)
    assert loaded_from(".npz", arrays).stats()["memory_bytes"] == expected
    assert viewer.load("t.npz").own_tree().memory_bytes == expected
    assert loaded_from(".json", arrays | {"memory_bytes": 1234}).stats()["memory_bytes"] == 1234


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"triangles": None}, "no `triangles`, nor `vertices` and `faces`"),
        ({"triangles": None, "vertices": np.eye(3)}, "no `faces`"),
        (
            {"triangles": None, "vertices": np.eye(3), "faces": [[0, 1, 2], [0, 3, 1]]},
            "row 1 of `faces` has the vertex 3",
        ),
        ({"triangles": None, "vertices": np.eye(3), "faces": [[0, 1, -1]]}, "row 0 of `faces` has the vertex -1"),
        ({"axis": None}, "no `axis`"),
        ({"split": None}, "no `bounds`, nor a kd-tree's `axis` and `split`"),
        ({"axis": [0]}, "`axis` must have the shape"),
        ({"planes": np.eye(3)}, r"`planes` must have the shape \(3, 4\)"),
        ({"split": [0], "axis": [0], "children": [[-1] * 3], "first": [0], "count": [0]}, r"`children` .* \(1, 2\)"),
        ({"memory_bytes": -1}, "`memory_bytes` must be one whole number"),
        ({"memory_bytes": "many"}, "`memory_bytes`"),
    ],
)
def test_bad_arrays_get_one_line_with_the_key(changes, message):
    arrays = {key: table for key, table in (plane_arrays("kd") | changes).items() if table is not None}
    with pytest.raises(viewer.SettingError, match=message):
        viewer.Tree.from_arrays(**arrays)


@both_layouts
def test_packets_go_through_imported_planes_as_single_rays_do(layout):
    assert_packets_match_reference(viewer.Tree.from_arrays(**plane_arrays(layout)), np.random.default_rng(0))

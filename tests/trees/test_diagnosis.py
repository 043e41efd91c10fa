"""Bugs are planted in a sound tree, and the diagnosis must say what was planted."""

import numpy as np
import pytest
from support import builders, truth

import viewer

TRIANGLES = truth.soup(np.random.default_rng(5), 400, 0.05)


def sound(triangles=TRIANGLES):
    return {name: np.array(table) for name, table in builders.plain_arrays(triangles).items()}


def diagnosed(arrays):
    return viewer.Tree.from_arrays(**arrays).diagnose()


def remarks_on(arrays):
    diagnosis = diagnosed(arrays)
    assert diagnosis.faults == diagnosis.findings == []
    return {remark.kind: remark for remark in diagnosis.remarks}


def test_a_sound_tree_gets_no_finding_and_no_remark():
    assert remarks_on(sound()) == {}
    assert viewer.build("bvh", TRIANGLES, "sbvh").diagnose() == ([], [], [])


@pytest.mark.parametrize(("side", "axis"), [("+", "z"), ("-", "x")])
def test_boxes_that_are_all_short_on_one_side_are_one_finding(side, axis):
    arrays = sound()
    arrays["bounds"][:, "-+".index(side), "xyz".index(axis)] += 0.002 if side == "-" else -0.002
    diagnosis = diagnosed(arrays)
    finding = diagnosis.findings[0]
    assert finding.message.startswith(f"{len(arrays['bounds']):,} boxes are all short at {side}{axis}, by 0.002;")
    assert (finding.side, finding.axis, finding.blame) == (side, axis, 0)
    assert finding.amount == pytest.approx(0.002, abs=1e-6)

    uncovered = [fault for fault in diagnosis.faults if fault.kind == "triangle not covered"]
    assert uncovered
    assert all((fault.side, fault.axis) == (side, axis) and 0 < fault.amount < 0.00201 for fault in uncovered)


def test_a_leaf_that_is_short_as_its_ancestors_are_blames_the_highest():
    arrays = sound()
    top = TRIANGLES[..., 1].max()
    arrays["bounds"][:, 1, 1] = np.minimum(arrays["bounds"][:, 1, 1], top - 0.001)
    fault = diagnosed(arrays).faults[0]
    assert (fault.triangle, fault.blame) == (TRIANGLES[..., 1].max(axis=1).argmax(), 0)
    assert "the highest node to blame is 0" in fault.message


@pytest.mark.parametrize("change", [-0.01, 5.0])
def test_one_wrong_box_is_blamed_whether_it_is_too_small_or_too_large(change):
    arrays = sound()
    node = int(arrays["children"][arrays["children"][0, 0], 1])
    arrays["bounds"][node, 1, 1] += change
    escaped = [fault for fault in diagnosed(arrays).faults if fault.kind == "child outside parent"]
    assert {(fault.blame, fault.side, fault.axis) for fault in escaped} == {(node, "+", "y")}


def test_maxima_that_start_at_flt_min_are_waste():
    arrays = sound(TRIANGLES - (3, 3, 0))
    tight = arrays["bounds"].copy()
    arrays["bounds"][:, 1] = np.maximum(tight[:, 1], np.finfo(np.float32).tiny)
    remarks = remarks_on(arrays)
    assert "FLT_MIN" in remarks["loose boxes"].message
    assert remarks["loose boxes"].alike == len(tight)
    assert "loose boxes" in remarks["high cost"].message

    def cost(boxes):
        sizes = boxes[:, 1] - boxes[:, 0]
        is_inner = arrays["children"][:, 0] >= 0
        return (sizes * np.roll(sizes, 1, axis=1)).sum(axis=1) @ np.where(is_inner, 1, arrays["count"])

    assert f"{cost(arrays['bounds']) / cost(tight):.1f} times" in remarks["loose boxes"].message


def test_huge_and_empty_leaves_and_poor_splits_are_waste():
    box = [TRIANGLES.min(axis=(0, 1)), TRIANGLES.max(axis=(0, 1))]
    arrays = {"triangles": TRIANGLES, "bounds": [box] * 3, "children": [[1, 2], [-1, -1], [-1, -1]]}
    remarks = remarks_on(arrays | {"first": [0, 0, 0], "count": [0, 400, 0], "items": range(400)})
    assert {kind: remark.node for kind, remark in remarks.items()} == {
        "huge leaf": 1,
        "empty leaf": 2,
        "high cost": None,
    }
    assert "poor splits" in remarks["high cost"].message


def test_the_sah_constants_weigh_inner_nodes_and_triangles():
    tree = viewer.build("bvh", TRIANGLES)
    sizes = np.diff(tree.boxes.astype(float), axis=1)[:, 0]
    areas = (sizes * np.roll(sizes, 1, axis=1)).sum(axis=1)
    costs = np.where(tree.children[:, 0] >= 0, 1.2, 3 * tree.count)
    assert tree.stats(sah_node_cost=1.2, sah_triangle_cost=3)["sah_cost"] == pytest.approx(areas @ costs / areas[0])


@pytest.mark.parametrize("shift", [0.1, -0.1])
def test_a_moved_split_of_a_kd_tree_is_blamed(shift):
    built = viewer.build("kd", TRIANGLES)
    planes = [built.axis_and_position(node) if built.children_of(node) else (0, 0) for node in range(len(built.count))]
    axis, split = (np.array(column) for column in zip(*planes, strict=True))
    node = int(built.children[0, 0])
    split[node] += shift
    links = {name: getattr(built, name) for name in ("children", "first", "count", "items")}
    diagnosis = diagnosed({"triangles": TRIANGLES, "axis": axis, "split": split, **links})
    finding = diagnosis.findings[0]
    assert (finding.blame, finding.axis, finding.side) == (node, "xyz"[axis[node]], "-" if shift > 0 else "+")
    assert {fault.blame for fault in diagnosis.faults if fault.blame is not None} == {node}

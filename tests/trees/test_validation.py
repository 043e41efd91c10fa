"""What validation tolerates, what it only remarks on, and how its findings are counted."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from support import builders, truth

import viewer
from viewer.cli.main import sapwood
from viewer.trees.kinds import KINDS

#: A metre across.
MODEL = truth.soup(np.random.default_rng(5), 400, 0.05) / 2
PER_NODE = ("bounds", "children", "first", "count")


def ground(width):
    return truth.pane()[:, :, [0, 2, 1]] * width / 2 - (0, 1, 0)


def model_on_ground(width, place=(0, 0, 0)):
    """The root joins a tree over the model, from node 1 on, and a last leaf with the ground."""
    model, floor = builders.plain_arrays(MODEL + place), ground(width)
    both = np.concatenate([model["triangles"], floor])
    root_box, floor_box = ([each.min(axis=(0, 1)), each.max(axis=(0, 1))] for each in (both, floor))
    return {
        "triangles": both,
        "bounds": np.array([root_box, *model["bounds"], floor_box]),
        "children": np.array([[1, len(model["count"]) + 1], *model["children"] + (model["children"] >= 0), [-1, -1]]),
        "first": np.array([0, *model["first"], len(MODEL)]),
        "count": np.array([0, *model["count"], 2]),
        "items": np.append(model["items"], [len(MODEL), len(MODEL) + 1]),
    }


def found(arrays):
    return {fault.kind: fault.alike for fault in viewer.Tree.from_arrays(**arrays).validate()}


def command(*arguments):
    return CliRunner().invoke(sapwood, ["tree", *arguments], catch_exceptions=False)


@pytest.mark.parametrize("width", [2, 2e4, 2e7])
@pytest.mark.parametrize(("shrunk", "cause"), [("leaves", "triangle not covered"), ("inner", "child outside parent")])
def test_a_ruined_model_is_found_however_wide_the_ground(width, shrunk, cause):
    arrays = model_on_ground(width)
    nodes = np.arange(1, len(arrays["count"]) - 1)
    nodes = nodes[arrays["count"][nodes] > 0] if shrunk == "leaves" else nodes[:1]
    arrays["bounds"][nodes, 1] -= 0.02
    faults = found(arrays)
    assert faults["wrong hit"] > 0
    if shrunk == "leaves":
        holders = np.repeat(nodes, arrays["count"][nodes])
        items = np.concatenate([arrays["items"][arrays["first"][n] :][: arrays["count"][n]] for n in nodes])
        beyond = (MODEL[items].max(axis=1) - arrays["bounds"][holders, 1]).max(axis=1)
        assert (beyond > 1e-3).sum() <= faults[cause] <= (beyond > 0).sum()
    else:
        assert faults[cause] == 2


@pytest.mark.parametrize("place", [(0, 0, 0), (9000, 0, -7000)])
@pytest.mark.parametrize("rounded", [["bounds"], ["triangles"], ["bounds", "triangles"]])
def test_rounding_to_float32_is_no_fault(place, rounded):
    arrays = model_on_ground(2e4, place)
    assert found(arrays | {name: arrays[name].astype("f4") for name in rounded}) == {}


@pytest.mark.parametrize("place", [(0, 0, 0), (9000, 0, -7000)])
@pytest.mark.parametrize(("kind", "method"), [*((kind, None) for kind in KINDS), ("bvh", "sbvh")])
def test_our_own_trees_are_sound_on_wide_ground(kind, method, place):
    assert viewer.build(kind, model_on_ground(2e4, place)["triangles"], method).validate() == []


def with_unused_nodes(arrays, filling, spare):
    """Node 1 is skipped, as for alignment, and some spare nodes follow the last."""
    total = len(arrays["count"])
    numbers = np.arange(total) + (np.arange(total) > 0)
    links = np.where(arrays["children"] >= 0, numbers[arrays["children"]], -1)
    random, padded = np.random.default_rng(0), {}
    for name in PER_NODE:
        used = links if name == "children" else arrays[name]
        shape = total + 1 + spare, *used.shape[1:]
        table = {
            "zeros": np.zeros(shape),
            "zeros with implicit siblings": np.zeros(shape) + ((0, 1) if name == "children" else 0),
            "debug heap": np.full(shape, -431602080.0 if name == "bounds" else 0xCDCDCDCD),
            "not a number": np.full(shape, np.nan),
            "small numbers": random.integers(-1, total, shape),
            "stale copies": used[random.integers(total, size=shape[0])],
        }[filling].astype(float)
        table[numbers] = used
        padded[name] = table
    return arrays | padded


FILLINGS = ["zeros", "zeros with implicit siblings", "debug heap", "not a number", "small numbers", "stale copies"]


@pytest.mark.parametrize("spare", [0, 150])
@pytest.mark.parametrize("filling", FILLINGS)
def test_unused_nodes_are_a_remark_and_count_in_no_figure(filling, spare):
    arrays = builders.plain_arrays(MODEL)
    tree = viewer.Tree.from_arrays(**with_unused_nodes(arrays, filling, spare))
    assert tree.validate() == []
    assert (tree.remarks[0].kind, tree.remarks[0].node, tree.remarks[0].alike) == ("unused node", 1, 1 + spare)
    plain = viewer.Tree.from_arrays(**arrays).stats()
    for name, value in tree.stats().items():
        assert value == pytest.approx(plain[name]), name
    sized = viewer.Tree.from_arrays(**with_unused_nodes(arrays, filling, spare), memory_bytes=99_000)
    assert sized.stats()["memory_bytes"] == 99_000


@pytest.mark.parametrize("filling", FILLINGS[:4])
def test_a_lost_subtree_is_a_fault_beside_unused_nodes(filling):
    arrays = with_unused_nodes(builders.plain_arrays(MODEL), filling, 5)
    subtree = [int(arrays["children"][4, 1])]
    for node in subtree:
        subtree += [int(child) for child in arrays["children"][node] if child >= 0]
    arrays["children"][4, 1] = -1
    tree = viewer.Tree.from_arrays(**arrays)
    lost = [fault.node for fault in tree.validate() if fault.kind == "unreachable node"]
    assert (lost[0], sorted(lost)) == (subtree[0], sorted(subtree))
    assert (tree.remarks[0].node, tree.remarks[0].alike) == (1, 6)


def test_the_command_passes_a_tree_with_a_remark_and_shows_it():
    np.savez("t.npz", **with_unused_nodes(builders.plain_arrays(MODEL), "zeros", 0))
    run = command("t.npz")
    assert run.exit_code == 0
    assert "unused node: node 1 " in run.stdout
    report = json.loads(command("t.npz", "--json").stdout)
    assert (report["faults"], report["fault_count"], [each["node"] for each in report["remarks"]]) == ([], 0, [1])
    (row,) = csv.DictReader(command("t.npz", "--csv").stdout.splitlines())
    assert (row["faults"], row["remarks"]) == ("0", "1")


def test_every_report_counts_the_faults_that_it_does_not_list():
    arrays = builders.plain_arrays(MODEL, leaf_size=1)
    leaves = np.flatnonzero(arrays["count"])
    arrays["first"][leaves[:120]] = 10**6
    arrays["items"][arrays["first"][leaves[120:240]]] = -5
    arrays["children"][leaves[-7:], 0] = 10**6
    np.savez("t.npz", **arrays)
    faults = found(arrays)
    assert (faults["index out of range"], faults["lost triangle"]) == (247, 240)
    total = 247 + 240 + faults["wrong hit"]
    report = json.loads(command("t.npz", "--json").stdout)
    assert (report["fault_count"], len(report["faults"])) == (total, 210)
    assert next(csv.DictReader(command("t.npz", "--csv").stdout.splitlines()))["faults"] == str(total)
    assert command("t.npz").stdout.split()[-2:] == ["faults", f"{total:,}"]


SPELLINGS = {
    np.nan: "nan -nan NAN +nan NaN null -nan(ind) nan(snan) -1.#IND -1.#IND00 1.#QNAN0 1.#SNAN 1.#QO -1.#IND00e+000",
    np.inf: "inf INF +inf infinity Infinity 1.#INF 1.#INF00 1.#INF00e+000 1.#J",
    -np.inf: "-inf -INF -Infinity -1.#INF -1.#INF00",
}


@pytest.mark.parametrize(("value", "text"), [(value, text) for value in SPELLINGS for text in SPELLINGS[value].split()])
def test_what_printf_makes_of_a_number_that_is_not_finite(value, text):
    arrays = builders.plain_arrays(MODEL[:20])
    arrays["bounds"][2, 1, 0] = 123456.0
    dump = json.dumps({"info": "\nan inf"} | {name: each.tolist() for name, each in arrays.items()})
    Path("t.json").write_text(dump.replace("123456.0", text), "utf-16")
    tree = viewer.load_tree("t.json")
    assert_array_equal(tree.tables()["bounds"][2, 1, 0], value)
    assert (tree.validate()[0].kind, tree.validate()[0].node) == ("non-finite bounds", 2)


@pytest.mark.parametrize("kind", ["bvh", "kd", "grid"])
def test_compare_tabulates_the_methods_of_the_kind_asked_for(kind):
    triangles = MODEL.astype("f4")
    builders.write_tinybvh_mesh(triangles, Path("mesh.bin"))
    arguments = "mesh.bin", "--compare", "--tree", kind, "--leaf-size", "7"
    trials = json.loads(command(*arguments, "--json").stdout)["trials"]
    assert tuple(trial["method"] for trial in trials) == KINDS[kind].methods
    for trial in trials:
        stats = viewer.build(kind, triangles, trial["method"], leaf_size=7).stats()
        assert (trial["nodes"], trial["sah_cost"]) == (stats["nodes"], pytest.approx(stats["sah_cost"]))
    rows = csv.DictReader(command(*arguments, "--csv").stdout.splitlines())
    assert [int(row["nodes"]) for row in rows] == [trial["nodes"] for trial in trials]


def test_compare_is_of_the_bsp_unless_another_kind_is_named():
    np.savez("t.npz", **builders.plain_arrays(MODEL[:50]))
    for kind in ([], ["--tree", "bsp"]):
        assert command("t.npz", "--compare", *kind).stdout.split()[:4] == ["method", "sliver", "nodes", "cuts"]
    with pytest.raises(viewer.SettingError, match="no methods to compare"):
        command("t.npz", "--compare", "--tree", "file")


def test_the_command_does_not_save_over_its_input():
    np.savez("t.npz", **builders.plain_arrays(MODEL[:50]))
    before = Path("t.npz").read_bytes()
    with pytest.raises(viewer.SapwoodError, match=r"t\.npz"):
        command("t.npz", "--tree", "kd", "-o", "t.npz")
    assert Path("t.npz").read_bytes() == before

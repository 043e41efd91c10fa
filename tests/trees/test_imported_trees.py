"""Trees from other people's builders, sound and broken."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from support import builders, truth

import viewer
from viewer.cli.main import sapwood
from viewer.trees.kinds import KINDS

TRIANGLES = truth.soup(np.random.default_rng(5), 300, 0.1).astype(np.float32).astype(float)
RAYS = truth.pixel_rays((0.4, 0.3, 4), (0, 0, 0), 45, (24, 16))


def kinds_of(tree):
    return {fault.kind for fault in tree.validate()}


def assert_traces_rightly(tree):
    t, _, _ = truth.all_hits(TRIANGLES, *np.broadcast_arrays(*RAYS))
    assert (t < np.inf).any(axis=1).mean() > 0.05
    assert_allclose(tree.intersect(*RAYS).t, t.min(axis=1))


@pytest.mark.parametrize("width", [2, 3, 4, 8, 40])
def test_a_sound_tree_of_any_width_has_no_faults_and_traces_rightly(width):
    tree = viewer.Tree.from_arrays(**builders.plain_arrays(TRIANGLES, width))
    assert tree.validate() == []
    assert_traces_rightly(tree)


@pytest.mark.parametrize("dtype", ["u2", "u4", "u8", "i2", "f4", "f8", ">i4"])
def test_indices_come_in_any_type(dtype):
    arrays = builders.plain_arrays(TRIANGLES)
    arrays |= {name: arrays[name].astype(dtype) for name in ("children", "first", "count", "items")}
    assert viewer.Tree.from_arrays(**arrays).validate() == []


def test_what_builders_leave_behind_is_no_fault():
    arrays = builders.plain_arrays(TRIANGLES + 1e3 / 3)
    for node in reversed(range(len(arrays["count"]))):  # each inner node keeps the range that it split
        arrays["count"][node] += arrays["count"][arrays["children"][node][arrays["children"][node] >= 0]].sum()
    arrays["bounds"] = np.append(arrays["bounds"], [[[np.inf] * 3, [-np.inf] * 3]], axis=0).astype("f4")
    arrays["children"] = np.pad(arrays["children"], ((0, 1), (0, 1)), constant_values=-1)
    arrays["children"][0, 2] = len(arrays["bounds"]) - 1
    arrays["first"], arrays["count"] = np.append(arrays["first"], -1), np.append(arrays["count"], 0)
    tree = viewer.Tree.from_arrays(**arrays)
    assert (tree.validate(), tree.stats()["duplicates"]) == ([], 0)
    assert tree.stats()["sah_cost"] > 1


def split_square(gap):
    """One large triangle, in four leaves that each have a quarter of its box."""
    quarters = [[[x, y, 0], [x + 1 - gap * (x == y == 0), y + 1, 0]] for x in (0, 1) for y in (0, 1)]
    return viewer.Tree.from_arrays(
        triangles=[[[0, 0, 0], [2, 0, 0], [0, 2, 0]]],
        bounds=[[[0, 0, 0], [2, 2, 0]], *quarters],
        children=[[1, 2, 3, 4], [], [], [], []],
        first=[0] * 5,
        count=[0, 1, 1, 1, 1],
        items=[0],
    )


def test_spatial_splits_are_sound_until_they_leave_a_gap():
    assert split_square(0).validate() == []
    faults = split_square(0.01).validate()
    assert (faults[0].kind, faults[0].triangle, faults[-1].kind) == ("triangle not covered", 0, "wrong hit")


LEAF = 150
BUGS = {
    "child outside parent": ("bounds", (5, 1, 0), 9.0, 5),
    "triangle not covered": ("bounds", (LEAF, 1), lambda a: a["bounds"][LEAF].mean(axis=0), LEAF),
    "lost triangle": ("count", LEAF, 1, None),
    "cycle": ("children", (9, 1), 1, 9),
    "shared node": ("children", (9, 1), 2, 9),
    "unreachable node": ("children", (4, 1), -1, 10),
    "index out of range": ("children", (4, 0), 10**6, 4),
    "index out of range: slice": ("first", LEAF, 299, LEAF),
    "index out of range: triangle": ("items", lambda a: a["first"][LEAF], -7, LEAF),
    "non-finite bounds": ("bounds", (6, 0, 2), np.nan, 6),
    "non-finite bounds: endless": ("bounds", (6, 1, 2), np.inf, 6),
    "inverted bounds": ("bounds", LEAF, lambda a: a["bounds"][LEAF, ::-1].copy(), LEAF),
}


def broken(bug):
    arrays = builders.plain_arrays(TRIANGLES)
    name, where, value = (each(arrays) if callable(each) else each for each in BUGS[bug][:3])
    arrays[name][where] = value
    return arrays


@pytest.mark.parametrize("bug", BUGS)
def test_each_fault_is_named_first_with_its_node_and_survives_saving(bug):
    tree = viewer.Tree.from_arrays(**broken(bug))
    fault = tree.validate()[0]
    assert (fault.kind, fault.node) == (bug.split(":")[0], BUGS[bug][3])
    tree.save("again.npz")
    assert viewer.load_tree("again.npz").validate() == tree.validate()
    picture = viewer.render(
        tree, (96, 64), node=fault.node, triangle=fault.triangle, color="visits", inset="both", isolate=True
    )
    assert picture.std() > 5


def test_a_wrong_hit_is_one_and_blames_the_box_that_turned_it_away():
    arrays = builders.plain_arrays(TRIANGLES)
    arrays["bounds"][3, 1] = arrays["bounds"][3].mean(axis=0)
    tree = viewer.Tree.from_arrays(**arrays)
    wrong = [fault for fault in tree.validate() if fault.kind == "wrong hit"]
    assert {fault.node for fault in wrong} == {3}
    for fault in wrong:
        t, _, _ = truth.all_hits(TRIANGLES, np.array([fault.ray[:3]]), np.array([fault.ray[3:]]))
        assert t.argmin() == fault.triangle != tree.intersect(fault.ray[:3], fault.ray[3:]).triangle


@pytest.mark.parametrize("seed", range(30))
def test_random_damage_never_crashes(seed):
    random, arrays = np.random.default_rng(seed), builders.plain_arrays(TRIANGLES, 2 + seed % 3)
    for name in random.choice(list(arrays), 3):
        table = arrays[name] = arrays[name].astype(float)
        junk = random.choice(
            [np.nan, np.inf, -np.inf, 1e30, 1e300, -1, -5, 0, 0, 1, 2.5, 40, 299, 2**31, 2**32], table.shape
        )
        table[...] = np.where(random.random(table.shape) < random.choice([0.01, 0.2, 1]), junk, table)
    tree = viewer.Tree.from_arrays(**arrays)
    json.dumps([tree.stats(), [fault._asdict() for fault in tree.validate()]], allow_nan=False)
    assert tree.intersect(*RAYS).triangle.max() < len(TRIANGLES)
    view = {"node": seed, "ray": (0, 0, 4, 0, 0, -1), "step": 3, "color": ("overlap", "time", "triangles")[seed % 3]}
    assert viewer.render(tree, (32, 24), overlay=True, heatmap="nodes", inset="both", **view).shape == (24, 32, 3)


def test_counts_that_are_really_ends_are_cut_short():
    arrays = builders.plain_arrays(truth.torus(100, 60), leaf_size=2)
    arrays["count"], arrays["first"] = np.where(arrays["count"], arrays["first"] + 1, 0), 0 * arrays["first"]
    tree = viewer.Tree.from_arrays(**arrays)
    assert "oversized leaf" in kinds_of(tree)
    assert tree.figures["references"] < 2e6


def test_a_chain_deeper_than_any_stack():
    depth = 20_000
    children = np.full((depth, 1), -1)
    children[:-1, 0] = np.arange(1, depth)
    count = np.arange(depth) == depth - 1
    tree = viewer.Tree.from_arrays(
        triangles=truth.pane(),
        bounds=np.tile([[-1, -1, 0], [1, 1, 0]], (depth, 1, 1)),
        children=children,
        first=0 * count,
        count=2 * count,
        items=[0, 1],
    )
    assert (tree.validate(), tree.intersect([0.3, 0.1, 1], [0, 0, -1]).nodes) == ([], depth)


@pytest.mark.parametrize("form", ["npz", "json", "json with a mark", "tinybvh", "tinybvh by another name"])
def test_files_as_people_write_them(form):
    arrays = builders.plain_arrays(TRIANGLES)
    path = Path({"npz": "t.npz", "tinybvh": "t.bvh", "tinybvh by another name": "cache.bin"}.get(form, "T.JSON"))
    if form == "npz":
        np.savez_compressed(path, version=3, notes="theirs", **arrays)
    elif form.startswith("json"):
        path.write_text(
            json.dumps({name: each.tolist() for name, each in arrays.items()}), "utf-8-sig" if " " in form else "utf-8"
        )
    else:
        builders.write_tinybvh(arrays, path)
        builders.write_tinybvh_mesh(TRIANGLES, Path("sponza.bin"))
    tree = viewer.load_tree(path)
    assert tree.validate() == []
    assert_traces_rightly(tree)
    assert_array_equal(viewer.render(path, (64, 48)), viewer.render(tree, (64, 48)))


def test_a_tinybvh_file_needs_the_right_mesh():
    builders.write_tinybvh(builders.plain_arrays(TRIANGLES), Path("t.bvh"), dump_bytes=232)
    with pytest.raises(viewer.SapwoodError, match="no meshes of 300 triangles"):
        viewer.load_tree("t.bvh")
    with pytest.raises(viewer.SapwoodError, match="built over 300 triangles, and the mesh has 299"):
        viewer.load_tree("t.bvh", TRIANGLES[1:])
    assert_traces_rightly(viewer.load_tree("t.bvh", TRIANGLES))
    Path("t.bvh").write_bytes(Path("t.bvh").read_bytes()[:-500])
    with pytest.raises(viewer.SapwoodError, match="cut short"):
        viewer.load_tree("t.bvh", TRIANGLES)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"count": None}, "has no `count`"),
        ({"bounds": np.zeros((3, 5))}, "`bounds` must have the shape"),
        ({"first": np.zeros(3)}, r"`first` must have the shape \(\d+\), not \(3,\)"),
        ({"count": np.array(["a"])}, "not an array of numbers"),
        ({"items": np.array([{}], object)}, "not a readable tree"),
    ],
)
def test_arrays_of_the_wrong_form_are_refused_by_name(change, complaint):
    np.savez(
        "t.npz",
        **{name: each for name, each in (builders.plain_arrays(TRIANGLES) | change).items() if each is not None},
    )
    with pytest.raises(viewer.SapwoodError, match=complaint):
        viewer.load_tree("t.npz")


@pytest.mark.parametrize(("kind", "method"), [(kind, method) for kind in KINDS for method in KINDS[kind].methods])
def test_the_command_builds_validates_and_saves_every_kind(kind, method):
    builders.write_tinybvh_mesh(TRIANGLES, Path("mesh.bin"))
    runs = (["mesh.bin", "--tree", kind, "--method", method, "-o", "t.npz"], ["t.npz"])
    built, read = (
        json.loads(CliRunner().invoke(sapwood, ["tree", *each, "--json"], catch_exceptions=False).stdout)
        for each in runs
    )
    assert (built["kind"], built["method"], built["faults"]) == (kind, method, [])
    assert built | {"rays_per_second": 0, "file": "t.npz"} == read | {"rays_per_second": 0}


def test_the_command_fails_on_a_fault_and_lists_it():
    np.savez("t.npz", **broken("cycle"))
    run = CliRunner().invoke(sapwood, ["tree", "t.npz", "--json", "--versus", "kd", "--nodes", "n.csv"])
    report = json.loads(run.stdout)
    assert (run.exit_code, report["faults"][0]["kind"], report["versus"]["faults"]) == (1, "cycle", [])
    rows = np.genfromtxt("n.csv", delimiter=",", names=True)
    assert_allclose(rows["high_y"], broken("cycle")["bounds"][:, 1, 1])
    assert isinstance(CliRunner().invoke(sapwood, ["tree", "t.npz", "--method", "sah"]).exception, viewer.SettingError)
    assert "cycle: node 9 has the child 1" in CliRunner().invoke(sapwood, ["tree", "t.npz"]).stdout
    assert len(CliRunner().invoke(sapwood, ["tree", "t.npz", "--csv", "--versus", "bvh"]).stdout.splitlines()) == 3


TUTORIAL = (Path(__file__).parents[2] / "docs/debugging.md").read_text("utf-8")
PLANTED = re.findall(r"^\| `(.+)` \| `(.+)` \| ([a-z ]+) \|$", TUTORIAL.split("## Moving")[0], re.MULTILINE)


@pytest.mark.parametrize(("old", "new", "named"), [("import", "import", "sound"), *PLANTED])
def test_the_tutorial(old, new, named):
    (script,) = re.findall(r"```python\n(.*?)```", TUTORIAL, re.DOTALL)
    assert len(PLANTED) == 5
    assert old in script
    exec(script.replace(old, new).replace(".triangles()", ".triangles()[::8]"), {})
    tree = viewer.load_tree("mine.npz")
    assert [fault.kind for fault in tree.validate()[:1]] == ([] if named in ("sound", "nothing") else [named])
    if named in ("sound", "nothing"):
        assert (tree.stats()["sah_cost"] > 2 * viewer.build("bvh", tree.triangles, "median").stats()["sah_cost"]) == (
            named == "nothing"
        )


@pytest.mark.parametrize("scene", truth.awkward_scenes(np.random.default_rng(1)).items(), ids=lambda scene: scene[0])
@pytest.mark.parametrize(("kind", "method"), [*((kind, None) for kind in KINDS), ("bvh", "sbvh")])
def test_our_own_trees_have_no_faults_on_awkward_scenes(kind, method, scene):
    on_a_line = np.array([[[0.1, 0.2, 0.3], [0.4, 0.8, 1.2], [0.7, 1.4, 2.1]]])  # its area is rounding
    assert viewer.build(kind, np.concatenate([scene[1], on_a_line]), method).validate() == []

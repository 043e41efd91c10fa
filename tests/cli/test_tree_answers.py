"""`sapwood tree` with --objects, --versus, --baseline and --sweep."""

import csv
import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from support import builders
from support.costly_scene import costly_scene

import viewer
from viewer.cli.main import sapwood


@pytest.fixture
def file(model):
    return costly_scene(model)


def run(*arguments):
    return CliRunner().invoke(sapwood, ["tree", *map(str, arguments)], catch_exceptions=False)


def report_of(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def test_locate_names_what_a_ray_hits(file):
    scene = viewer.load(file)
    hits = viewer.build("bvh", scene).intersect([[6, 0.1, 5], [6, 9, 5]], [0, 0, -1])
    node, mesh, material = scene.locate(hits.triangle)
    assert (scene.nodes[node[0]].name, mesh[0], scene.materials[material[0]].name) == ("sign", 2, "sign paint")
    assert node[1] == mesh[1] == material[1] == -1

    triangles = scene.triangles()
    places = np.round(triangles[..., 0].mean(axis=1) / 3)
    assert (scene.locate(np.arange(len(triangles))).mesh == places).all()
    with pytest.raises(viewer.SettingError, match=f"no triangle {len(triangles)}"):
        scene.locate(len(triangles))


@pytest.mark.parametrize("kind", ["bvh", "kd", "tlas"])
def test_objects_are_ranked_with_their_reasons(file, kind):
    rows = report_of(file, "--objects", "--tree", kind)["objects"]
    assert (rows[0]["node"], rows[0]["name"], rows[0]["material"]) == (0, "straws", "straws paint")
    assert sum(row["share"] for row in rows) == pytest.approx(1)
    reasons = {"straws": "long thin triangles", "gravel": "density", "sign": "size"}
    reasons |= {f"bush {copy}": "overlapping instances" for copy in range(4)}
    assert {row["name"]: row["reason"] for row in rows} == reasons


def test_an_objects_share_is_about_the_work_that_goes_when_it_is_taken_away(file):
    triangles = viewer.load(file).triangles()
    random = np.random.default_rng(9)
    origins = random.uniform(triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1)), (20_000, 3))
    directions = random.normal(size=origins.shape)
    hits = [viewer.build("bvh", each).intersect(origins, directions) for each in (triangles, triangles[300:])]
    whole, without = (each.nodes.sum() + each.tests.sum() for each in hits)
    assert report_of(file, "--objects")["objects"][0]["share"] == pytest.approx(1 - without / whole, abs=0.05)


def test_a_comparison_names_its_files_and_takes_the_same_mesh_in_any_order(file):
    triangles = viewer.load(file).triangles()
    np.savez("mine.npz", **builders.plain_arrays(triangles[::-1].astype(np.float32)))
    report = report_of(file, "--versus", "mine.npz", "--leaf-size", 2)
    other = report["versus"]
    assert (report["file"], report["parameters"]["leaf_size"], other["file"]) == ("model.glb", 2, "mine.npz")
    assert other["differences"]["nodes"] == pytest.approx(100 * (other["nodes"] / report["nodes"] - 1))

    assert run(file, "--versus", "mine.npz", "--tree", "tlas").exit_code == 0
    for changed in (triangles[1:], triangles + 0.01):
        np.savez("mine.npz", **builders.plain_arrays(changed))
        with pytest.raises(viewer.SapwoodError, match=r"model\.glb with mine\.npz, because their meshes differ"):
            run(file, "--versus", "mine.npz")


def test_a_baseline_fails_only_a_tree_that_is_worse(file):
    Path("old.json").write_text(run(file, "--json").stdout)
    assert run(file, "--baseline", "old.json", "--tolerance", 0).exit_code == 0
    worse = run(file, "--baseline", "old.json", "--method", "median")
    assert (worse.exit_code, "sah_cost rose by" in worse.stdout) == (1, True)
    assert run(file, "--baseline", "old.json", "--method", "median", "--tolerance", 1000).exit_code == 0
    with pytest.raises(viewer.SapwoodError, match="other SAH constants; add --sah-node-cost 1 "):
        run(file, "--baseline", "old.json", "--sah-node-cost", 2)
    with pytest.raises(viewer.SapwoodError, match="meshes differ"):
        run(file, "--baseline", "old.json", "--hide", 0)
    Path("old.json").write_text('{"triangles": 5}')
    with pytest.raises(viewer.SapwoodError, match=r"old\.json: not a report .*sah_cost"):
        run(file, "--baseline", "old.json")


def test_a_sweep_builds_each_combination_that_differs(file):
    table = run(file, "--sweep", "method=sah,median", "--sweep", "bins=4,16", "-o", "plot.svg").stdout
    rows = list(csv.DictReader(table.splitlines()))
    assert [(row["method"], row["bins"]) for row in rows] == [("sah", "4"), ("sah", "16"), ("median", "")]
    assert float(rows[0]["sah_cost"]) == pytest.approx(viewer.build("bvh", file, bins=4).stats()["sah_cost"])
    assert ElementTree.parse("plot.svg").getroot().tag.endswith("svg")
    assert "bvh (median)" in Path("plot.svg").read_text("utf-8")
    run(file, "--sweep", "tree=bvh:median,kd", "-o", "plot.png")
    assert np.array(Image.open("plot.png")).std() > 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--sweep colour=1", "cannot sweep 'colour'"),
        ("--sweep bins", "write it as bins=A,B"),
        ("--sweep bins=4,x", "bins cannot be 'x'"),
        ("--sweep density=1,2", "none of these builders reads density"),
        ("--sweep bins=4 -o plot.png", "a plot needs matplotlib"),
        ("--tolerance 3", "goes with --baseline"),
    ],
)
def test_a_mistake_gets_one_line(file, monkeypatch, arguments, message):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(viewer.SapwoodError, match=message):
        run(file, *arguments.split())


def test_the_first_columns_of_the_csv_keep_their_places(file):
    columns = "kind,method,triangles,nodes,leaves,depth,references,largest_leaf,build_seconds,sah_cost,epo,"
    columns += "sibling_overlap,sah_node_cost,sah_triangle_cost,duplicates,memory_bytes,rays_per_second,faults,"
    assert run(file, "--csv").stdout.startswith(columns)

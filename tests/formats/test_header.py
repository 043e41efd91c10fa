"""sapwood.h, through programs that are compiled with it."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import viewer
from viewer.cli.main import sapwood
from viewer.formats import dump

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Werror"]
LANGUAGES = {"c": ["gcc", "-std=c99"], "c++": ["g++", "-std=c++11", "-x", "c++"]}
EMBREE = [f"-l{folder.name}" for folder in sorted(Path("/usr/include").glob("embree[34]"))]
FILE = Path("tracer.sapwood")

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="it needs GCC")


def compiled(source, folder, command, libraries=()):
    (folder / "sapwood.h").write_text(CliRunner().invoke(sapwood, ["header"]).output)
    subprocess.run([*command, f"-I{folder}", source, "-o", folder / "program", "-lm", *libraries], check=True)
    return folder / "program"


@pytest.fixture(scope="module")
def tracers(tmp_path_factory):
    return {
        name: compiled(EXAMPLES / "tracer.c", tmp_path_factory.mktemp("tracer"), command + STRICT)
        for name, command in LANGUAGES.items()
    }


def traced(tracer, *arguments):
    """The tree, and on how many rays the tracer and Sapwood's walk of the same tree differ about a hit."""
    subprocess.run([tracer, *arguments], check=True)
    tree = viewer.load_tree(FILE)
    rays = dump.read_rays(FILE)
    assert (rays["triangle"] >= 0).mean() > 0.05
    hits = tree.intersect(rays["origins"], rays["directions"])
    return tree, int(((hits.triangle >= 0) != (rays["triangle"] >= 0)).sum())


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("kind", ["bvh", "kd", "instances"])
def test_a_sound_tracer_has_no_faults(tracers, language, kind):
    tree, differences = traced(tracers[language], kind)
    assert (tree.validate(), differences) == ([], 0)
    assert not list(Path().glob("*.part"))


@pytest.mark.parametrize(
    ("kind", "bug", "finding"),
    [("bvh", "box", "+z"), ("kd", "split", "to blame is 1"), ("instances", "transform", "instance 3 ")],
)
def test_a_bug_in_the_tree_is_a_fault(tracers, kind, bug, finding):
    tree, _ = traced(tracers["c++"], kind, bug)
    assert finding in tree.validate()[0].message


def test_a_short_stack_shows_in_the_rays_alone(tracers):
    tree, differences = traced(tracers["c++"], "bvh", "stack")
    assert not tree.validate()
    assert differences > 100


def test_the_memory_is_the_tracers(tracers):
    tree, _ = traced(tracers["c"], "bvh")
    assert tree.memory_bytes == 32 * tree.counts()["nodes"] + 4 * len(tree.triangles)


def test_a_damaged_file_gets_one_line(tracers):
    subprocess.run([tracers["c"], "bvh"], check=True)
    FILE.write_bytes(FILE.read_bytes()[:-1])
    with pytest.raises(viewer.SapwoodError, match="cut short"):
        viewer.load_tree(FILE)


OTHER_CALLS = r"""
#include "sapwood.h"
typedef struct { float low[3], high[3]; uint32_t offset; uint16_t count, axis; } Node;
static const float points[6][4] = {{0,0,0}, {1,0,0}, {0,1,0}, {0,0,2}, {1,0,2}, {0,1,2}};
static const Node nodes[3] = {{{0,0,0}, {1,1,2}, 2, 0, 2}, {{0,0,0}, {1,1,0}, 0, 1, 9}, {{0,0,2}, {1,1,2}, 1, 1, 9}};

static void chain(const void *context, uint64_t handle, sapwood_node *node) {
    (void)context;
    sapwood_child(node, (handle + 64) % (64 * 3000), nodes[0].low, nodes[0].high);
}
static void plane(const void *context, uint64_t handle, sapwood_node *node) {
    (void)context;
    node->plane[2] = 1;
    node->plane[3] = -1;
    node->first = handle == 2;
    node->count = handle > 0;
    for (uint64_t child = 1; child < 3 && !handle; child++) sapwood_child(node, child, NULL, NULL);
}
int main(void) {
    sapwood_mesh mesh = {points, 6, sizeof *points, NULL, 2};
    sapwood_layout layout = {sizeof(Node), 0, 12, SAPWOOD_NEXT, 24, 24, 28, 2};
    float matrix[12] = {1,0,0,5, 0,1,0,0, 0,0,1,0};
    sapwood_dump *dump = sapwood_begin();
    for (int i = 0; i < 2; i++) {
        sapwood_add_instance(dump, sapwood_add_mesh(dump, mesh), matrix, i ? "second" : NULL);
        sapwood_add_bvh(dump, nodes, 3, layout);
    }
    sapwood_ray ray = sapwood_make_ray(points[0], points[3], 0, 9);
    ray.instance = ray.triangle = 1;
    sapwood_add_ray(dump, &ray);
    int failed = sapwood_save(dump, "two.sapwood");

    dump = sapwood_begin();
    sapwood_add_mesh(dump, mesh);
    sapwood_add_linked_nodes(dump, SAPWOOD_BOXES, 0, chain, NULL);
    failed |= sapwood_save(dump, "cycle.sapwood");

    dump = sapwood_begin();
    sapwood_add_mesh(dump, mesh);
    sapwood_add_nodes(dump, SAPWOOD_BSP, 3, plane, NULL);
    failed |= sapwood_save(dump, "bsp.sapwood");

    dump = sapwood_begin();
    sapwood_add_bvh(dump, nodes, 3, layout);
    return failed || !sapwood_save(dump, "bsp.sapwood") || !sapwood_save_bvh32("no/such", mesh, NULL, 0, NULL, 0);
}
"""


def test_offsets_callbacks_and_several_meshes():
    Path("calls.c").write_text(OTHER_CALLS)
    subprocess.run([compiled("calls.c", Path.cwd(), LANGUAGES["c"] + STRICT)], check=True)

    two = dump.read_tree(Path("two.sapwood"))
    assert two["children"].tolist() == [[1, 2], [-1, -1], [-1, -1], [4, 5], [-1, -1], [-1, -1]]
    assert two["items"][two["first"][two["count"] == 1]].tolist() == [0, 1, 2, 3]
    assert (two["instance_root"].tolist(), two["instance_name"].tolist()) == ([0, 3], ["", "second"])
    assert_allclose(two["top_bounds"], [[[5, 0, 0], [6, 1, 2]]])
    rays = dump.read_rays(Path("two.sapwood"))
    assert rays["triangle"].tolist() == [3]
    assert not {"t", "cost", "pixel"} & rays.keys()

    assert_array_equal(dump.read_tree(Path("cycle.sapwood"))["children"][:, 0], np.roll(np.arange(3000), -1))
    assert not viewer.load_tree("bsp.sapwood").validate()  # and the save that failed has left it whole


@pytest.mark.skipif(not EMBREE, reason="it needs Embree's headers")
def test_the_recipe_for_embree():
    subprocess.run([compiled(EXAMPLES / "embree.cpp", Path.cwd(), ["g++", "-std=c++17"], EMBREE[-1:])], check=True)
    tree = viewer.load_tree("embree.sapwood")
    assert (tree.children >= 0).sum(axis=1).max() == 8
    assert not tree.validate()

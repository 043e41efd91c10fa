"""Files of rays, as people save them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import viewer
from viewer.formats.ray_files import open_rays

PLAIN = "ox,oy,oz,dx,dy,dz,triangle,t\n0.25,0.5,1,0,0,-1,0,1\n2,2,1,0,0,-1,-1,inf\n"
TRIANGLE = [[[0, 0, 0], [1, 0, 0], [0, 1, 0]]]


def written(tmp_path, text):
    path = tmp_path / "rays.csv"
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        "My rays\n\n" + PLAIN + ",,,,,,,\n\n",
        "# " + PLAIN.replace(",", " "),
        PLAIN.replace(",", ", "),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace("-1,inf", ","),
        PLAIN.replace("-1,inf", "4294967295,3.40282e+38"),
        ',T,Triangle,dir.x,dir.y,dir.z,Origin X,Origin Y,Origin Z\n0,1,0,0,0,-1,"0.25",0.5,1\n1,1e30,-1,0,0,-1,2,2,1',
    ],
)
def test_a_table_is_read_however_it_is_spelled(tmp_path, text):
    rays = open_rays(written(tmp_path, text))
    assert rays.origins.tolist() == [[0.25, 0.5, 1], [2, 2, 1]]
    assert rays.directions.tolist() == [[0, 0, -1]] * 2
    assert rays.triangle.tolist() == [0, -1]
    assert rays.t.tolist() == [1, np.inf]


def test_labels_stay_text(tmp_path):
    text = 'label,any_hit,ox,oy,oz,dx,dy,dz\n007,True,0,0,0,1,0,0\n"a, #b",false,0,0,0,1,0,0\n'
    rays = open_rays(written(tmp_path, text))
    assert rays.label.tolist() == ["007", "a, #b"]
    assert rays.any_hit.tolist() == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3,4,5,6\n", "needs a heading"),
        (PLAIN.replace("dz", "w"), "no column `dz`"),
        (PLAIN.replace("2,2", "2,two"), "line 3: `oy` must be a number, not 'two'"),
        (PLAIN[:-10], "line 3 has 6 cells"),
        (PLAIN.replace("-1,0,1", "-1,0.5,1"), "`triangle` must be a whole number, and ray 0"),
        (PLAIN.splitlines()[0], "no rays"),
    ],
)
def test_a_bad_table_is_refused_by_its_line_or_column(tmp_path, text, message):
    with pytest.raises(viewer.SapwoodError, match=rf"rays\.csv: .*{message}"):
        open_rays(written(tmp_path, text))


def test_arrays_may_have_the_shape_of_a_picture(tmp_path):
    path = tmp_path / "rays.npz"
    np.savez(path, origins=[0, 0, 1], directions=np.ones((2, 4, 3), "f4"), triangle=np.full((2, 4), 2**32 - 1, "u4"))
    rays = open_rays(path)
    assert rays.origins.tolist() == [[0, 0, 1]] * 8
    assert rays.triangle.tolist() == [-1] * 8
    np.savez(path, origins=np.ones((5, 3)), directions=np.ones((5, 3)), t=np.ones(4))
    with pytest.raises(viewer.SapwoodError, match=r"`t` must have the shape \(5,\)"):
        open_rays(path)


@pytest.mark.parametrize("form", ["%f", "%g", "%.9g"])
def test_rays_that_are_printed_with_few_digits_are_not_blamed_for_it(tmp_path, form):
    rng = np.random.default_rng(0)
    triangles = 10 * rng.random((60, 3, 3))
    origins = 10 * rng.random((3000, 3))
    directions = rng.normal(size=(3000, 3))
    hits = viewer.build("bvh", triangles).intersect(origins, directions)
    path = tmp_path / "rays.csv"
    table = np.column_stack([origins, directions, hits.triangle, hits.t])
    np.savetxt(path, table, form, ",", header=PLAIN.splitlines()[0])
    assert len(viewer.check_rays(triangles, path).wrong) == 0


@pytest.mark.parametrize(("text", "wrong"), [(PLAIN, 0), (PLAIN.replace("-1,0,1", "-1,-1,inf"), 1)])
def test_the_command_fails_if_a_ray_is_wrong(tmp_path, text, wrong):
    tree = tmp_path / "tree.npz"
    viewer.build("bvh", TRIANGLE).save(tree)
    command = [sys.executable, "-m", "viewer", "tree", tree, "--rays", written(tmp_path, text), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    report = json.loads(done.stdout)["rays"]
    assert (report["count"], report["wrong"], done.returncode) == (2, wrong, wrong)


@pytest.mark.parametrize("block_lines", [1, 7, 1000])
def test_a_long_csv_is_read_in_blocks(monkeypatch, block_lines):
    monkeypatch.setattr("viewer.formats.ray_files.LINES_A_BLOCK", block_lines)
    rows = [f"{n},0,0,0,0,1,{n if n % 3 else ''},{n % 2 == 0},ray {n}\n" for n in range(80)]
    rows[60] = "\n# the second bounce\n" + rows[60]
    text = "ox,oy,oz,dx,dy,dz,triangle,any_hit,label\n" + "".join(rows)
    Path("rays.csv").write_text(text)
    rays = open_rays(Path("rays.csv"))
    assert rays.origins[:, 0].tolist() == list(range(80))
    assert rays.triangle.tolist() == [n if n % 3 else -1 for n in range(80)]
    assert rays.any_hit.tolist() == [True, False] * 40
    assert rays.label.tolist() == [f"ray {n}" for n in range(80)]

    Path("rays.csv").write_text(text.replace("\n70,0", "\n70,x"))
    with pytest.raises(viewer.SapwoodError, match="line 74: `oy` must be a number"):
        open_rays(Path("rays.csv"))

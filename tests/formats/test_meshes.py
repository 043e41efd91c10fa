"""OBJ, PLY and STL files, in the forms that exporters write."""

import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import viewer
from viewer.app.output.inputs import scene_files

TRIANGLES = np.random.default_rng(1).integers(-40, 40, (6, 3, 3)) / 8
VERTICES = "".join(f"v {x} {y} {z}\n" for x, y, z in TRIANGLES.reshape(-1, 3))
FACES = [f"f {3 * n + 1} {3 * n + 2} {3 * n + 3}\n" for n in range(6)]
OBJ = VERTICES + "".join(FACES)
FACETS = "".join(
    "facet normal 0 0 0\nouter loop\n" + "".join(f"vertex {x:e} {y:e} {z:e}\n" for x, y, z in t) + "endloop\nendfacet\n"
    for t in TRIANGLES
)
TEXT_STL = f"solid pièce\n{FACETS}endsolid\n"
BINARY_STL = b"solid".ljust(80) + struct.pack("<I", 6)
BINARY_STL += b"".join(struct.pack("<12fH", 0, 0, 0, *t.ravel(), 0) for t in TRIANGLES)


def ply(form, points, faces):
    head = f"ply\nformat {form} 1.0\ncomment a test\nelement vertex {len(points)}\n"
    head += "property float x\nproperty float y\nproperty float z\n"
    head += f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    if form == "ascii":
        rows = [*points, *([len(face), *face] for face in faces)]
        return (head + "".join(" ".join(map(str, row)) + "\n" for row in rows)).encode()
    order = "<" if "little" in form else ">"
    body = b"".join(struct.pack(f"{order}B{len(face)}i", len(face), *face) for face in faces)
    return head.encode() + np.array(points, f"{order}f4").tobytes() + body


def plain_ply(form):
    return ply(form, TRIANGLES.reshape(-1, 3), np.arange(18).reshape(-1, 3))


def load(name, data):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return viewer.load(name)


SAME = {
    "plain.obj": OBJ,
    "windows.OBJ": ("\ufeff" + OBJ).replace("\n", "\r\n"),
    "latin.obj": ("# café\ng pièce\n" + OBJ).encode("latin-1"),
    "tabs.obj": OBJ.replace(" ", "\t").rstrip(),
    "continued.obj": OBJ.replace("f 1 2", "f 1 \\\n2"),
    "negative.obj": VERTICES + "".join(f"f {n} {n + 1} {n + 2}\n" for n in range(-18, 0, 3)),
    "groups.obj": VERTICES + "".join(f"g part{n % 2}\n{face}" for n, face in enumerate(FACES)),
    "old mac.obj": OBJ.replace("\n", "\r"),
    "indented.obj": OBJ.replace("\n", " \n  "),
    "weights.obj": VERTICES.replace("\n", " 1.0\n") + "".join(FACES),
    "remarks.obj": OBJ.replace("\n", " # a remark\n"),
    "lines.obj": VERTICES + "l 0 1 99\np 1\nf 1 2\ns off\ncstype bspline\n" + "".join(FACES),
    "stale indices.obj": OBJ.replace("f 1 2 3", "vn -nan(ind) 0 0\nvt 0 0\nf 1/9/1 2/0/9 3/1/0"),
    "text.stl": TEXT_STL,
    "windows.stl": TEXT_STL.upper().replace("\n", "\r\n").encode("cp1252"),
    "binary.stl": BINARY_STL,
    "padded.stl": BINARY_STL + bytes(7),
    "text.ply": plain_ply("ascii"),
    "windows.ply": plain_ply("ascii").replace(b"\n", b"\r\n"),
    "unended.ply": plain_ply("ascii").rstrip(),
    "spaced.ply": plain_ply("ascii").replace(b"\n", b" \n\n").replace(b" ", b"\t"),
    "signed.ply": plain_ply("ascii").replace(b"comment a test", b"Made by caf\xe9\nobj_info 1"),
    "edges.ply": plain_ply("ascii").replace(b"end_header", b"element edge 9\nproperty int vertex1\nend_header"),
    "padded.ply": plain_ply("binary_little_endian") + b"\n",
    "little.ply": plain_ply("binary_little_endian"),
    "bïg.ply": plain_ply("binary_big_endian"),
}


@pytest.mark.parametrize("name", SAME)
def test_the_triangles_keep_the_files_order(name):
    assert_array_equal(load(name, SAME[name]).triangles(), TRIANGLES)


@pytest.mark.parametrize("form", ["obj", "ascii", "binary_little_endian"])
def test_polygons_of_mixed_sizes_are_cut_in_place(form):
    ell = [(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)]
    outlines = [[(0, 0), (1, 0), (1, 1), (0, 1)], [(0, 0), (1, 0), (0, 1)], ell]
    points = [(x, y, z) for z, outline in enumerate(outlines) for x, y in outline]
    faces = [range(4), range(4, 7), range(7, 13)]
    text = "".join(f"v {x} {y} {z}\n" for x, y, z in points)
    text += "".join("f " + " ".join(str(n + 1) for n in face) + "\n" for face in faces)
    triangles = (load("a.obj", text) if form == "obj" else load("a.ply", ply(form, points, faces))).triangles()
    assert triangles[:, 0, 2].tolist() == [0, 0, 1, 2, 2, 2, 2]
    areas = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])[:, 2] / 2
    assert np.abs(areas).sum() == 4.5


@pytest.mark.parametrize("start", range(4))
@pytest.mark.parametrize("form", ["obj", "ascii"])
def test_a_concave_quad_is_cut_inside(form, start):
    dart = np.roll([(5, 0, 0), (-1, 1, 0), (0, 0, 0), (-1, -1, 0)], start, axis=0)
    text = "".join(f"v {x} {y} {z}\n" for x, y, z in dart) + "f 1 2 3 4\n"
    triangles = (load("a.obj", text) if form == "obj" else load("a.ply", ply(form, dart, [range(4)]))).triangles()
    assert np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])[:, 2].tolist() == [5, 5]


def test_materials_that_alternate_keep_the_order():
    Path("my colours.mtl").write_text("newmtl 0\nKd 1 0 0\nKe 0 2 0\nnewmtl 1\nKd 0 0 1\nd 0.5\n")
    faces = "".join(f"usemtl {n % 2}\n{face}" for n, face in enumerate(FACES))
    scene = load("a.obj", "mtllib my colours.mtl\n" + VERTICES + faces)
    assert_array_equal(scene.triangles(), TRIANGLES)
    used = [scene.materials[each.material] for mesh in scene.meshes for each in mesh.primitives]
    assert [each.base_color for each in used] == [(1, 0, 0, 1), (0, 0, 1, 0.5)] * 3
    assert (used[0].emissive, used[1].alpha_mode) == ((0, 2, 0), "BLEND")


QUAD = "mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"


@pytest.mark.parametrize("name", ["wood grain.png", "-bm 1 .\\WOOD GRAIN.PNG", "C:\\art\\wood grain.png"])
def test_a_texture_is_upright_and_is_an_input(name):
    PIL.Image.fromarray(np.array([[[255, 0, 0]]] * 8 + [[[0, 0, 255]]] * 8, np.uint8)).save("wood grain.png")
    Path("a.mtl").write_text(f"newmtl m\nKd 1 1 1\nmap_Kd {name}\n")
    scene = load("a.obj", QUAD)
    assert {path.name.lower() for path in scene_files(scene)} == {"a.obj", "a.mtl", "wood grain.png"}
    pixels = viewer.render(scene, (64, 64)).astype(int)
    redness = pixels[..., 0] - pixels[..., 2]
    assert np.nonzero(redness > 80)[0].mean() < np.nonzero(redness < -80)[0].mean()


def test_an_absolute_path_is_not_followed():
    Path("private").mkdir()
    PIL.Image.new("RGB", (1, 1)).save("private/secret.png")
    Path("a.mtl").write_text(f"newmtl m\nmap_Kd {Path('private/secret.png').resolve()}\n")
    scene = load("a.obj", QUAD)
    assert not scene.materials[0].textures
    assert "is not beside the model" in scene.notes[0]


@pytest.mark.parametrize("form", ["obj", "ply"])
def test_a_model_far_from_zero_keeps_its_detail(form):
    far = TRIANGLES / 100 + 5e6
    if form == "obj":
        scene = load("a.obj", "".join(f"v {x} {y} {z}\n" for x, y, z in far.reshape(-1, 3)) + "".join(FACES))
    else:
        scene = load("a.ply", ply("ascii", far.reshape(-1, 3), np.arange(18).reshape(-1, 3)))
    assert_allclose(scene.triangles(), far, rtol=0, atol=1e-5)


BAD = {
    "comma.obj": ("v 0 0 0\nv 1,5 0 0\n", "line 2: a vertex needs three numbers"),
    "astray.obj": (VERTICES + "f 1 2 99\n", "refers to a vertex"),
    "quad.obj": (VERTICES + "f 1 2 3 99\n", "refers to a vertex"),
    "compiled.obj": (bytes(range(256)), "no vertices"),
    "short.stl": (BINARY_STL[:-9], "cut short"),
    "unended.stl": (TEXT_STL[:-90], "cut short"),
    "short.ply": (plain_ply("binary_little_endian")[:-9], "cut short"),
    "shorter.ply": (plain_ply("ascii")[:250], "cut short"),
    "last face.ply": (plain_ply("ascii")[:-4], "cut short"),
    "last faces.ply": (plain_ply("binary_big_endian")[:-39], "cut short"),
    "points.ply": (ply("binary_little_endian", TRIANGLES[0], [])[:-5], "vertex 3 of 3 is not finite"),
    "comma.ply": (plain_ply("ascii").replace(b".5", b",5"), "stray character, ','"),
    "zero.obj": (VERTICES + "f 0 1 2\n", "line 19: a face refers to a vertex"),
    "huge.ply": (plain_ply("ascii").replace(b"vertex 18", b"vertex 2000000000"), "cut short"),
    "astray.ply": (ply("ascii", TRIANGLES[0], [(0, 1, 99)]), "refers to a vertex"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_gets_one_line(name):
    data, cause = BAD[name]
    with pytest.raises(viewer.SapwoodError, match=f"{name}: .*{cause}"):
        load(name, data)


def test_relative_indices_count_back_from_their_own_line():
    corners = [
        "-3 -2 -1",
        "-3/ -2/ -1/",
        "-3//-1 -2//-1 -1//-1",
        "-3/-1 -2/-1 -1/-1 # a remark",
        "-3/1/1 -2/1/1 -1/1/1",
    ]
    text = "vn 0 0 1\nvt 0.5\n"
    for triangle, face in zip(TRIANGLES, corners, strict=False):
        text += "".join(f"v {x} {y} {z}\n" for x, y, z in triangle) + f"f {face}\n"
    assert_array_equal(load("a.obj", text).triangles(), TRIANGLES[:5])


@pytest.mark.parametrize("offset", [0, 5e6])  # far from zero, the other library reads it
def test_a_ply_may_have_other_properties_round_its_indices(offset):
    head = "ply\nformat binary_little_endian 1.0\nelement vertex 18\n"
    head += "".join(f"property double {name}\n" for name in "xyz")
    head += "".join(f"property uchar {name}\n" for name in ("red", "green", "blue"))
    head += "element face 6\nproperty uchar flags\nproperty list uchar ushort vertex_index\n"
    head += "property list int float texcoord\nend_header\n"
    body = b"".join(struct.pack("<3d3B", *point, 255, 0, 0) for point in TRIANGLES.reshape(-1, 3) + offset)
    body += b"".join(struct.pack(f"<2B3Hi{n}f", 7, 3, *range(3 * n, 3 * n + 3), n, *range(n)) for n in range(6))
    scene = load("a.ply", head.encode() + body)
    assert_array_equal(scene.triangles(), TRIANGLES + offset)
    assert_allclose(scene.meshes[0].primitives[0].attributes["COLOR_0"], [[1, 0, 0, 1]] * 18)


def test_an_stl_with_unreadable_normals_loads_in_silence():
    """Some exporters print a degenerate triangle's normal as Visual C++ prints NaN."""
    Path("nan.stl").write_bytes(TEXT_STL.replace("normal 0 0 0", "normal 1.#QNAN 0 0", 1).encode())
    program = "import viewer; print(len(viewer.load('nan.stl').triangles()))"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == (str(len(TRIANGLES)), "")


def test_each_corner_keeps_its_own_normal_and_texture_coordinates():
    random = np.random.default_rng(2)
    normals = np.vstack([np.eye(3), -np.eye(3)])
    texcoords = random.integers(0, 9, (5, 2)) / 8
    corners = random.integers(0, (18, 5, 6), (40, 3, 3))
    text = VERTICES + "".join(f"vn {x} {y} {z}\n" for x, y, z in normals)
    text += "".join(f"vt {u} {1 - v}\n" for u, v in texcoords)
    text += "".join("f " + " ".join("/".join(map(str, corner)) for corner in face) + "\n" for face in corners + 1)
    bare, full = (mesh.primitives[0] for mesh in load("a.obj", OBJ + "o full\n" + text).meshes)
    assert set(bare.attributes) == {"POSITION"}
    tables = {"POSITION": TRIANGLES.reshape(-1, 3), "TEXCOORD_0": texcoords, "NORMAL": normals}
    for column, (name, table) in enumerate(tables.items()):
        assert_array_equal(full.attributes[name][full.elements], table[corners[..., column]])
    assert len(full.attributes["POSITION"]) == len(np.unique(corners.reshape(-1, 3), axis=0))


def test_names_are_kept_as_3ds_max_writes_them():
    PIL.Image.new("RGB", (1, 1)).save("Map  #1.png")
    Path("a.mtl").write_text(
        "newmtl Material #24\n\tKd 0.5\nnewmtl Material #25\n\tKd 1 0 0 # red\n\tmap_Kd Map  #1.png\n"
    )
    scene = load("a.obj", QUAD.replace("usemtl m", "g empty\ng Box #1 é\nusemtl Material #25"))
    (mesh,) = scene.meshes
    material = scene.materials[mesh.primitives[0].material]
    assert (mesh.name, material.name, material.base_color) == ("Box #1 é", "Material #25", (1, 0, 0, 1))
    assert "base_color" in material.textures
    assert scene.materials[0].base_color == (0.5, 0.5, 0.5, 1)


def test_vertices_without_a_colour_are_white_among_those_with_one():
    (mesh,) = load("a.obj", "v 0 0 0 1 0 0\nv 1 0 0\nv 0 1 0 0 0 1\nf 1 2 3\n").meshes
    assert_allclose(mesh.primitives[0].attributes["COLOR_0"][:, :3], [[1, 0, 0], [1, 1, 1], [0, 0, 1]])


@pytest.mark.parametrize(("kind", "white"), [("uchar", "255"), ("float", "1.0")])
def test_a_ply_without_faces_is_a_cloud_of_points(kind, white):
    text = "ply\nformat ascii 1.0\nelement vertex 2\n"
    text += "".join(f"property float {name}\n" for name in ("x", "y", "z", "nx", "ny", "nz"))
    text += "".join(f"property {kind} {name}\n" for name in ("red", "green", "blue", "alpha"))
    text += f"end_header\n0 0 0 0 0 1 {white} 0 0 0\n1 2 3 0 1 0 0 {white} 0 0\n"
    (points,) = load("a.ply", text).meshes[0].primitives
    assert points.elements.tolist() == [[0], [1]]
    assert_array_equal(points.attributes["POSITION"], [[0, 0, 0], [1, 2, 3]])
    assert_array_equal(points.attributes["NORMAL"], [[0, 0, 1], [0, 1, 0]])
    assert_allclose(points.attributes["COLOR_0"], [[1, 0, 0, 1], [0, 1, 0, 1]])


@pytest.mark.parametrize("piece_bytes", [1, 300, 1 << 20])
def test_the_solids_of_a_long_text_stl_stay_whole(monkeypatch, piece_bytes):
    monkeypatch.setattr("viewer.formats.meshes.stl._PIECE_BYTES", piece_bytes)
    text = f"solid lid\n{FACETS}endsolid lid\nsolid box\n{FACETS * 2}endsolid box\n"
    scene = load("a.stl", text)
    assert [(mesh.name, len(mesh.primitives[0].elements)) for mesh in scene.meshes] == [("lid", 6), ("box", 12)]
    assert_array_equal(scene.triangles(), np.tile(TRIANGLES, (3, 1, 1)))
    with pytest.raises(viewer.SapwoodError, match="cut short"):
        load("a.stl", TEXT_STL[:-90])

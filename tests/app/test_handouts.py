"""Tours as PDF, HTML and zip, opened by Poppler, by Chromium and away from their files."""

import html
import json
import re
import shutil
import stat
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from support.models import SQUARE, SQUARE_FACES
from support.user import user_of

import viewer
from viewer.app.handouts import unpacking
from viewer.app.tours.script import Script
from viewer.cli.main import sapwood
from viewer.ui import exporting

CAPTION = "</script><img src=x onerror=alert(1)> $title"
NOTES = "Say </script> & smile"
TOUR = f"""version = 1
[defaults]
file = "../models/model.gltf"
tonemap = "none"
background = "000000"
eye = [0, 0, 1]
target = [0, 0, 0]
[[step]]  # the first
caption = "{CAPTION}"
notes = "{NOTES}"
[[step]]
caption = "Brighter"
seconds = 1
ease = 0
stops = 3
still = 0.5
sweep.exposure = [-2.0, 0.0]
"""
#: A square that glows white, at -2, -1 and 0 stops.
GREYS = [137, 188, 255]


@pytest.fixture
def tour(model, tmp_path):
    """Its model lies in another folder, and has its buffer in a third."""
    for name in ("talk", "models", "buffers"):
        (tmp_path / "work" / name).mkdir(parents=True)
    model.node(
        mesh=model.mesh(
            SQUARE,
            SQUARE_FACES,
            material=model.material((0, 0, 0), emissiveFactor=[1, 1, 1], KHR_materials_specular={"specularFactor": 0}),
        )
    )
    model.gltf("work/models/model.gltf", uri="../buffers/model.bin")
    Path("work/buffers/model.bin").write_bytes(model.data)
    Path("work/models/private.txt").write_text("not a part of the talk")
    path = tmp_path / "work/talk/talk.toml"
    path.write_text(TOUR)
    return path


def export(tour, output, *flags):
    CliRunner().invoke(sapwood, ["tour", str(tour), "-o", output, "--size", "640x360", *flags], catch_exceptions=False)


def middle(path):
    return np.asarray(Image.open(path).convert("RGB"))[150, 320, 0]


def pdf_pages(name):
    return subprocess.check_output(["pdftotext", name, "-"], encoding="utf-8").split("\f")[:-1]


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs Poppler")
def test_a_pdf_has_a_page_for_each_step_and_notes_only_if_asked(tour):
    export(tour, "talk.pdf")
    assert [page.strip() for page in pdf_pages("talk.pdf")] == [CAPTION, "Brighter"]
    subprocess.run(["pdftoppm", "-r", "96", "-png", "talk.pdf", "page"], check=True)
    assert [middle("page-1.png"), middle("page-2.png")] == pytest.approx([GREYS[2], GREYS[1]], abs=1)

    export(tour, "notes.pdf", "--notes", "--no-captions")
    assert [page.strip() for page in pdf_pages("notes.pdf")] == [NOTES, ""]


def test_a_step_chooses_its_still(tour):
    export(tour, "stills", "--stills", "--no-captions")
    assert np.abs(np.asarray(Image.open("stills/00002.png"), int) - GREYS[1]).max() <= 1


#: Works the page as a reader would, and writes down what it shows after each action.
READER = """<script>(async () => {
  const seen = [];
  const press = key => dispatchEvent(new KeyboardEvent("keydown", {key}));
  const look = async () => {
    const picture = new Image();
    picture.src = document.querySelector("#slide image").href.baseVal;
    await new Promise(loaded => picture.onload = loaded);
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    canvas.drawImage(picture, -320, -150);
    const texts = ["slide", "notes"].map(id => document.getElementById(id).textContent.trim());
    seen.push([canvas.getImageData(0, 0, 1, 1).data[0], ...texts]);
  };
  await look();
  press("ArrowRight"); await look();
  const slider = document.getElementById("scrubber");
  slider.value = 0; slider.dispatchEvent(new Event("input")); await look();
  press(" "); await new Promise(done => setTimeout(done, 2000)); await look();
  press("ArrowLeft"); await look();
  document.body.textContent = JSON.stringify(seen);
})()</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_web_page_steps_scrubs_and_plays_in_a_browser(tour, tmp_path):
    export(tour, "plain.html")
    assert "smile" not in Path("plain.html").read_text()
    export(tour, "talk.html", "--notes")
    page = Path("talk.html").read_text()
    assert all(address.startswith("data:") for address in re.findall(r'(?:href="|url\()([^")]*)', page))

    Path("talk.html").write_text(page.replace("</body>", READER + "</body>"))
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", "--virtual-time-budget=20000", f"--user-data-dir={tmp_path}/c"]
    dom = subprocess.check_output(["chromium", *flags, (tmp_path / "talk.html").as_uri()], text=True, timeout=300)
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert [grey for grey, *_ in seen] == pytest.approx([255, GREYS[1], GREYS[0], GREYS[2], 255], abs=3)
    assert [texts for _, *texts in seen] == [[CAPTION, NOTES], *[["Brighter", ""]] * 3, [CAPTION, NOTES]]


def test_an_archive_plays_without_the_original_files(tour):
    export(tour, "before", "--stills")
    export(tour, "talk.zip")
    export(tour, "quiet.zip", "--no-notes")
    shutil.rmtree("work")
    with zipfile.ZipFile("talk.zip") as archive:
        assert archive.namelist() == ["tour.toml", "files/1/buffers/model.bin", "files/1/models/model.gltf"]
        assert b"# the first" in archive.read("tour.toml")
    export("talk.zip", "after", "--stills")
    for name in ("00001.png", "00002.png"):
        assert Path("after", name).read_bytes() == Path("before", name).read_bytes()

    script = Script(Path("talk.zip"))
    assert script.tour.steps[0].notes == NOTES
    assert not script.saves_in_place
    assert Script(Path("quiet.zip")).tour.steps[0].notes == ""
    with pytest.raises(viewer.SettingError, match="one of the inputs"):
        export("talk.zip", "talk.zip")


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    ("name", "data", "complaint"),
    [
        ("../escaped.glb", "", "outside the archive"),
        ("a\\..\\..\\escaped.glb", "", "outside the archive"),
        ("C:/escaped.glb", "", "outside the archive"),
        (link("link.glb"), "..", "is a link"),
        ("large.bin", "0" * 2000, "past the limit"),
        ("second.toml", "", "holds 2 tours"),
        ("harmless.txt", "", "names model.glb, which lies outside"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unsafe_archive_is_refused_and_leaves_nothing(name, data, complaint, monkeypatch, tmp_path):
    monkeypatch.setattr(unpacking, "MAX_BYTES", 1000)
    monkeypatch.setattr(unpacking, "unpacked_folder", lambda: tmp_path / "talks")
    with zipfile.ZipFile("talk.zip", "w") as archive:
        archive.writestr("tour.toml", 'version = 1\n[[step]]\nfile = "../model.glb"')
        archive.writestr(name, data)
    with pytest.raises(viewer.SapwoodError, match=complaint):
        unpacking.unpacked(Path("talk.zip"))
    assert not list(tmp_path.glob("talks/*"))


def test_a_damaged_archive_is_named():
    Path("talk.zip").write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(viewer.SapwoodError, match=r"talk\.zip: the archive cannot be read"):
        unpacking.unpacked(Path("talk.zip"))


def test_the_window_exports_a_figure_and_an_unsaved_tour(tour, tmp_path):
    with user_of(viewer.load("work/models/model.gltf"), "Present", caption="From the window") as user:
        context = user.context
        context.player.record(user.session.state)
        commands = exporting.figure_commands(context)[0], exporting.handout_commands(context)[-1]
        for command, name in zip(commands, ("view.svg", "talk.zip"), strict=True):
            command.run()
            context.dialog._chosen(tmp_path / name)
            context.dialog = None
            user.wait()
    assert "From the window" in Path("view.svg").read_text()
    assert Script(Path("talk.zip")).tour.steps[0].settings["caption"] == "From the window"

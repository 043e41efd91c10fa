import re
from pathlib import Path

from viewer.formats.gltf.container import SUPPORTED
from viewer.settings.view_state import SETTINGS

ROOT = Path(__file__).parents[2]
LOCAL_LINK = r"\]\((?!https://)([^)#]+)"
PAGES = {path: path.read_text("utf-8") for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))}


def test_the_python_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", PAGES[ROOT / "docs/python.md"], re.DOTALL)
    names = {}
    exec(example, names)
    assert names["pixels"].std() > 10


def test_the_docs_have_every_setting():
    flags = set(re.findall(r"`--(?:no-)?([a-z-]+)", "".join(PAGES.values())))
    assert {name.replace("_", "-") for name in SETTINGS} <= flags


def test_the_support_table_has_every_extension_that_is_drawn():
    names = {name.removeprefix("KHR_materials") for name in SUPPORTED} - {"KHR_xmp_json_ld"}
    assert not [name for name in names if f"{name}`" not in PAGES[ROOT / "docs/gltf.md"]]


def test_links_lead_somewhere():
    links = [page.parent / link for page, text in PAGES.items() for link in re.findall(LOCAL_LINK, text)]
    assert links
    assert not [link for link in links if not link.exists()]

"""`./run` with the real pip, on a project whose one dependency comes from a local folder."""

import os
import runpy
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

RUN = Path(__file__).parents[2] / "run"
NOTICE = "building the rest from source"

#: A build backend that needs nothing installed. It notes each build, and its wheels hold only metadata.
BACKEND = """
import zipfile

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    with open({log!r}, "a") as log:
        print("built {name}", file=log)
    with zipfile.ZipFile(f"{{wheel_directory}}/{name}-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("{name}-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: {name}\\nVersion: 1\\n{needs}")
        wheel.writestr("{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("{name}-1.dist-info/RECORD", "")
    return "{name}-1-py3-none-any.whl"

build_editable = build_wheel
"""
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


def write_source(name, log, needs=""):
    folder = Path(f"{name}-1")
    folder.mkdir()
    (folder / "pyproject.toml").write_text(PYPROJECT)
    (folder / "backend.py").write_text(BACKEND.format(name=name, log=str(log), needs=needs))
    return folder


@pytest.mark.skipif(sys.platform == "win32", reason="two writers append to one log")
@pytest.mark.parametrize("has_wheel", [True, False])
def test_a_build_from_source_is_announced_before_it_starts(has_wheel, tmp_path):
    log = tmp_path / "log"
    packages = tmp_path / "packages"
    packages.mkdir()
    dependency = write_source("dependency", log)
    with tarfile.open(packages / "dependency-1.tar.gz", "w:gz") as archive:
        archive.add(dependency)
    if has_wheel:
        runpy.run_path(dependency / "backend.py")["build_wheel"](packages)
        log.unlink()

    project = write_source("project", log, needs="Requires-Dist: dependency")
    (project / "viewer.py").write_text("")
    shutil.copy(RUN, project)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    environment |= {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": packages.as_uri()}
    environment |= {"PIP_NO_CACHE_DIR": "1", "PYTHONPATH": str(project.absolute())}
    environment |= {"PATH": ""}  # without apt-get, it leaves the system's packages alone
    with log.open("a") as stream:
        done = subprocess.run([sys.executable, project / "run"], env=environment, stderr=stream)

    said = log.read_text()
    assert done.returncode == 0, said
    if has_wheel:
        assert NOTICE not in said
        assert "built dependency" not in said
    else:
        assert said.index(NOTICE) < said.index("built dependency")

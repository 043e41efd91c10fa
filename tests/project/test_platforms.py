"""What must hold on every platform: the tests' own set-up, and dependencies that load in silence."""

import os
import subprocess
import sys
from pathlib import Path

import platformdirs
import pytest
from platformdirs.macos import MacOS

TESTS = Path(__file__).parents[1]
USER_FOLDERS = ["user_config_path", "user_data_path", "user_documents_path", "user_pictures_path"]


@pytest.mark.parametrize("folder", USER_FOLDERS)
def test_tests_have_user_folders_of_their_own(folder, tmp_path):
    path = getattr(platformdirs.PlatformDirs("sapwood"), folder)
    assert path.is_relative_to(tmp_path) or path.is_relative_to(TESTS.parent / ".windows_cache")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX paths")
@pytest.mark.parametrize("folder", USER_FOLDERS)
def test_they_would_on_a_mac_too(folder, tmp_path):
    assert getattr(MacOS("sapwood"), folder).is_relative_to(tmp_path)


SAMPLE_TESTS = """
import subprocess, sys
from viewer.rendering.gpu.context import headless_context

def test_asks():
    headless_context()

def test_child_asks():
    subprocess.run([sys.executable, "-c", "import moderngl; moderngl.create_context(standalone=True)"], check=True)

def test_fails():
    assert False

def test_passes():
    assert True
"""


def test_without_gl_skips_only_the_tests_that_ask_for_it():
    Path("test_sample.py").write_text(SAMPLE_TESTS)
    command = [sys.executable, "-m", "pytest", "-p", "conftest", "--without-gl", "-v", "test_sample.py"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(TESTS), str(TESTS.parent / "assets")])}
    said = subprocess.run(command, env=environment, capture_output=True, text=True).stdout
    for outcome in ("asks SKIPPED", "child_asks SKIPPED", "fails FAILED", "passes PASSED"):
        assert f"::test_{outcome}" in said


IMPORT_EVERYTHING = """
import importlib, pkgutil, viewer
import DracoPy, OpenEXR, meshopt, omg, psutil, tomlkit  # these are imported on first use
for module in pkgutil.walk_packages(viewer.__path__, "viewer."):
    if module.name != "viewer.__main__":
        importlib.import_module(module.name)
"""


def test_nothing_warns_when_it_is_not_precompiled(tmp_path):
    """Some installers write no .pyc files. Python 3.11 hides the warning about escapes that later versions print."""
    options = ["-B", "-X", f"pycache_prefix={tmp_path}", "-W", "always:invalid escape sequence"]
    done = subprocess.run([sys.executable, *options, "-c", IMPORT_EVERYTHING], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")

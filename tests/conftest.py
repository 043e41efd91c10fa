import os
import shutil
import sys
import tempfile
from pathlib import Path

import platformdirs
import pytest
from support.models import Model

#: The file that appears when a test asks for OpenGL under `--without-gl`.
ASKED_FOR_GL = pytest.StashKey[Path]()


def pytest_addoption(parser):
    parser.addoption("--without-gl", action="store_true", help="skip each test that asks for an OpenGL context")


def pytest_configure(config):
    """Set up the whole run, which covers imports and the fixtures that several tests share."""
    scratch = tempfile.TemporaryDirectory(prefix="sapwood-tests-")
    config.add_cleanup(scratch.cleanup)
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)

    move_user_folders(patch, Path(scratch.name))
    patch.setenv("SAPWOOD_COMPILE_AHEAD", "0")  # A test's window compiles only what the test needs.
    if sys.platform == "win32":
        # Windows keeps the compiled kernels in the same folder as the settings, so this one lasts between runs.
        # Two runs at once in one clone would share it.
        patch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(config.rootpath / ".windows_cache"))

    if config.getoption("--without-gl"):
        stand_in = Path(__file__).parent / "without_gl"
        config.stash[ASKED_FOR_GL] = Path(scratch.name) / "asked for GL"
        patch.setenv("SAPWOOD_TEST_ASKED_FOR_GL", str(config.stash[ASKED_FOR_GL]))
        patch.setenv("PYTHONPATH", str(stand_in), prepend=os.pathsep)
        patch.syspath_prepend(stand_in)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Count a test as skipped if it, or a process that it started, was refused OpenGL."""
    report = yield
    mark = item.config.stash.get(ASKED_FOR_GL, None)
    if mark and mark.exists():
        mark.unlink()
        report.outcome = "skipped"
        report.longrepr = str(item.path), item.location[1] + 1, "needs OpenGL"
    return report


def move_user_folders(patch, home):
    """platformdirs reads the XDG variables on Linux and macOS, and the others on Windows."""
    patch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    patch.setenv("XDG_DATA_HOME", str(home / "data"))
    for variable in ("XDG_PICTURES_DIR", "WIN_PD_OVERRIDE_MYPICTURES"):
        patch.setenv(variable, str(home / "no pictures"))
    for variable in ("XDG_DOCUMENTS_DIR", "WIN_PD_OVERRIDE_PERSONAL"):
        patch.setenv(variable, str(home / "no documents"))


def clear_windows_settings(root):
    """Remove what the last test left beside the cache."""
    folder = platformdirs.user_config_path("sapwood")
    if not folder.is_relative_to(root):
        pytest.exit(f"the tests would use your own settings in {folder}; upgrade platformdirs")
    for entry in folder.glob("*"):
        if entry.is_file():
            entry.unlink()
        elif entry != platformdirs.user_cache_path("sapwood"):
            shutil.rmtree(entry)


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch, pytestconfig):
    """No test reads or writes the user's settings, drafts, documents or pictures, nor those of another test."""
    move_user_folders(monkeypatch, tmp_path)
    if sys.platform == "win32":
        clear_windows_settings(pytestconfig.rootpath)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model(tmp_path):
    return Model(tmp_path)

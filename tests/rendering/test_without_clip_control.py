"""The picture tests again, on Mesa acting as a Mac does: OpenGL 4.1, with no clip control."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from viewer.app.output.headless import headless_renderer

MAC_SWITCHES = {"MESA_GL_VERSION_OVERRIDE": "4.1", "MESA_EXTENSION_OVERRIDE": "-GL_ARB_clip_control"}
PICTURE_TESTS = [
    "rendering/test_depth.py",
    "rendering/test_texture_sampling.py",
    "rendering/test_materials.py",
    "views/test_transparency.py",
    "formats/test_gltf_as_saved.py",
    "rendering/test_view.py",
    "rendering/test_shadows.py",
    "rendering/test_per_pixel.py",
    "views/test_mesh_views.py",
    "views/test_debugger.py",
    "rendering/test_shaders.py",  # last, to check the programs that the others made
]


def has_clip_control_with(environment):
    probe = (
        "from viewer.rendering.gpu.context import Gl, headless_context; print(Gl(headless_context()).has_clip_control)"
    )
    answer = subprocess.check_output([sys.executable, "-c", probe], env=environment, text=True, timeout=300)
    return answer.strip() == "True"


def test_the_picture_tests_pass_as_on_a_mac(tmp_path):
    with headless_renderer() as renderer:
        if not renderer.device.gl.has_clip_control:
            pytest.skip("every test already runs without clip control")
        if "Mesa" not in renderer.device.context.info["GL_VERSION"]:
            pytest.skip("only Mesa has these switches")
    # Mesa reads the switches once in a process, before its first context.
    environment = os.environ | MAC_SWITCHES
    assert not has_clip_control_with(environment)
    options = ["-q", "--tb=short", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'as on a mac'}"]
    command = [sys.executable, "-m", "pytest", *options, *PICTURE_TESTS]
    run = subprocess.run(command, cwd=Path(__file__).parents[1], env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr

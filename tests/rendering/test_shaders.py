"""Every generated shader goes through glslang, the reference compiler, and fits OpenGL 3.3's minimum limits.

Mesa forgives more than other drivers do, and drops unused samplers before it counts them. Apple's driver does not.
"""

import re
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import moderngl
import numpy as np
import pytest
from support.models import FACING, SQUARE_UVS

from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.jobs.scheduler import Jobs
from viewer.rendering.gpu.programs import program_sources
from viewer.rendering.per_pixel import fragment_lists
from viewer.settings.view_state import ViewState

pytestmark = pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslangValidator")

#: From the state tables of the OpenGL 3.3 core specification. Samplers and uniform components are for each stage.
LIMITS = {"samplers": 16, "uniform components": 1024, "uniform block bytes": 16384, "attributes": 16, "varyings": 60}
SUFFIXES = {"VERTEX_SHADER": "vert", "GEOMETRY_SHADER": "geom", "FRAGMENT_SHADER": "frag"}
SAMPLER_TYPES = {0x8B5E, 0x9108}
#: By OpenGL's enum: float, vec2, vec3, vec4, int, uint, ivec4, bool, mat3 and mat4.
COMPONENTS = {
    0x1406: 1,
    0x8B50: 2,
    0x8B51: 3,
    0x8B52: 4,
    0x1404: 1,
    0x1405: 1,
    0x8B55: 4,
    0x8B56: 1,
    0x8B5B: 9,
    0x8B5C: 16,
}
REFLECTED = re.compile(r"^(\S+): offset (-?\d+), type (\w+), size (\d+)", re.MULTILINE)


def glslang(*arguments):
    run = subprocess.run(["glslangValidator", "-l", *arguments], capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout
    assert "WARNING" not in run.stdout, run.stdout
    return run.stdout


def needs_of(stage_file):
    """What one stage uses of each limit."""
    every_input = "--reflect-intermediate-io", "--reflect-all-io-variables", "--reflect-unwrap-io-blocks"
    report = glslang("-q", *every_input, stage_file)
    _, *parts = re.split(r"^(.+) reflection:$", report, flags=re.MULTILINE)
    sections = {title: REFLECTED.findall(body) for title, body in zip(parts[::2], parts[1::2], strict=True)}
    needs = Counter()
    for _, offset, kind, size in sections["Uniform"]:
        if int(kind, 16) in SAMPLER_TYPES:
            needs["samplers"] += int(size)
        elif offset == "-1":  # outside any block; a driver may pad each to a vec4
            needs["uniform components"] += int(size) * 4 * -(-COMPONENTS[int(kind, 16)] // 4)
    needs["uniform block bytes"] = max((int(size) for *_, size in sections["Uniform block"]), default=0)
    for name, _, kind, size in sections["Pipeline input"]:
        if name.startswith("gl_") or kind == "0":  # an interface block that is never read has no type
            continue
        if stage_file.suffix == ".vert":
            needs["attributes"] += int(size)
        else:
            needs["varyings"] += int(size) * COMPONENTS[int(kind, 16)]
    return needs


def check_program(folder, shader, defines):
    """Links it, and returns the most that any stage uses of each limit."""
    folder.mkdir()
    files = []
    for stage, text in program_sources(shader, dict(defines)).items():
        files.append(folder / f"shader.{SUFFIXES[stage]}")
        files[-1].write_text(text, encoding="utf-8")
    glslang(*files)
    needs = Counter()
    for file in files:
        needs |= needs_of(file)
    assert all(needs[name] <= limit for name, limit in LIMITS.items()), (shader, needs, sorted(defines))
    return needs


def demanding_scene(model):
    """Every attribute, more textures and lights than fit, and many panes that share a draw."""

    def texture(**sampler):
        shade = len(model.json.get("images", []))  # equal pictures could be merged
        return model.texture([[[shade, 200, 200, 0], [200, 200, 200, 255]]], **sampler)

    def textures(*names):
        return {f"{name}Texture": texture() for name in names}

    everything = model.material(
        pbr=textures("baseColor", "metallicRoughness"),
        alphaMode="BLEND",
        KHR_materials_transmission={"transmissionFactor": 0.5, **textures("transmission")},
        KHR_materials_volume={"thicknessFactor": 1, **textures("thickness")},
        KHR_materials_specular=textures("specular", "specularColor"),
        KHR_materials_sheen={"sheenColorFactor": [1, 1, 1], **textures("sheenColor", "sheenRoughness")},
        KHR_materials_clearcoat={
            "clearcoatFactor": 1,
            **textures("clearcoat", "clearcoatRoughness", "clearcoatNormal"),
        },
        **textures("normal", "occlusion", "emissive"),
    )
    attributes = {"NORMAL": FACING, "TANGENT": [[1, 0, 0, 1]] * 4, "COLOR_0": np.ones((4, 4))}
    model.square(everything, **attributes, **{f"TEXCOORD_{number}": SQUARE_UVS for number in range(4)})
    for _ in range(14):
        model.square(model.material(pbr=textures("baseColor"), alphaMode="BLEND"))
    masked = model.material(pbr={"baseColorTexture": texture(minFilter=9987)}, alphaMode="MASK")
    model.square(masked, {"translation": [0, 0, -9]})
    model.node(mesh=model.mesh(mode=0))
    model.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "point"}]}}
    for _ in range(300):
        model.node(extensions={"KHR_lights_punctual": {"light": 0}}, translation=[0, 0, 1])
    return model.load()


def render_unless_lit(array, *arguments, render=moderngl.VertexArray.render, **options):
    """llvmpipe takes seconds to turn the largest programs into machine code, and does so only when they draw."""
    if array.program.get("u_environment", None) is None:
        render(array, *arguments, **options)


def test_every_program_is_valid_and_within_the_limits_of_opengl_33(model, tmp_path, monkeypatch):
    """Besides its own, this checks the programs of all the tests that ran before it."""
    document = Document(demanding_scene(model), Jobs(wait=True))
    inside = ViewState().edit(eye=(0, 0, 0.5), target=(0, 0, 0), samples=4)
    views = [
        inside.edit(transparency="peel", section="y"),
        inside.edit(transparency="pixel"),
        inside.edit(transparency="peel", shadows=True, ambient_occlusion=True, show_environment=True, grid=True),
        inside.edit(transparency="object", wireframe=True),
        inside.edit(transparency="bsp", order_colors=True, overlay=True, leaf_colors=True),
    ]
    with headless_renderer() as renderer:
        device = renderer.device
        monkeypatch.setattr(moderngl.VertexArray, "render", render_unless_lit)
        # These make every per-pixel pass run, even on so few fragments.
        monkeypatch.setattr("viewer.rendering.per_pixel.sorter.WORTH_CULLING", 0)
        monkeypatch.setattr("viewer.rendering.per_pixel.sorter.DEEP_LAYERS", 0)
        monkeypatch.setattr("viewer.rendering.per_pixel.occlusion.FIRST_CHECK", 2)
        for has_clip_control in {device.gl.has_clip_control, False}:
            monkeypatch.setattr(device.gl, "has_clip_control", has_clip_control)
            for state in views:
                frame = document.view(state, (64, 64)).frame
                frame = replace(frame, selected_parts=np.array([0]))
                renderer.draw(frame)
            renderer.pick(frame, 0, 0)
        programs = list(device._programs)

    used = {name for shader, _ in programs for name in (shader.vertex, shader.fragment, shader.geometry)}
    folder = Path(__file__).parents[2] / "shaders"
    shaders = {file.relative_to(folder).as_posix() for file in folder.glob("*/*") if file.suffix != ".glsl"}
    if not device.has_storage_buffers:
        shaders -= {fragment_lists.GATHER.fragment, fragment_lists.RESOLVE.fragment}
    assert shaders <= used
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(check_program, tmp_path / str(n), *program) for n, program in enumerate(programs)]
        needs = [job.result() for job in jobs]
    assert max(each["samplers"] for each in needs) == LIMITS["samplers"]
    assert max(each["uniform block bytes"] for each in needs) == LIMITS["uniform block bytes"]
    assert max(each["varyings"] for each in needs) > LIMITS["varyings"] / 2

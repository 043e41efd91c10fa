"""The text of a shader program: its files with their includes, and the constants that specialise it."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from viewer.base.files import resource

#: A bool is for GLSL's `if`. The preprocessor's `#if` needs an int.
Defines = Mapping[str, bool | int | str]


class Shader(NamedTuple):
    """The files of a program's stages, relative to the `shaders` folder."""

    vertex: str
    fragment: str
    geometry: str | None = None
    version: int = 330  # of GLSL


class SurfaceShader(NamedTuple):
    """A fragment shader for the scene's own geometry, and what has to be compiled into it."""

    fragment: str
    reads_material: bool = False
    reads_lighting: bool = False
    geometry: str | None = None
    version: int = 330


def fullscreen(fragment: str, version: int = 330) -> Shader:
    """A program that runs once for each pixel of the viewport."""
    return Shader("post/fullscreen.vert", fragment, version=version)


def glsl_vector(values: Collection[float]) -> str:
    """Nine digits give every float32 back exactly."""
    numbers = ", ".join(f"{value:.8e}" for value in values)
    return f"vec{len(values)}({numbers})"


def program_sources(shader: Shader, defines: Defines) -> dict[str, str]:
    """The whole text of each stage, by the name that is defined in that text."""
    files = {"VERTEX_SHADER": shader.vertex, "FRAGMENT_SHADER": shader.fragment}
    if shader.geometry:
        files["GEOMETRY_SHADER"] = shader.geometry
    works_by_sample = defines.get("DEPTH_PER_SAMPLE") or defines.get("MASK_PER_SAMPLE")
    version = max(shader.version, 400) if works_by_sample else shader.version
    head = f"#version {version} core\n"
    for name, value in sorted(defines.items()):
        head += f"#define {name} {str(value).lower() if isinstance(value, bool) else value}\n"
    return {stage: f"{head}#define {stage}\n{_with_includes(file)}" for stage, file in files.items()}


def _with_includes(name: str) -> str:
    text = resource("shaders", name).read_text(encoding="utf-8")
    return re.sub(r'^#include "(.+)"$', lambda match: _with_includes(match[1]), text, flags=re.MULTILINE)

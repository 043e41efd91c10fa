"""A context with its programs, and the GPU's copies of plain data."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from enum import IntEnum
from functools import cache
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.base.files import resource
from viewer.rendering.gpu.context import Gl

Resource = TypeVar("Resource")
Defines = Mapping[str, bool | int | str]


class Unit(IntEnum):
    """Texture units. Each serves the sampler of its name, with `u_` in front."""

    TRANSFORMS = 0
    MATERIALS = 1
    ENVIRONMENT = 2
    BACKDROP = PREVIOUS_LAYER = LIGHT = DEPTH = PICTURE = 3  # no program uses two of these
    THIS_LAYER = FACE_COLORS = 4
    TEXTURE0 = 5


#: For the fragment shaders that need one.
GEOMETRY_SHADERS = {"surface/wireframe.frag": "surface/wireframe.geom"}
#: OpenGL 3.3 promises a fragment shader 16 samplers, and macOS has no more. The environment takes one and peeling two.
#: This limits samplers, not the numbers of their units, of which there are at least 48.
MATERIAL_UNITS = 16 - 3


class Device:
    def __init__(self, context: moderngl.Context) -> None:
        self.context, self.gl = context, Gl(context)
        context.gc_mode = "context_gc"  # objects die on any thread, but are released only by `context.gc()`
        self.material_units = MATERIAL_UNITS
        self.has_sample_control = context.version_code >= 400  # `sample` inputs and gl_SampleMask
        self.polygon_offset = (0.0, 0.0)
        self.in_software = "llvmpipe" in context.info["GL_RENDERER"]
        self.anisotropy = 1.0 if self.in_software else min(context.max_anisotropy, 8.0)  # too slow on a CPU
        self.draw_calls = 0
        self._programs: dict[tuple[str, str, frozenset[tuple[str, bool | int | str]]], moderngl.Program] = {}
        self._resources: WeakKeyDictionary[object, dict[Hashable, Any]] = WeakKeyDictionary()

    @property
    def samples(self) -> int:
        """For each pixel of the framebuffer in use, which must have a depth buffer."""
        return max(self.context.fbo.depth_attachment.samples, 1)

    def program(self, vertex: str, fragment: str, defines: Defines) -> moderngl.Program:
        """A pair of shaders, specialised by constants. Branches on these compile away."""
        key = vertex, fragment, frozenset(defines.items())
        if key not in self._programs:
            sources = _program_sources(vertex, fragment, defines)
            program = self._programs[key] = self.context.program(
                sources["VERTEX_SHADER"], sources["FRAGMENT_SHADER"], sources.get("GEOMETRY_SHADER")
            )
            units = {f"u_{name.lower()}": int(unit) for name, unit in Unit.__members__.items()}
            set_uniforms(program, units | {f"u_texture{n}": Unit.TEXTURE0 + n for n in range(MATERIAL_UNITS)})
        return self._programs[key]

    @contextmanager
    def offsetting(self, slope: float, steps: float) -> Iterator[None]:
        """Lift what is drawn towards the eye, by a share of its change in depth over a pixel and by steps of depth."""
        self.context.polygon_offset = self.polygon_offset = (slope, steps)
        try:
            yield
        finally:
            self.context.polygon_offset = self.polygon_offset = (0.0, 0.0)

    def cached_resource(self, owner: object, key: Hashable, make: Callable[[], Resource]) -> Resource:
        """Something made once and kept as long as its owner lives. It must not refer to the owner."""
        owned = self._resources.setdefault(owner, {})
        if key not in owned:
            owned[key] = make()
        return cast(Resource, owned[key])

    def table(self, rows: Array, per_line: int, old: moderngl.Texture | None = None) -> moderngl.Texture:
        """Rows of vec4s (n, k, 4) as a texture, `per_line` of them to a line. `old` is reused if it fits."""
        lines = max(-(-len(rows) // per_line), 1)
        padded = np.zeros((per_line * lines if lines > 1 else max(len(rows), 1), *rows.shape[1:]), np.float32)
        padded[: len(rows)] = rows
        size = padded.size // 4 // lines, lines
        if old is None or old.size != size:
            old = self.context.texture(size, 4, dtype="f4")
            old.filter = moderngl.NEAREST, moderngl.NEAREST
        old.write(padded)
        return old

    def fill_viewport(self, fragment: str, defines: Defines, **uniforms: Any) -> None:
        program = self.program("post/fullscreen.vert", fragment, defines)
        set_uniforms(program, uniforms)
        self.gl.clip(False)
        array = self.cached_resource(self, program.glo, lambda: self.context.vertex_array(program, []))
        array.render(moderngl.TRIANGLE_STRIP, vertices=4)


def set_uniforms(program: moderngl.Program, values: Mapping[str, Any]) -> None:
    """Set those that the program uses."""
    for name, value in values.items():
        if isinstance(uniform := program.get(name, None), moderngl.Uniform):
            if isinstance(value, np.ndarray):  # drivers drop the unused end of an array
                uniform.write(value.astype(np.float32).ravel()[: uniform.array_length * uniform.dimension].tobytes())
            else:
                uniform.value = value


def _program_sources(vertex: str, fragment: str, defines: Defines) -> dict[str, str]:
    """The whole text of each stage, by the name that is defined in that text."""
    files = {"VERTEX_SHADER": vertex, "FRAGMENT_SHADER": fragment}
    if fragment in GEOMETRY_SHADERS:
        files["GEOMETRY_SHADER"] = GEOMETRY_SHADERS[fragment]
    version = 400 if defines.get("DEPTH_PER_SAMPLE") or defines.get("MASK_PER_SAMPLE") else 330
    head = f"#version {version} core\n"
    for name, value in sorted(defines.items()):
        # A bool is for GLSL's `if`. The preprocessor's `#if` needs an int.
        head += f"#define {name} {str(value).lower() if isinstance(value, bool) else value}\n"
    return {draw_list: f"{head}#define {draw_list}\n{_source(file)}" for draw_list, file in files.items()}


@cache
def _source(name: str) -> str:
    text = resource("shaders", name).read_text(encoding="utf-8")
    return re.sub(r'^#include "(.+)"$', lambda match: _source(match[1]), text, flags=re.MULTILINE)

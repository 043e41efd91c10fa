"""A context with its programs, and the GPU's copies of plain data."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.gpu.context import SRC1_ALPHA, SRC1_COLOR, Gl
from viewer.rendering.gpu.programs import Defines, Shader, program_sources

Resource = TypeVar("Resource")


class Unit(IntEnum):
    """Texture units. Each serves the sampler of its name, with `u_` in front."""

    TRANSFORMS = 0
    MATERIALS = 1
    ENVIRONMENT = 2
    BACKDROP = BEHIND = LIGHT = DEPTH = PICTURE = 3  # no program uses two of these
    LAYER_END = OPAQUE_DEPTH = OPAQUE_LIGHT = FACE_COLORS = 4
    TEXTURE0 = 5  # and the rest of a material's textures
    SHADOW_ATLAS = 20
    AMBIENT_OCCLUSION = 21


#: OpenGL 3.3 promises a fragment shader 16 samplers, and macOS has no more. The environment takes one and peeling two.
#: Shadows and ambient occlusion each take one from the materials while they are on.
#: This limits samplers, not the numbers of their units, of which there are at least 48.
MATERIAL_UNITS = 16 - 3


class Device:
    def __init__(self, context: moderngl.Context) -> None:
        self.context, self.gl = context, Gl(context)
        context.gc_mode = "context_gc"  # objects die on any thread, but are released only by `context.gc()`
        self.material_units = MATERIAL_UNITS
        self.has_sample_control = context.version_code >= 400  # `sample` inputs and gl_SampleMask
        self.has_storage_buffers = context.version_code >= 430
        self.polygon_offset = (0.0, 0.0)
        self.transforms: moderngl.Texture | None = None  # the matrices of the parts being drawn
        self.in_software = "llvmpipe" in context.info["GL_RENDERER"]
        self.anisotropy = 1.0 if self.in_software else min(context.max_anisotropy, 8.0)  # too slow on a CPU
        self.draw_calls = 0
        self._programs: dict[tuple[Shader, frozenset[tuple[str, bool | int | str]]], moderngl.Program] = {}
        self._resources: WeakKeyDictionary[object, dict[Hashable, Any]] = WeakKeyDictionary()

    @property
    def samples(self) -> int:
        """For each pixel of the framebuffer in use, which must have a depth buffer."""
        return max(self.context.fbo.depth_attachment.samples, 1)

    def program(self, shader: Shader, defines: Defines) -> moderngl.Program:
        """A shader, specialised by constants. Branches on these compile away."""
        key = shader, frozenset(defines.items())
        if key not in self._programs:
            sources = program_sources(shader, defines)
            program = self.context.program(
                sources["VERTEX_SHADER"], sources["FRAGMENT_SHADER"], sources.get("GEOMETRY_SHADER")
            )
            set_uniforms(program, {f"u_{name.lower()}": int(unit) for name, unit in Unit.__members__.items()})
            set_uniforms(program, {f"u_texture{number}": Unit.TEXTURE0 + number for number in range(MATERIAL_UNITS)})
            self._programs[key] = program
        return self._programs[key]

    def reset_blending(self) -> None:
        """Blend as blend.glsl describes: `frame = first output + frame * second output`."""
        self._set_blending((moderngl.ONE, SRC1_COLOR, moderngl.ONE, SRC1_ALPHA), moderngl.FUNC_ADD)

    @contextmanager
    def blending(self, *factors: int, equation: int | tuple[int, int] = moderngl.FUNC_ADD) -> Iterator[None]:
        """Blend in another way for a while: by a source and a destination factor, and maybe two more for alpha."""
        self._set_blending(factors, equation)
        try:
            yield
        finally:
            self.reset_blending()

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

    def fill_viewport(self, shader: Shader, defines: Defines, **uniforms: Any) -> None:
        program = self.program(shader, defines)
        set_uniforms(program, uniforms)
        self.gl.clip(False)
        array = self.cached_resource(self, program.glo, lambda: self.context.vertex_array(program, []))
        array.render(moderngl.TRIANGLE_STRIP, vertices=4)

    def _set_blending(self, factors: Any, equation: Any) -> None:
        self.context.blend_func = factors
        self.context.blend_equation = equation


def set_uniforms(program: moderngl.Program, values: Mapping[str, Any]) -> None:
    """Set those that the program uses."""
    for name, value in values.items():
        if isinstance(uniform := program.get(name, None), moderngl.Uniform):
            if isinstance(value, np.ndarray):  # drivers drop the unused end of an array
                uniform.write(value.astype(np.float32).ravel()[: uniform.array_length * uniform.dimension].tobytes())
            else:
                uniform.value = value

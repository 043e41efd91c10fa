"""Getting an OpenGL 3.3 context, and the few calls that moderngl lacks."""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError

# OpenGL's enums, without their GL_ prefix.
SRC1_COLOR = 0x88F9
SRC1_ALPHA = 0x8589
SRGB8_ALPHA8 = 0x8C43
COLOR_BIT = 0x4000
DEPTH_BIT = 0x100
_TEXTURE_2D = 0x0DE1
_TEXTURE_2D_MULTISAMPLE = 0x9100
_DEPTH_COMPONENT = 0x1902
_DEPTH_COMPONENT32F = 0x8CAC
_RGB = 0x1907
_RGBA32F = 0x8814
_HALF_FLOAT = 0x140B
_MAX_LEVEL = 0x813D
_FLOAT = 0x1406
_UNSIGNED_INT = 0x1405
_NEAREST = 0x2600
_MAG_FILTER = 0x2800
_MIN_FILTER = 0x2801
_MAX_ANISOTROPY = 0x84FE
_WRAP_S = 0x2802
_WRAP_T = 0x2803
_CLIP_DISTANCE0 = 0x3000
_PRIMITIVE_RESTART = 0x8F9D
_TIMESTAMP = 0x8E28
_QUERY_RESULT = 0x8866
_READ_FRAMEBUFFER = 0x8CA8
_LOWER_LEFT = 0x8CA1
_MINUS_ONE_TO_ONE = 0x935E
_ZERO_TO_ONE = 0x935F
_SAMPLE_POSITION = 0x8E50
_SAMPLE_MASK = 0x8E51


def no_opengl(cause: object) -> SapwoodError:
    remedy = "update the graphics driver"
    if sys.platform == "linux":
        remedy = "install Mesa (Debian, Ubuntu: apt install libegl1 libgl1 libgl1-mesa-dri) or a graphics driver"
    return SapwoodError(f"no usable OpenGL 3.3 ({str(cause).strip()}); {remedy}")


def headless_context() -> moderngl.Context:
    """A context that needs no display."""
    linux: dict[str, Any] = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
    try:
        return moderngl.create_context(330, standalone=True, **(linux if sys.platform == "linux" else {}))
    except Exception as error:  # glcontext raises plain exceptions
        raise no_opengl(error) from None


class Gl:
    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._function = cache(self._load)
        self.has_clip_control = "GL_ARB_clip_control" in context.extensions

    @contextmanager
    def zero_to_one_depth(self) -> Iterator[None]:
        """The clip space that depth.glsl expects of a driver with clip control. Others, as on macOS, have no choice."""
        self._clip_control(_ZERO_TO_ONE)
        try:
            yield
        finally:
            self._clip_control(_MINUS_ONE_TO_ONE)

    def read_depth(self) -> Array:
        """The depth in the framebuffer in use, which has one sample a pixel; the bottom row first."""
        target = self._context.fbo
        depth = np.empty(target.size[::-1], np.float32)
        target.read_into(depth, attachment=-1, dtype="f4")
        return depth

    def float_depth_texture(self, size: tuple[int, int], samples: int) -> moderngl.Texture:
        """moderngl makes only 24-bit depth, so the storage is replaced."""
        texture = self._context.depth_texture(size, samples=samples if samples > 1 else 0)
        texture.use(self._context.default_texture_unit)
        if samples > 1:
            self._function("glTexImage2DMultisample", "iiiiii")(
                _TEXTURE_2D_MULTISAMPLE, samples, _DEPTH_COMPONENT32F, *size, 1
            )
        else:
            replace = self._function("glTexImage2D", "iiiiiiiip")
            replace(_TEXTURE_2D, 0, _DEPTH_COMPONENT32F, *size, 0, _DEPTH_COMPONENT, _FLOAT, None)
            texture.compare_func, texture.filter = "", (moderngl.NEAREST, moderngl.NEAREST)
        return texture

    def make_sampler(self, filters: tuple[int, int], wraps: tuple[int, int], anisotropy: int) -> int:
        """The name of a new sampler object. moderngl's own have no mirrored repeat."""
        name = ctypes.c_uint()
        self._function("glGenSamplers", "ip")(1, ctypes.byref(name))
        parameters = dict(zip((_MIN_FILTER, _MAG_FILTER, _WRAP_S, _WRAP_T), (*filters, *wraps), strict=True))
        if anisotropy > 1:
            parameters[_MAX_ANISOTROPY] = anisotropy
        for parameter, value in parameters.items():
            self._function("glSamplerParameteri", "iii")(name.value, parameter, value)
        return name.value

    def bind_sampler(self, unit: int, sampler: int) -> None:
        self._function("glBindSampler", "ii")(unit, sampler)

    def set_levels(self, texture: moderngl.Texture, levels: list[Array]) -> None:
        """Give a texture its mip levels, from RGB half floats. llvmpipe filters whole floats faster."""
        texture.use(self._context.default_texture_unit)
        for number, level in enumerate(levels):
            upload = self._function("glTexImage2D", "iiiiiiiip")
            upload(_TEXTURE_2D, number, _RGBA32F, *level.shape[1::-1], 0, _RGB, _HALF_FLOAT, level.tobytes())
        self._function("glTexParameteri", "iii")(_TEXTURE_2D, _MAX_LEVEL, len(levels) - 1)

    def timestamp(self) -> int:
        """The GPU's clock, in nanoseconds, once it has done all that it was asked."""
        name, clock = ctypes.c_uint(), ctypes.c_uint64()
        self._function("glGenQueries", "ip")(1, ctypes.byref(name))
        self._function("glQueryCounter", "ii")(name.value, _TIMESTAMP)
        self._function("glGetQueryObjectui64v", "iip")(name.value, _QUERY_RESULT, ctypes.byref(clock))
        self._function("glDeleteQueries", "ip")(1, ctypes.byref(name))
        return clock.value

    def flush(self) -> None:
        self._function("glFlush", "")()

    def clip(self, enabled: bool) -> None:
        """It must be off for any program that writes no clip distance."""
        (self._context.enable_direct if enabled else self._context.disable_direct)(_CLIP_DISTANCE0)

    @contextmanager
    def read_only_depth(self) -> Iterator[None]:
        """Test depth without writing it. The framebuffer has to be in use already, since that resets the mask."""
        self._function("glDepthMask", "i")(False)
        try:
            yield
        finally:
            self._function("glDepthMask", "i")(True)

    def sample_positions(self, samples: int) -> list[tuple[float, float]]:
        """Where in a pixel each sample of the framebuffer in use lies, from 0 to 1 each way."""
        if samples == 1:
            return [(0.5, 0.5)]
        positions = np.zeros((samples, 2), np.float32)
        for number, position in enumerate(positions):
            self._function("glGetMultisamplefv", "iip")(_SAMPLE_POSITION, number, position.ctypes.data)
        return [(x, y) for x, y in positions.tolist()]

    @contextmanager
    def only_sample(self, number: int) -> Iterator[None]:
        """Draw to one sample of each pixel."""
        self._context.enable_direct(_SAMPLE_MASK)
        self._function("glSampleMaski", "ii")(0, 1 << number)
        try:
            yield
        finally:
            self._context.disable_direct(_SAMPLE_MASK)

    def copy(self, source: moderngl.Framebuffer, target: moderngl.Framebuffer, bits: int) -> None:
        """Copy colour, depth or both, resolving samples. The target is left in use."""
        target.use()
        self._function("glBindFramebuffer", "ii")(_READ_FRAMEBUFFER, source.glo)
        self._function("glBlitFramebuffer", "iiiiiiiiii")(0, 0, *source.size, 0, 0, *source.size, bits, _NEAREST)
        target.use()

    def restart(self, enabled: bool) -> None:
        """Whether the highest index ends a strip or a fan."""
        (self._context.enable_direct if enabled else self._context.disable_direct)(_PRIMITIVE_RESTART)
        self._function("glPrimitiveRestartIndex", "i")(-1)

    def draw_elements(self, array: moderngl.VertexArray, starts: Array, counts: Array) -> None:
        """Several ranges of an index buffer in one call."""
        offsets, counts = (4 * starts).astype(ctypes.c_ssize_t), counts.astype(ctypes.c_int)
        self._use(array)
        draw = self._function("glMultiDrawElements", "ipipi")
        draw(array.mode, counts.ctypes.data, _UNSIGNED_INT, offsets.ctypes.data, len(counts))

    def draw_arrays(self, array: moderngl.VertexArray, starts: Array, counts: Array) -> None:
        """Likewise for ranges of vertices."""
        starts, counts = starts.astype(ctypes.c_int), counts.astype(ctypes.c_int)
        self._use(array)
        self._function("glMultiDrawArrays", "ippi")(array.mode, starts.ctypes.data, counts.ctypes.data, len(counts))

    def _clip_control(self, depth_range: int) -> None:
        if self.has_clip_control:
            self._function("glClipControl", "ii")(_LOWER_LEFT, depth_range)

    def _use(self, array: moderngl.VertexArray) -> None:
        self._function("glUseProgram", "i")(array.program.glo)
        self._function("glBindVertexArray", "i")(array.glo)

    def _load(self, name: str, signature: str) -> Callable[..., None]:
        types = [ctypes.c_void_p if letter == "p" else ctypes.c_int for letter in signature]
        return ctypes.CFUNCTYPE(None, *types)(self._context.mglo._context.load_opengl_function(name))

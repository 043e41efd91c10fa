"""Reads shader scripts just far enough to choose a surface's image, its blending and its sidedness.

A shader is a name and a block in braces. The block has keywords, and a block of its own for each *stage*, which is one
pass of drawing. Sapwood draws a surface once, so it picks the stage that shows the most of it.
"""

import math
import re
from enum import Enum, auto
from typing import NamedTuple

from viewer.base.errors import SapwoodError
from viewer.formats.quake.files import Listing, normal_name

MAX_SCRIPT_BYTES = 1 << 24  # of all the scripts together


class Blend(Enum):
    OPAQUE = auto()
    ALPHA = auto()
    ADD = auto()
    MULTIPLY = auto()


class Words(list[str]):
    """The words of a block, in lower case."""

    def after(self, *keywords: str, count: int = 1) -> list[str]:
        """The words that follow the first run of these keywords. Any that are lacking are empty."""
        for start, word in enumerate(self):
            end = start + len(keywords)
            if word == keywords[0] and tuple(self[start:end]) == keywords:
                return (self[end : end + count] + [""] * count)[:count]
        return [""] * count

    def word_after(self, *keywords: str) -> str:
        return self.after(*keywords)[0]

    def numbers_after(self, *keywords: str, default: tuple[float, ...]) -> tuple[float, ...]:
        return as_numbers(self.after(*keywords, count=len(default)), default)


class Stage(Words):
    @property
    def image(self) -> str:
        """Of an animation, the first frame, which follows the frame rate."""
        return self.word_after("map") or self.word_after("clampmap") or self.after("animmap", count=2)[1]

    @property
    def blend(self) -> Blend:
        source, destination = self.after("blendfunc", count=2)
        if not source or (source, destination) == ("gl_one", "gl_zero"):
            return Blend.OPAQUE
        if source in ("filter", "gl_dst_color", "gl_zero"):
            return Blend.MULTIPLY
        if source == "add" or destination in ("gl_one", "gl_one_minus_src_color"):
            return Blend.ADD
        return Blend.ALPHA

    @property
    def scale(self) -> tuple[float, ...]:
        return self.numbers_after("tcmod", "scale", default=(1.0, 1.0))

    @property
    def color(self) -> tuple[float, ...]:
        """A constant sRGB colour and an alpha, by which the image is multiplied."""
        rgb = self.numbers_after("rgbgen", "const", default=(1.0, 1.0, 1.0))
        alpha = self.numbers_after("alphagen", "const", default=(1.0,))
        return tuple(min(max(number, 0.0), 1.0) for number in rgb + alpha)


class Shader(NamedTuple):
    words: Words
    stages: list[Stage]

    @classmethod
    def implicit(cls, name: str) -> "Shader":
        """A name that no script defines stands for the picture of that name, under the level's light."""
        return cls(Words(), [Stage(["map", "$lightmap"]), Stage(["map", name, "blendfunc", "filter"])])

    @property
    def is_sky(self) -> bool:
        return "skyparms" in self.words

    @property
    def main_stage(self) -> Stage | None:
        """Reflections, glows and moving layers are usually effects, under or over the picture that matters."""

        def likeness_to_an_effect(stage: Stage) -> tuple[bool, ...]:
            moves = not {"scroll", "rotate", "turb", "stretch"}.isdisjoint(stage)
            return "environment" in stage, stage.blend is Blend.ADD, moves

        pictures = [stage for stage in self.stages if stage.image and stage.image != "$lightmap"]
        return min(pictures or self.stages, key=likeness_to_an_effect, default=None)

    @property
    def blend(self) -> Blend:
        """A stage that does not blend hides what is behind the surface. So does a mirror or a portal."""
        main = self.main_stage
        if main is None or "portal" in self.words or any(stage.blend is Blend.OPAQUE for stage in self.stages):
            return Blend.OPAQUE
        return main.blend

    @property
    def is_cut_out(self) -> bool:
        """Whether every stage that would hide the background has an alpha test."""
        solid = [stage for stage in self.stages if stage.blend is Blend.OPAQUE]
        if solid:
            return "alphafunc" in solid[0]
        return any("alphafunc" in stage for stage in self.stages[:1])

    @property
    def is_decal(self) -> bool:
        """Some opaque parts of a floor ask for the offset too, but they have no surface beneath them."""
        return "polygonoffset" in self.words and (self.is_cut_out or self.blend is not Blend.OPAQUE)

    @property
    def uses_lightmap(self) -> bool:
        return any(stage.image == "$lightmap" for stage in self.stages)

    @property
    def uses_vertex_light(self) -> bool:
        return any(stage.word_after("rgbgen") in ("vertex", "exactvertex") for stage in self.stages)

    @property
    def is_double_sided(self) -> bool:
        return self.words.word_after("cull") in ("none", "twosided", "disable")

    @property
    def shows_its_back(self) -> bool:
        return self.words.word_after("cull") in ("back", "backside", "backsided")


def as_numbers(words: list[str], default: tuple[float, ...]) -> tuple[float, ...]:
    """The default stands in for anything but as many numbers of a sensible size."""
    try:
        numbers = tuple(map(float, words))
    except ValueError:
        return default
    return numbers if len(numbers) == len(default) and all(math.fabs(each) < 1e7 for each in numbers) else default


def read_shaders(files: Listing) -> dict[str, Shader]:
    """Every script's shaders, by name. A later script overrides an earlier one."""
    scripts = [file for name, file in files.items() if name.startswith("scripts/") and name.endswith(".shader")]
    if sum(script.size for script in scripts) > MAX_SCRIPT_BYTES:
        raise SapwoodError(f"the shader scripts beside it are past the limit of {MAX_SCRIPT_BYTES:,} bytes")
    shaders: dict[str, Shader] = {}
    for script in scripts:
        try:
            shaders |= parse_script(str(script.read(), "latin-1"))
        except SapwoodError:
            continue  # Its shaders fall back on the pictures of their names, or are noted as missing.
    return shaders


def parse_script(text: str) -> dict[str, Shader]:
    without_comments = re.sub(r"//[^\n]*|/\*.*?(?:\*/|\Z)", " ", text, flags=re.DOTALL)
    shaders: dict[str, Shader] = {}
    shader = Shader(Words(), [])
    depth = 0
    for token in re.findall(r'[{}]|[^\s{}()"]+', without_comments.lower()):
        if token == "{":
            depth += 1
            if depth == 2:
                shader.stages.append(Stage())
        elif token == "}":
            depth = max(depth - 1, 0)
        elif depth == 0:
            shader = Shader(Words(), [])
            shaders.setdefault(normal_name(token), shader)
        elif depth == 1:
            shader.words.append(token)
        else:
            shader.stages[-1].append(token)
    return shaders

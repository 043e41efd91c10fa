"""What the shadow and ambient occlusion passes hand to the shaders that light a surface."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import moderngl

#: The constants of shaders/include/shadows.glsl when there is nothing to read.
UNSHADOWED = {"SHADOW_CELLS": 0, "SHADOWED_LIGHTS": 0, "AMBIENT_OCCLUSION": 0}


@dataclass(frozen=True, eq=False)
class Shadowing:
    defines: Mapping[str, int | str] = field(default_factory=dict)
    uniforms: Mapping[str, Any] = field(default_factory=dict)
    textures: Mapping[int, moderngl.Texture] = field(default_factory=dict)  # by texture unit

    @property
    def has_shadows(self) -> bool:
        return "SHADOW_CELLS" in self.defines

    def __add__(self, other: "Shadowing") -> "Shadowing":
        return Shadowing(
            {**self.defines, **other.defines}, {**self.uniforms, **other.uniforms}, {**self.textures, **other.textures}
        )

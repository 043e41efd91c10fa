"""Animation of materials, lights and cameras, which glTF has through KHR_animation_pointer."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from viewer.base.arrays import Array
from viewer.scene.animation import PropertyChannel, PropertyPath
from viewer.scene.components import Light, Projection
from viewer.scene.material import Material

#: New values for some properties of one material, light or camera.
Values = Mapping[PropertyPath, Array]
Thing = TypeVar("Thing")


@dataclass(frozen=True, eq=False)
class Changed:
    """The materials, lights and cameras that differ from the file's at one time, by number."""

    materials: Mapping[int, Material] = field(default_factory=dict)
    lights: Mapping[int, Light] = field(default_factory=dict)
    cameras: Mapping[int, Projection] = field(default_factory=dict)


UNCHANGED = Changed()


class PropertyEditor(NamedTuple):
    """Makes a material, light or camera again with other values. The file's reader, which knows the paths, gives it."""

    material: Callable[[int, Values], Material]
    light: Callable[[int, Values], Light]
    camera: Callable[[int, Values], Projection]

    def changed_at(self, channels: list[PropertyChannel], time: float) -> Changed:
        def remade(kind: str, make: Callable[[int, Values], Thing]) -> dict[int, Thing]:
            values: dict[int, dict[PropertyPath, Array]] = defaultdict(dict)
            for channel in channels:
                if channel.kind == kind:
                    values[channel.number][channel.path] = channel.keys.sample(time)
            return {number: make(number, its_values) for number, its_values in values.items()}

        return Changed(remade("material", self.material), remade("light", self.light), remade("camera", self.camera))

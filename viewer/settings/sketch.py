"""The settings of the sketch pad."""

from typing import Annotated

from msgspec import Meta, Struct

from viewer.base.errors import SettingError
from viewer.scene.sketch import parse_sketch
from viewer.settings.fields import doc

SKETCH_SUFFIXES = (".glb", ".gltf")
#: The value of `sketch` that asks for the five walls of the textbook.
EXAMPLE_NAME = "example"

Text = Annotated[str, Meta(max_length=20_000)]
PlanCoordinate = Annotated[float, Meta(ge=-100, le=100)]


def names_sketch_file(value: str) -> bool:
    return "\n" not in value and value.lower().endswith(SKETCH_SUFFIXES)


class SketchSettings(Struct, frozen=True, forbid_unknown_fields=True):
    sketch: Annotated[
        Text | None,
        doc(
            "Show the sketch pad in place of the scene, with a saved sketch or with these lines.",
            "example|FILE.glb|TEXT",
            per_file=True,
            names_file=names_sketch_file,
        ),
    ] = None
    sketch_eye: Annotated[
        tuple[PlanCoordinate, PlanCoordinate, PlanCoordinate, PlanCoordinate] | None,
        doc("Put the sketch's eye at the first point, looking at the second.", "X,Y,X,Y", per_file=True),
    ] = None
    weigh: Annotated[
        Text | None,
        doc(
            "Show what splitting by this wall of the sketch costs, beside the builder's choice.", "NAME", per_file=True
        ),
    ] = None
    fronts: Annotated[bool, doc("In a small scene, draw an arrow out of the front of each wall.")] = False

    def __post_init__(self) -> None:
        if self.sketch not in (None, EXAMPLE_NAME) and self.sketch and not names_sketch_file(self.sketch):
            parse_sketch(self.sketch)
        if self.sketch_eye and self.sketch_eye[:2] == self.sketch_eye[2:]:
            raise SettingError("the two points of sketch_eye must differ")

    @property
    def shows_pad(self) -> bool:
        return self.sketch is not None

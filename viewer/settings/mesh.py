"""The settings that show how meshes and the scene graph are stored and drawn."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from viewer.base.errors import SettingError
from viewer.settings.fields import Coordinate, Natural, doc

Topic = Literal[
    "misses", "order", "cache", "strips", "bytes", "topology", "components", "adjacency", "stack", "tiles", "bricks"
]
TriangleOrder = Literal["best", "file", "shuffled", "forsyth", "tipsify"]
Assembly = Literal["triangles", "strips", "fans"]
Structure = Literal["neighbour", "winged", "half"]

ORDER_NAMES = {
    "best": "Best order",
    "file": "File order",
    "shuffled": "Shuffled",
    "forsyth": "Forsyth",
    "tipsify": "Tipsify",
}


class MeshSettings(Struct, frozen=True, forbid_unknown_fields=True):
    explain: Annotated[Topic | None, doc("Show how the selection, or the whole scene, is stored and drawn.")] = None
    scrub: Annotated[
        Natural | None, doc("Go to this triangle, flaw, step or cell of what is explained.", "N", per_file=True)
    ] = None

    triangle_order: Annotated[TriangleOrder, doc("The order in which opaque triangles are drawn.")] = "best"
    cache_model: Annotated[Literal["fifo", "lru"], doc("What the simulated vertex cache drops first.")] = "fifo"
    cache_size: Annotated[int, Meta(ge=1, le=2**20), doc("The vertices that the simulated cache holds.", "N")] = 16

    submit: Annotated[Literal["elements", "arrays"], doc("Draw with indices, or with repeated vertices.")] = "elements"
    attributes: Annotated[Literal["interleaved", "separate"], doc("One vertex buffer, or one an attribute.")] = (
        "interleaved"
    )
    primitive: Annotated[Assembly, doc("How opaque triangles are put together from vertices.")] = "triangles"

    normals: Annotated[Literal["file", "flat", "smooth"], doc("The normals that surfaces are shaded by.")] = "file"
    glyphs: Annotated[bool, doc("Draw the normals as lines.")] = False

    structure: Annotated[Structure, doc("The adjacency structure that is walked.")] = "half"
    vertex: Annotated[Natural | None, doc("The vertex to walk round.", "N", per_file=True)] = None

    moves: Annotated[
        tuple[tuple[Coordinate, ...], ...],
        doc("Shift nodes. Three more numbers turn one, and three more scale it.", "N,X,Y,Z;...", per_file=True),
    ] = ()
    tile: Annotated[int, Meta(ge=1, le=8), doc("Cells along a tile; 1 is row-major.", "N")] = 4

    def __post_init__(self) -> None:
        if any(len(move) not in (4, 7, 10) or move[0] < 0 or move[0] % 1 for move in self.moves):
            raise SettingError("each of the moves must be a node's number and then 3, 6 or 9 numbers")

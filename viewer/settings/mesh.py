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
CacheModel = Literal["fifo", "lru"]
CacheSize = Annotated[int, Meta(ge=1, le=2**20)]
Submission = Literal["elements", "arrays"]
VertexLayout = Literal["interleaved", "separate"]
Normals = Literal["file", "flat", "smooth"]
#: A node's number and a translation, which a rotation and then a scale may follow. Each of those is three numbers.
Move = tuple[Coordinate, ...]

ORDER_NAMES = {
    "best": "Best order",
    "file": "File order",
    "shuffled": "Shuffled",
    "forsyth": "Forsyth",
    "tipsify": "Tipsify",
}


class MeshSettings(Struct, frozen=True, forbid_unknown_fields=True):
    # The lesson
    explain: Annotated[
        Topic | None,
        doc("Show how the selection, or the whole scene, is stored and drawn.", rebuilds=True),
    ] = None
    scrub: Annotated[
        Natural | None,
        doc("Go to this triangle, flaw, step or cell of what is explained.", "N", per_file=True),
    ] = None

    # The vertex cache
    triangle_order: Annotated[
        TriangleOrder,
        doc("The order in which opaque triangles are drawn.", rebuilds=True),
    ] = "best"
    cache_model: Annotated[CacheModel, doc("What the simulated vertex cache drops first.", rebuilds=True)] = "fifo"
    cache_size: Annotated[CacheSize, doc("The vertices that the simulated cache holds.", "N", rebuilds=True)] = 16

    # How vertices are submitted to the GPU
    submit: Annotated[Submission, doc("Draw with indices, or with repeated vertices.", rebuilds=True)] = "elements"
    attributes: Annotated[VertexLayout, doc("One vertex buffer, or one an attribute.", rebuilds=True)] = "interleaved"
    primitive: Annotated[
        Assembly,
        doc("How opaque triangles are put together from vertices.", rebuilds=True),
    ] = "triangles"

    # Normals
    normals: Annotated[Normals, doc("The normals that surfaces are shaded by.", rebuilds=True)] = "file"
    glyphs: Annotated[bool, doc("Draw the normals as lines.")] = False

    # Adjacency
    structure: Annotated[Structure, doc("The adjacency structure that is walked.")] = "half"
    vertex: Annotated[Natural | None, doc("The vertex to walk round.", "N", per_file=True)] = None

    # The scene graph, and tiled arrays
    graph: Annotated[bool, doc("Draw the scene graph as a tree of names, in a corner.")] = False
    moves: Annotated[
        tuple[Move, ...],
        doc(
            "Shift nodes. Three more numbers turn one, and three more scale it.",
            "N,X,Y,Z;...",
            per_file=True,
            rebuilds=True,
        ),
    ] = ()
    tile: Annotated[int, Meta(ge=1, le=8), doc("Cells along a tile; 1 is row-major.", "N")] = 4

    def __post_init__(self) -> None:
        for move in self.moves:
            if len(move) not in (4, 7, 10) or move[0] < 0 or move[0] % 1 != 0:
                raise SettingError("each of the moves must be a node's number and then 3, 6 or 9 numbers")

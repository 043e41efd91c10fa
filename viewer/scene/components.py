"""What nodes carry: meshes, skins, cameras and lights."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from viewer.base.arrays import Array
from viewer.scene.material import UV_SETS, Rgb

#: The vertex attributes that are drawn, each with the value that stands in where a mesh has none.
ATTRIBUTES: dict[str, tuple[float, ...]] = {
    "POSITION": (0, 0, 0),
    "NORMAL": (0, 0, 0),
    "TANGENT": (0, 0, 0, 0),
    "COLOR_0": (1, 1, 1, 1),
    **{f"TEXCOORD_{n}": (0, 0) for n in range(UV_SETS)},
}


class Primitive(NamedTuple):
    """Points, lines or triangles in one material. Every vertex is used and finite."""

    attributes: dict[str, Array]  # float32, one row a vertex
    elements: Array  # (n, 1), (n, 2) or (n, 3) vertex numbers
    material: int
    variant_materials: Mapping[int, int] = MappingProxyType({})
    targets: Sequence[dict[str, Array]] = ()  # morph targets: offsets to attributes
    joints: Array | None = None  # (vertices, influences)
    weights: Array | None = None  # of those joints; each row sums to one


class Mesh(NamedTuple):
    primitives: list[Primitive]
    weights: Sequence[float] = ()  # of the morph targets
    name: str = ""


class Skin(NamedTuple):
    joints: Array  # the node of each joint
    inverse_binds: Array  # (joints, 4, 4), from the mesh's space to each joint's


class Projection(NamedTuple):
    """A camera's projection. Exactly one of `yfov` (radians) and `ymag` (half the height) is set."""

    name: str
    yfov: float | None
    ymag: float | None
    near: float
    far: float
    aspect: float | None = None  # width over height of what it sees; None takes the picture's


class Light(NamedTuple):
    kind: Literal["directional", "point", "spot"]
    color: Rgb
    intensity: float
    range: float
    inner_cone: float
    outer_cone: float
    peak: float = 0.0  # the greatest brightness that an animation gives it

    @property
    def brightness(self) -> float:
        """The intensity of its strongest colour channel."""
        return min(max(*self.color, 0.0), 1.0) * self.intensity


class Node(NamedTuple):
    name: str
    mesh: int | None = None
    skin: int | None = None
    camera: int | None = None
    light: int | None = None
    weights: Sequence[float] = ()  # of the morph targets, in place of the mesh's
    instances: Array | None = None  # (n, 4, 4), applied before the node's own transform
    visible: bool = True  # if not, all below it is hidden too


class SceneRoots(NamedTuple):
    """What glTF calls a scene: the root nodes that are shown together."""

    name: str
    roots: list[int]

"""The JSON of a glTF file and of the extensions that Sapwood reads, materials apart. Defaults are the spec's."""

import math
from typing import Annotated, Literal

from msgspec import Meta, field

from viewer.formats.gltf.schema_base import Index, Item, Named, Positive, Size, Vec3, Vec4
from viewer.formats.gltf.schema_materials import Image, Material, Sampler, Texture

Stride = Annotated[int, Meta(ge=0, le=256)]


class Asset(Item):
    version: str | float = "2.0"
    min_version: str = "2.0"


class Header(Item):
    """Just enough to tell why the rest does not fit."""

    asset: Asset | None = None


class Buffer(Item):
    byte_length: Size
    uri: str | None = None


class Meshopt(Item):
    buffer: Index
    byte_length: Size
    byte_stride: Stride
    count: Size
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    byte_offset: Size = 0
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class ViewExtensions(Item):
    ext_meshopt: Meshopt | None = field(name="EXT_meshopt_compression", default=None)
    khr_meshopt: Meshopt | None = field(name="KHR_meshopt_compression", default=None)


class BufferView(Item):
    buffer: Index
    byte_length: Size
    byte_offset: Size = 0
    byte_stride: Stride = 0
    extensions: ViewExtensions = ViewExtensions()


class SparseValues(Item):
    buffer_view: Index
    byte_offset: Size = 0


class SparseIndices(SparseValues, kw_only=True):
    component_type: int


class Sparse(Item):
    count: Size
    indices: SparseIndices
    values: SparseValues


class Accessor(Item):
    component_type: int
    count: Size
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]
    buffer_view: Index | None = None
    byte_offset: Size = 0
    normalized: bool = False
    sparse: Sparse | None = None


class Draco(Item):
    buffer_view: Index
    attributes: dict[str, Index]


class VariantMapping(Item):
    material: Index
    variants: list[Index]


class VariantMappings(Item):
    mappings: tuple[VariantMapping, ...] = ()


class PrimitiveExtensions(Item):
    draco: Draco | None = field(name="KHR_draco_mesh_compression", default=None)
    variants: VariantMappings = field(name="KHR_materials_variants", default=VariantMappings())


class Primitive(Item):
    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: Annotated[int, Meta(ge=0, le=6)] = 4
    targets: tuple[dict[str, Index], ...] = ()
    extensions: PrimitiveExtensions = PrimitiveExtensions()


class Mesh(Named):
    primitives: tuple[Primitive, ...] = ()
    weights: tuple[float, ...] = ()


class Instancing(Item):
    attributes: dict[str, Index] = field(default_factory=dict)


class LightUse(Item):
    light: Index


class NodeExtensions(Item):
    instancing: Instancing | None = field(name="EXT_mesh_gpu_instancing", default=None)
    light: LightUse | None = field(name="KHR_lights_punctual", default=None)


class Node(Named):
    children: list[Index] = field(default_factory=list)
    mesh: Index | None = None
    skin: Index | None = None
    camera: Index | None = None
    matrix: Annotated[list[float], Meta(min_length=16, max_length=16)] | None = None
    translation: Vec3 = (0.0, 0.0, 0.0)
    rotation: Vec4 = (0.0, 0.0, 0.0, 1.0)
    scale: Vec3 = (1.0, 1.0, 1.0)
    weights: tuple[float, ...] = ()
    extensions: NodeExtensions = NodeExtensions()


class Scene(Named):
    nodes: tuple[Index, ...] = ()


class Skin(Item):
    joints: Annotated[list[Index], Meta(min_length=1)]
    inverse_bind_matrices: Index | None = None


class Perspective(Item):
    yfov: float
    znear: float
    zfar: float = math.inf


class Orthographic(Item):
    ymag: float
    znear: float
    zfar: float


class Camera(Named):
    perspective: Perspective | None = None
    orthographic: Orthographic | None = None


class Target(Item):
    path: str
    node: Index | None = None


class Channel(Item):
    sampler: Index
    target: Target


class Keyframes(Item):
    input: Index
    output: Index
    interpolation: Literal["STEP", "LINEAR", "CUBICSPLINE"] = "LINEAR"


class Animation(Named):
    channels: tuple[Channel, ...] = ()
    samplers: tuple[Keyframes, ...] = ()


class Spot(Item):
    inner_cone_angle: Positive = 0.0
    outer_cone_angle: Positive = math.pi / 4


class Light(Item):
    type: Literal["directional", "point", "spot"]
    color: Vec3 = (1.0, 1.0, 1.0)
    intensity: Positive = 1.0
    range: Positive = 0.0
    spot: Spot = Spot()


class Lights(Item):
    lights: tuple[Light, ...] = ()


class Variants(Item):
    variants: tuple[Named, ...] = ()


class RootExtensions(Item):
    lights: Lights = field(name="KHR_lights_punctual", default=Lights())
    variants: Variants = field(name="KHR_materials_variants", default=Variants())


class Gltf(Header):
    scene: Index | None = None
    scenes: tuple[Scene, ...] = ()
    nodes: tuple[Node, ...] = ()
    meshes: tuple[Mesh, ...] = ()
    accessors: tuple[Accessor, ...] = ()
    buffer_views: tuple[BufferView, ...] = ()
    buffers: tuple[Buffer, ...] = ()
    materials: tuple[Material, ...] = ()
    textures: tuple[Texture, ...] = ()
    images: tuple[Image, ...] = ()
    samplers: tuple[Sampler, ...] = ()
    skins: tuple[Skin, ...] = ()
    cameras: tuple[Camera, ...] = ()
    animations: tuple[Animation, ...] = ()
    extensions: RootExtensions = RootExtensions()
    extensions_used: tuple[str, ...] = ()
    extensions_required: tuple[str, ...] = ()

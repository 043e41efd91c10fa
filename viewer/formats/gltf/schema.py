"""The JSON of a glTF file and of the extensions that Sapwood reads, materials apart. Defaults are the spec's.

An array whose entries may be None keeps a place for each faulty one; see `conform`.
"""

import math
from typing import Annotated, Literal

from msgspec import Meta, Raw, field

from viewer.formats.gltf.schema_base import Index, Item, Named, Number, Positive, Size, Vec3, Vec4
from viewer.formats.gltf.schema_materials import Image, Material, Sampler, Texture

Stride = Annotated[int, Meta(ge=0, le=256)]


class Asset(Item):
    version: str | float = "2.0"
    min_version: str = "2.0"
    extras: Raw = field(default_factory=Raw)  # it may be anything, so it is left as text


class Buffer(Item):
    essential = ("uri",)

    byte_length: Size = 0
    uri: str | None = None


class Meshopt(Item):
    essential = ("byte_offset", "filter")

    buffer: Index
    byte_length: Size
    byte_stride: Stride
    count: Size
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    byte_offset: Size = 0
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class ViewExtensions(Item):
    essential = ("ext_meshopt", "khr_meshopt")

    ext_meshopt: Meshopt | None = field(name="EXT_meshopt_compression", default=None)
    khr_meshopt: Meshopt | None = field(name="KHR_meshopt_compression", default=None)


class BufferView(Item):
    essential = ("byte_offset", "byte_stride", "extensions")

    buffer: Index
    byte_length: Size
    byte_offset: Size = 0
    byte_stride: Stride = 0
    extensions: ViewExtensions = ViewExtensions()


class SparseValues(Item):
    essential = ("byte_offset",)

    buffer_view: Index
    byte_offset: Size = 0


class SparseIndices(SparseValues, kw_only=True):
    component_type: int


class Sparse(Item):
    count: Size
    indices: SparseIndices
    values: SparseValues


class Accessor(Item):
    essential = ("buffer_view", "byte_offset", "normalized", "sparse")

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
    mappings: tuple[VariantMapping | None, ...] = ()


class PrimitiveExtensions(Item):
    essential = ("draco",)

    draco: Draco | None = field(name="KHR_draco_mesh_compression", default=None)
    variants: VariantMappings = field(name="KHR_materials_variants", default=VariantMappings())


class Primitive(Item):
    essential = ("indices", "mode", "extensions")

    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: Annotated[int, Meta(ge=0, le=6)] = 4
    targets: tuple[dict[str, Index], ...] = ()
    extensions: PrimitiveExtensions = PrimitiveExtensions()


class Mesh(Named):
    primitives: tuple[Primitive | None, ...] = ()
    weights: tuple[Number, ...] = ()


class Instancing(Item):
    attributes: dict[str, Index] = field(default_factory=dict)


class LightUse(Item):
    light: Index


class NodeVisibility(Item):
    visible: bool = True


class NodeExtensions(Item):
    visibility: NodeVisibility = field(name="KHR_node_visibility", default=NodeVisibility())
    instancing: Instancing | None = field(name="EXT_mesh_gpu_instancing", default=None)
    light: LightUse | None = field(name="KHR_lights_punctual", default=None)


class Node(Named):
    children: tuple[Index | None, ...] = ()
    mesh: Index | None = None
    skin: Index | None = None
    camera: Index | None = None
    matrix: Annotated[list[Number], Meta(min_length=16, max_length=16)] | None = None
    translation: Vec3 = (0.0, 0.0, 0.0)
    rotation: Vec4 = (0.0, 0.0, 0.0, 1.0)
    scale: Vec3 = (1.0, 1.0, 1.0)
    weights: tuple[Number, ...] = ()
    extensions: NodeExtensions = NodeExtensions()


class Scene(Named):
    nodes: tuple[Index | None, ...] = ()


class Skin(Item):
    essential = ("inverse_bind_matrices",)

    joints: Annotated[list[Index], Meta(min_length=1)]
    inverse_bind_matrices: Index | None = None


class Perspective(Item):
    yfov: float = 0.0
    aspect_ratio: float = 0.0
    znear: float = 0.0
    zfar: float = math.inf


class Orthographic(Item):
    xmag: Number = 0.0
    ymag: Number = 0.0
    znear: float = 0.0
    zfar: float = math.inf


class Camera(Named):
    perspective: Perspective | None = None
    orthographic: Orthographic | None = None


class Pointer(Item):
    pointer: str


class TargetExtensions(Item):
    pointer: Pointer | None = field(name="KHR_animation_pointer", default=None)


class Target(Item):
    path: str
    node: Index | None = None
    extensions: TargetExtensions = TargetExtensions()


class Channel(Item):
    sampler: Index
    target: Target


class Keyframes(Item):
    input: Index
    output: Index
    interpolation: Literal["STEP", "LINEAR", "CUBICSPLINE"] = "LINEAR"


class Animation(Named):
    channels: tuple[Channel | None, ...] = ()
    samplers: tuple[Keyframes | None, ...] = ()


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
    lights: tuple[Light | None, ...] = ()


class Variants(Item):
    variants: tuple[Named, ...] = ()


class RootExtensions(Item):
    lights: Lights = field(name="KHR_lights_punctual", default=Lights())
    variants: Variants = field(name="KHR_materials_variants", default=Variants())


class Gltf(Item):
    asset: Asset | None = None
    scene: Index | None = None
    scenes: tuple[Scene, ...] = ()
    nodes: tuple[Node, ...] = ()
    meshes: tuple[Mesh, ...] = ()
    accessors: tuple[Accessor | None, ...] = ()
    buffer_views: tuple[BufferView | None, ...] = ()
    buffers: tuple[Buffer | None, ...] = ()
    materials: tuple[Material, ...] = ()
    textures: tuple[Texture, ...] = ()
    images: tuple[Image, ...] = ()
    samplers: tuple[Sampler, ...] = ()
    skins: tuple[Skin | None, ...] = ()
    cameras: tuple[Camera, ...] = ()
    animations: tuple[Animation, ...] = ()
    extensions: RootExtensions = RootExtensions()
    extensions_used: tuple[str, ...] = ()
    extensions_required: tuple[str, ...] = ()

"""Gives tangents to the primitives whose materials need them and whose file has none."""

from viewer.base.threads import parallel_map
from viewer.mesh.tangents import make_tangents
from viewer.scene.components import Mesh, Primitive
from viewer.scene.material import Material

#: The textures that are read in tangent space. The first that a material has decides the UV set.
TANGENT_SPACE_SLOTS = ("normal", "anisotropy", "clearcoat_normal")


def add_missing_tangents(meshes: list[Mesh], materials: list[Material]) -> None:
    uv_names = [_uv_name(material) for material in materials]
    if not any(uv_names):
        return
    wanting = []
    for mesh in meshes:
        for index, primitive in enumerate(mesh.primitives):
            used = (primitive.material, *primitive.variant_materials.values())
            names = {uv_names[number] for number in used} - {None}
            # Variants that disagree about the UV set are left to the shader, which derives a tangent for each pixel.
            if len(names) == 1 and (name := names.pop()) and _lacks_tangents(primitive, name):
                wanting.append((mesh, index, name))

    def add(task: tuple[Mesh, int, str]) -> None:
        mesh, index, uv_name = task
        mesh.primitives[index] = _with_tangents(mesh.primitives[index], uv_name)

    parallel_map(add, wanting)


def _uv_name(material: Material) -> str | None:
    """The attribute to make a material's tangents from, or None if it should not get any."""
    for slot in TANGENT_SPACE_SLOTS:
        if use := material.textures.get(slot):
            (u_from_u, u_from_v, _), (v_from_u, v_from_v, _) = use.uv_transform
            # A turned or mirrored texture is left to the shader too, whose tangents follow the texture.
            upright = u_from_v == v_from_u == 0 and u_from_u > 0 and v_from_v > 0
            return f"TEXCOORD_{use.uv_set}" if upright else None
    return "TEXCOORD_0" if material.anisotropy else None


def _lacks_tangents(primitive: Primitive, uv_name: str) -> bool:
    attributes = primitive.attributes
    is_triangles = primitive.elements.shape[1] == 3
    return is_triangles and "TANGENT" not in attributes and "NORMAL" in attributes and uv_name in attributes


def _with_tangents(primitive: Primitive, uv_name: str) -> Primitive:
    attributes = primitive.attributes
    tangents, sources, faces = make_tangents(
        attributes["POSITION"], attributes["NORMAL"], attributes[uv_name], primitive.elements
    )
    if len(sources) > len(attributes["POSITION"]):
        primitive = primitive._replace(
            attributes={name: values[sources] for name, values in attributes.items()},
            elements=faces,
            targets=[{name: values[sources] for name, values in target.items()} for target in primitive.targets],
            joints=None if primitive.joints is None else primitive.joints[sources],
            weights=None if primitive.weights is None else primitive.weights[sources],
        )
    return primitive._replace(attributes=primitive.attributes | {"TANGENT": tangents})

"""KHR_animation_pointer: finding the property that a JSON pointer names, and giving it another value.

A pointer is followed through the schema's records. To animate a material, light or camera, its record is copied with
the new values and read again, so every property that the reader knows can be animated.
"""

import re
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct, structs

from viewer.base.errors import SapwoodError
from viewer.formats.gltf import schema
from viewer.formats.gltf.materials import edited_material
from viewer.formats.gltf.nodes import read_camera, read_light
from viewer.formats.gltf.schema_base import lookup
from viewer.scene.animation import PropertyKind, PropertyPath
from viewer.scene.components import Light, Projection
from viewer.scene.material import Material
from viewer.scene.model import Scene
from viewer.scene.properties import PropertyEditor, Values

Record = TypeVar("Record", bound=Struct)

_INDEX = r"(0|[1-9][0-9]{0,9})"
_NODE_POINTER = re.compile(rf"/nodes/{_INDEX}/(translation|rotation|scale|weights)")
_WEIGHT_POINTER = re.compile(rf"/nodes/{_INDEX}/weights/{_INDEX}")
_VISIBILITY_POINTER = re.compile(rf"/nodes/{_INDEX}/extensions/KHR_node_visibility/visible")
_PROPERTY_POINTERS: dict[PropertyKind, re.Pattern[str]] = {
    "material": re.compile(rf"/materials/{_INDEX}/(.+)"),
    "light": re.compile(rf"/extensions/KHR_lights_punctual/lights/{_INDEX}/(.+)"),
    "camera": re.compile(rf"/cameras/{_INDEX}/(.+)"),
}
#: Too little to see, but it has a material drawn with the transparent ones.
_LEAST_TRANSMISSION = 1e-9


class NodeTarget(NamedTuple):
    node: int
    path: str  # translation, rotation, scale, weights or visible
    element: int | None = None  # the morph target, if just one of the weights is meant


class PropertyTarget(NamedTuple):
    kind: PropertyKind
    number: int
    path: PropertyPath
    width: int  # how many numbers a value has


def resolve(gltf: schema.Gltf, pointer: str, where: str) -> NodeTarget | PropertyTarget:
    if match := _NODE_POINTER.fullmatch(pointer):
        return NodeTarget(int(match[1]), match[2])
    if match := _WEIGHT_POINTER.fullmatch(pointer):
        return NodeTarget(int(match[1]), "weights", int(match[2]))
    if match := _VISIBILITY_POINTER.fullmatch(pointer):
        return NodeTarget(int(match[1]), "visible")

    records: dict[PropertyKind, Any] = {
        "material": gltf.materials,
        "light": gltf.extensions.lights.lights,
        "camera": gltf.cameras,
    }
    for kind, pattern in _PROPERTY_POINTERS.items():
        if match := pattern.fullmatch(pointer):
            number = int(match[1])
            path, value = _follow(lookup(records[kind], number, where), match[2].split("/"))
            if isinstance(value, float):
                return PropertyTarget(kind, number, path, 1)
            if isinstance(value, tuple):
                return PropertyTarget(kind, number, path, len(value))
    raise SapwoodError(f"{where}: {pointer[:200]} is not a property that Sapwood can animate")


def attach_editor(scene: Scene, gltf: schema.Gltf) -> None:
    """Let the scene's clips change its materials, lights and cameras, if any of them does."""
    channels = [channel for clip in scene.clips for channel in clip.properties]
    if not channels:
        return
    # The editor lives as long as the scene, so it holds only these and not the whole of the JSON.
    given_materials = gltf.materials
    given_lights = gltf.extensions.lights.lights
    given_cameras = gltf.cameras
    materials = scene.materials
    lights = scene.lights

    def material(number: int, values: Values) -> Material:
        return edited_material(_with_values(given_materials[number], values), materials[number])

    def light(number: int, values: Values) -> Light:
        edited = read_light(_with_values(lookup(given_lights, number, "lights"), values))
        # A spline may overshoot to below zero.
        return edited._replace(intensity=max(edited.intensity, 0.0), peak=lights[number].peak)

    def camera(number: int, values: Values) -> Projection:
        return read_camera(_with_values(given_cameras[number], values))

    scene.editor = PropertyEditor(material, light, camera)
    for channel in channels:
        number = channel.number
        if channel.kind == "light":
            rest = lights[number]
            brightest = light(number, {channel.path: channel.keys.greatest}).brightness
            lights[number] = rest._replace(peak=max(rest.peak, rest.brightness, brightest))
        elif channel.kind == "material":
            # Whether a material is transparent is settled once, so one that becomes so must be so from the start.
            at_greatest = material(number, {channel.path: channel.keys.greatest})
            if at_greatest.transparent and not materials[number].transparent:
                materials[number] = replace(materials[number], transmission=_LEAST_TRANSMISSION)


def _follow(record: Any, keys: list[str]) -> tuple[PropertyPath, Any]:
    """The names of the fields that some JSON keys lead through, and the value there, or None if there is none."""
    path = []
    for key in keys:
        if not isinstance(record, Struct) or key not in record.__struct_encode_fields__:
            return (), None
        name = record.__struct_fields__[record.__struct_encode_fields__.index(key)]
        path.append(name)
        record = getattr(record, name)
    return tuple(path), record


def _with_values(record: Record, values: Values) -> Record:
    for path, numbers in values.items():
        value = float(numbers[0]) if len(numbers) == 1 else tuple(numbers.tolist())
        record = _with_value(record, path, value)
    return record


def _with_value(record: Record, path: PropertyPath, value: Any) -> Record:
    name = path[0]
    if len(path) > 1:
        value = _with_value(getattr(record, name), path[1:], value)
    return structs.replace(record, **{name: value})

"""A glTF file with a little of everything, and the means to damage any one of its fields."""

import numpy as np

from support.models import SQUARE


def put(document, where, value):
    *steps, last = (int(step) if step.isdigit() else step for step in where.split("."))
    for step in steps:
        document = document[step]
    document[last] = value


def blank_accessor(model, count, kind="VEC3"):
    return model.add("accessors", componentType=5126, count=count, type=kind)


def instanced(model, mesh, count):
    attributes = {"TRANSLATION": blank_accessor(model, count)}
    model.node(mesh=mesh, extensions={"EXT_mesh_gpu_instancing": {"attributes": attributes}})


def fill_with_everything(model):
    texture = model.texture([[[9, 99, 199]]]) | {
        "extensions": {"KHR_texture_transform": {"rotation": 1, "scale": [1, 2]}}
    }
    volume = {"thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [1, 0.5, 0]}
    glass = {"KHR_materials_transmission": {"transmissionFactor": 1}, "KHR_materials_volume": volume}
    joint = model.node(rotation=[0, 0, 0, 1], extensions={"KHR_lights_punctual": {"light": 0}})
    skin = model.add("skins", joints=[joint], inverseBindMatrices=model.accessor([np.eye(4).ravel()]))
    bound = {"JOINTS_0": model.accessor(np.zeros((4, 4)), "uint8"), "WEIGHTS_0": np.eye(4), "NORMAL": SQUARE}
    material = model.material(normalTexture=texture, KHR_materials_ior={"ior": 1.3}, **glass)
    morphing = model.square(
        material, {"skin": skin, "weights": [1]}, targets=[{"POSITION": model.accessor(SQUARE)}], **bound
    )
    sparse = {"count": 1, "indices": {"bufferView": 2, "componentType": 5121}, "values": {"bufferView": 1}}
    instanced(model, model.mesh(model.accessor(SQUARE, sparse=sparse), mode=5), 2)
    lens = model.add("cameras", perspective={"yfov": 1, "znear": 0.1, "zfar": 9})
    model.node(joint, camera=lens, matrix=np.eye(4).ravel().tolist())
    model.animate(joint, "rotation", [0, 1], np.eye(4)[[0, 3, 1, 2, 2, 0]], "CUBICSPLINE")
    model.animate(morphing, "weights", [0, 1], [0, 1])
    model.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "spot", "range": 3, "intensity": 2}]}}


def places(value, prefix=""):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield f"{prefix}{key}"
        yield from places(child, f"{prefix}{key}.")

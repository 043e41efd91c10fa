"""Generates ferry.glb, the demo scene. Soft shadows are baked into its vertex colours with Sapwood's own BVH.

python assets/make_ferry.py
"""

from pathlib import Path
from typing import Any

import ferry_parts as parts
import numpy as np
from glb_writer import GlbWriter
from shapes import Shape, Triple, join, quaternion

import viewer
from viewer.base.arrays import Array, unit
from viewer.base.srgb import to_linear
from viewer.rendering.hud.colormaps import from_hex

#: sRGB colour, metallic, roughness, alpha.
MATERIALS = {
    "white": ("f4f1ea", 0, 0.45, 1),
    "navy": ("27487d", 0, 0.35, 1),
    "red": ("d6453a", 0, 0.4, 1),
    "orange": ("f28a30", 0, 0.5, 1),
    "teal": ("35c0b4", 0, 0.25, 1),
    "yellow": ("f7c531", 0, 0.25, 1),
    "deck": ("d9b584", 0, 0.7, 1),
    "teak": ("96603a", 0, 0.5, 1),
    "carpet": ("5a7aa8", 0, 0.9, 1),
    "tyre": ("33353b", 0, 0.8, 1),
    "rock": ("8d8c8e", 0, 0.9, 1),
    "water": ("1f7fa0", 0, 0.16, 1),
    "brass": ("f2cb7c", 1, 0.3, 1),
    "steel": ("e6e9ee", 1, 0.22, 1),
    "lamp": ("ffe2a0", 0, 0.4, 1),
    "window": ("9fd8ee", 0, 0.08, 0.3),
    "ruby": ("ff2858", 0, 0.1, 0.58),
    "amber": ("ffc018", 0, 0.1, 0.58),
    "azure": ("1c8cff", 0, 0.1, 0.58),
    "jade": ("28e090", 0, 0.1, 0.58),
}
GLOWING = {"lamp": 1.0, "ruby": 0.25, "amber": 0.25, "azure": 0.25, "jade": 0.25}
SUN, SHADOW_RAYS = unit(np.array([-0.55, 0.85, 0.5])), 192
WHEEL_RADIUS, DRIVE, LOOP_SECONDS = 0.265, 1.3, 8.0


class Ferry(GlbWriter):
    def __init__(self) -> None:
        super().__init__()
        self.unshaded: list[
            tuple[int, dict[str, Any], Shape]
        ] = []  # node, primitive and shape, until shadows are baked
        for name, (code, metallic, roughness, alpha) in MATERIALS.items():
            color = to_linear(from_hex(code))
            pbr = {"baseColorFactor": [*color, alpha], "metallicFactor": metallic, "roughnessFactor": roughness}
            glass = {"alphaMode": "BLEND", "doubleSided": True} if alpha < 1 else {}
            self.add(
                "materials", name=name, pbrMetallicRoughness=pbr, emissiveFactor=color * GLOWING.get(name, 0), **glass
            )

    def place(self, name: str, model: parts.Model, parent: int | None, at: Triple = (0, 0, 0), **fields: Any) -> int:
        node, primitives = self.node(parent, name=name, translation=at, **fields), []
        for material in dict.fromkeys(material for material, _ in model):
            shape = join([shape for other, shape in model if other == material])
            attributes = {"POSITION": self.accessor(shape.points), "NORMAL": self.accessor(shape.normals)}
            indices = self.accessor(shape.faces.ravel(), "uint16")
            primitives.append(
                {"attributes": attributes, "indices": indices, "material": list(MATERIALS).index(material)}
            )
            if material not in GLOWING and MATERIALS[material][3] == 1:
                self.unshaded.append((node, primitives[-1], shape))
        if model:
            self.json["nodes"][node]["mesh"] = self.add("meshes", name=name, primitives=primitives)
        return node

    def camera(self, name: str, parent: int | None, eye: Triple, target: Triple, fov: float) -> None:
        back = unit(np.subtract(eye, target).astype(float))
        right = unit(np.cross((0, 1, 0), back))
        matrix = np.column_stack([[right, np.cross(back, right), back, eye], (0, 0, 0, 1)]).ravel()
        lens = self.add("cameras", name=name, type="perspective", perspective={"yfov": np.radians(fov), "znear": 0.05})
        self.node(parent, name=f"{name} camera", camera=lens, matrix=matrix)

    def animate(self, tracks: list[tuple[int, str, Array]]) -> None:
        times = self.accessor(np.linspace(0, LOOP_SECONDS, len(tracks[0][2])))
        samplers = [{"input": times, "output": self.accessor(values)} for *_, values in tracks]
        channels = [{"sampler": n, "target": {"node": node, "path": path}} for n, (node, path, _) in enumerate(tracks)]
        self.add("animations", name="Crossing", samplers=samplers, channels=channels)

    def bake_shadows(self, scene: viewer.Scene) -> None:
        world = scene.graph.world
        solid = [
            shape.points[shape.faces] @ world[node, :3, :3] + world[node, 3, :3] for node, _, shape in self.unshaded
        ]
        tree = viewer.build("bvh", np.concatenate(solid))
        scatter = unit(np.random.default_rng(0).normal(size=(SHADOW_RAYS // 2, 3)))
        scatter = np.vstack([scatter, -scatter])
        for node, primitive, shape in self.unshaded:
            normals = unit(shape.normals @ world[node, :3, :3])[:, None]
            origins = (shape.points @ world[node, :3, :3] + world[node, 3, :3])[:, None] + 0.03 * normals
            sky = (tree.intersect(origins, unit(normals + 0.98 * scatter)).t / 2.5).clip(0, 1).mean(axis=1)
            sun = (tree.intersect(origins, SUN + 0.14 * scatter).triangle < 0).mean(axis=1)
            shadow = (1 - sun) * (normals[:, 0] @ SUN * 2).clip(0, 1)
            light = (0.25 + 0.75 * sky)[:, None] * (1 - shadow[:, None] * (0.56, 0.52, 0.42))
            colors = np.column_stack([light, np.ones(len(light))]) * 255
            primitive["attributes"]["COLOR_0"] = self.accessor(colors.round(), "uint8", normalized=True)


def assemble() -> Ferry:
    file, phase = Ferry(), np.linspace(0, 2 * np.pi, 65)
    sea = file.place("Sea", parts.sea(), None)
    file.place("Lighthouse", parts.lighthouse(), sea, (-6.9, 0, -4.6))
    buoy = file.place("Buoy", parts.buoy(), sea, (0.5, 0, 7.2))
    ferry = file.place("Ferry", parts.hull(), None, (0.5, 0, 0.7))
    file.place("Railings", parts.railings(), ferry)
    cabin = file.place("Cabin", parts.cabin(), ferry, (0.3, parts.DECK, 0))
    roof = parts.CABIN_HEIGHT + 0.16
    file.place("Windows", parts.cabin_windows(), cabin)
    file.place("Saloon", parts.saloon(), cabin, (-1.1, 0, 0))
    file.place("Cafe", parts.cafe(), cabin, (1.7, 0, 0))
    file.place("Wheelhouse", parts.wheelhouse(), cabin, (1.4, roof, 0))
    file.place("Smoke", parts.bubbles(), file.place("Funnel", parts.funnel(), cabin, (-1.4, roof, 0)), (-0.3, 1.75, 0))
    sculpture = file.place("Glass sculpture", [], ferry, (5.15, parts.DECK, 0), scale=(0.92, 0.92, 0.92))
    for number, name in enumerate(("Ruby pane", "Amber pane", "Azure pane")):
        file.place(name, parts.sail(number), sculpture, rotation=quaternion((0, 120 * number + 50, 0)))

    tracks = [(buoy, "rotation", np.array([quaternion((9 * np.sin(2 * a), 0, 7 * np.sin(a))) for a in phase]))]
    for name, paint, start, way in (("Yellow car", "yellow", (-4.0, 1.15), -1), ("Teal car", "teal", (-5.4, -1.0), 1)):
        travel = way * DRIVE * (1 - np.cos(phase)) / 2
        at = np.array([start[0], parts.DECK, start[1]])
        car = file.place(name, parts.car(paint), ferry, at)
        tracks.append((car, "translation", at + np.outer(travel, (1, 0, 0))))
        rolling = np.array([quaternion((0, 0, -np.degrees(run / WHEEL_RADIUS))) for run in travel])
        for end, x in (("Front", 0.72), ("Rear", -0.72)):
            for side, z in (("right", 1), ("left", -1)):  # the left ones are mirror images
                wheel = file.place(
                    f"{end} {side} wheel", parts.wheel(), car, (x, WHEEL_RADIUS, 0.53 * z), scale=(1, 1, z)
                )
                tracks.append((wheel, "rotation", rolling))
    file.animate(tracks)
    file.camera("Harbour", None, (13.5, 8.2, 19.5), (0.2, 1.7, 0), 30)
    file.camera("Glass", ferry, (12.2, 5.0, 6.8), (3.6, 3.5, 0), 36)
    file.camera("Car deck", ferry, (-12.0, 5.0, 7.4), (-2.8, 3.1, 0), 38)
    file.camera("Saloon", cabin, (-2.5, 1.15, 0.1), (2, 0.8, 0), 62)
    return file


if __name__ == "__main__":
    path, ferry = Path(__file__).with_name("ferry.glb"), assemble()
    ferry.bake_shadows(viewer.load(ferry.save(path)))
    ferry.save(path)

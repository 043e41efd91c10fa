"""Small glTF files for tests, and ways to look at them."""

import base64
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
from glb_writer import GlbWriter
from PIL import Image

import viewer

TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], float)
SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], float)
SQUARE_FACES = np.array([[0, 1, 2], [0, 2, 3]])
SQUARE_UVS = np.array([[0, 1], [1, 1], [1, 0], [0, 0]], float)
FACING = np.tile([0, 0, 1.0], (4, 1))
#: A parallel view that the square fills exactly.
HEAD_ON = {"eye": (0, 0, 1), "target": (0, 0, 0), "fov": 90, "orthographic": True}
EXACT = {"samples": 1, "tonemap": "none", "background": "000000"}


class Model(GlbWriter):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def material(self, color=(1, 1, 1, 1), pbr=None, unlit=False, **fields):
        extensions = {name: fields.pop(name) for name in list(fields) if name.startswith("KHR_")}
        if unlit:
            extensions["KHR_materials_unlit"] = {}
        factors = {"baseColorFactor": [*color, 1][:4], "metallicFactor": 0} | (pbr or {})
        return self.add("materials", pbrMetallicRoughness=factors, extensions=extensions, **fields)

    def paint(self, *color, **fields):
        """Unlit, two-sided, and blended if it has an alpha."""
        mode = "BLEND" if len(color) == 4 else "OPAQUE"
        return self.material(color, **{"unlit": True, "doubleSided": True, "alphaMode": mode} | fields)

    def texture(self, pixels, **sampler):
        image = self.add("images", bufferView=self.view(encoded(pixels)), mimeType="image/png")
        sampler = self.add("samplers", **{"magFilter": 9728, "minFilter": 9728} | sampler)
        return {"index": self.add("textures", source=image, sampler=sampler)}

    def mesh(self, points=TRIANGLE, faces=None, **fields):
        arrays = {name: fields.pop(name) for name in list(fields) if name.isupper()} | {"POSITION": points}
        attributes = {name: each if isinstance(each, int) else self.accessor(each) for name, each in arrays.items()}
        if faces is not None:
            fields["indices"] = self.accessor(np.ravel(faces), "uint32")
        return self.add("meshes", primitives=[{"attributes": attributes, **fields}])

    def square(self, material, node=None, **attributes):
        mesh = self.mesh(SQUARE, SQUARE_FACES, material=material, **{"TEXCOORD_0": SQUARE_UVS} | attributes)
        return self.node(mesh=mesh, **node or {})

    def crossed_panes(self):
        """A red one and a blue one, which no order of whole objects draws rightly."""
        for color, turn in (((1, 0, 0, 0.5), 0.3), ((0, 0, 1, 0.5), -0.3)):
            self.square(self.paint(*color), {"rotation": [0, turn, 0, 1]})

    def animate(self, node, path, times, values, interpolation="LINEAR", **fields):
        sampler = {"input": self.accessor(times), "output": self.accessor(values), "interpolation": interpolation}
        self.add(
            "animations",
            samplers=[sampler],
            channels=[{"sampler": 0, "target": {"node": node, "path": path}}],
            **fields,
        )

    def glb(self, name="model.glb"):
        return self.save(self.folder / name)

    def gltf(self, name="model.gltf", uri=None):
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        (self.folder / name).write_bytes(self.text(uri=uri))
        return self.folder / name

    def load(self):
        return viewer.load(self.glb())

    def picture(self, size=(16, 16), **view):
        return picture(self.load(), size, **view)

    def middle(self, **view):
        return self.picture(**view)[8, 8].tolist()


def picture(what, size=(16, 16), **view):
    return viewer.render(what, size, **EXACT | ({} if "camera" in view else HEAD_ON) | view).astype(int)


def encoded(pixels, kind="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(np.array(pixels, np.uint8)).save(file, kind, **options)
    return file.getvalue()


def srgb(light):
    light = np.clip(light, 0, 1)
    return 255 * np.where(light < 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def linear(code):
    code = np.asarray(code) / 255
    return np.where(code < 0.04045, code / 12.92, ((code + 0.055) / 1.055) ** 2.4)


def sapwood(*arguments, **options):
    command = [sys.executable, "-m", "viewer", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def no_such_file():
    """The system's words for a missing file. Windows has its own, in the user's language."""
    try:
        Path(__file__).with_name("absent").stat()
    except FileNotFoundError as error:
        return error.strerror

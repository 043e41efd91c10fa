"""The glTF writer of the generated scenes, and the shapes that they are made of."""

import io

import numpy as np
from glb_writer import GlbWriter
from PIL import Image

QUAD_FACES = np.array([[0, 1, 2], [0, 2, 3]])


class SceneWriter(GlbWriter):
    def __init__(self):
        super().__init__()
        self.data = bytearray()  # it grows in place, which matters with 100,000 meshes

    def material(self, rgba, double_sided=False, texture=None):
        """A rough dielectric, which is blended if it has a texture or an alpha below one."""
        pbr = {"baseColorFactor": [float(value) for value in rgba], "metallicFactor": 0, "roughnessFactor": 0.5}
        if texture is not None:
            pbr["baseColorTexture"] = {"index": texture}
        mode = "BLEND" if rgba[3] < 1 or texture is not None else "OPAQUE"
        return self.add("materials", pbrMetallicRoughness=pbr, doubleSided=double_sided, alphaMode=mode)

    def texture(self, texels):
        png = io.BytesIO()
        Image.fromarray(texels).save(png, "PNG", compress_level=1)
        image = self.add("images", bufferView=self.view(png.getvalue()), mimeType="image/png")
        return self.add("textures", source=image)

    def mesh(self, positions, faces, material, **attributes):
        arrays = {"POSITION": positions, **attributes}
        accessors = {name: self.accessor(values) for name, values in arrays.items()}
        indices = self.accessor(np.ravel(faces), "uint32")
        return self.add("meshes", primitives=[{"attributes": accessors, "indices": indices, "material": material}])

    def smooth_mesh(self, positions, faces, material):
        """A mesh with area-weighted vertex normals."""
        a, b, c = positions[faces.T]
        face_normals = np.cross(b - a, c - a)
        sums = [np.bincount(faces.ravel(), component.repeat(3), len(positions)) for component in face_normals.T]
        return self.mesh(positions, faces, material, NORMAL=normalized(np.stack(sums, axis=1)))

    def primitive(self, mesh):
        return self.json["meshes"][mesh]["primitives"][0]

    def sampler(self, times, values):
        return {"input": self.accessor(times), "output": self.accessor(values)}


def normalized(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def torus(major, minor, rings, sides):
    """A torus round the y axis, of 2 * rings * sides triangles. `minor` is a number or a (rings, sides) array."""
    ring, side = np.mgrid[:rings, :sides]
    u = 2 * np.pi * ring / rings
    v = 2 * np.pi * side / sides
    radius = major + minor * np.cos(v)
    positions = np.stack([radius * np.cos(u), minor * np.sin(v), radius * np.sin(u)], axis=-1)
    steps = ((0, 0), (0, 1), (1, 1), (1, 0))
    quads = np.stack([(ring + i) % rings * sides + (side + j) % sides for i, j in steps], axis=-1)
    return positions.reshape(-1, 3), quads[..., QUAD_FACES].reshape(-1, 3)


def sphere(radius, sides, rings):
    """A closed UV sphere of 2 * sides * rings triangles, none of them degenerate."""
    ring, side = np.mgrid[:rings, :sides]
    u = 2 * np.pi * side / sides
    v = np.pi * (ring + 1) / (rings + 1)
    positions = np.stack([np.sin(v) * np.cos(u), np.cos(v), np.sin(v) * np.sin(u)], axis=-1).reshape(-1, 3)
    here = ring * sides + side
    beside = ring * sides + (side + 1) % sides
    quads = np.stack([here, beside, beside + sides, here + sides], axis=-1)[:-1]
    top = np.stack([np.full(sides, len(positions)), beside[0], here[0]], axis=1)
    bottom = np.stack([np.full(sides, len(positions) + 1), here[-1], beside[-1]], axis=1)
    faces = np.vstack([top, quads[..., QUAD_FACES].reshape(-1, 3), bottom])
    return radius * np.vstack([positions, [0, 1, 0], [0, -1, 0]]), faces


def scaled(count, scale):
    return max(round(count * scale), 1)


def scaled_side(count, scale):
    """The divisions along one side of a surface whose number of triangles is multiplied by `scale`."""
    return max(round(count * scale**0.5), 3)

"""The materials of an OBJ model. A library or a texture that cannot be read is left out, with a note."""

import re
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.formats.gltf import limits
from viewer.formats.gltf.decoders import decoding
from viewer.formats.gltf.faults import Faults
from viewer.formats.gltf.uris import linked_file, read_file
from viewer.scene.material import Image, Material, Sampler, TextureUse

_TRILINEAR_REPEAT = Sampler(mag_filter=9729, min_filter=9987, wrap_s=10497, wrap_t=10497)
_IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0))
_LARGEST_VALUE = 1e30  # so that it is finite in float32
_COLOR_MAP = "color_map"
#: The options before a texture's name, such as "-bm 0.5" or "-clamp on".
_TEXTURE_OPTIONS = re.compile(r"^(?:-(?:type|imfchan|colorspace)\s+\S+\s+|-[a-z]+\s+(?:(?:[-+.\de]+|on|off)\s+)+)*")


def _definitions(text: str) -> dict[str, dict[str, Any]]:
    """For each material's name, the values of its statements by their keywords in lower case."""
    if not text:
        return {}
    from trimesh.exchange.obj import parse_mtl  # slow to import

    # trimesh would open the colour texture itself, and cannot read a number that a remark follows.
    text = re.sub(r"(?im)^[ \t]*map_kd\b", _COLOR_MAP, text)
    text = re.sub(r"(?im)^([ \t]*(?:k[de]|ns|d|tr|p[mr])\b[^#\n]*)#.*", r"\1", text)
    return dict(parse_mtl(text))


class MaterialLibraries:
    """The .mtl files that a model names. `files` lists them, and the textures that have been read."""

    def __init__(self, path: Path, mtllib_statements: list[str]) -> None:
        self.faults = Faults()
        self.files: list[Path] = []
        self._folders = [path.parent]
        self._images: dict[tuple[str, str], Image | None] = {}
        self._budget = limits.Budget()
        texts = []
        for line in dict.fromkeys(mtllib_statements):
            # The line is one name with spaces in it, or else several names.
            is_one_name = self._find(line) or line.lower().count(".mtl") < 2
            for name in [line] if is_one_name else line.split():
                with self.faults.costing("materials"):
                    library = self._linked(name)
                    texts.append(str(read_file(library), "utf-8-sig", errors="replace"))
                    self._folders.insert(0, library.parent)
        self._text = "\n".join(texts)
        self.definitions = _definitions(self._text)

    def material(self, name: str) -> Material:
        """The nearest metallic-roughness material to one of the definitions."""
        given = self.definitions[name]
        red, green, blue = np.minimum(self._numbers(name, "kd", 3, default=0.6), 1).tolist()
        (transparency,) = self._numbers(name, "tr")
        (dissolve,) = self._numbers(name, "d", default=1 - transparency)
        (shininess,) = self._numbers(name, "ns", default=1)
        (metallic,) = self._numbers(name, "pm")
        (roughness,) = self._numbers(name, "pr")
        x, y, z = self._numbers(name, "ke", 3)
        opacity = min(dissolve, 1)
        phong_roughness = (2 / (shininess + 2)) ** 0.25
        material = Material(
            name=name,
            base_color=(red, green, blue, opacity),
            metallic=min(metallic, 1),
            roughness=min(roughness or phong_roughness, 1),
            emissive=(x, y, z),
            alpha_mode="BLEND" if opacity < 1 else "OPAQUE",
            double_sided=True,
        )

        color_map, alpha_map, normal_map, emission_map = (
            self._texture_name(given.get(key, [])) for key in (_COLOR_MAP, "map_d", "norm", "map_ke")
        )
        self._add_texture(material, "base_color", color_map, alpha_map)
        self._add_texture(material, "normal", normal_map)
        self._add_texture(material, "emissive", emission_map)
        # Exporters write black, or nothing, for a colour that a texture replaces.
        is_colored = "kd" in given and any((red, green, blue))
        if "base_color" in material.textures and color_map and not is_colored:
            material.base_color = (1.0, 1.0, 1.0, opacity)
        if "emissive" in material.textures and not any(material.emissive):
            material.emissive = (1.0, 1.0, 1.0)
        if "base_color" in material.textures and alpha_map and opacity == 1:
            material.alpha_mode = "MASK"
        return material

    def _texture_name(self, words: list[str]) -> str:
        name = _TEXTURE_OPTIONS.sub("", " ".join(words))
        if " " in name and not self._find(name):
            # trimesh has split the name into words, which loses a run of spaces in it.
            as_written = re.search("[ \t]+".join(map(re.escape, name.split())), self._text)
            return as_written[0] if as_written else name
        return name

    def _numbers(self, name: str, key: str, count: int = 1, default: float = 0) -> list[float]:
        """A material's value, which is never negative. One number may stand for a grey."""
        given = np.atleast_1d(self.definitions[name].get(key, []))  # trimesh gives a number, numbers or words
        values = np.full(count, default, float)
        if len(given):
            with self.faults.costing("material value"), decoding(f"{key} of {name}"):
                values[:] = given[:count].astype(float)
        return [float(value) for value in np.nan_to_num(values).clip(0, _LARGEST_VALUE)]

    def _add_texture(self, material: Material, slot: str, name: str, alpha_name: str = "") -> None:
        key = (name.strip(), alpha_name.strip())
        if key not in self._images:
            self._images[key] = self._image(*key)
        if image := self._images[key]:
            material.textures[slot] = TextureUse(image, _TRILINEAR_REPEAT, 0, _IDENTITY)

    def _image(self, name: str, alpha_name: str) -> Image | None:
        """A picture, with its opacity taken from a second one. The two may differ in size."""
        pixels = self._pixels(name)
        mask = self._pixels(alpha_name)
        if mask is None:
            return None if pixels is None else Image(pixels)
        alpha = mask[..., 3] if mask[..., 3].min() < 255 else mask[..., 0]
        pixels = np.full_like(mask, 255) if pixels is None else pixels.copy()
        rows = np.arange(pixels.shape[0]) * alpha.shape[0] // pixels.shape[0]
        columns = np.arange(pixels.shape[1]) * alpha.shape[1] // pixels.shape[1]
        pixels[..., 3] = alpha[np.ix_(rows, columns)]
        return Image(pixels)

    def _pixels(self, name: str) -> Array | None:
        if not name:
            return None
        from viewer.formats.gltf.pictures import Picture  # a model without textures need not wait for Pillow

        with self.faults.costing("texture"), decoding(name):
            picture = Picture(read_file(self._linked(name)), name)
            limits.check(max(picture.width, picture.height), limits.IMAGE_SIDE, f"{name}: pixels on a side")
            self._budget.spend(picture.width * picture.height * 4, name)
            return picture.decode()
        return None

    def _linked(self, name: str) -> Path:
        found = self._find(name)
        if found is None:
            raise SapwoodError(f"{name[:200]} is not beside the model")
        self.files.append(found)
        return found

    def _find(self, name: str) -> Path | None:
        """Only relative paths are followed. Of a path on the author's machine, the last part is looked for here."""
        name = name.strip('"')
        for candidate in (name, PureWindowsPath(name).name):
            for folder in self._folders:
                if found := linked_file(candidate, folder):
                    return found
        return None

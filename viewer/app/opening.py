"""Opening whatever a user points at."""

from pathlib import Path

from viewer.base.files import resource
from viewer.formats.gltf.loader import load_gltf
from viewer.scene.model import Scene

DEMO = resource("assets", "ferry.glb")
SCENE_SUFFIXES = (".glb", ".gltf")


def open_scene(path: Path | None, level: str | None = None) -> Scene:
    """Without a path, the demo."""
    return load_gltf(path or DEMO)

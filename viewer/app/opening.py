"""Opening whatever a user points at."""

from pathlib import Path
from typing import Any

from viewer.app import watch
from viewer.base.errors import SettingError
from viewer.base.files import resource
from viewer.formats import tinybvh, tree_files
from viewer.formats.gltf.loader import load_gltf
from viewer.render.pane import OWN_TREE
from viewer.scene.model import Scene

DEMO = resource("assets", "ferry.glb")
SCENE_SUFFIXES = (".glb", ".gltf", ".wad", *tree_files.SUFFIXES)


def open_scene(path: Path | None, level: str | None = None) -> Scene:
    """Without a path, the demo. `level` is one of a WAD's maps."""
    path = path or DEMO
    if path.suffix.lower() == ".wad":
        from viewer.formats.wad.loader import load_wad  # omgifol is slow to import

        return load_wad(path, level)
    if level is not None:
        raise SettingError(f"map is for Doom WADs, and {path.name} is not one")
    if tree_files.holds_tree(path):
        stamp = watch.stamp_of(path)
        return watch.watched(tree_files.load_as_scene(path), stamp)
    if path.suffix.lower() == ".bin" and tinybvh.is_mesh(path):
        scene = Scene.from_triangles(tinybvh.read_mesh(path).astype(float))
        scene.path = path
        return scene
    return load_gltf(path)


def first_view(path: Path) -> dict[str, Any]:
    """A tree's file is opened to see the tree."""
    return {"tree": OWN_TREE, "overlay": True} if tree_files.holds_tree(path) else {}

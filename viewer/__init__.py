"""Sapwood: a glTF viewer that orders transparency exactly and shows spatial trees at work. See docs/python.md."""

from viewer.base.garbage import collector_paused

with collector_paused():
    from viewer.api import build, check_rays, load, load_tree, optimize_vertex_cache, render, save_figure, show
    from viewer.base.errors import SapwoodError, SettingError
    from viewer.notebook import add_pictures
    from viewer.scene.model import Scene
    from viewer.trees.hits import Hits
    from viewer.trees.tree import Tree

__all__ = [
    "Hits",
    "SapwoodError",
    "Scene",
    "SettingError",
    "Tree",
    "build",
    "check_rays",
    "load",
    "load_tree",
    "optimize_vertex_cache",
    "render",
    "save_figure",
    "show",
]

add_pictures()

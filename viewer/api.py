"""The Python API."""

from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from viewer.app import headless
from viewer.app.document import Document
from viewer.app.jobs import Jobs
from viewer.app.opening import DEMO, first_view, open_scene
from viewer.app.tree_source import objects_for
from viewer.base.arrays import Array
from viewer.formats import tree_files
from viewer.render.pane import OWN_TREE
from viewer.render.state import ViewState, checked_size
from viewer.scene.model import Scene
from viewer.trees import registry
from viewer.trees.tree import Tree, as_triangles

Showable = str | PathLike[str] | Scene | Tree | ArrayLike | None


def load(path: str | PathLike[str] | None = None, map: str | None = None) -> Scene:
    """Read a glTF file, one map of a Doom WAD, or the triangles of a tree; without a path, the demo."""
    return open_scene(None if path is None else Path(path), map)


def build(kind: str, triangles: Scene | ArrayLike, method: str | None = None, **parameters: Any) -> Tree:
    """Build a tree over a scene or an (n, 3, 3) array, on all cores."""
    if not isinstance(triangles, Scene):
        return registry.build(kind, triangles, method, None, **parameters)
    stage = triangles.stage()
    objects = objects_for(kind, triangles, stage, stage.triangle_parts)
    return registry.build(kind, triangles.triangles(), method, objects, **parameters)


def load_tree(path: str | PathLike[str], mesh: str | PathLike[str] | Scene | ArrayLike | None = None) -> Tree:
    """Read a tree that Sapwood saved, plain arrays in .npz or .json, or a file of tinybvh's, which needs its mesh."""
    return tree_files.load_tree(Path(path), None if mesh is None else _triangles(mesh))


def render(
    what: Showable = None, size: tuple[int, int] = headless.DEFAULT_SIZE, ui: bool = False, **view: Any
) -> Array:
    """Draw a path, scene, triangle array or tree without a display. Returns (height, width, 3) sRGB bytes.

    The keywords are the view settings. With `ui` the window's panels are drawn too.
    """
    size, state = checked_size(size), ViewState().edit(**_settings(what, view))
    document = Document(_scene(what, state.map), Jobs(wait=True))
    if ui:
        from viewer.ui.offscreen import render_with_panels

        return render_with_panels(document, state, size)
    return headless.render(document, state, size)


def show(what: Showable = None, size: tuple[int, int] | None = None, **view: Any) -> None:
    """Open the window on a path, scene, triangle array or tree, and return when it closes."""
    from viewer.ui.window import run_window

    source = DEMO if what is None else Path(what) if isinstance(what, str | PathLike) else _scene(what)
    run_window(source, _settings(what, view), size and checked_size(size))


def optimize_vertex_cache(faces: ArrayLike) -> Array:
    """The same (n, 3) faces in an order that a vertex cache does better on, or no worse."""
    from viewer.mesh.optimize import reorder

    return reorder(faces)


def _scene(what: Showable, level: str | None = None) -> Scene:
    if what is None or isinstance(what, str | PathLike):
        return load(what, level)
    if isinstance(what, Scene):
        return what
    return tree_files.scene_of(what) if isinstance(what, Tree) else Scene.from_triangles(as_triangles(what))


def _triangles(what: str | PathLike[str] | Scene | ArrayLike) -> Array:
    return _scene(what).triangles() if isinstance(what, str | PathLike | Scene) else as_triangles(what)


def _settings(what: Showable, view: dict[str, Any]) -> dict[str, Any]:
    """A tree that is handed over is there to be seen, unless another is asked for by its kind."""
    path = what.path if isinstance(what, Scene) else Path(what) if isinstance(what, str | PathLike) else None
    if not (isinstance(what, Tree) or (path and first_view(path))):
        return view
    return {"tree": OWN_TREE, "overlay": not (view.get("heatmap") or view.get("ray"))} | view

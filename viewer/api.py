"""The Python API. The package exports these functions, so they are called as `viewer.load(...)`.

The window and the mesh optimiser are imported where they are used, since they are slow to load and most calls need
neither.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal, overload

from numpy.typing import ArrayLike

from viewer.app.document import Document
from viewer.app.output import headless
from viewer.app.output.inputs import input_files
from viewer.app.output.recent import recent_document
from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.base.files import refuse_to_overwrite
from viewer.formats import tree_files
from viewer.formats.registry import DEMO, holds_tree, open_scene, open_tree
from viewer.jobs.scheduler import Jobs
from viewer.scene.model import Scene
from viewer.settings.tree import OWN_TREE
from viewer.settings.view_state import ViewState, checked_size, names_file
from viewer.trees import registry
from viewer.trees.kinds import KINDS
from viewer.trees.soup import as_triangles
from viewer.trees.tree import Tree
from viewer.ui.remote.handle import Window
from viewer.ui.remote.messages import Request
from viewer.views.tree.instances import placed_triangles
from viewer.views.tree.source import objects_for

if TYPE_CHECKING:
    from viewer.trees.captured.check import RayCheck

#: Anything that has triangles: a file, a scene, a tree or an (n, 3, 3) array.
Triangles = str | PathLike[str] | Scene | Tree | ArrayLike
Showable = Triangles | None
#: The view settings that name a tree's file, and so can be given a `Tree`.
_TREE_SETTINGS = ("versus", "saved_bsp")


def load(path: str | PathLike[str] | None = None, map: str | None = None) -> Scene:
    """Read a glTF file, one map of a Doom WAD, or the triangles of a tree; without a path, the demo."""
    return open_scene(None if path is None else Path(path), map)


def build(kind: str, triangles: Triangles, method: str | None = None, **parameters: Any) -> Tree:
    """Build a tree over a file, a scene, an (n, 3, 3) array or another tree's triangles, on all cores."""
    if isinstance(triangles, str | PathLike):
        path = Path(triangles)
        # A scene would have a tree's triangles only as float32, and without those that are not finite.
        triangles = open_tree(path) if holds_tree(path) else open_scene(path)
    if isinstance(triangles, Tree):
        geometry = triangles.triangles if triangles.placed is None else triangles.placed
        return registry.build(kind, geometry, method, None, **parameters)
    if not isinstance(triangles, Scene):
        return registry.build(kind, triangles, method, None, **parameters)
    draw_list = triangles.draw_list()
    if kind in KINDS and KINDS[kind].uses_instances:
        placed = placed_triangles(triangles.pose(), draw_list.triangle_parts)
        return registry.build(kind, placed, method, None, **parameters)
    objects = objects_for(kind, triangles, draw_list, draw_list.triangle_parts)
    return registry.build(kind, triangles.triangles(), method, objects, **parameters)


def load_tree(path: str | PathLike[str], mesh: Triangles | None = None) -> Tree:
    """Read a tree that Sapwood saved, plain arrays in .npz or .json, or a file of tinybvh's, which needs its mesh."""
    return open_tree(Path(path), None if mesh is None else _triangles(mesh))


def render(what: Showable = None, size: ArrayLike = headless.DEFAULT_SIZE, ui: bool = False, **view: Any) -> Array:
    """Draw a path, scene, triangle array or tree without a display. Returns (height, width, 3) sRGB bytes.

    The keywords are the view settings. With `ui` the window's panels are drawn too.
    """
    picture_size = checked_size(size)
    with _trees_as_files(view) as settings:
        state = ViewState().edit(**_opening_settings(what, settings))
        scene = _scene(what, state.map)
        if ui:
            from viewer.ui.offscreen import render_with_panels

            return render_with_panels(Document(scene, Jobs(wait=True)), state, picture_size)
        with recent_document(scene, state) as document:
            return headless.render(document, state, picture_size)


def save_figure(
    path: str | PathLike[str], what: Showable = None, size: ArrayLike = headless.DEFAULT_SIZE, **view: Any
) -> list[str]:
    """Draw as `render` does, but to an SVG or PDF. Returns a sentence for each layer that is an embedded picture."""
    from viewer.app.figures import figure

    output = Path(path)
    if output.suffix.lower() not in figure.FIGURE_SUFFIXES:
        raise SettingError(f"a figure must end in .svg or .pdf, and {output} does not")
    notes: list[str] = []
    with _trees_as_files(view) as settings:
        state = ViewState().edit(**_opening_settings(what, settings))
        document = Document(_scene(what, state.map), Jobs(wait=True))
        refuse_to_overwrite(output, input_files(document.scene, state))
        frame = headless.output_frame(document, state, checked_size(size))
    with headless.headless_renderer() as renderer:
        shapes = figure.draw_figure(renderer, frame, notes.append)
    figure.save_figure(shapes, output)
    return list(dict.fromkeys(notes))


@overload
def show(what: Showable = None, size: ArrayLike | None = None, *, block: Literal[True] = True, **view: Any) -> None: ...
@overload
def show(what: Showable = None, size: ArrayLike | None = None, *, block: Literal[False], **view: Any) -> Window: ...
def show(what: Showable = None, size: ArrayLike | None = None, *, block: bool = True, **view: Any) -> Window | None:
    """Open the window on a path, scene, triangle array or tree, and return when it closes.

    Without `block`, return as soon as it is open, with a handle that changes and reads what it shows.
    """
    window_size = None if size is None else checked_size(size)
    source = DEMO if what is None else _source(what)
    with ExitStack() as resources:
        settings = _opening_settings(what, resources.enter_context(_trees_as_files(view)))
        if not block:
            return Window(Request("open", source, settings, window_size), _update_request, resources.pop_all())

        from viewer.ui.window import run_window

        headless.claim_driver()
        run_window(source, settings, window_size)
        return None


def check_rays(what: Triangles, rays: str | PathLike[str] | Mapping[str, ArrayLike]) -> "RayCheck":
    """Compare another tracer's hits with the truth. `rays` is a file, or its arrays by name.

    `what` is the tracer's tree. Given only triangles, Sapwood builds a BVH to stand for it.
    """
    from viewer.formats.ray_files import open_rays
    from viewer.trees.captured import check
    from viewer.trees.captured.rays import CapturedRays

    captured = open_rays(Path(rays)) if isinstance(rays, str | PathLike) else CapturedRays.of(rays)
    if isinstance(what, str | PathLike):
        what = load(what)
    if isinstance(what, Scene) and what.own_tree and _is_tree(what):
        what = what.own_tree()
    return check.check_rays(captured, what if isinstance(what, Tree) else build("bvh", what))


def optimize_vertex_cache(faces: ArrayLike) -> Array:
    """The same (n, 3) faces in an order that a vertex cache does better on, or no worse."""
    from viewer.mesh.optimize import reorder

    return reorder(faces)


def _source(what: Triangles) -> Path | Scene:
    """A file is left for the window to load, in the background."""
    return Path(what) if isinstance(what, str | PathLike) else _scene(what)


def _update_request(what: Showable, view: dict[str, Any], resources: ExitStack) -> Request:
    """The caller may have changed its folder since the window opened, so files are named by their whole paths."""
    settings = resources.enter_context(_trees_as_files(view))
    source = None if what is None else _source(what)
    if isinstance(source, Path):
        source = source.absolute()
    for name, value in settings.items():
        if isinstance(value, str | PathLike) and names_file(name, fspath(value)):
            settings = settings | {name: Path(value).absolute()}
    return Request("update", source, settings, defaults=_opening_settings(what, view={}))


def _scene(what: Showable, level: str | None = None) -> Scene:
    if what is None or isinstance(what, str | PathLike):
        return load(what, level)
    if isinstance(what, Scene):
        return what
    if isinstance(what, Tree):
        return tree_files.scene_of(what)
    return Scene.from_triangles(as_triangles(what))


def _triangles(what: Triangles) -> Array:
    if isinstance(what, Tree):
        return what.triangles
    if isinstance(what, str | PathLike | Scene):
        return _scene(what).triangles()
    return as_triangles(what)


@contextmanager
def _trees_as_files(view: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """View settings are plain data, so a tree that is given as one is kept in a file for as long as it is shown."""
    trees = {name: value for name, value in view.items() if isinstance(value, Tree)}
    if not trees:
        yield view
        return
    if misplaced := trees.keys() - _TREE_SETTINGS:
        raise SettingError(f"{min(misplaced)} cannot be a Tree; give it as the first argument, or as versus")
    with TemporaryDirectory(prefix="sapwood-", ignore_cleanup_errors=True) as folder:
        paths = {name: Path(folder, f"{name}.npz") for name in trees}
        for name, tree in trees.items():
            tree.save(paths[name])
        yield view | paths


def _opening_settings(what: Showable, view: dict[str, Any]) -> dict[str, Any]:
    """A tree that is handed over is there to be seen, unless another is asked for by its kind."""
    if not _is_tree(what):
        return view
    overlay = all(view.get(name) is None for name in ("heatmap", "ray")) and not names_file(
        "rays", str(view.get("rays"))
    )
    return {"tree": OWN_TREE, "overlay": overlay} | view


def _is_tree(what: Showable) -> bool:
    """Whether it is a tree, a tree's file, or a scene that was read from one."""
    if isinstance(what, Scene):
        return what.path is not None and holds_tree(what.path)
    if isinstance(what, str | PathLike):
        return holds_tree(Path(what))
    return isinstance(what, Tree)

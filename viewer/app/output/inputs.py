"""Which files a view is made from, so that no output takes the place of one."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from viewer.base.errors import SapwoodError
from viewer.formats import tinybvh
from viewer.formats.registry import TINYBVH_TREE, format_of
from viewer.scene.model import Scene
from viewer.settings.view_state import ViewState, names_file


def input_files(scene: Scene, state: ViewState) -> list[Path]:
    return [*scene_files(scene), *setting_files(state.changes().items())]


def scene_files(scene: Scene) -> list[Path]:
    """The model, with its buffers and textures."""
    return [*_with_its_mesh(scene.path), *scene.linked_files] if scene.path else []


def setting_files(settings: Iterable[tuple[str, object]]) -> list[Path]:
    """The panoramas, fonts and trees that some settings name."""
    named = [Path(str(value)) for name, value in settings if names_file(name, value)]
    return [file for path in named for file in _with_its_mesh(path)]


def _with_its_mesh(path: Path) -> Iterator[Path]:
    """A tinybvh tree takes its triangles from a file beside it."""
    yield path
    if format_of(path) is TINYBVH_TREE:
        with suppress(SapwoodError, IndexError):  # there is no such file, or the tree's is cut short
            yield tinybvh.mesh_beside(path)

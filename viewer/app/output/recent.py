"""What `viewer.render` keeps from one call to the next, so that a loop over one scene prepares it only once."""

import hashlib
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import cache
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from viewer.app.document import Document
from viewer.app.geometry import Geometry
from viewer.app.output.inputs import setting_files
from viewer.jobs.scheduler import Jobs
from viewer.scene.model import Scene
from viewer.settings.view_state import ViewState
from viewer.views.cameras import CAMERA_SETTINGS


class _Kept(NamedTuple):
    document: Document
    document_key: Hashable
    geometry_key: Hashable


@cache
def _kept_by_scene() -> WeakKeyDictionary[Scene, _Kept]:
    """It holds only the scene that was drawn last, and only for as long as the caller holds that scene."""
    return WeakKeyDictionary()


@contextmanager
def recent_document(scene: Scene, state: ViewState) -> Iterator[Document]:
    """A document that draws this state exactly as a new one would.

    Some views remember earlier settings, so the last call's document is used again only if no more than the camera has
    changed. Otherwise the new document takes over its pose and buffers, which are most of the work.
    """
    kept_by_scene = _kept_by_scene()
    # A document that is in use is out of the table, so no other thread gets it, and one that fails is not put back.
    kept = kept_by_scene.pop(scene, None)
    kept_by_scene.clear()

    document_key = _document_key(state)
    geometry_key = Geometry.buffer_settings(state)
    if kept and kept.document_key == document_key:
        document = kept.document
    elif kept and kept.geometry_key == geometry_key:
        document = Document(kept.document.scene, Jobs(wait=True), kept.document.geometry)
    else:
        document = Document(_stand_in(scene, state), Jobs(wait=True))
    del kept  # What is not used again is freed before the drawing starts.
    yield document
    kept_by_scene[scene] = _Kept(document, document_key, geometry_key)


def _stand_in(scene: Scene, state: ViewState) -> Scene:
    """A scene that shares all of another's data. A document of the caller's own scene would keep that alive."""
    scene.draw_list(state.scene, state.variant)  # It is made now, so that the two share it too.
    return copy(scene)


def _document_key(state: ViewState) -> Hashable:
    """All the settings but the camera's, and the contents of the files that they name."""
    settings = state.changes()
    # A lazy BSP grows with each view that it has seen.
    if state.ordering.bsp_variant != "lazy":
        settings = {name: value for name, value in settings.items() if name not in CAMERA_SETTINGS}
    return tuple(settings.items()), tuple(_digest(path) for path in setting_files(settings.items()))


def _digest(path: Path) -> Hashable:
    """For what is not a readable file, a value that equals no other. The view that reads it reports the fault."""
    try:
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        pass
    return object()

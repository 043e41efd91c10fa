"""Undo and redo for the camera."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from viewer.app.session import Session
from viewer.base.errors import SettingError
from viewer.scene.camera import Camera
from viewer.views.cameras import CAMERA_SETTINGS

VIEWS_KEPT = 200


class _Viewpoint(NamedTuple):
    settings: dict[str, Any]
    camera: Camera  # what those settings gave


class CameraHistory:
    """It watches the camera's settings, so whatever moves the camera can be undone without knowing of it."""

    def __init__(self) -> None:
        self._earlier: deque[_Viewpoint] = deque(maxlen=VIEWS_KEPT)
        self._later: deque[_Viewpoint] = deque(maxlen=VIEWS_KEPT)
        self._current: _Viewpoint | None = None
        self._file: object = None
        self._recorded_gesture: str | None = None

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier)

    def watch(self, session: Session, gesture: str | None) -> None:
        """Call once a frame. All the moves that are made during one gesture, such as a drag, are one step."""
        file = session.document.scene.path, session.state.map
        if file != self._file:
            self._file = file
            self._current = None
            self._earlier.clear()
            self._later.clear()
        if gesture != self._recorded_gesture:
            self._recorded_gesture = None

        settings = {name: session.state.get(name) for name in CAMERA_SETTINGS}
        before = self._current
        if before and before.settings == settings:
            return
        try:
            self._current = _Viewpoint(settings, session.camera)
        except SettingError:
            return  # the session reports a view that the scene does not allow, and gives it up
        if before and self._recorded_gesture is None and not _look_alike(before.camera, self._current.camera):
            self._earlier.append(before)
            self._later.clear()
            self._recorded_gesture = gesture

    def undo(self, session: Session) -> None:
        self._go(session, self._earlier, self._later)

    def redo(self, session: Session) -> None:
        self._go(session, self._later, self._earlier)

    def _go(self, session: Session, source: deque[_Viewpoint], destination: deque[_Viewpoint]) -> None:
        if source and self._current:
            destination.append(self._current)
            self._current = source.pop()
            self._recorded_gesture = None
            session.edit(**self._current.settings)


def _look_alike(first: Camera, second: Camera) -> bool:
    """Playing an animation, for one, pins the camera where it is. That changes its settings, but is no move."""
    same_place = np.array_equal(first.eye, second.eye) and np.array_equal(first.target, second.target)
    return same_place and (first.fov, first.orthographic) == (second.fov, second.orthographic)

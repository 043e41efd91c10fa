"""What keys, menus and buttons do to a session."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from viewer.app.session import Session
from viewer.settings.view_state import DEFAULTS, PER_FILE
from viewer.ui import tree_actions
from viewer.views.cameras import with_file_camera

WALKING_FOV = 60.0
EYE_HEIGHT_IN_METRES = 1.6


def cycle(session: Session, setting: str, values: Sequence[Any]) -> None:
    """Give a setting the next of some values, or the first if it has none of them."""
    current = session.state.get(setting)
    following = values.index(current) + 1 if current in values else 0
    session.edit(**{setting: values[following % len(values)]})


def toggle(session: Session, setting: str) -> None:
    session.edit(**{setting: not session.state.get(setting)})


def uses_bsp(session: Session) -> bool:
    return session.state.ordering.transparency in ("auto", "bsp")


def toggle_bsp(session: Session) -> None:
    session.edit(transparency="object" if uses_bsp(session) else "auto")


def frame_selection(session: Session) -> None:
    """The selection, or without one everything."""
    if tree_actions.frame_node(session):
        return
    parts = session.document.selected_parts(session.state)
    pose = session.view.frame.pose
    points = pose.outline if parts is None or not len(parts) else pose.landmarks(parts)
    session.look_from(session.camera.framing(points, session.view.ray_generator.aspect))


def select_nothing(session: Session) -> None:
    session.edit(selection=None, texture=None, measure=(), **tree_actions.NO_TREE_SELECTION)


def use_camera(session: Session, number: int | None) -> None:
    session.state = with_file_camera(session.state, number)


def next_camera(session: Session) -> None:
    following = 0 if session.state.camera is None else session.state.camera + 1
    use_camera(session, following if following < len(session.document.scene.cameras) else None)


def toggle_orthographic(session: Session) -> None:
    camera = session.camera
    session.look_from(replace(camera, orthographic=not camera.orthographic))


def shows_minimap(session: Session) -> bool:
    return session.state.trees.inset in ("map", "both")


def toggle_minimap(session: Session) -> None:
    session.edit(inset=None if shows_minimap(session) else "map")


def toggle_playing(session: Session) -> None:
    scene = session.document.scene
    playback = session.playback
    playback.playing = bool(scene.clips) and not playback.playing
    if playback.playing and (session.state.time or 0) >= scene.clip(session.state.clip).duration:
        session.set_time(0.0)


def choose_map(session: Session, name: str | None) -> None:
    session.reopen(**{setting: DEFAULTS[setting] for setting in PER_FILE} | {"map": name})


def choose_clip(session: Session, clip: str | int) -> None:
    session.set_time(0.0)
    session.edit(clip=clip)


def toggle_wipe(session: Session) -> None:
    comparison_order = "object" if uses_bsp(session) else "auto"
    session.edit(compare=None if session.state.ordering.compare else comparison_order, difference=False, layers=False)


def toggle_errors(session: Session) -> None:
    session.edit(difference=not session.state.ordering.difference, layers=False)


def toggle_layers(session: Session) -> None:
    session.edit(layers=not session.state.ordering.layers, difference=False, compare=None)


def toggle_painting(session: Session) -> None:
    """Start or pause the painter."""
    done = session.state.ordering.painter
    session.painting.playing = not session.painting.playing
    session.edit(painter=0.0 if done is None or done >= 1 else done, heatmap=None)


def toggle_frozen(session: Session) -> None:
    """On freezing, step back and aside to where the frustum can be seen. On thawing, go back to the frozen eye."""
    state = session.state
    camera = session.camera
    if state.frozen_eye:
        session.edit(eye=state.frozen_eye, target=state.frozen_target, frozen_eye=None, frozen_target=None)
        session.edit(order_colors=False)
        return
    everything = np.vstack([session.view.frame.pose.outline, camera.eye])
    session.look_from(camera.orbited(1.0, -0.3).framing(everything, session.view.frame.aspect))
    session.edit(frozen_eye=camera.eye, frozen_target=camera.target, heatmap=None, walk=None)
    session.edit(order_colors=not state.pvs)


def toggle_walking(session: Session) -> None:
    """A scene about as tall as a building is taken to be in metres."""
    if session.state.walk:
        session.edit(walk=None)
        return
    low, high = session.view.frame.pose.box
    tall = float(high[1] - low[1]) or float((high - low).max()) / 10 or 1.0
    session.look_from(replace(session.camera, orthographic=False, fov=max(session.camera.fov, WALKING_FOV)))
    session.edit(walk=EYE_HEIGHT_IN_METRES if 2 < tall < 500 else tall / 3)
    session.notify("Walk with W A S D and drag to look. Double-click a floor to stand on it.")

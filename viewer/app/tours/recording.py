"""Turns movement that was made in the window into the keys of a step: a sweep, or something that is playing."""

from typing import Any, NamedTuple

import numpy as np

from viewer.app.session import PAINTING_SECONDS, Session
from viewer.app.tours.interpolate import between, smoothstep
from viewer.app.tours.tour import SWEEP_END, StepOptions
from viewer.app.view_to_flags import written
from viewer.scene.camera import Camera
from viewer.settings.view_state import DEFAULTS, SETTINGS, ViewState
from viewer.views.cameras import CAMERA_SETTINGS, with_camera

#: A sweep goes in straight lines, so the camera's swing is written as this many points along it.
CAMERA_POINTS = 25
#: These belong to the step as a whole. It takes them from the view at the end of the sweep.
NEVER_SWEPT = ("title", "caption", "present")
#: The numbers that these settings stand for when they are unset, so that a sweep can move smoothly from or to there.
UNSET_AS_NUMBER = {"time": 0.0, "painter": 1.0}


class Waypoint(NamedTuple):
    """One end of a sweep."""

    state: ViewState
    camera: Camera


def first_view(start: Waypoint, end: Waypoint) -> ViewState:
    """The view that a step has before its sweeps begin."""
    state = with_camera(start.state, start.camera)
    return state.edit(**{name: end.state.get(name) for name in NEVER_SWEPT})


def sweeps_between(start: Waypoint, end: Waypoint) -> dict[str, list[Any]]:
    """A sweep for each setting that differs, with its values as a tour's file holds them."""
    ends = [written(start.state), written(end.state)]
    sweeps = _camera_sweeps(start.camera, end.camera)
    for name in SETTINGS:
        if name in CAMERA_SETTINGS or name in NEVER_SWEPT or start.state.get(name) == end.state.get(name):
            continue
        values = [settings.get(name, DEFAULTS[name]) for settings in ends]
        sweeps[name] = [UNSET_AS_NUMBER.get(name, False) if value is None else value for value in values]
    return sweeps


def playing_keys(session: Session) -> dict[str, Any]:
    """The keys that make a step play what is playing now: the file's animation, and the painter."""
    keys: dict[str, Any] = {}
    sweeps = {}
    seconds = 0.0  # that the sweeps need
    playback = session.playback
    if playback.playing and playback.loop:
        keys["play"] = round(playback.speed, 3)
    elif playback.playing:
        duration = float(session.document.scene.clip(session.state.clip).duration)
        sweeps["time"] = [0.0, duration]
        seconds = duration / playback.speed
    if session.painting.playing:
        sweeps["painter"] = [0.0, 1.0]
        seconds = seconds or PAINTING_SECONDS / session.painting.speed
    if sweeps:
        ease = min(StepOptions().ease, seconds)  # or it could be cut to half the step, which would slow the sweep
        keys["ease"] = round(ease, 3)
        keys["seconds"] = round(min(max((ease + seconds) / SWEEP_END, 0.001), 600.0), 3)
        keys["sweep"] = sweeps
    return keys


def _camera_sweeps(start: Camera, end: Camera) -> dict[str, list[Any]]:
    """The camera goes as it does between two steps: round its target, and not through the model."""
    ends = [written(with_camera(ViewState(), camera)) for camera in (start, end)]
    if ends[0] == ends[1]:
        return {}
    shares = [smoothstep(share) for share in np.linspace(0, 1, CAMERA_POINTS)[1:-1].tolist()]
    on_the_way = [written(with_camera(ViewState(), between(start, end, share))) for share in shares]
    path = [ends[0], *on_the_way, ends[1]]
    sweeps = {}
    for name, otherwise in (("eye", None), ("target", None), ("up", (0.0, 1.0, 0.0)), ("fov", None)):
        values = [settings.get(name, otherwise) for settings in path]
        if values[0] != values[-1]:
            sweeps[name] = values
    if start.orthographic != end.orthographic:
        sweeps["orthographic"] = [start.orthographic, end.orthographic]
    return sweeps

"""The built-in tours: how long they take to prepare, whether a step stalls, and how fast they render."""

import statistics
import time

import numpy as np
from run import SIZE, heading, row

from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.app.preferences import Preferences
from viewer.app.session import Session
from viewer.app.tours.player import Player
from viewer.app.tours.script import Script
from viewer.app.tours.tour import BUILT_IN, built_in
from viewer.app.tours.video import Film
from viewer.jobs.scheduler import Jobs
from viewer.scene.model import Scene
from viewer.settings.view_state import ViewState


def on_stage(name):
    """Seconds to prepare, and for each step the seconds from the click to its first frame."""
    with headless_renderer() as renderer:
        empty = Document(Scene.from_triangles(np.empty((0, 3, 3))), Jobs())
        player = Player(session := Session(renderer, empty, ViewState(), Preferences(), lambda: None))

        def frame(seconds):
            started = time.perf_counter()
            player.update(seconds)
            session.update(SIZE, 1.0, seconds)
            session.ui_jobs.dispatch()
            return time.perf_counter() - started

        started, clicks = time.perf_counter(), []
        player.open(built_in(name), first=True)
        while player.preparing:
            frame(0)
            time.sleep(0.01)
        prepared = time.perf_counter() - started
        for number, step in enumerate(player.steps):
            player.go(number)
            clicks.append(frame(1 / 60))
            frame(step.seconds - 1)
            session.document.jobs.join()
        session.close()
    return prepared, clicks


def tours(_):
    heading("Tour", "Steps", "Prepared in, s", "Click to first frame, ms: median", "Worst", "Film, frames a second")
    for name in BUILT_IN:
        prepared, clicks = on_stage(name)
        film, started = Film(Script(built_in(name)).tour, SIZE, 2, {}), time.perf_counter()
        rate = sum(1 for _ in film) / (time.perf_counter() - started)
        waits = (round(1000 * each(clicks)) for each in (statistics.median, max))
        row(name, len(clicks), f"{prepared:.1f}", *waits, f"{rate:.0f}")

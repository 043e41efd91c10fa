"""The built-in tours: how long they take to prepare, whether a step stalls, and how fast they render."""

import statistics
import time

from measure import heading, row, stopwatch
from sessions import new_session

from viewer.app.output.headless import headless_renderer
from viewer.app.tours.player import Player
from viewer.app.tours.script import Script
from viewer.app.tours.tour import BUILT_IN, built_in
from viewer.app.tours.video import Film


def tours(options):
    heading("Tour", "Steps", "Prepared in, s", "Click to first frame, ms: median", "Worst", "Film, frames a second")
    for name in filter(options.wants, BUILT_IN):
        prepared, clicks = _present(name, options.size)
        waits = f"{1000 * statistics.median(clicks):.0f}", f"{1000 * max(clicks):.0f}"
        row(name, len(clicks), f"{prepared:.1f}", *waits, f"{_film_rate(name, options):.0f}")


def _present(name, size):
    """The seconds to prepare a tour, and for each step the seconds from the click to its first frame."""
    with headless_renderer() as renderer:
        session = new_session(renderer)
        player = Player(session)

        def draw_frame(elapsed):
            player.update(elapsed)
            session.update(size, 1.0, elapsed)
            session.ui_jobs.dispatch()

        started = time.perf_counter()
        player.open(built_in(name), first=True)
        while player.preparing:
            draw_frame(0)
            time.sleep(0.01)
        prepared = time.perf_counter() - started

        clicks = []
        for number, step in enumerate(player.steps):
            player.go(number)
            with stopwatch(clicks):
                draw_frame(1 / 60)
            draw_frame(step.seconds - 1)
            session.document.jobs.join()
        session.close()
    return prepared, clicks


def _film_rate(name, options):
    """Frames rendered in a second. A quick run renders only one picture for each step."""
    fps = None if options.quick else 2
    film = Film(Script(built_in(name)).tour, options.size, fps, {})
    started = time.perf_counter()
    frames = sum(1 for _ in film)
    return frames / (time.perf_counter() - started)

"""Opens a file as the window does, orbits it, and prints the times as JSON.

Usage: opening_probe.py FILE WIDTH HEIGHT
"""

import json
import resource
import statistics
import sys
import time
from pathlib import Path

from measure import stopwatch
from sessions import new_session

import viewer
from viewer.app.output.headless import ORBIT_STEP, headless_renderer

ORBIT_FRAMES = 8


def open_and_orbit(path, size):
    report = {}
    waits = []
    with headless_renderer() as renderer:
        session = new_session(renderer)

        def draw_frame():
            with stopwatch(waits):
                session.update(size, 1.0, 0.0)
            time.sleep(0.005)

        started = time.perf_counter()
        session.open(path, first=True)
        while session.opening:
            draw_frame()
        report["first_frame_s"] = time.perf_counter() - started

        while session.in_progress or session.outdated:
            draw_frame()
        report["ready_s"] = time.perf_counter() - started

        for _ in range(ORBIT_FRAMES):
            session.look_from(session.camera.orbited(ORBIT_STEP, 0))
            draw_frame()
        report["orbiting_s"] = statistics.median(waits[-ORBIT_FRAMES:])

        time.sleep(1)  # long enough for the view to count as resting
        draw_frame()
        report["at_rest_s"] = waits[-1]

    report["longest_wait_s"] = max(waits)
    report["peak_rss_mb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    report["bvh_s"] = viewer.build("bvh", session.document.scene).build_seconds
    return report


if __name__ == "__main__":
    path, width, height = sys.argv[1:]
    print(json.dumps(open_and_orbit(Path(path), (int(width), int(height)))))

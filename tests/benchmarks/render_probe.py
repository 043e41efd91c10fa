"""Times `viewer.render` in a loop, on the orbit of `sapwood bench`, and then with a new node hidden in each picture.

Usage: render_probe.py FILE WIDTH HEIGHT FRAMES SAMPLES
"""

import json
import statistics
import sys

from measure import stopwatch

import viewer
from viewer.app.output.headless import ORBIT_STEP
from viewer.settings.view_state import ViewState
from viewer.views.cameras import resolve_camera

HIDDEN_NODES = 5


def probe(path, size, frames, samples):
    scene = viewer.load(path)
    camera = resolve_camera(scene, scene.pose(), ViewState(), size[0] / size[1])
    viewer.render(scene, size, samples=samples)
    times = []
    for _ in range(frames):
        camera = camera.orbited(ORBIT_STEP, 0)
        with stopwatch(times):
            viewer.render(scene, size, samples=samples, eye=camera.eye, target=camera.target, fov=camera.fov)

    hiding_times = []
    for node in scene.draw_list().part_node[-HIDDEN_NODES:].tolist():
        with stopwatch(hiding_times):
            viewer.render(scene, size, samples=samples, eye=camera.eye, target=camera.target, hide=(node,))
    return {"frame_ms": 1000 * statistics.median(times), "hiding_ms": 1000 * statistics.median(hiding_times)}


if __name__ == "__main__":
    path, *numbers = sys.argv[1:]
    width, height, frames, samples = map(int, numbers)
    print(json.dumps(probe(path, (width, height), frames, samples)))

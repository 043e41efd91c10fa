"""Times the frames of a playing animation, and prints JSON.

Usage: playing_probe.py FILE WIDTH HEIGHT FRAMES SAMPLES TRANSPARENCY
"""

import json
import statistics
import sys

from measure import stopwatch

import viewer
from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState

WARM_UP_FRAMES = 1


def frame_seconds(path, size, frames, state):
    """The median time to pose the scene and draw it to the end. As in the window, no frame waits for a tree."""
    document = Document(viewer.load(path), Jobs())
    times = []
    with headless_renderer() as renderer:
        for frame in range(WARM_UP_FRAMES + frames):
            with stopwatch(times):
                renderer.draw(document.view(state.edit(time=(frame + 1) / 30), size).frame)
                renderer.device.context.finish()
    document.jobs.cancel_all()
    return statistics.median(times[WARM_UP_FRAMES:])


if __name__ == "__main__":
    path, width, height, frames, samples, transparency = sys.argv[1:]
    state = ViewState().edit(samples=int(samples), transparency=transparency)
    seconds = frame_seconds(path, (int(width), int(height)), int(frames), state)
    print(json.dumps({"frame_ms": 1000 * seconds}))

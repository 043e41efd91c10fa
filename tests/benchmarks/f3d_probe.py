"""Times F3D on one file, without a display, and prints JSON with the keys of `sapwood bench` and F3D's view.

Usage: f3d_probe.py FILE WIDTH HEIGHT FRAMES BLENDING ANTI_ALIASING

BLENDING is `none`, or `ddp` for dual depth peeling. ANTI_ALIASING is `none`, `fxaa` or `ssaa`.
"""

import ctypes
import json
import os
import resource
import statistics
import sys
import time

import f3d

ORBIT_DEGREES = 3


def seconds_since_start():
    """The age of this process. Importing Sapwood's function for it would add to F3D's time and memory."""
    with open("/proc/self/stat") as stat:  # noqa: PTH123
        after_name = stat.read().rpartition(")")[2].split()
    start_ticks = int(after_name[19])  # `starttime` in proc(5)
    return time.clock_gettime(time.CLOCK_BOOTTIME) - start_ticks / os.sysconf("SC_CLK_TCK")


def load_gl_finish():
    """F3D's `render` returns before the driver is done, so each frame has to be waited for."""
    egl = ctypes.CDLL("libEGL.so.1")
    egl.eglGetProcAddress.restype = ctypes.c_void_p
    return ctypes.CFUNCTYPE(None)(egl.eglGetProcAddress(b"glFinish"))


def probe(path, size, frames, blending, anti_aliasing):
    f3d.Log.set_verbose_level(f3d.Log.WARN, True)  # this keeps the progress bar out of the JSON
    f3d.Engine.autoload_plugins()
    engine = f3d.Engine.create_egl()
    engine.options["render.effect.blending.mode"] = blending
    engine.options["render.effect.antialiasing.mode"] = anti_aliasing
    window = engine.window
    window.size = size
    engine.scene.add(path)
    gl_finish = load_gl_finish()
    window.render()
    gl_finish()
    first_frame = seconds_since_start()

    camera = window.camera
    view = {"eye": list(camera.position), "target": list(camera.focal_point), "fov": camera.view_angle}
    times = []
    for _ in range(frames):
        started = time.perf_counter()
        camera.azimuth(ORBIT_DEGREES)
        window.render()
        gl_finish()
        times.append(time.perf_counter() - started)
    return view | {
        "first_frame_s": first_frame,
        "frame_ms": 1000 * statistics.median(times),
        "peak_rss_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


if __name__ == "__main__":
    path, width, height, frames, blending, anti_aliasing = sys.argv[1:]
    print(json.dumps(probe(path, (int(width), int(height)), int(frames), blending, anti_aliasing)))

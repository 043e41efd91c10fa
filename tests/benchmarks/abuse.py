"""Ten minutes of seeded random input in the real window. It must stay up, and say nothing."""

import random
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import platformdirs
import psutil
import trimesh
from abuse_gestures import Gestures
from measure import heading, row
from scenes import blend20k, mesh1m, nodes10k
from support import builders, screen
from window import virtual_display

import viewer
from viewer.formats.registry import DEMO

SECONDS = 600
#: The window is taken to hang if it needs longer than this to catch up with its input and close.
CLOSING_SECONDS = 120
#: What the window may say as it closes.
EXPECTED_COMPLAINT = "the tour was not saved"


def abuse(options):
    with tempfile.TemporaryDirectory() as top:
        # Random clicks in a file dialog save files and go up folders, so the inputs are copies, kept deep down.
        home = Path(top, *"abcdef")
        files = _write_inputs(home, options)
        gestures = Gestures(random.Random(options.seed), files)
        with chdir(home), virtual_display(**_environment(home)) as display:
            shown = screen.Window(display)
            try:
                time.sleep(3)
                done, peak_bytes = _perform(shown, gestures, seconds=5 if options.quick else SECONDS)
            finally:
                alive = shown.process.poll() is None
                errors = _close(shown.process)

    # Ctrl+C leaves an empty line.
    complaints = [line for line in errors.splitlines() if line and EXPECTED_COMPLAINT not in line]
    passed = alive and not complaints
    heading("Seed", "Gestures", "Peak memory, MB", "Outcome")
    row(options.seed, len(done), peak_bytes >> 20, "no crash, hang or complaint" if passed else "FAILED")
    if not passed:
        print(f"\nThe window ended with status {shown.process.returncode}. Its complaints and last gestures:")
        print(*complaints, *done[-8:], sep="\n")


def _environment(home):
    """All of the user's folders are moved, except for the cache of kernels."""
    folders = ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_DOCUMENTS_DIR", "XDG_PICTURES_DIR")
    others = {"XDG_CACHE_HOME": str(platformdirs.user_cache_path()), "PYTHONFAULTHANDLER": "1"}
    return dict.fromkeys(folders, str(home)) | others


def _write_inputs(home, options):
    """Fill a folder with files of every sort that the window opens, and list them. `rays.npz` suits any scene."""
    shutil.copytree(DEMO.parent / "tours", home)  # with a Doom level, a Quake level and the tours themselves
    shutil.copy(DEMO, home)
    for _, path in options.generated(nodes10k, mesh1m, blend20k):
        shutil.copy(path, home)
    for number, (_, path) in enumerate(options.files):
        if path.suffix == ".gltf":  # its buffers and textures stand beside it
            shutil.copytree(path.parent, home, dirs_exist_ok=True)
        shutil.copy(path, home / f"given-{number}{path.suffix}")

    ball = trimesh.creation.icosphere(3)
    for suffix in ("obj", "ply", "stl"):
        ball.export(home / f"ball.{suffix}")
    viewer.build("kd", ball.triangles).save(home / "saved-tree.npz")
    broken = builders.plain_arrays(np.array(ball.triangles))
    broken["bounds"][5] *= 0.5
    np.savez(home / "broken-tree.npz", **broken)

    origins = options.rng().normal(size=(32 * 32, 3))
    pixels = np.indices((32, 32)).reshape(2, -1).T
    np.savez(home / "rays.npz", origins=3 * origins, directions=-origins, triangle=pixels[:, 0] - 1, pixel=pixels)
    return sorted(path for path in home.iterdir() if path.is_file() and path.name.isascii())


def _perform(shown, gestures, seconds):
    """The gestures that were made before the time ran out or the window died, and the most memory that it held."""
    done = []
    peak_bytes = 0
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and shown.process.poll() is None:
        peak_bytes = max(peak_bytes, psutil.Process(shown.process.pid).memory_info().rss)
        done.append(gestures.any())
        try:
            for command in done[-1]:
                shown.do(*command)
        except subprocess.CalledProcessError:
            break  # xdotool has found no window
        time.sleep(0.04)
    return done, peak_bytes


def _close(process):
    """Returns what it wrote to its standard error. One that hangs is made to write where its threads are."""
    process.send_signal(signal.SIGINT)
    try:
        return process.communicate(timeout=CLOSING_SECONDS)[1]
    except subprocess.TimeoutExpired:
        process.send_signal(signal.SIGABRT)
        return "It did not close.\n" + process.communicate()[1]

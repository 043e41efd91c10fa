"""Ten minutes of seeded random clicks, keys, resizes and files in the real window. It must stay up, and say nothing."""

import random
import signal
import tempfile
import time
from contextlib import chdir

import psutil
from measure import heading, row
from scenes import blend20k, mesh1m, nodes10k
from support import screen
from window import virtual_display

#: xdotool's names. A key that is listed several times is pressed more often.
KEYS = [
    *"bvmrzkootthgfcpxinjluywasd",
    *"1222344",
    *("space", "Escape", "Home", "Prior", "Next", "F1", "F6", "Up", "Down", "Down", "Left", "Right"),
    *("bracketleft", "bracketright", "comma", "period", "semicolon", "slash", "backslash", "equal", "equal", "minus"),
    *("ctrl+b", "ctrl+z", "ctrl+y"),
]


def abuse(options):
    files = [path for _, path in options.scenes(nodes10k, mesh1m, blend20k) if str(path).isascii()]
    gestures = Gestures(random.Random(options.seed), files)
    with (
        tempfile.TemporaryDirectory() as home,
        chdir(home),
        virtual_display(XDG_CONFIG_HOME=home, XDG_DATA_HOME=home, XDG_DOCUMENTS_DIR=home) as display,
    ):
        shown = screen.Window(display)
        time.sleep(3)
        done, peak_bytes = _perform(shown, gestures, seconds=5 if options.quick else 600)
        alive = shown.process.poll() is None
        shown.process.send_signal(signal.SIGINT)
        _, errors = shown.process.communicate(timeout=30)

    # Ctrl+C leaves an empty line.
    complaints = [line for line in errors.splitlines() if line and "the tour was not saved" not in line]
    passed = alive and not complaints
    heading("Seed", "Gestures", "Peak memory, MB", "Outcome")
    row(options.seed, len(done), peak_bytes >> 20, "no crash, hang or complaint" if passed else "FAILED")
    if not passed:
        print(f"\nThe window ended with status {shown.process.returncode}. Its complaints and last gestures:")
        print(*complaints, *done[-8:], sep="\n")


def _perform(shown, gestures, seconds):
    """The gestures that were made before the time ran out or the window died, and the most memory that it held."""
    done = []
    peak_bytes = 0
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and shown.process.poll() is None:
        peak_bytes = max(peak_bytes, psutil.Process(shown.process.pid).memory_info().rss)
        done.append(gestures.any())
        for command in done[-1]:
            shown.do(*command)
        time.sleep(0.04)
    return done, peak_bytes


class Gestures:
    """Each gesture is a list of xdotool commands."""

    def __init__(self, rng, files):
        self.rng = rng
        self.files = files

    def any(self):
        percent = {self.key: 36, self.click_panel: 33, self.click: 17, self.drag: 11, self.open: 2, self.resize: 1}
        (gesture,) = self.rng.choices(list(percent), list(percent.values()))
        return gesture()

    def key(self):
        return [("key", self.rng.choice(KEYS))]

    def click(self):
        button = self.rng.choice([1, 1, 1, 3, 4, 5])  # 4 and 5 turn the wheel
        return [("mousemove", *self._anywhere(), "sleep", 0.03, "click", button)]

    def click_panel(self):
        width, height = screen.SIZE
        x = self.rng.choice([self.rng.randrange(240), self.rng.randrange(width - 310, width)])
        y = self.rng.randrange(25, height - 20)
        return [("mousemove", x, y, "sleep", 0.03, "click", "--repeat", self.rng.choice([1, 1, 2]), 1)]

    def drag(self):
        button = self.rng.choice([1, 3])
        press = ("mousemove", *self._anywhere(), "mousedown", button, "sleep", 0.05)
        release = ("mousemove", *self._anywhere(), "sleep", 0.05, "mouseup", button)
        return [press, release]

    def resize(self):
        tiny = self.rng.choice([1, 40, 500]), self.rng.choice([1, 30, 400])
        return [("search", "--name", "Sapwood", "windowsize", *tiny, "sleep", 0.3, "windowsize", *screen.SIZE)]

    def open(self):
        show_dialog = ("key", "Escape", "key", "ctrl+o", "sleep", 0.5)
        return [show_dialog, ("type", "--delay", 2, self.rng.choice(self.files)), ("key", "Return")]

    def _anywhere(self):
        """A place below the menu bar."""
        width, height = screen.SIZE
        return self.rng.randrange(width), self.rng.randrange(25, height)

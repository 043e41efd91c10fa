"""The real window on a virtual screen, driven by xdotool."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageGrab

SIZE = (1100, 700)
PATIENCE = 300  # seconds; the first run compiles, perhaps on a busy machine


def start_display():
    read, write = os.pipe()
    command = [
        "Xvfb",
        "-displayfd",
        str(write),
        "-screen",
        "0",
        "{}x{}x24".format(*SIZE),
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    server = subprocess.Popen(command, pass_fds=[write], stderr=subprocess.DEVNULL)
    os.close(write)
    with os.fdopen(read) as pipe:
        return server, f":{pipe.readline().strip()}"


class Window:
    def __init__(self, display, *arguments):
        self.display = display
        self._environment = {name: value for name, value in os.environ.items() if name != "WAYLAND_DISPLAY"}
        self._environment |= {"DISPLAY": display, "XDG_SESSION_TYPE": "x11"}
        self.do("mousemove", SIZE[0] // 2, 60)
        command = [sys.executable, "-m", "viewer", "--size", "{}x{}".format(*SIZE), *map(str, arguments)]
        self.process = subprocess.Popen(command, env=self._environment, stderr=subprocess.PIPE, text=True)

    def do(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self._environment, check=True)

    def drag(self, start, end, button=1):
        self.do("mousemove", *start, "mousedown", button, "mousemove", *end, "mouseup", button)

    def click(self, x, y):
        self.do("mousemove", x, y, "click", 1)

    def pixels(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.display).convert("RGB")).astype(int)

    def until(self, condition):
        """The first screenshot that meets a condition."""
        deadline = time.monotonic() + PATIENCE
        while not condition(seen := self.pixels()):
            assert self.process.poll() is None, self.process.stderr.read()
            if time.monotonic() > deadline:
                Image.fromarray(seen.astype(np.uint8)).save("last.png")
                raise AssertionError(f"the window never showed what was expected; see {Path.cwd()}/last.png")
            time.sleep(0.05)
        return seen

    def quit(self):
        self.do("key", "ctrl+q")
        _, complaints = self.process.communicate(timeout=PATIENCE)
        assert (self.process.returncode, complaints) == (0, "")


def where(pixels, color, tolerance=6):
    """The rows and columns of the pixels of a colour."""
    return np.nonzero(np.abs(pixels - color).max(axis=2) <= tolerance)


def amount(pixels, color, tolerance=6):
    return len(where(pixels, color, tolerance)[0])

"""Ten minutes of seeded random clicks, keys, resizes and files in the real window. It must stay up, and say nothing."""

import os
import random
import signal
import tempfile
import time
from contextlib import chdir

import psutil
from run import SHARED, heading, row
from support import screen
from window import environment

SECONDS, SEED = float(os.environ.get("ABUSE_SECONDS", 600)), int(os.environ.get("ABUSE_SEED", 1))
KEYS = [
    "b",
    "v",
    "m",
    "r",
    "z",
    "k",
    "o",
    "o",
    "t",
    "t",
    "h",
    "g",
    "f",
    "c",
    "p",
    "x",
    "i",
    "n",
    "j",
    "l",
    "u",
    "y",
    "space",
    "Escape",
    "Home",
    "bracketleft",
    "bracketright",
    "comma",
    "period",
    "semicolon",
    "slash",
    "backslash",
    "equal",
    "equal",
    "minus",
    "Up",
    "Down",
    "Down",
    "Left",
    "Right",
    "1",
    "2",
    "2",
    "2",
    "3",
    "4",
    "4",
    "F1",
    "F6",
    "Prior",
    "Next",
    "ctrl+b",
    "ctrl+z",
    "ctrl+y",
    "w",
    "a",
    "s",
    "d",
]


def abuse(stress):
    files = [path for path in (SHARED / "corpus").glob("*/*.gl[bt]*") if str(path).isascii()] + sorted(
        stress.glob("*.glb")
    )
    dice, (server, display) = random.Random(SEED), screen.start_display()
    try:
        with (
            tempfile.TemporaryDirectory() as home,
            chdir(home),
            environment(XDG_CONFIG_HOME=home, XDG_DATA_HOME=home, XDG_DOCUMENTS_DIR=home),
        ):
            shown, end, done, peak = screen.Window(display), time.monotonic() + SECONDS, [], 0
            time.sleep(3)
            while time.monotonic() < end and shown.process.poll() is None:
                peak = max(peak, psutil.Process(shown.process.pid).memory_info().rss)
                done.append(gesture(dice, sorted(files)))
                for words in done[-1]:
                    shown.do(*words)
                time.sleep(0.04)
            alive = shown.process.poll() is None
            shown.process.send_signal(signal.SIGINT)
            said = shown.process.communicate(timeout=30)[1].splitlines()
            complaints = "\n".join(line for line in said if "the tour was not saved" not in line)
    finally:
        server.terminate()
    heading("Seed", "Gestures", "Peak memory, MB", "Outcome")
    row(SEED, len(done), peak >> 20, "no crash, hang or complaint" if alive and not complaints else "FAILED")
    if complaints or not alive:
        print(complaints, *done[-8:], sep="\n")


def gesture(dice, files):
    """Some xdotool commands."""
    width, height = screen.SIZE
    anywhere, elsewhere = ((dice.randrange(width), dice.randrange(25, height)) for _ in range(2))
    on_a_panel = dice.choice([dice.randrange(width - 310, width), dice.randrange(240)]), dice.randrange(25, height - 20)
    button, tiny = dice.choice([1, 3]), (dice.choice([1, 40, 500]), dice.choice([1, 30, 400]))
    gestures = [
        (36, [("key", dice.choice(KEYS))]),
        (17, [("mousemove", *anywhere, "sleep", 0.03, "click", dice.choice([1, 1, 1, 3, 4, 5]))]),
        (33, [("mousemove", *on_a_panel, "sleep", 0.03, "click", "--repeat", dice.choice([1, 1, 2]), 1)]),
        (
            11,
            [
                (
                    "mousemove",
                    *anywhere,
                    "mousedown",
                    button,
                    "sleep",
                    0.05,
                    "mousemove",
                    *elsewhere,
                    "sleep",
                    0.05,
                    "mouseup",
                    button,
                )
            ],
        ),
        (1, [("search", "--name", "Sapwood", "windowsize", *tiny, "sleep", 0.3, "windowsize", width, height)]),
        (
            2,
            [
                ("key", "Escape", "key", "ctrl+o", "sleep", 0.5, "type", "--delay", 2, dice.choice(files)),
                ("key", "Return"),
            ],
        ),
    ]
    return dice.choices([words for _, words in gestures], [weight for weight, _ in gestures])[0]

"""Random things to do to the window. Its keys, commands and settings are taken from its own tables."""

import numpy as np
from support import screen
from support.user import user_of

from viewer.scene.model import Scene
from viewer.settings.view_state import DEFAULTS, form
from viewer.ui import commands, palette
from viewer.ui.navigation import FLY_KEYS
from viewer.ui.types import CTRL

#: xdotool's names for those of ImGui's keys that it spells in another way.
KEY_NAMES = {
    **{f"{way}_arrow": way.capitalize() for way in ("left", "right", "up", "down")},
    **{name: name.capitalize() for name in ("tab", "home", "end", "escape", "delete", "insert")},
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
    "named_key_begin": "Tab",  # ImGui's other name for it
    "page_up": "Prior",
    "page_down": "Next",
    "backspace": "BackSpace",
    "enter": "Return",
    "left_bracket": "bracketleft",
    "right_bracket": "bracketright",
    "grave_accent": "grave",
}
#: Keys that no menu lists, and those that are pressed more often so that the window does not stay in one mode.
MORE_KEYS = ["ctrl+z", "ctrl+y", "Return", "Escape", "Escape", *"1222344"]
#: The keys that put a tool in the hand: the sketch pad, the tape measure, the pen, and a talk's pointer.
TOOL_KEYS = ["ctrl+k", "ctrl+k", "ctrl+m", "F9", "F5"]
#: With no window manager, the speaker's notes would cover the window and take its input, so they are closed again.
NOTES_KEY = "F7"
#: The first menu holds Quit, so it is reached only through the palette. It ends at about this x.
FILE_MENU_WIDTH = 60

COUNTS = ["0", "1", "2", "3", "7", "40", "1000", "99999999"]
REALS = ["0", "0.01", "0.3", "0.5", "1", "2", "-1", "-3.5", "30", "1e9"]
TEXTS = ["A", "x^2 \\frac{a}{b}", "\\frac{", "%s %n {0} ##", "0,0,0: here", "node 1 -> node 2", "glsl", "all"]
#: Values for the settings whose form does not say enough.
VALUES = {
    "tree": form("tree").split("|"),
    "method": ["sah", "median", "morton", "sbvh", "reinsertion", "axis", "random", "octree"],
    "rays": ["rays.npz", "rays.npz", "rays.npz", "shadow", "occlusion", "ball.obj"],
    "versus": ["kd", "bvh:morton", "tlas", "file", "saved-tree.npz", "broken-tree.npz"],
    "saved_bsp": ["saved-tree.npz"],
    "sketch": ["example", "walls.glb"],
    "background": ["ffffff", "000000", "f7f8fa"],
}


class Gestures:
    """Each gesture is a list of xdotool commands."""

    def __init__(self, rng, files):
        self.rng = rng
        self.files = files
        with user_of(Scene.from_triangles(np.eye(3)[None])) as user:
            menus = commands.menus(user.context)
            menus["File"] = [command for command in menus["File"] if command.title != "Quit"]
            self.entries = list(palette.entries(user.session, menus))
        chords = [command.chord for menu in menus.values() for command in menu if command.chord]
        self.keys = [_key_name(chord) for chord in (*chords, *FLY_KEYS)] + MORE_KEYS

    def any(self):
        percent = {
            self.key: 30,
            self.click_panel: 22,
            self.click: 13,
            self.drag: 9,
            self.use_palette: 14,
            self.use_menu: 3,
            self.use_tool: 3,
            self.check_rays: 1,
            self.open: 4,
            self.resize: 1,
        }
        (gesture,) = self.rng.choices(list(percent), list(percent.values()))
        return gesture()

    def key(self):
        key = self.rng.choice(self.keys)
        return [("key", key, "sleep", 1, "key", key)] if key == NOTES_KEY else [("key", key)]

    def click(self):
        button = self.rng.choice([1, 1, 1, 3, 4, 5])  # 4 and 5 turn the wheel
        return [("mousemove", *self._anywhere(), "sleep", 0.03, "click", button)]

    def click_panel(self):
        width, height = screen.SIZE
        x = self.rng.choice([self.rng.randrange(240), self.rng.randrange(width - 310, width)])
        y = self.rng.randrange(40, height - 20)
        return [("mousemove", x, y, "sleep", 0.03, "click", "--repeat", self.rng.choice([1, 1, 2]), 1)]

    def drag(self):
        button = self.rng.choice([1, 1, 2, 3])
        press = ("mousemove", *self._anywhere(), "mousedown", button, "sleep", 0.05)
        release = ("mousemove", *self._anywhere(), "sleep", 0.05, "mouseup", button)
        modifier = self.rng.choice([None, None, "shift", "ctrl"])
        if modifier:
            return [("keydown", modifier), press, release, ("keyup", modifier)]
        return [press, release]

    def use_palette(self):
        """Run any command, or change any setting. A command that asks for a file to write is given the usual name."""
        entry = self.rng.choice(self.entries)
        if entry.asks_for:
            return self._choose(entry.title) + self._enter(self._value(entry.asks_for))
        if entry.title.endswith("..."):
            return [*self._choose(entry.title), ("key", "Return")]
        return self._choose(entry.title)

    def use_menu(self):
        x = self.rng.randrange(FILE_MENU_WIDTH, 420)
        show = ("mousemove", x, 12, "sleep", 0.03, "click", 1, "sleep", 0.1)
        return [show, ("mousemove", x + 20, self.rng.randrange(40, 400), "sleep", 0.03, "click", 1)]

    def use_tool(self):
        """Take up a tool, perhaps pick one from the sketch pad's toolbar, and work with it for a while."""
        commands = [("key", "Escape", "key", self.rng.choice(TOOL_KEYS))]
        commands.append(("mousemove", self.rng.randrange(600), self.rng.randrange(40, 100), "click", 1))
        for _ in range(6):
            commands += self.rng.choice([self.click, self.drag])()
        return commands

    def check_rays(self):
        show = self._choose("Rays...") + self._enter("rays.npz")
        return show + self._choose("Ray row...") + self._enter(self.rng.choice(COUNTS))

    def resize(self):
        tiny = self.rng.choice([1, 40, 500]), self.rng.choice([1, 30, 400])
        return [("search", "--name", "Sapwood", "windowsize", *tiny, "sleep", 0.3, "windowsize", *screen.SIZE)]

    def open(self):
        show_dialog = ("key", "Escape", "key", "ctrl+o", "sleep", 0.5)
        return [show_dialog, *self._enter(self.rng.choice(self.files))]

    def _choose(self, title):
        return [("key", "Escape", "key", "ctrl+p", "sleep", 0.2), *self._enter(title.removesuffix("..."))]

    def _enter(self, text):
        return [("type", "--delay", 2, "--", text), ("key", "Return", "sleep", 0.2)]

    def _value(self, setting):
        """Most values fit the setting's form, such as X,Y,Z or A:B. An empty one asks for the default."""
        if self.rng.random() < 0.15:
            return ""
        if setting in VALUES:
            return self.rng.choice(VALUES[setting])
        shape = form(setting).removesuffix("...").strip(",;")
        if DEFAULTS[setting] == "" or shape in ("NAME", "FILE"):
            return self.rng.choice(TEXTS)
        separator = ":" if ":" in shape else ","
        words = shape.replace(";", ",").split(separator)
        counted = ("N", "A", "B", "NODE", "PRIMITIVE", "NAME|N", "NAME|N|all")
        return separator.join(self.rng.choice(COUNTS if word in counted else REALS) for word in words)

    def _anywhere(self):
        """A place below the menu bar."""
        width, height = screen.SIZE
        return self.rng.randrange(width), self.rng.randrange(40, height)


def _key_name(chord):
    name = commands.Key(int(chord) & ~CTRL).name.removeprefix("_")
    return ("ctrl+" if int(chord) & CTRL else "") + KEY_NAMES.get(name, name)

"""What the window remembers between runs, in the user's config folder."""

from pathlib import Path

import msgspec
import platformdirs

from viewer.base.errors import SapwoodError
from viewer.base.files import atomic_write
from viewer.settings.view_state import ViewState, checked_size

#: The view settings that are a matter of taste, and not of the scene.
REMEMBERED = ("samples", "tonemap", "background", "shadows", "ambient_occlusion", "show_environment", "grid", "axes")
RECENT_FILES = 10


class Preferences(msgspec.Struct):
    version: int = 1
    recent: list[str] = []
    workspace: str = "Explore"
    window_size: tuple[int, int] = (1440, 860)  # in points
    view: dict[str, str | bool | int] = {}
    layout: str = ""  # ImGui's own record of the docked panels

    @staticmethod
    def path() -> Path:
        return platformdirs.user_config_path("sapwood") / "settings.json"

    @classmethod
    def load(cls) -> "Preferences":
        """A missing or damaged file gives the defaults."""
        try:
            loaded = msgspec.json.decode(cls.path().read_bytes(), type=cls)
            loaded.view = {name: value for name, value in loaded.view.items() if name in REMEMBERED}
            ViewState().edit(**loaded.view)
            checked_size(loaded.window_size)
        except (OSError, ValueError, RecursionError, msgspec.DecodeError):
            return cls()
        return loaded

    def save(self) -> str | None:
        """Returns what went wrong, if anything did. The viewer works just as well without them."""
        try:
            elsewhere = self.load().recent  # another window may have closed meanwhile
            self.recent = list(dict.fromkeys(self.recent + elsewhere))[:RECENT_FILES]
            self.path().parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(self.path()) as file:
                file.write(msgspec.json.format(msgspec.json.encode(self)))
        except (OSError, UnicodeError, SapwoodError) as error:
            return f"settings were not saved: {error}"
        return None

    def add_recent(self, path: Path) -> None:
        name = str(path.absolute())
        if name.isprintable():
            self.recent = list(dict.fromkeys([name, *self.recent]))[:RECENT_FILES]

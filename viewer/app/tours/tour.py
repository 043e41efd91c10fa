"""What a tour file says, checked. Each step stands alone over the defaults, so steps can go in any order."""

import difflib
import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from viewer.app.output.inputs import setting_files
from viewer.app.tours.interpolate import value_at
from viewer.base.error_context import blaming
from viewer.base.errors import SapwoodError, SettingError
from viewer.base.files import resource
from viewer.formats.gltf.uris import find_file, read_file
from viewer.formats.registry import DEMO, TOUR_SUFFIX, Content, check_content, is_tour
from viewer.settings.presentation import without_theme
from viewer.settings.view_state import DEFAULTS, SETTINGS, ViewState, names_file

VERSION = 1
BUILT_IN = {
    "bsp": "BSP trees and the painter's order",
    "rays": "Rays, boxes and trees",
    "meshes": "How meshes are stored and drawn",
    "scene-graph": "The scene graph",
    "transparency": "Transparency, from sorting to hair",
    "doom": "Doom's own BSP",
    "visibility": "Solid leaves and the potentially visible set",
}
MAX_BYTES = 2**20
MAX_STEPS = 1000
#: A sweep is over this far into its step, so that its end can be seen.
SWEEP_END = 0.88

Degrees = Annotated[float, Meta(ge=-1e6, le=1e6)]
Notes = Annotated[str, Meta(max_length=10_000, pattern="^[^\x00]*$")]


class StepOptions(Struct, frozen=True):
    """The keys of a step that are not view settings."""

    file: str | None = None
    seconds: Annotated[float, Meta(gt=0, le=600)] = 6.0
    ease: Annotated[float, Meta(ge=0, le=600)] = 1.2
    aspect: Annotated[float, Meta(ge=0, le=100)] = 0.0
    stops: Annotated[int, Meta(ge=2, le=10_000)] | None = None
    sweep: dict[str, Annotated[list[Any], Meta(min_length=2)]] = {}
    notes: Notes = ""
    if_found: dict[str, Any] = {}  # keys that replace the step's own, if the `file` among them exists
    still: Annotated[float, Meta(ge=0, le=1)] = 1.0
    play: Annotated[float, Meta(ge=0, le=1000)] = 0.0


STEP_OPTIONS = StepOptions.__struct_fields__


@dataclass(frozen=True, eq=False)
class Step:
    """One view of a file, shown for some seconds. A *sweep* takes a setting through some values meanwhile."""

    path: Path
    settings: dict[str, Any]
    sweeps: dict[str, list[Any]]
    orbit: list[float]  # a sweep of degrees round the target
    seconds: float
    ease: float  # the seconds that the camera takes to arrive
    aspect: float  # the shape of picture that it was composed for; zero for any
    stops: int | None  # if given, the sweeps jump between so many evenly spaced points
    notes: str = ""  # for the speaker; the audience never sees them
    still: float = 1.0  # the progress of the sweeps at which its still is taken
    play: float = 0.0  # the speed at which the file's animation loops; zero if it does not

    @property
    def moves(self) -> bool:
        """Whether its picture goes on changing once the camera has arrived."""
        return bool(self.sweeps or self.orbit or self.play)

    @property
    def name(self) -> str:
        """One line to know it by in a list."""
        return str(self.settings.get("title") or self.settings.get("caption") or self.path.name).partition("\n")[0]

    def progress(self, clock: float) -> float:
        """Of the sweeps, from 0 to 1. They start once the camera has arrived."""
        return min(max((clock - self.ease) / (SWEEP_END * self.seconds - self.ease), 0.0), 1.0)

    def clock_at(self, progress: float) -> float:
        """The time at which the sweeps have come so far."""
        return self.ease + progress * (SWEEP_END * self.seconds - self.ease)

    @property
    def still_clock(self) -> float:
        return self.seconds if self.still == 1 else self.clock_at(self.still)

    def state(self, progress: float, overrides: dict[str, Any]) -> ViewState:
        """The view state at a progress of the sweeps. The overrides win over the step's own settings."""
        if self.stops:
            progress = value_at([0, self.stops - 1], progress) / (self.stops - 1)
        swept = {name: value_at(values, progress) for name, values in self.sweeps.items()}
        return ViewState().edit(**self.settings | swept | overrides)


@dataclass(frozen=True, eq=False)
class Tour:
    name: str
    steps: list[Step]

    def files(self) -> Iterator[Path]:
        """Those that its steps name."""
        for step in self.steps:
            yield step.path
            yield from setting_files(step.settings.items())
            yield from setting_files((name, value) for name, values in step.sweeps.items() for value in values)

    @contextmanager
    def blaming(self, number: int) -> Iterator[None]:
        """Says which step an error came from."""
        with blaming(f"{self.name}: step {number + 1}"):
            yield


def built_in(name: str) -> Path:
    return resource("assets", "tours") / f"{name}{TOUR_SUFFIX}"


def find_tour(name: Path) -> Path:
    """A built-in tour by its name, or else a file."""
    if str(name) in BUILT_IN:
        return built_in(str(name))
    if not is_tour(name):
        check_content(name, Content.TOUR)
        raise SettingError(f"there is no tour {str(name)!r}; give a {TOUR_SUFFIX} file or one of {', '.join(BUILT_IN)}")
    return name


def locate(folder: Path, name: str) -> Path:
    """The file that a tour names. As in a glTF URI, letter case and the direction of slashes do not count."""
    as_written = folder / name
    if os.path.lexists(as_written) or PureWindowsPath(name).anchor:
        return as_written
    return find_file(folder, name) or as_written


def read_text(path: Path) -> str:
    check_content(path, Content.TOUR)
    with blaming(path):
        data = read_file(path)
        if len(data) > MAX_BYTES:
            raise SapwoodError(f"it is past the limit of {MAX_BYTES:,} bytes for a tour")
        try:
            return str(data, "utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError:
            raise SapwoodError("a tour must be saved as UTF-8") from None


def parse_tour(text: str, name: str, folder: Path) -> Tour:
    """Paths are taken from `folder`."""
    with blaming(name):
        try:
            top = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise SapwoodError(f"this is not TOML: {error}") from None
        if top.get("version") != VERSION:
            raise SapwoodError(f"version must be {VERSION}, in a line `version = {VERSION}` at the top")
        if stray := top.keys() - {"version", "defaults", "step"}:
            raise SapwoodError(f"{min(stray)} cannot stand at the top; keys go under [defaults] or [[step]]")
        defaults = _converted("defaults", top.get("defaults", {}), dict[str, Any])
        tables = _converted("step", top.get("step", []), Annotated[list[dict[str, Any]], Meta(max_length=MAX_STEPS)])
    with blaming(f"{name}: defaults"):
        _step({}, defaults, folder)
    tour = Tour(name, [])
    for number, table in enumerate(tables):
        with tour.blaming(number):
            tour.steps.append(_step(defaults, table, folder))
    return tour


def _step(defaults: dict[str, Any], own: dict[str, Any], folder: Path) -> Step:
    """Check one `[[step]]` table, with the `[defaults]` beneath it."""
    table = without_theme(defaults) | without_theme(own)
    _check_keys(table, [*SETTINGS, *STEP_OPTIONS, "theme"])
    options = _step_options(table)
    if options.if_found:
        with blaming("if_found"):
            alternative = _step(table | {"if_found": False}, options.if_found | {"if_found": False}, folder)
        if alternative.path.is_file():
            return alternative
    settings = {name: _located(folder, name, _unset(name, value)) for name, value in table.items() if name in SETTINGS}

    swept = dict(options.sweep)
    _check_keys(swept, [*SETTINGS, "orbit"], "sweep.")
    orbit = _converted("sweep.orbit", swept.pop("orbit", []), list[Degrees])
    ViewState().edit(**settings)  # first, so that a mistake among these is not blamed on a sweep
    sweeps = {name: _checked_sweep(name, values, settings, folder) for name, values in swept.items()}

    path = locate(folder, options.file) if options.file else DEMO
    ease = min(options.ease, options.seconds / 2)
    if options.play and "time" in sweeps:
        raise SapwoodError("play and sweep.time both set the animation's time; keep one of them")
    step = Step(
        path,
        settings,
        sweeps,
        orbit,
        seconds=options.seconds,
        ease=ease,
        aspect=options.aspect,
        stops=options.stops,
        notes=options.notes,
        still=options.still,
        play=options.play,
    )
    step.state(0, {}).presentation.check_text()
    return step


def _step_options(table: dict[str, Any]) -> StepOptions:
    """A key that is absent or `false` has its default."""
    values = {}
    for field in msgspec.structs.fields(StepOptions):
        value = table.get(field.name, False)
        if value is not False:
            values[field.name] = _converted(field.name, value, field.type)
    return StepOptions(**values)


def _checked_sweep(name: str, values: list[Any], settings: dict[str, Any], folder: Path) -> list[Any]:
    """The values in the setting's own type. Each is checked together with the step's other settings."""
    checked = []
    with blaming(f"sweep.{name}"):
        for written in values:
            value = _unset(name, _located(folder, name, written))
            state = ViewState().edit(**settings | {name: value})
            state.presentation.check_text()
            checked.append(state.get(name))
    return checked


def _located(folder: Path, name: str, value: Any) -> Any:
    """A setting's value, taken from the tour's folder if it is a path."""
    return str(locate(folder, value)) if names_file(name, value) else value


def _unset(name: str, value: Any) -> Any:
    """TOML has no null, so `false` stands for a setting's own default."""
    return DEFAULTS[name] if value is False and not isinstance(DEFAULTS[name], bool) else value


def _check_keys(table: dict[str, Any], known: list[str], prefix: str = "") -> None:
    for name in table:
        if name not in known:
            guesses = [f"; did you mean {prefix}{guess}?" for guess in difflib.get_close_matches(name, known, 1)]
            raise SapwoodError(f"there is no key {prefix + name!r}{''.join(guesses)}")


def _converted(name: str, value: Any, hint: Any) -> Any:
    try:
        return msgspec.convert(value, hint)
    except msgspec.ValidationError as error:
        raise SapwoodError(f"{name} is wrong: {error}") from None

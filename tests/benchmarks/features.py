"""Two-level trees, reports, figures, the sketch pad, handouts and Quake levels, at a usual size and at ten times it."""

import statistics
import subprocess
import sys
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from measure import TIME_LIMIT, heading, row, size_flag, stopwatch
from scene_writer import scaled, torus
from scenes import blend20k, node_tree, plain_torus

import viewer
from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.jobs.scheduler import Jobs
from viewer.scene.sketch import MAX_WALLS, PLAN_SIZE, Sketch
from viewer.settings.view_state import ViewState

#: Where Debian's `openarena-081-maps` package puts its levels.
OPENARENA = Path("/usr/share/games/openarena/baseoa/pak1-maps.pk3")


def features(options):
    heading("Work", "Usual size", "ms", "Ten times that, ms", "Growth")
    for name, size, prepare in CASES:
        if options.wants(name):
            usual, tenfold = (options.timed(prepare(options, scale), repeats=3)[0] for scale in (1, 10))
            row(name, size, f"{1000 * usual:,.0f}", f"{1000 * tenfold:,.0f}", f"{tenfold / usual:.1f}×")


def handouts(options):
    heading("Tour", "PDF, s", "Web page, s")
    for name in filter(options.wants, ["meshes"] if options.quick else ["meshes", "doom"]):
        seconds = []
        for suffix in ("pdf", "html"):
            with stopwatch(seconds):
                _sapwood("tour", name, "-o", options.folder / f"tour.{suffix}", "--size", size_flag(options.size))
        row(name, *(f"{each:.1f}" for each in seconds))


def quake(options):
    if not OPENARENA.is_file():
        print(f"\nOpenArena is not installed in {OPENARENA.parent}.")
        return
    maps = viewer.load(OPENARENA).maps[: 1 if options.quick else None]
    seconds = []
    for name in maps:
        with stopwatch(seconds):
            viewer.load(OPENARENA, name)
    flags = "--map", maps[np.argmax(seconds)], "-o", options.folder / "level.png", "--size", size_flag(options.size)
    whole, _ = options.timed(partial(_sapwood, "render", OPENARENA, *flags), repeats=3)
    heading("Maps", "Median opening, s", "Slowest, s", "`sapwood render` of the slowest, s")
    row(len(maps), f"{statistics.median(seconds):.2f}", f"{max(seconds):.2f}", f"{whole:.1f}")


def forest(writer, rng, scale):
    """10,000 instances of 20 tori, of which the first 50 move."""
    meshes = [writer.smooth_mesh(*torus(1, 0.3, 16 + n, 12), writer.material((*rng.random(3), 1))) for n in range(20)]
    instances = scaled(10_000, scale)
    side = 3 * instances**0.5
    for number in range(instances):
        rotation = rng.normal(size=4)
        place = rng.uniform(0, (side, 3, side))
        writer.node(mesh=meshes[number % 20], translation=place, rotation=rotation / np.linalg.norm(rotation))
    channels = [{"sampler": 0, "target": {"node": node, "path": "translation"}} for node in range(min(50, instances))]
    writer.add("animations", samplers=[writer.sampler([0, 100], [[0, 0, 0], [side, 9, side]])], channels=channels)


# Each function below prepares a case at a scale, and returns the work to time.


def _build_two_levels(fill, share, options, scale):
    return partial(viewer.build, "tlas", viewer.load(options.generate(fill, share * scale)))


def _animate_two_levels(options, scale):
    document = Document(viewer.load(options.generate(forest, scale)), Jobs(wait=True))
    state = ViewState().edit(tree="tlas", overlay=True, clip=0)
    times = count(1)
    return lambda: document.view(state.edit(time=next(times)), options.size)


def _report(fill, share, flags, options, scale):
    return partial(_sapwood, "tree", options.generate(fill, share * scale), *flags)


def _figure(fill, share, view, options, scale):
    path = options.generate(fill, share * scale)
    return partial(viewer.save_figure, options.folder / "figure.svg", path, options.size, **view)


def _drag_wall(longest, options, scale):
    """One frame of a drag, drawing included. The walls lie at random, and are up to `longest` each way."""
    rng = options.rng()
    sketch = Sketch()
    while len(sketch.figures) < MAX_WALLS * scale // 10:
        start = rng.uniform(0, PLAN_SIZE)
        end = (start + rng.uniform(-longest, longest, 2)).clip(0, PLAN_SIZE)
        if np.hypot(*(end - start)) > 0.5:
            sketch = sketch.with_figure((tuple(start), tuple(end)))
    document = Document(viewer.load(), Jobs(wait=True))
    moves = count()

    def drag():
        moved = sketch.with_corners("A", ((2.0, 2.0), (5.0, 4 + next(moves) / 4)))
        frame = document.view(ViewState().edit(sketch=moved.text, tree="bsp"), options.size).frame
        with headless_renderer() as renderer:
            renderer.draw(frame)
            renderer.device.context.finish()

    return drag


def _sapwood(*arguments):
    command = [sys.executable, "-m", "viewer", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, timeout=TIME_LIMIT)


CASES = [
    ("Build a two-level tree", "10,000 instances", partial(_build_two_levels, forest, 1)),
    ("The same, with no mesh used twice", "1,000 meshes", partial(_build_two_levels, node_tree, 0.1)),
    ("Animate a two-level tree and its overlay", "10,000 instances", _animate_two_levels),
    ("`sapwood tree --objects`", "1,000 objects", partial(_report, node_tree, 0.1, ["--objects"])),
    ("`sapwood tree`, which validates", "100,000 triangles", partial(_report, plain_torus, 0.1, [])),
    ("SVG of an opaque model", "9,000 triangles", partial(_figure, plain_torus, 0.009, {})),
    ("SVG of crossing transparent shapes", "200 triangles", partial(_figure, blend20k, 0.01, {})),
    ("Drag a wall in the sketch pad", "10 walls", partial(_drag_wall, 2)),
    ("The same, with long walls that cross", "10 walls", partial(_drag_wall, 8)),
]

"""The very first start, which compiles the kernels, and the starts after it."""

import statistics
import tempfile
import time
from pathlib import Path

import psutil
from measure import heading, row
from support import screen
from window import virtual_display

from viewer.app.compile_ahead import SWITCH, all_batches
from viewer.rendering.hud import colormaps


def starting(options):
    heading("Starting the window", "Measured")
    with tempfile.TemporaryDirectory() as home:
        # An empty cache makes the first start compile every kernel, which a quick run has no time for.
        cold = {} if options.quick else {"XDG_CACHE_HOME": home, SWITCH: "1"}
        with virtual_display(XDG_CONFIG_HOME=home, **cold) as display:
            if cold:
                _start_for_the_first_time(display, Path(home))
            seconds, idle = zip(*(_start_again(display) for _ in range(options.repeats(3))), strict=True)
    row("First tree on screen, after that", f"{statistics.median(seconds):.2f} s")
    row("CPU while idle", f"{statistics.median(idle):.1f}%")


def _start_for_the_first_time(display, cache):
    group_count = sum(len(batch.groups) for batch in all_batches("bvh"))
    started = time.perf_counter()
    shown = _show_first_tree(display)
    row("First tree on screen, on the very first start", f"{time.perf_counter() - started:.1f} s")

    process = psutil.Process(shown.process.pid)
    while process.children():
        time.sleep(0.25)
    seconds = time.perf_counter() - started
    times = process.cpu_times()
    shown.quit()
    assert len(list(cache.glob("sapwood/kernels/all/*/*.ready"))) == group_count
    row("Every kernel compiled", f"{seconds:.0f} s, using {times.children_user + times.children_system:.0f} s of CPU")


def _start_again(display):
    """The seconds until the first tree, and the percent of a core that is used at rest."""
    started = time.perf_counter()
    shown = _show_first_tree(display)
    seconds = time.perf_counter() - started

    process = psutil.Process(shown.process.pid)
    while process.cpu_percent(interval=1) > 20 or process.children():
        pass  # the background work has not ended yet
    idle = process.cpu_percent(interval=3)
    shown.quit()
    return seconds, idle


def _show_first_tree(display):
    """Start the demo, and return its window once the legend of its BVH is on screen."""
    legend_color = 255 * colormaps.DEPTH[-1]
    shown = screen.Window(display, "--overlay")
    shown.until(lambda pixels: screen.amount(pixels[::4, ::4], legend_color, 2) > 15)
    return shown

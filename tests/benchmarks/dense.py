"""Dense transparency: the default, exact order beside no order at all."""

import itertools
from pathlib import Path

import dense_scenes
import numpy as np
from measure import heading, python_json, row, row_on_failure, sapwood_bench

import viewer

SCENES = (dense_scenes.particles, dense_scenes.crown, dense_scenes.hair, dense_scenes.character, dense_scenes.points)
PLAYING_PROBE = Path(__file__).with_name("playing_probe.py")
WARM_UP_SIZE = (160, 90)

#: The variables that make Mesa offer what macOS does, and what the oldest supported drivers do.
MAC = {"MESA_GL_VERSION_OVERRIDE": "4.1", "MESA_EXTENSION_OVERRIDE": "-GL_ARB_clip_control"}
GL_33 = {"MESA_GL_VERSION_OVERRIDE": "3.3", "MESA_GLSL_VERSION_OVERRIDE": "330", "MESA_EXTENSION_MAX_YEAR": "2010"}


def default_driver(options):
    _beside_unsorted(options, {}, frames=5)


def mac_driver(options):
    _beside_unsorted(options, MAC, frames=1)


def oldest_driver(options):
    _beside_unsorted(options, GL_33, frames=1)


def _beside_unsorted(options, driver, frames):
    frames = options.repeats(frames)
    beside = ("Unsorted", "Cost")
    first = ("First frame, s", "First exact frame, s")
    heading("Scene", "Samples", "Order", *first, *beside, "Frame, ms", *beside, "Memory, MB", *beside)
    scenes = options.generated(*SCENES)
    for (name, path), samples in itertools.product(scenes, options.samples):
        with row_on_failure(name, samples):
            exact = _warm_bench(options, path, frames, samples, "auto", driver)
            unsorted = _warm_bench(options, path, frames, samples, "none", driver)
            row(
                name,
                samples,
                exact["transparency"],
                f"{exact['first_frame_s']:.2f}",
                *_cost(exact["first_exact_frame_s"], unsorted["first_frame_s"], digits=2),
                *_cost(exact["frame_ms"], unsorted["frame_ms"]),
                *_cost(exact["peak_rss_mb"], unsorted["peak_rss_mb"]),
            )

    character = dict(scenes).get("character")
    if character is None:
        return
    heading("Scene", "Samples", "Frame while playing, ms", *beside)
    for samples in options.samples:
        with row_on_failure("character", samples):
            command = [PLAYING_PROBE, character, *options.size, frames, samples]
            exact = python_json(*command, "auto", environment=driver)
            unsorted = python_json(*command, "none", environment=driver)
            row("character", samples, *_cost(exact["frame_ms"], unsorted["frame_ms"]))


def ten_times_the_cards(options):
    beside = ("Ten times the cards", "Growth")
    heading("Scene", "First exact frame, s", *beside, "Frame, ms", *beside, "Memory, MB", *beside)
    for fill in SCENES:
        if not options.wants(fill.__name__):
            continue
        with row_on_failure(fill.__name__):
            usual = _warm_bench(options, options.generate(fill), 1, 1, "auto", {})
            large = sapwood_bench(options.generate(fill, 10), options.size, 1, "--samples", 1)
            cells = []
            for key, digits in (("first_exact_frame_s", 2), ("frame_ms", 0), ("peak_rss_mb", 0)):
                cells += [f"{usual[key]:.{digits}f}", f"{large[key]:.{digits}f}", f"{large[key] / usual[key]:.1f}×"]
            row(fill.__name__, *cells)


def poses(options):
    heading("Mesh", "Triangles", "Pose, ms")
    for name, path in options.generated(dense_scenes.skinned, dense_scenes.morphed):
        scene = viewer.load(path)
        times = itertools.cycle(np.linspace(0.1, dense_scenes.CLIP_SECONDS - 0.1, 50).tolist())
        seconds, _ = options.timed(lambda: scene.pose(time=next(times)), 30)
        row(name, f"{len(scene.triangles()):,}", f"{1000 * seconds:.1f}")


def materials(options):
    heading("Scene", "Materials", "First exact frame, s", "Frame, ms", "Memory, MB")
    cases = [
        ("4x4 textures", dense_scenes.tiny_materials, 0.01),  # the baseline
        ("4x4 textures", dense_scenes.tiny_materials, 3),
        ("4x4 textures", dense_scenes.tiny_materials, 10),
        ("4096x4096 textures", dense_scenes.large_textures, 1),
    ]
    for name, fill, scale in cases:
        if not options.wants(name):
            continue
        path = options.generate(fill, scale)
        count = len(viewer.load(path).meshes)  # each has a material of its own
        with row_on_failure(name, f"{count:,}"):
            report = sapwood_bench(path, options.size, 1, "--samples", 1)
            times = f"{report['first_exact_frame_s']:.2f}", f"{report['frame_ms']:.0f}"
            row(name, f"{count:,}", *times, report["peak_rss_mb"])


def _warm_bench(options, path, frames, samples, transparency, driver):
    """The report of `sapwood bench`, after a small picture has filled the caches of kernels and shaders."""
    flags = ["--samples", samples, "--transparency", transparency]
    if not options.quick:
        sapwood_bench(path, WARM_UP_SIZE, 1, *flags, environment=driver)
    return sapwood_bench(path, options.size, frames, *flags, environment=driver)


def _cost(exact, unsorted, digits=0):
    return f"{exact:.{digits}f}", f"{unsorted:.{digits}f}", f"{exact / unsorted:.1f}×"

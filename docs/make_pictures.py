"""Draws every picture in docs/pictures, or those that are named: python docs/make_pictures.py [NAME...]"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import viewer
from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.app.output.screenshot import still
from viewer.app.tours.script import Script
from viewer.app.tours.tour import built_in
from viewer.app.tours.video import Film
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState

FOLDER = Path(__file__).with_name("pictures")
SIZE, SLIDE, WINDOW, REEL, REEL_FPS = (880, 540), (960, 540), (1440, 860), (704, 396), 10

GLASS = {"eye": (10.6, 4.6, 6.4), "target": (5.2, 2.9, 0.7), "fov": 34}
WIDE = {"eye": (14, 11, 28), "target": (-0.6, 0.2, 0)}
SHADOWED = {"shadows": True, "ambient_occlusion": True}
#: Views of the demo scene.
VIEWS: dict[str, dict[str, Any]] = {
    "bvh": {"overlay": True, **WIDE},
    "bsp": {"overlay": True, "tree": "bsp", **WIDE},
    "heatmap": {"heatmap": "nodes", "camera": 0},
    "wipe": {"compare": "object", "wipe": 0.56, **GLASS, **SHADOWED},
    "difference": {"transparency": "triangle", "difference": True, **GLASS},
    "layers": {"layers": True, **GLASS},
    "cuts": {"cuts": True, **GLASS},
    "painter": {"camera": 0},
    "culling": {"frozen_eye": (11, 3.4, 7), "frozen_target": (2, 2, 0), "eye": (-7, 21, 25), "target": (0, 0, 2)},
    "adjacency": {"explain": "adjacency", "selection": 2, "scrub": 4},
    "stack": {"explain": "stack", "scrub": 34, "eye": (-9.5, 5.5, 11), "target": (-4.6, 0.8, 1.2)},
    "window": {"ui": True, "eye": (12.5, 8.6, 21.5), "target": (0.2, 1.5, 0), **SHADOWED},
    "debug": {"ui": True, "overlay": True, "node": 5, "inset": "map", "eye": (14, 12, 29), "target": (0, 0.6, 0)},
}
#: Steps of the built-in tours, by their titles.
STEPS = {"talk": ("bsp", "Five walls, six nodes")}


def best_moment(scene: viewer.Scene, view: dict[str, Any]) -> float:
    """Late in the painter's order, where the lit plane covers an eighth of the picture. It moves with the builder."""
    document = Document(scene, Jobs(wait=True))

    def lit_share(painter: float) -> float:
        frame = document.view(ViewState().edit(**view, painter=painter, samples=1), (88, 54), 0.1).frame
        with headless_renderer() as renderer:
            return float((still(renderer, frame) != still(renderer, replace(frame, shapes=()))).any(axis=2).mean())

    return min(np.linspace(0.6, 0.9, 151).tolist(), key=lambda painter: abs(lit_share(painter) - 1 / 8))


def draw(name: str) -> None:
    path = FOLDER / f"{name}.webp"
    if name in VIEWS:
        scene, view = viewer.load(), VIEWS[name]
        if name == "painter":
            view = view | {"painter": best_moment(scene, view)}
        Image.fromarray(viewer.render(scene, WINDOW if "ui" in view else SIZE, **view)).save(path, quality=90)
    elif name in STEPS:
        tour = Script(built_in(STEPS[name][0])).tour
        number = [step.settings["title"] for step in tour.steps].index(STEPS[name][1])
        Image.fromarray(*Film(tour, SLIDE, None, {}, range(number, number + 1))).save(path, quality=90)
    else:
        first, *rest = map(Image.fromarray, Film(Script(path.with_suffix(".toml")).tour, REEL, REEL_FPS, {}))
        first.save(path, save_all=True, append_images=rest, duration=1000 // REEL_FPS, quality=60, minimize_size=True)
    print(f"{path.name}: {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    for name in sys.argv[1:] or [*VIEWS, *STEPS, "reel"]:
        draw(name)

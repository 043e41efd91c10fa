"""Draws the pictures in docs/pictures: python docs/make_pictures.py"""

from pathlib import Path
from typing import Any

from PIL import Image

import viewer

GLASS = {"eye": (10.6, 4.6, 6.4), "target": (5.2, 2.9, 0.7), "fov": 34}
PICTURES: dict[str, dict[str, Any]] = {
    "bvh": {"overlay": True, "eye": (14, 11, 28), "target": (-0.6, 0.2, 0)},
    "bsp": {"overlay": True, "tree": "bsp", "eye": (14, 11, 28), "target": (-0.6, 0.2, 0)},
    "heatmap": {"heatmap": "nodes", "camera": 0},
    "wipe": {"compare": "object", "wipe": 0.56, **GLASS},
    "difference": {"transparency": "triangle", "difference": True, **GLASS},
    "cuts": {"cuts": True, **GLASS},
    "painter": {"painter": 0.72, "camera": 0},
    "culling": {"frozen_eye": (11, 3.4, 7), "frozen_target": (2, 2, 0), "eye": (-7, 21, 25), "target": (0, 0, 2)},
}

if __name__ == "__main__":
    scene, folder = viewer.load(), Path(__file__).with_name("pictures")
    for name, view in PICTURES.items():
        Image.fromarray(viewer.render(scene, (880, 540), **view)).save(folder / f"{name}.webp", quality=88)
    window = viewer.render(scene, (1440, 860), ui=True, eye=(12.5, 8.6, 21.5), target=(0.2, 1.5, 0))
    Image.fromarray(window).save(folder / "window.webp", quality=92)

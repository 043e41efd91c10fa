"""A legend's swatches have the colours that the picture has, in either theme."""

import numpy as np
import pytest

import viewer
from viewer.settings.presentation import THEMES

TRIANGLES = np.random.default_rng(2).random((30, 3, 3))
SIZE = (800, 450)


@pytest.mark.parametrize("others", [{}, {"heatmap": "nodes"}, {"heatmap": "nodes", "versus": "kd"}])
@pytest.mark.parametrize("theme", THEMES)
def test_the_swatch_of_the_root_has_the_colour_of_its_lines(theme, others):
    view = {"overlay": True, "depth": (0, 0), "present": True, "background": THEMES[theme], "samples": 1} | others
    view |= {"eye": (2, 1.5, 3), "target": (0.5, 0.5, 0.5)}
    with_legend = viewer.render(TRIANGLES, SIZE, **view)[..., :3].astype(int)
    lines = viewer.render(TRIANGLES, SIZE, legend=False, **view)[..., :3].astype(int)
    bare = viewer.render(TRIANGLES, SIZE, **view | {"legend": False, "overlay": False})[..., :3].astype(int)

    # The overlay's legend is the second from the bottom if a heatmap has one too. Its bar is 40 points down.
    swatch = with_legend[SIZE[1] - 14 - 76 + 40 - (83 if "heatmap" in others else 0), 100]
    on_lines = lines[(lines != bare).any(axis=2)]
    assert (np.abs(on_lines - swatch).max(axis=1) <= 12).sum() > 100

"""A tree in figures."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.panels.debug import export
from viewer.ui.panels.debug.common import in_background, tree_view_or_hint
from viewer.ui.widgets import controls
from viewer.views.tree import reports
from viewer.views.tree.kernels import MEASURE


class Figure(NamedTuple):
    key: str
    title: str
    about: str = ""
    words: Callable[[Any], str] = "{:,}".format


FIGURES = (
    Figure("nodes", "Nodes"),
    Figure("leaves", "Leaves"),
    Figure("depth", "Depth"),
    Figure("duplicates", "Duplicates", "References to triangles beyond the first to each."),
    Figure(
        "sah_cost",
        "SAH cost (1, 1)",
        "Expected work of a ray through the root: an inner node costs 1, a triangle 1.",
        "{:,.1f}".format,
    ),
    Figure(
        "epo",
        "EPO",
        "End-point overlap: the cost of the nodes round a surface point that do not hold it. Sampled.",
        "{:,.2f}".format,
    ),
    Figure(
        "sibling_overlap",
        "Sibling overlap",
        "Surface area that siblings share, summed, over the root's.",
        "{:,.2f}".format,
    ),
    Figure("memory_bytes", "Memory", "Without the triangles.", lambda size: f"{size / 1e6:,.2f} MB"),
    Figure("build_seconds", "Build", "Measured.", lambda seconds: f"{1000 * seconds:,.0f} ms" if seconds else "-"),
    Figure(
        "rays_per_second",
        "Rays a second",
        "Measured on all cores, with random rays.",
        lambda rate: f"{rate / 1e6:,.2f} M",
    ),
)


def draw(context: UiContext) -> None:
    session = context.session
    if not tree_view_or_hint(session) or not (found := measured(session, 1)):
        return
    for figure in FIGURES:
        if (value := found[0][figure.key]) is not None:
            imgui.begin_group()
            controls.figures({figure.title: figure.words(value)})
            imgui.end_group()
            controls.explain(figure.about)
    by_depth = found[0]["leaves_by_depth"]
    _draw_histogram("depth", f"Leaves by depth, 0 to {len(by_depth) - 1}", by_depth)
    by_size = found[0]["leaves_by_size"]
    and_more = "+" if len(by_size) > 64 else ""  # the last bar then holds all the larger leaves
    _draw_histogram("size", f"Leaves by triangles, 0 to {len(by_size) - 1}{and_more}", by_size)
    export.draw(context, found)


def _draw_histogram(name: str, title: str, counts: list[int]) -> None:
    controls.plain(title, theme.DIM)
    size = ImVec2(-1, controls.em(2.4))
    imgui.plot_histogram(f"##{name}", np.array(counts, np.float32), scale_min=0, graph_size=size)


def measured(session: Session, count: int) -> list[reports.Report]:
    """For the first trees on show, once all of them are there. They are timed one after the other."""
    found = []
    for number, tree_view in enumerate(session.view.tree_views[:count]):
        figures = in_background(
            session, ("metrics", number), tree_view.tree, reports.measure_and_retime, MEASURE, "Measuring the tree"
        )
        if not figures.value:
            waiting = "Pause the animation to measure the tree." if session.playback.playing else "Measuring..."
            controls.note(str(figures.error or waiting))
            return []
        found.append(figures.value)
    return found

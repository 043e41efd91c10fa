"""A tree in figures."""

from collections.abc import Callable
from functools import partial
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
from viewer.views.tree.comparison import file_names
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
        "SAH cost",
        "The expected work of a ray through the root, if it never stopped at a hit. Lower is better.",
        "{:,.1f}".format,
    ),
    Figure(
        "trace_cost",
        "Trace cost",
        "The node visits and triangle tests that a random ray really takes, weighed by the SAH constants.",
        "{:,.1f}".format,
    ),
    Figure("nodes_per_ray", "Nodes a ray", "The nodes that a random ray enters.", "{:,.1f}".format),
    Figure("boxes_per_ray", "Boxes a ray", "The boxes that a random ray is tested against.", "{:,.1f}".format),
    Figure("tests_per_ray", "Triangles a ray", "The triangles that a random ray is tested against.", "{:,.1f}".format),
    Figure(
        "epo",
        "Overlap (EPO)",
        "End-point overlap: how much surface lies inside nodes that do not hold it. Lower is better.",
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

#: These are folded away, so that the panel fits a small window.
RARE_FIGURES = ("leaves", "duplicates", "nodes_per_ray", "boxes_per_ray", "tests_per_ray", "sibling_overlap")


def draw(context: UiContext) -> None:
    session = context.session
    if not tree_view_or_hint(session) or not (found := measured(session, 1)):
        return
    export.draw(context, found)
    _draw_figures(found[0], [figure for figure in FIGURES if figure.key not in RARE_FIGURES])
    if controls.folded("More figures"):
        _draw_figures(found[0], [figure for figure in FIGURES if figure.key in RARE_FIGURES])
        _draw_histograms(found[0])
    if controls.folded("SAH constants"):
        controls.slider(session, "Node", "sah_node_cost", 0, 8, "%.2f")
        controls.slider(session, "Triangle", "sah_triangle_cost", 0, 8, "%.2f")


def _draw_figures(report: reports.Report, figures: list[Figure]) -> None:
    for figure in figures:
        if (value := report.get(figure.key)) is not None:
            imgui.begin_group()
            controls.figures({figure.title: figure.words(value)})
            imgui.end_group()
            controls.explain(figure.about)


def _draw_histograms(report: reports.Report) -> None:
    by_depth = report["leaves_by_depth"]
    _draw_histogram("depth", f"Leaves by depth, 0 to {len(by_depth) - 1}", by_depth)
    by_size = report["leaves_by_size"]
    and_more = "+" if len(by_size) > 64 else ""  # the last bar then holds all the larger leaves
    _draw_histogram("size", f"Leaves by triangles, 0 to {len(by_size) - 1}{and_more}", by_size)


def _draw_histogram(name: str, title: str, counts: list[int]) -> None:
    controls.plain(title, theme.DIM)
    size = ImVec2(-1, controls.em(2.4))
    imgui.plot_histogram(f"##{name}", np.array(counts, np.float32), scale_min=0, graph_size=size)


def measured(session: Session, count: int) -> list[reports.Report]:
    """For the first trees on show, once all of them are there. They are timed one after the other."""
    costs = session.state.trees.costs
    measure = partial(reports.measure_and_retime, costs=costs)
    found = []
    for number, tree_view in enumerate(session.view.tree_views[:count]):
        figures = in_background(
            session, ("metrics", number), tree_view.tree, measure, MEASURE, "Measuring the tree", costs
        )
        if not figures.value:
            waiting = "Pause the animation to measure the tree." if session.playback.playing else "Measuring..."
            controls.note(str(figures.error or waiting))
            return []
        found.append(figures.value)
    return reports.named(found, file_names(session.document.scene, session.state))

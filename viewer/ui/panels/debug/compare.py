"""Two trees under one camera and one scale."""

from pathlib import Path

from imgui_bundle import imgui

from viewer.formats.registry import Content, suffixes_of
from viewer.settings.tree import OWN_TREE
from viewer.trees.kinds import KINDS
from viewer.ui import theme, tree_actions
from viewer.ui.context import UiContext
from viewer.ui.panels.debug import export
from viewer.ui.panels.debug.metrics import FIGURES, measured
from viewer.ui.widgets import controls
from viewer.views.tree.reports import Report

_FROM_FILE = "..."


def draw(context: UiContext) -> None:
    session = context.session
    _draw_choice(context)
    if not session.state.trees.versus:
        controls.note("Shows a second tree beside the first, under the same camera and the same scale.")
        return
    tracing = session.state.tracing
    changed, difference = imgui.checkbox("Difference heatmap", tracing.heat_difference and bool(tracing.heatmap))
    if changed:
        session.edit(heat_difference=difference, heatmap=tracing.heatmap or "nodes")
    if session.view.versus.error:
        controls.note(str(session.view.versus.error), theme.ERROR)
    if len(session.view.tree_views) == 2 and (reports := measured(session, 2)):
        _draw_table(context, reports)


def _draw_choice(context: UiContext) -> None:
    session = context.session
    options: list[tuple[str | None, str]] = [(None, "Nothing")]
    if session.document.scene.own_tree:
        options.append((OWN_TREE, "The file's own"))
    for name, kind in KINDS.items():
        options += [(f"{name}:{method}", f"{kind.title} ({method})") for method in kind.methods]
    options.append((_FROM_FILE, "A tree from a file..."))

    def choose(versus: str | Path | None) -> None:
        if versus == _FROM_FILE:
            context.choose_file("Compare with a tree", suffixes_of(Content.TREE), choose)
        else:
            tree_actions.edit_visibly(session, versus=versus)

    current = session.state.trees.versus
    if current in KINDS:
        default_method = next(iter(KINDS[current].methods))
        current = f"{current}:{default_method}"
    controls.pick_one(controls.label("Compare with"), current, options, choose)


def _draw_table(context: UiContext, reports: list[Report]) -> None:
    """A column for each tree. A heatmap's means go into the table, and into what is exported."""
    view = context.session.view
    rows = [("", *(tree_view.tree.full_title for tree_view in view.tree_views))]
    if view.heatmap and len(view.heatmap.means) == 2:
        reports = [dict(report) for report in reports]
        for column, name in enumerate(("nodes", "tests")):
            means = [of_tree[column] for of_tree in view.heatmap.means]
            rows.append((f"{name.capitalize()} a pixel", *(f"{mean:,.1f}" for mean in means)))
            for report, mean in zip(reports, means, strict=True):
                report[f"{name}_per_pixel"] = mean
    for figure in FIGURES:
        values = [report[figure.key] for report in reports]
        rows.append((figure.title, *("-" if value is None else figure.words(value) for value in values)))
    controls.table("figures", rows)
    export.draw(context, reports)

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
from viewer.views.tree.comparison import percent_change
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
    controls.explain("Show one tree's heatmap less the other's, in place of both.")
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
    controls.explain("A second tree over the same mesh. One from a file is read again whenever the file changes.")


def _draw_table(context: UiContext, reports: list[Report]) -> None:
    """A column for each tree, and one for the difference. A heatmap's means are shown and exported too."""
    view = context.session.view
    rows: list[tuple[str, ...]] = [("", "A", "B", "B vs A")]
    if view.heatmap and len(view.heatmap.means) == 2:
        for name in view.heatmap.means[0]:
            means = [of_tree[name] for of_tree in view.heatmap.means]
            difference = _signed(percent_change(means[0], means[1]))
            rows.append((f"{name.capitalize()} a pixel", *(f"{mean:,.1f}" for mean in means), difference))
            for report, mean in zip(reports, means, strict=True):
                report[f"{name}_per_pixel"] = mean
    for figure in FIGURES:
        values = ["-" if report.get(figure.key) is None else figure.words(report[figure.key]) for report in reports]
        rows.append((figure.title, *values, _signed(reports[1]["differences"].get(figure.key))))

    export.draw(context, reports)
    for letter, tree_view, report in zip("AB", view.tree_views, reports, strict=True):
        controls.note(f"{letter}: {report['file']}, {tree_view.tree.full_title}", theme.TEXT)
        if parameters := report["parameters"]:
            controls.note(", ".join(f"{name.replace('_', ' ')} {value:g}" for name, value in parameters.items()))
    controls.table("figures", rows)


def _signed(percent: float | None) -> str:
    if percent is None:
        return ""
    return f"{percent:+.1f}%" if abs(percent) < 100 else f"{percent:+,.0f}%"

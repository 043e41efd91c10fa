"""Two trees under one camera and one scale."""

from pathlib import Path

from imgui_bundle import imgui

from viewer.formats import tree_files
from viewer.render.heatmap import name_of
from viewer.render.pane import OWN_TREE
from viewer.trees.registry import KINDS
from viewer.ui import theme, tree_actions, widgets
from viewer.ui.bench import Bench
from viewer.ui.panels.debug import export
from viewer.ui.panels.debug.metrics import FIGURES, measured

_FROM_FILE = "..."


def draw(bench: Bench) -> None:
    session, pane = bench.session, bench.session.state.pane
    options: list[tuple[str | None, str]] = [(None, "Nothing")]
    options += [(OWN_TREE, "The file's own")] * bool(session.document.scene.own_tree)
    options += [
        (f"{name}:{method}", f"{kind.title} ({method})") for name, kind in KINDS.items() for method in kind.methods
    ]

    def choose(versus: str | Path | None) -> None:
        if versus == _FROM_FILE:
            bench.choose_file("Compare with a tree", tree_files.SUFFIXES, choose)
        else:
            tree_actions.edit_visibly(session, versus=versus)

    current = f"{pane.versus}:{next(iter(KINDS[pane.versus].methods))}" if pane.versus in KINDS else pane.versus
    widgets.pick_one(widgets.label("Compare with"), current, [*options, (_FROM_FILE, "A tree from a file...")], choose)
    if not pane.versus:
        widgets.note("Shows a second tree beside the first, under the same camera and the same scale.")
        return
    changed, difference = imgui.checkbox("Difference heatmap", pane.heat_difference and bool(pane.heatmap))
    if changed:
        session.edit(heat_difference=difference, heatmap=pane.heatmap or "nodes")
    if session.view.versus.error:
        widgets.note(str(session.view.versus.error), theme.ERROR)
    if len(session.view.sides) < 2 or not (found := measured(session, 2)):
        return
    rows = [("", *(name_of(side.tree) for side in session.view.sides))]
    if (heatmap := session.view.heatmap) and len(heatmap.means) == 2:
        for column, name in enumerate(("nodes", "tests")):
            rows.append((f"{name.capitalize()} a pixel", *(f"{means[column]:,.1f}" for means in heatmap.means)))
            found = [
                each | {f"{name}_per_pixel": means[column]} for each, means in zip(found, heatmap.means, strict=True)
            ]
    rows += [
        (each.title, *("-" if one[each.key] is None else each.words(one[each.key]) for one in found))
        for each in FIGURES
    ]
    widgets.table("figures", rows)
    export.draw(bench, found)

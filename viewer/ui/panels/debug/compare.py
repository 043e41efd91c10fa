"""Two trees under one camera and one scale."""

from pathlib import Path

from imgui_bundle import imgui

from viewer.formats.registry import Content, suffixes_of
from viewer.settings.tree import OWN_TREE
from viewer.trees.registry import KINDS
from viewer.ui import theme, tree_actions
from viewer.ui.context import UiContext
from viewer.ui.panels.debug import export
from viewer.ui.panels.debug.metrics import FIGURES, measured
from viewer.ui.widgets import controls
from viewer.views.tree.rays.heatmap import name_of

_FROM_FILE = "..."


def draw(context: UiContext) -> None:
    session, state = context.session, context.session.state
    options: list[tuple[str | None, str]] = [(None, "Nothing")]
    options += [(OWN_TREE, "The file's own")] * bool(session.document.scene.own_tree)
    options += [
        (f"{name}:{method}", f"{kind.title} ({method})") for name, kind in KINDS.items() for method in kind.methods
    ]

    def choose(versus: str | Path | None) -> None:
        if versus == _FROM_FILE:
            context.choose_file("Compare with a tree", suffixes_of(Content.TREE), choose)
        else:
            tree_actions.edit_visibly(session, versus=versus)

    current = (
        f"{state.trees.versus}:{next(iter(KINDS[state.trees.versus].methods))}"
        if state.trees.versus in KINDS
        else state.trees.versus
    )
    controls.pick_one(
        controls.label("Compare with"), current, [*options, (_FROM_FILE, "A tree from a file...")], choose
    )
    if not state.trees.versus:
        controls.note("Shows a second tree beside the first, under the same camera and the same scale.")
        return
    changed, difference = imgui.checkbox(
        "Difference heatmap", state.tracing.heat_difference and bool(state.tracing.heatmap)
    )
    if changed:
        session.edit(heat_difference=difference, heatmap=state.tracing.heatmap or "nodes")
    if session.view.versus.error:
        controls.note(str(session.view.versus.error), theme.ERROR)
    if len(session.view.tree_views) < 2 or not (found := measured(session, 2)):
        return
    rows = [("", *(name_of(tree_view.tree) for tree_view in session.view.tree_views))]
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
    controls.table("figures", rows)
    export.draw(context, found)

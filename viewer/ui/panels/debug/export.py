"""Saving a tree and its figures from the window."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from imgui_bundle import imgui

from viewer.base.files import new_path
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls
from viewer.views.tree import reports


@dataclass
class _Saving:
    under_way: list[tuple[Path, Callable[[Path], None]]] | None = None


def draw(context: UiContext, figures: list[reports.Report]) -> None:
    tree_views = context.session.view.tree_views[: len(figures)]
    tree, workload = tree_views[0].tree, tree_views[0].coloring.workload if tree_views[0].coloring else None

    def save_figures(path: Path) -> None:
        reports.save_reports(
            [reports.with_faults(tree_view.tree, each) for tree_view, each in zip(tree_views, figures, strict=True)],
            path,
        )

    options: dict[str, tuple[str, Callable[[Path], None]]] = {
        "Figures as CSV": (".csv", save_figures),
        "Figures and faults as JSON": (".json", save_figures),
        "Every node as CSV": ("-nodes.csv", lambda path: reports.save_nodes(tree, workload, path)),
        "The tree as .npz": (".npz", tree.save),
    }

    def start(title: str) -> None:
        documents, (ending, save) = platformdirs.user_documents_path(), options[title]
        saving = context.memory(_Saving)
        saving.under_way = [
            *(saving.under_way or ()),
            (new_path(documents if documents.is_dir() else Path.cwd(), ending), save),
        ]

    imgui.set_next_item_width(-1)
    controls.pick_one("##export", "Export...", [(title, title) for title in options], start)


def carry_on(context: UiContext) -> None:
    """Call it every frame: a save goes on whether or not its panel is in sight."""
    session, saving = context.session, context.memory(_Saving)
    if saving.under_way:
        path, save = saving.under_way[0]
        saved = session.ui_jobs.request("export", (path, save), lambda: save(path), "Saving")
        if saved.current:
            session.notify(str(saved.error or f"Saved {path}"), is_error=bool(saved.error))
            saving.under_way.pop(0)

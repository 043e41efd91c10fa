"""Saving a tree and its figures from the window."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs
from imgui_bundle import imgui

from viewer.base.files import new_path
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls
from viewer.views.tree import reports


@dataclass
class _Saving:
    under_way: list[tuple[Path, Callable[[Path], None]]] = field(default_factory=list)


def draw(context: UiContext, figures: list[reports.Report]) -> None:
    tree_views = context.session.view.tree_views[: len(figures)]
    tree = tree_views[0].tree
    coloring = tree_views[0].coloring
    workload = coloring.workload if coloring else None

    def save_figures(path: Path) -> None:
        validated = [reports.with_faults(view.tree, each) for view, each in zip(tree_views, figures, strict=True)]
        reports.save_reports(validated, path)

    options: dict[str, tuple[str, Callable[[Path], None]]] = {
        "Figures as CSV": (".csv", save_figures),
        "Figures and faults as JSON": (".json", save_figures),
        "Every node as CSV": ("-nodes.csv", lambda path: reports.save_nodes(tree, workload, path)),
        "The tree as .npz": (".npz", tree.save),
    }

    def start(title: str) -> None:
        ending, save = options[title]
        documents = platformdirs.user_documents_path()
        folder = documents if documents.is_dir() else Path.cwd()
        context.memory(_Saving).under_way.append((new_path(folder, ending), save))

    imgui.set_next_item_width(-1)
    controls.pick_one("##export", "Export...", [(title, title) for title in options], start)
    controls.explain("Save the figures, the nodes or the tree to your Documents folder.")


def carry_on(context: UiContext) -> None:
    """Call it every frame: a save goes on whether or not its panel is shown."""
    session = context.session
    saving = context.memory(_Saving)
    if saving.under_way:
        path, save = saving.under_way[0]
        saved = session.ui_jobs.request("export", (path, save), lambda: save(path), "Saving")
        if saved.current:
            session.notify(str(saved.error or f"Saved {path}"), is_error=bool(saved.error))
            saving.under_way.pop(0)

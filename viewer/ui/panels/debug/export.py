"""Saving a tree and its figures from the window."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from imgui_bundle import imgui

from viewer.app import reports
from viewer.base.files import new_path
from viewer.ui import widgets
from viewer.ui.bench import Bench


@dataclass
class _Saving:
    under_way: list[tuple[Path, Callable[[Path], None]]] | None = None


def draw(bench: Bench, figures: list[reports.Report]) -> None:
    sides = bench.session.view.sides[: len(figures)]
    tree, workload = sides[0].tree, sides[0].coloring.workload if sides[0].coloring else None

    def save_figures(path: Path) -> None:
        reports.save_reports(
            [reports.with_faults(side.tree, each) for side, each in zip(sides, figures, strict=True)], path
        )

    options: dict[str, tuple[str, Callable[[Path], None]]] = {
        "Figures as CSV": (".csv", save_figures),
        "Figures and faults as JSON": (".json", save_figures),
        "Every node as CSV": ("-nodes.csv", lambda path: reports.save_nodes(tree, workload, path)),
        "The tree as .npz": (".npz", tree.save),
    }

    def start(title: str) -> None:
        documents, (ending, save) = platformdirs.user_documents_path(), options[title]
        saving = bench.memory(_Saving)
        saving.under_way = [
            *(saving.under_way or ()),
            (new_path(documents if documents.is_dir() else Path.cwd(), ending), save),
        ]

    imgui.set_next_item_width(-1)
    widgets.pick_one("##export", "Export...", [(title, title) for title in options], start)


def carry_on(bench: Bench) -> None:
    """Call it every frame: a save goes on whether or not its panel is in sight."""
    session, saving = bench.session, bench.memory(_Saving)
    if saving.under_way:
        path, save = saving.under_way[0]
        saved = session.aside.request("export", (path, save), lambda: save(path), "Saving")
        if saved.current:
            session.say(str(saved.error or f"Saved {path}"), is_error=bool(saved.error))
            saving.under_way.pop(0)

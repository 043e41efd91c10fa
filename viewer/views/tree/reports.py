"""Trees in figures, for the panels, the command line and export."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from viewer.base import progress
from viewer.base.files import atomic_write
from viewer.trees import registry
from viewer.trees.analysis.costs import EQUAL_COSTS, Costs
from viewer.trees.analysis.faults import Fault, count_found
from viewer.trees.kinds import Source
from viewer.trees.tree import Tree
from viewer.views.tree.comparison import MeshSignature, differences, parameters_of
from viewer.views.tree.node_colors import Workload

Report = dict[str, Any]
ROWS_AT_ONCE = 50_000
RETIMED_SECONDS = 2.0
#: Scripts read the CSV's columns by their places, so these come after `faults` and the figures of every kind of tree.
_TRAILING_COLUMNS = (
    *("trace_cost", "nodes_per_ray", "boxes_per_ray", "tests_per_ray"),
    *("remarks", "file", "parameters", "rays_count", "rays_wrong", "regressions"),
)


def measure(tree: Tree, costs: Costs = EQUAL_COSTS) -> Report:
    from viewer.trees.analysis.metrics import rays_per_second, work_per_ray  # the first frame must not wait for Numba

    return tree.stats(*costs) | {
        "rays_per_second": round(rays_per_second(tree)),
        **work_per_ray(tree, costs),
        "parameters": parameters_of(tree),
        "mesh": MeshSignature.of(tree)._asdict(),
    }


def measure_and_retime(tree: Tree, costs: Costs = EQUAL_COSTS) -> Report:
    """The window builds a tree while it draws and loads kernels. A short build is timed again, and the best counts."""
    figures = measure(tree, costs)
    if tree.parameters and tree.source is Source.BUILT and tree.build_seconds < RETIMED_SECONDS:
        geometry = tree.triangles if tree.placed is None else tree.placed
        again = registry.build(tree.kind, geometry, tree.method, tree.soup.objects, **tree.parameters._asdict())
        figures["build_seconds"] = min(tree.build_seconds, again.build_seconds)
    return figures


def with_faults(tree: Tree, figures: Report) -> Report:
    """Only the first faults of each kind are listed, and `fault_count` counts them all."""
    diagnosis = tree.diagnose()
    return figures | {
        "faults": [fault._asdict() for fault in diagnosis.faults],
        "fault_count": count_found(diagnosis.faults),
        "remarks": [remark._asdict() for remark in diagnosis.remarks],
        "diagnosis": [finding._asdict() for finding in diagnosis.findings],
    }


def named(reports: list[Report], files: Sequence[str]) -> list[Report]:
    """Give each report its file's name, and a second one its differences from the first, in percent."""
    reports = [{"file": file} | report for file, report in zip(files, reports, strict=False)]
    if len(reports) > 1:
        reports[1]["differences"] = differences(reports[0], reports[1])
    return reports


def joined(reports: list[Report]) -> Report:
    """The second tree's, if there is one, goes inside the first's."""
    return reports[0] | ({"versus": reports[1]} if len(reports) > 1 else {})


def as_csv(reports: list[Report]) -> str:
    """A row for each tree."""
    return csv_table([_as_row(report) for report in reports], _TRAILING_COLUMNS)


def _as_row(report: Report) -> Report:
    """Lists and tables are left out, and faults, remarks and regressions are counted."""
    row = {name: value for name, value in report.items() if name == "faults" or not isinstance(value, list | dict)}
    row["faults"] = row.pop("fault_count")
    row["remarks"] = count_found(Fault(**remark) for remark in report["remarks"])
    row["file"] = report.get("file", "")
    row["parameters"] = " ".join(f"{name}={value}" for name, value in report["parameters"].items())
    if "rays" in report:
        row["rays_count"] = report["rays"]["count"]
        row["rays_wrong"] = report["rays"]["wrong"]
    if "baseline" in report:
        row["regressions"] = len(report["baseline"]["regressions"])
    return row


def objects_as_csv(objects: list[Report]) -> str:
    return csv_table([{name: value for name, value in row.items() if name != "materials"} for row in objects])


def csv_table(rows: list[Report], trailing: Sequence[str] = ()) -> str:
    names = dict.fromkeys(name for row in rows for name in row)
    columns = [name for name in names if name not in trailing] + [name for name in trailing if name in names]
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def save_reports(reports: list[Report], path: Path) -> None:
    with atomic_write(path) as file:
        file.write((as_csv(reports) if path.suffix == ".csv" else json.dumps(joined(reports), indent=2)).encode())


def save_nodes(tree: Tree, workload: Workload | None, path: Path) -> None:
    """A CSV row for each node."""
    boxes = (tree.boxes + tree.soup.origin).reshape(-1, 6)
    columns = {"node": np.arange(len(boxes)), "parent": tree.parent, "depth": tree.depth, "own_triangles": tree.count}
    columns |= {"triangles_below": tree.depth_first.held, "overlap": tree.sibling_overlap}
    columns |= dict(zip(("low_x", "low_y", "low_z", "high_x", "high_y", "high_z"), boxes.T, strict=True))
    columns |= workload.work._asdict() if workload else {}
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "ascii", newline="", write_through=True)
        try:
            writer = csv.writer(text, lineterminator="\n")
            writer.writerow(columns)
            for start in range(0, len(boxes), ROWS_AT_ONCE):
                progress.report(start / len(boxes))
                writer.writerows(
                    zip(*(column[start : start + ROWS_AT_ONCE].tolist() for column in columns.values()), strict=True)
                )
        finally:
            text.detach()

"""A tree's report as lines of text, each with a label and a value."""

from collections.abc import Callable, Iterator
from itertools import groupby, islice
from typing import Any

from viewer.base.errors import printable
from viewer.cli.shared import readable
from viewer.views.tree.reports import Report

FAULTS_SHOWN = 3
OBJECTS_SHOWN = 20

Lines = Iterator[tuple[str, str]]


def in_words(report: Report) -> str:
    """The figures come first, and then the sections in the order of `SECTIONS`, so that the verdicts are last."""
    figures = {name: value for name, value in report.items() if name not in (*SECTIONS, "mesh", "rays")}
    lines = [(name, readable(value, 5)) for name, value in figures.items() if value not in (None, {})]
    for name, lines_of in SECTIONS.items():
        if name in report:
            lines += lines_of(report[name])
    return "".join(printable(f"{label:<22} {text}") + "\n" for label, text in lines)


def _objects(objects: list[Report]) -> Lines:
    for row in objects[:OBJECTS_SHOWN]:
        about = f"node {row['node']}, {row['triangles']:,} triangles"
        if len(row["materials"]) == 1:
            about += f", {row['material']}"
        yield "object", f"{row['share']:6.1%}  {row['name']} ({about}): {row['reason']}"
        if len(row["materials"]) > 1:
            yield "", " " * 8 + ", ".join(f"{name} {share:.1%}" for name, share in row["materials"].items())
    if len(objects) > OBJECTS_SHOWN:
        rest = objects[OBJECTS_SHOWN:]
        yield "", f"{sum(row['share'] for row in rest):6.1%}  in {len(rest):,} more"


def _remarks(remarks: list[Report]) -> Lines:
    for kind, alike in groupby(remarks, lambda remark: remark["kind"]):
        shown = list(islice(alike, FAULTS_SHOWN))
        for remark in shown:
            yield "remark", f"{kind}: {remark['message']}"
        # A remark on waste stands alone, and has its count in its message.
        if len(shown) > 1 and shown[0]["alike"] > len(shown):
            yield "", f"and {shown[0]['alike'] - len(shown):,} more like that"


def _faults(faults: list[Report]) -> Lines:
    """The first few of each kind stand for the rest."""
    for (kind, count), alike in groupby(faults, lambda fault: (fault["kind"], fault["alike"])):
        shown = list(islice(alike, FAULTS_SHOWN))
        for fault in shown:
            yield "fault", f"{kind}: {fault['message']}"
        if count > len(shown):
            yield "", f"and {count - len(shown):,} more like that"


def _diagnosis(findings: list[Report]) -> Lines:
    for finding in findings:
        yield "diagnosis", finding["message"]


def _fault_count(count: int) -> Lines:
    yield "faults", readable(count or "none")


def _differences(changes: dict[str, float | None]) -> Lines:
    for name, percent in changes.items():
        if percent is not None:
            yield "difference", f"{name:<16} {percent:+,.1f}%"


def _baseline(verdict: Report) -> Lines:
    yield "baseline", verdict["file"]
    yield from _differences(verdict["differences"])
    for regression in verdict["regressions"]:
        yield "regression", regression
    if not verdict["regressions"]:
        yield "regressions", f"none past {verdict['tolerance']:g}%"


#: The keys of a report that take more than a line.
SECTIONS: dict[str, Callable[[Any], Lines]] = {
    "objects": _objects,
    "remarks": _remarks,
    "faults": _faults,
    "diagnosis": _diagnosis,
    "fault_count": _fault_count,
    "differences": _differences,
    "baseline": _baseline,
}

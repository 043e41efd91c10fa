"""Holds a tree's report against an earlier one, so that CI can fail when a builder gets worse."""

from pathlib import Path

import msgspec

from viewer.base.errors import SapwoodError
from viewer.views.tree.comparison import MeshSignature, differences
from viewer.views.tree.reports import Report

#: A rise in one of these is a regression. They are counted and not timed, so a busy machine cannot change them.
GATED = ("sah_cost", "trace_cost", "memory_bytes")
DEFAULT_TOLERANCE = 1.0  # percent


class _Mesh(msgspec.Struct):
    triangles: int
    centre: tuple[float, float, float]
    spread: tuple[float, float, float]


class Baseline(msgspec.Struct):
    """What is read of an earlier report. The figures that have defaults may be missing."""

    triangles: int
    sah_cost: float | None
    memory_bytes: int
    sah_node_cost: float = 1.0
    sah_triangle_cost: float = 1.0
    mesh: _Mesh | None = None
    trace_cost: float | None = None
    nodes_per_ray: float | None = None
    boxes_per_ray: float | None = None
    tests_per_ray: float | None = None
    nodes: int | None = None
    leaves: int | None = None
    depth: int | None = None
    duplicates: int | None = None
    epo: float | None = None
    sibling_overlap: float | None = None
    build_seconds: float | None = None
    rays_per_second: float | None = None


def read_baseline(path: Path) -> Baseline:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Baseline)
    except OSError as error:
        raise SapwoodError(f"{path}: {error.strerror}") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise SapwoodError(f"{path}: not a report from `sapwood tree --json`: {error}") from error


def judge(report: Report, baseline: Baseline, name: str, tolerance: float) -> Report:
    """The changes since the baseline in percent, and a sentence for each that is past the tolerance."""
    _check_comparable(report, baseline, name)
    old = msgspec.structs.asdict(baseline)
    changes = differences(old, report)

    regressions = []
    for figure in GATED:
        before = old[figure]
        now = report[figure]
        if before is None:
            continue
        if now is None:
            regressions.append(f"{figure} was {before:,.6g}, and is no longer finite")
        elif now > before * (1 + tolerance / 100):
            rise = "" if changes[figure] is None else f" by {changes[figure]:,.2f}%,"
            regressions.append(f"{figure} rose{rise} from {before:,.8g} to {now:,.8g}")
    return {"file": name, "tolerance": tolerance, "differences": changes, "regressions": regressions}


def _check_comparable(report: Report, baseline: Baseline, name: str) -> None:
    mesh = MeshSignature(**report["mesh"])
    old_mesh = mesh._replace(triangles=baseline.triangles)
    if baseline.mesh:
        old_mesh = MeshSignature(**msgspec.to_builtins(baseline.mesh))
    mesh.check_same(old_mesh, report["file"], name)

    old_costs = (baseline.sah_node_cost, baseline.sah_triangle_cost)
    if old_costs != (report["sah_node_cost"], report["sah_triangle_cost"]):
        flags = "--sah-node-cost {:g} --sah-triangle-cost {:g}".format(*old_costs)
        raise SapwoodError(f"{name} was measured with other SAH constants; add {flags}")

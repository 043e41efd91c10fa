"""Plots a sweep: what each tree took to build, against what it costs to trace."""

from importlib.util import find_spec
from pathlib import Path

from viewer.base.errors import SapwoodError
from viewer.base.files import atomic_write
from viewer.settings.tree import TREE_PARAMETERS
from viewer.views.tree.reports import Report

PLOT_SUFFIXES = (".svg", ".png")
#: An axis is logarithmic when its values span this factor.
WIDE_RANGE = 10
#: With more points than this, their labels would cover each other.
MOST_LABELS = 40
MARKERS = "osD^vP*X"


def check_can_plot() -> None:
    """Call it before the sweep, so that no one waits for a plot that cannot be made."""
    if find_spec("matplotlib") is None:
        raise SapwoodError("a plot needs matplotlib, which is in the extra `plot`; run `pip install matplotlib`")


def save_plot(rows: list[Report], title: str, path: Path) -> None:
    """Each builder has a colour of its own, and each point is labelled with its parameters."""
    from matplotlib import ticker
    from matplotlib.figure import Figure

    built = [row for row in rows if row["trace_cost"] is not None]
    if not built:
        raise SapwoodError("every build gave up, so there is nothing to plot")
    builders: dict[str, list[Report]] = {}
    for row in built:
        builders.setdefault(f"{row['tree']} ({row['method']})", []).append(row)
    parameters = [name for name in built[0] if name in TREE_PARAMETERS]

    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for number, (builder, own_rows) in enumerate(builders.items()):
        milliseconds, costs = zip(*map(_point, own_rows), strict=True)
        line_style = "-" if len(parameters) == 1 else ""  # with more, the rows are not one series
        marker = MARKERS[number % len(MARKERS)]
        axes.plot(milliseconds, costs, marker=marker, linestyle=line_style, linewidth=0.8, label=builder)
    if len(built) <= MOST_LABELS:
        for row in built:
            label = ", ".join("-" if row[name] is None else f"{row[name]:g}" for name in parameters)
            axes.annotate(label, _point(row), xytext=(5, 4), textcoords="offset points", fontsize=8)

    milliseconds, costs = zip(*map(_point, built), strict=True)
    for values, axis, set_scale in ((milliseconds, axes.xaxis, axes.set_xscale), (costs, axes.yaxis, axes.set_yscale)):
        if max(values) > WIDE_RANGE * min(values) > 0:
            set_scale("log")
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
            axis.set_minor_formatter(ticker.NullFormatter())
    axes.set_xlabel("Build time (ms)")
    axes.set_ylabel("Trace cost (weighted steps per ray)")
    axes.set_title(title, parse_math=False)  # a file's name may have dollar signs
    axes.grid(alpha=0.3)
    axes.margins(0.08)
    axes.legend(title=f"Labels: {', '.join(parameters)}" if parameters else None)
    with atomic_write(path) as file:
        figure.savefig(file, format=path.suffix.lower().lstrip("."), dpi=160)


def _point(row: Report) -> tuple[float, float]:
    return 1000 * row["build_seconds"], row["trace_cost"]

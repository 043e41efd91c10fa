"""Builds a tree for every combination of some builders and parameters, and measures each."""

import math
from collections.abc import Sequence
from itertools import product

from viewer.base.errors import SettingError, TooLarge
from viewer.scene.pose import Pose
from viewer.settings.tree import TREE_PARAMETERS
from viewer.settings.view_state import ViewState
from viewer.trees.kinds import KINDS, choose_method
from viewer.views.tree import reports
from viewer.views.tree.source import TreeKey, TreeSource

SWEEPABLE = ("tree", "method", *TREE_PARAMETERS)
MOST_BUILDS = 1000
FIGURES = (
    "nodes",
    "leaves",
    "depth",
    "references",
    "memory_bytes",
    "sah_cost",
    "epo",
    "trace_cost",
    "nodes_per_ray",
    "boxes_per_ray",
    "tests_per_ray",
    "build_seconds",
    "rays_per_second",
)

#: The values that each swept setting takes, as they were typed.
Sweep = dict[str, list[str]]


def parse_sweep(texts: Sequence[str]) -> Sweep:
    """Each text is NAME=A,B,..."""
    sweep: Sweep = {}
    for text in texts:
        flag, _, listed = text.partition("=")
        name = flag.strip().replace("-", "_")
        values = [value.strip() for value in listed.split(",")]
        if name not in SWEEPABLE:
            raise SettingError(f"cannot sweep {flag!r}; choose from {', '.join(SWEEPABLE)}")
        if not all(values):
            raise SettingError(f"sweep cannot be {text!r}: write it as {name}=A,B,...")
        sweep.setdefault(name, []).extend(values)
    builds = math.prod(map(len, sweep.values()))
    if builds > MOST_BUILDS:
        raise SettingError(f"the sweep has {builds:,} builds, which is past the limit of {MOST_BUILDS:,}")
    return sweep


def states_of(sweep: Sweep, state: ViewState) -> list[ViewState]:
    """The settings of each build. They are all checked before the first tree is built.

    A method is built only once for all the values of a parameter that it does not read.
    """
    states: dict[TreeKey, ViewState] = {}
    ignored_by_all = sweep.keys() & set(TREE_PARAMETERS)
    for values in product(*sweep.values()):
        settings = state.trees.parameters | dict(zip(sweep, values, strict=True))
        kind, _, method = settings.pop("tree", state.trees.tree).partition(":")
        method = choose_method(kind, method or settings.pop("method", state.trees.method))
        read = KINDS[kind].about[method].parameters
        ignored_by_all -= set(read)
        parameters = {name: settings.get(name) if name in read else None for name in TREE_PARAMETERS}
        chosen = state.edit(tree=kind, method=method, **parameters)
        states[TreeKey.of(chosen)] = chosen
    if ignored_by_all:
        raise SettingError(f"none of these builders reads {min(ignored_by_all)}")
    return list(states.values())


def run_sweep(sweep: Sweep, states: list[ViewState], source: TreeSource, pose: Pose) -> list[reports.Report]:
    """A row for each build. The figures are None where the tree grew too large. The source must wait for its jobs."""
    swept_parameters = [name for name in sweep if name in TREE_PARAMETERS]
    rows = []
    for state in states:
        row: reports.Report = {"tree": state.trees.tree, "method": state.tree_method}
        row |= {name: state.get(name) for name in swept_parameters}
        try:
            tree = source.built("trial", pose, TreeKey.of(state)).value
        except TooLarge:
            rows.append(row | dict.fromkeys(FIGURES))
            continue
        assert tree
        figures = reports.measure_and_retime(tree, state.trees.costs)
        rows.append(row | {name: figures[name] for name in FIGURES})
    return rows

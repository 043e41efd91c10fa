"""`sapwood tree`: build or read a tree, then measure, validate and save it."""

import sys
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import click

from viewer import api
from viewer.app.output.inputs import input_files
from viewer.app.output.scene_info import compare_methods, compare_planes
from viewer.base.errors import SettingError, printable
from viewer.base.files import refuse_to_overwrite
from viewer.cli.options import given, view_options
from viewer.cli.shared import FILE, json_option, load_with_notes, print_report, print_table, readable
from viewer.formats.registry import holds_tree
from viewer.formats.tree_files import scene_of
from viewer.jobs.scheduler import Jobs
from viewer.scene.model import Choice
from viewer.settings.tree import OWN_TREE, TREE_PARAMETERS
from viewer.settings.view_state import ViewState
from viewer.views.tree import reports
from viewer.views.tree.source import TreeSource

FAULTS_SHOWN = 3
_SETTINGS = [
    "tree",
    "method",
    *TREE_PARAMETERS,
    "sliver",
    "scope",
    "refit",
    "versus",
    "scene",
    "variant",
    "clip",
    "time",
    "map",
]


@click.command()
@click.argument("file", type=FILE)
@click.option("-o", "--output", type=FILE, metavar="T.npz", help="Save the tree.")
@click.option("--nodes", type=FILE, metavar="N.csv", help="Save a row for each node.")
@click.option("--mesh", type=FILE, metavar="FILE", help="The triangles of a tinybvh file.")
@click.option("--compare", is_flag=True, help="Tabulate the methods of --tree instead; by default the BSP's.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV and nothing else.")
@json_option
@view_options(_SETTINGS)
def tree(
    file: Path,
    output: Path | None,
    nodes: Path | None,
    mesh: Path | None,
    compare: bool,
    as_csv: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Build a tree over FILE, or read the one in it; measure and validate it. The exit status is 1 on a fault."""
    for path, suffix in ((output, ".npz"), (nodes, ".csv")):
        if path and (compare or path.suffix.lower() != suffix):
            raise SettingError(f"{path} must end in {suffix}, and goes with one tree, not with --compare")
    defaults = {"tree": OWN_TREE} if mesh or holds_tree(file) else {}
    state = ViewState().edit(**defaults | given(settings))
    if state.trees.tree == OWN_TREE and any(settings[name] for name in ("method", *TREE_PARAMETERS)):
        raise SettingError("the file's own tree is built already; to build another over its triangles, add --tree KIND")
    scene = scene_of(api.load_tree(file, mesh)) if mesh else load_with_notes(file, state.map)
    inputs = [file, *input_files(scene, state)]
    if mesh:
        inputs.append(mesh)
    for path in (output, nodes):
        if path:
            refuse_to_overwrite(path, inputs)

    pose = scene.pose(Choice(state.scene, state.variant, state.clip), state.time)
    source = TreeSource(scene, Jobs(wait=True))
    if compare:
        if settings["tree"] is None or state.trees.orders_transparency:
            trials = [trial._asdict() for trial in compare_planes(pose, state.trees.scope == "transparent")]
        else:
            trials = [trial._asdict() for trial in compare_methods(source, pose, state)]
        _print_trials(trials, as_json, as_csv)
        return

    found = [source.first(pose, state)]
    if state.trees.versus:
        found.append(source.second(pose, state))
    trees = [each.value for each in found if each.value]
    if output:
        trees[0].save(output)
    if nodes:
        reports.save_nodes(trees[0], None, nodes)
    measured = [reports.with_faults(each, reports.measure(each)) for each in trees]
    if as_json:
        print_report(reports.joined(measured), as_json)
    elif as_csv:
        click.echo(reports.as_csv(measured), nl=False)
    else:
        click.echo("\n".join(map(_in_words, measured)), nl=False)
    if any(report["faults"] for report in measured):
        sys.exit(1)


def _print_trials(trials: list[reports.Report], as_json: bool, as_csv: bool) -> None:
    if as_json:
        print_report({"trials": trials}, as_json)
    elif as_csv:
        click.echo(reports.csv_table(trials), nl=False)
    else:
        print_table(trials)


def _in_words(report: reports.Report) -> str:
    figures = {name: value for name, value in report.items() if name not in ("faults", "fault_count", "remarks")}
    rows = [(name, readable(value, 5)) for name, value in figures.items() if value is not None]
    rows += _first_of_each_kind("remark", report["remarks"])
    rows += _first_of_each_kind("fault", report["faults"])
    rows.append(("faults", readable(report["fault_count"] or "none")))
    return "".join(printable(f"{name:<22} {text}") + "\n" for name, text in rows)


def _first_of_each_kind(label: str, faults: list[reports.Report]) -> Iterator[tuple[str, str]]:
    """The first few of each kind stand for the rest."""
    for (kind, count), alike in groupby(faults, lambda fault: (fault["kind"], fault["alike"])):
        shown = list(islice(alike, FAULTS_SHOWN))
        for fault in shown:
            yield label, f"{kind}: {fault['message']}"
        if count > len(shown):
            yield "", f"and {count - len(shown):,} more like that"

"""`sapwood tree`: build or read a tree, then measure, validate and save it."""

import math
import sys
from pathlib import Path
from typing import Any

import click

from viewer import api
from viewer.app.output.baseline import DEFAULT_TOLERANCE, judge, read_baseline
from viewer.app.output.inputs import input_files
from viewer.app.output.sweep import parse_sweep
from viewer.base.errors import SapwoodError, SettingError
from viewer.base.files import refuse_to_overwrite
from viewer.cli.options import given, view_options
from viewer.cli.rays import check_file, rays_in_words
from viewer.cli.shared import FILE, json_option, load_with_notes, print_report
from viewer.cli.tree_text import in_words
from viewer.cli.tree_trials import check_sweep_output, print_comparison, print_sweep
from viewer.formats.registry import holds_tree
from viewer.formats.tree_files import scene_of
from viewer.jobs.scheduler import Jobs
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.settings.inspection import VISIBILITY_SETTINGS
from viewer.settings.tree import OWN_TREE, TREE_PARAMETERS
from viewer.settings.view_state import ViewState
from viewer.trees.tree import Tree
from viewer.views.tree import reports
from viewer.views.tree.comparison import file_names
from viewer.views.tree.objects import SceneObjects
from viewer.views.tree.source import TreeSource

_SETTINGS = [
    "tree",
    "method",
    *TREE_PARAMETERS,
    "sliver",
    "scope",
    "refit",
    "versus",
    "rays",
    "child_order",
    "sah_node_cost",
    "sah_triangle_cost",
    "scene",
    "variant",
    "clip",
    "time",
    "map",
    *VISIBILITY_SETTINGS,
]


@click.command()
@click.argument("file", type=FILE)
@click.option(
    "-o", "--output", type=FILE, metavar="OUT", help="Save the tree as .npz, or a sweep as .svg, .png or .csv."
)
@click.option("--nodes", type=FILE, metavar="N.csv", help="Save a row for each node.")
@click.option("--mesh", type=FILE, metavar="FILE", help="The triangles of a tinybvh file.")
@click.option("--objects", is_flag=True, help="Rank the scene's objects by the work that they give rays.")
@click.option("--baseline", type=FILE, metavar="OLD.json", help="Exit with 1 if the tree is worse than in this report.")
@click.option(
    "--tolerance", type=float, metavar="PERCENT", help=f"How much worse it may be.  [default: {DEFAULT_TOLERANCE:g}]"
)
@click.option("--sweep", multiple=True, metavar="NAME=A,B,...", help="Tabulate builders or parameters. Repeatable.")
@click.option("--compare", is_flag=True, help="Tabulate the methods of --tree instead; by default the BSP's.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV and nothing else.")
@json_option
@view_options(_SETTINGS)
def tree(
    file: Path,
    output: Path | None,
    nodes: Path | None,
    mesh: Path | None,
    objects: bool,
    baseline: Path | None,
    tolerance: float | None,
    sweep: tuple[str, ...],
    compare: bool,
    as_csv: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Build a tree over FILE, or read the one in it; measure and validate it.

    The exit status is 1 on a fault or a regression.
    """
    swept = parse_sweep(sweep)
    _check_outputs(output, nodes, compare, bool(swept))
    _check_tolerance(tolerance, baseline)
    if compare and swept:
        raise SettingError("choose either --compare or --sweep")
    if (compare or swept) and (objects or baseline):
        raise SettingError("--objects and --baseline go with one tree, not with --compare or --sweep")
    old_report = read_baseline(baseline) if baseline else None

    state = _state(settings, has_own_tree=not swept and (mesh is not None or holds_tree(file)))
    if settings["rays"] is not None and (compare or swept or not state.tracing.ray_file):
        raise SettingError("--rays takes a file of rays here, and goes with one tree, not with --compare or --sweep")
    scene = _scene(file, mesh, state)
    inputs = [file, *input_files(scene, state), *filter(None, (mesh, baseline))]
    for path in filter(None, (output, nodes)):
        refuse_to_overwrite(path, inputs)

    pose = scene.pose(state.choice, state.time)
    source = TreeSource(scene, Jobs(wait=True))
    if compare:
        print_comparison(source, pose, state, settings["tree"] is not None, as_json, as_csv)
        return
    if swept:
        print_sweep(swept, source, pose, state, scene.name, output, as_json)
        return

    found = [source.first(pose, state)]
    if state.trees.versus:
        found.append(source.second(pose, state))
    trees = [each.value for each in found if each.value]
    if output:
        trees[0].save(output)
    if nodes:
        reports.save_nodes(trees[0], None, nodes)

    measured = [reports.with_faults(each, reports.measure(each, state.trees.costs)) for each in trees]
    measured = reports.named(measured, file_names(scene, state))
    report = measured[0]
    if objects:
        report["objects"] = _ranked_objects(scene, pose, trees[0], state)
    if state.tracing.ray_file:
        report["rays"] = check_file(state.tracing.ray_file, trees[0])
    if old_report:
        allowed = DEFAULT_TOLERANCE if tolerance is None else tolerance
        report["baseline"] = judge(report, old_report, str(baseline), allowed)

    _print(measured, as_json, as_csv)
    if any(map(_has_failed, measured)):
        sys.exit(1)


def _check_outputs(output: Path | None, nodes: Path | None, compare: bool, sweeps: bool) -> None:
    if sweeps and output:
        check_sweep_output(output)
    for path, suffix in ((None if sweeps else output, ".npz"), (nodes, ".csv")):
        if path and (compare or sweeps or path.suffix.lower() != suffix):
            raise SettingError(f"{path} must end in {suffix}, and goes with one tree, not with --compare or --sweep")


def _check_tolerance(tolerance: float | None, baseline: Path | None) -> None:
    if tolerance is not None and not baseline:
        raise SettingError("--tolerance goes with --baseline")
    if tolerance is not None and not 0 <= tolerance < math.inf:
        raise SettingError(f"tolerance cannot be {tolerance:g}: it is a percentage, from 0 up")


def _state(settings: dict[str, Any], has_own_tree: bool) -> ViewState:
    defaults = {"tree": OWN_TREE} if has_own_tree else {}
    state = ViewState().edit(**defaults | given(settings))
    if state.trees.tree == OWN_TREE and any(settings[name] for name in ("method", *TREE_PARAMETERS)):
        raise SettingError("the file's own tree is built already; to build another over its triangles, add --tree KIND")
    return state


def _scene(file: Path, mesh: Path | None, state: ViewState) -> Scene:
    if not mesh:
        return load_with_notes(file, state.map)
    scene = scene_of(api.load_tree(file, mesh))
    scene.path = file
    return scene


def _ranked_objects(scene: Scene, pose: Pose, tree: Tree, state: ViewState) -> list[reports.Report]:
    objects = SceneObjects.of(scene, pose, tree)
    if objects is None:
        raise SapwoodError(f"{scene.name} has no objects that the tree's triangles belong to")
    return [row._asdict() for row in objects.ranked(tree, state.trees.costs)]


def _print(measured: list[reports.Report], as_json: bool, as_csv: bool) -> None:
    if as_json:
        print_report(reports.joined(measured), as_json)
    elif as_csv and "objects" in measured[0]:
        click.echo(reports.objects_as_csv(measured[0]["objects"]), nl=False)
    elif as_csv:
        click.echo(reports.as_csv(measured), nl=False)
    else:
        click.echo("\n".join(map(in_words, measured)), nl=False)
        if "rays" in measured[0]:
            click.echo(rays_in_words(measured[0]["rays"]).rstrip("\n"))


def _has_failed(report: reports.Report) -> bool:
    has_regressed = "baseline" in report and report["baseline"]["regressions"]
    has_wrong_rays = "rays" in report and report["rays"]["wrong"]
    return bool(report["faults"] or has_regressed or has_wrong_rays)

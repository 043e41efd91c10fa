"""`sapwood tree --compare` and `--sweep`, which build many trees and print a row for each."""

from pathlib import Path

import click

from viewer.app.output.scene_info import compare_methods, compare_planes
from viewer.app.output.sweep import Sweep, run_sweep, states_of
from viewer.app.output.sweep_plot import PLOT_SUFFIXES, check_can_plot, save_plot
from viewer.base.errors import SettingError
from viewer.base.files import atomic_write
from viewer.cli.shared import print_report, print_table
from viewer.scene.pose import Pose
from viewer.settings.view_state import ViewState
from viewer.views.tree import reports
from viewer.views.tree.source import TreeSource


def print_comparison(
    source: TreeSource, pose: Pose, state: ViewState, kind_was_given: bool, as_json: bool, as_csv: bool
) -> None:
    """The methods of one kind of tree, or by default the BSP's ways of choosing planes."""
    if kind_was_given and not state.trees.orders_transparency:
        trials = [trial._asdict() for trial in compare_methods(source, pose, state)]
    else:
        trials = [trial._asdict() for trial in compare_planes(pose, state.trees.scope == "transparent")]
    if as_json:
        print_report({"trials": trials}, as_json)
    elif as_csv:
        click.echo(reports.csv_table(trials), nl=False)
    else:
        print_table(trials)


def check_sweep_output(output: Path) -> None:
    if output.suffix.lower() in PLOT_SUFFIXES:
        check_can_plot()
    elif output.suffix.lower() != ".csv":
        raise SettingError(f"with --sweep, {output} must end in .svg, .png or .csv")


def print_sweep(
    sweep: Sweep, source: TreeSource, pose: Pose, state: ViewState, name: str, output: Path | None, as_json: bool
) -> None:
    """The table is printed first, so that it is not lost if the output cannot be written."""
    rows = run_sweep(sweep, states_of(sweep, state), source, pose)
    table = reports.csv_table(rows)
    if as_json:
        print_report({"file": name, "trials": rows}, as_json)
    else:
        click.echo(table, nl=False)

    if output and output.suffix.lower() in PLOT_SUFFIXES:
        save_plot(rows, name, output)
    elif output:
        with atomic_write(output) as file:
            file.write(table.encode())

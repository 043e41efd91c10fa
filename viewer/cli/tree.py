"""`sapwood tree`."""

from pathlib import Path
from typing import Any

import click

from viewer.app.document import Document
from viewer.app.jobs import Jobs
from viewer.app.summary import compare_planes
from viewer.base.errors import SettingError
from viewer.cli.options import given, view_options
from viewer.cli.shared import FILE, json_option, load_aloud, print_report, print_table
from viewer.render.state import ViewState


@click.command()
@click.argument("file", type=FILE)
@click.option("-o", "--output", type=FILE, metavar="T.npz", help="Save the tree.")
@click.option("--compare", is_flag=True, help="Tabulate the BSP's ways of choosing planes instead.")
@json_option
@view_options(["tree", "method", "scope", "sliver", "scene", "variant", "clip", "time", "map"])
def tree(file: Path, output: Path | None, compare: bool, as_json: bool, **settings: Any) -> None:
    """Build a tree over FILE, measure it, and save it if asked."""
    if output and (compare or output.suffix.lower() != ".npz"):
        raise SettingError("the output must end in .npz, and goes with one tree, not with --compare")
    state = ViewState().edit(**given(settings))
    document = Document(load_aloud(file, settings["map"]), Jobs(wait=True))
    pose = document.pose(state)
    if compare:
        trials = [trial._asdict() for trial in compare_planes(pose, state.pane.scope == "transparent")]
        print_report({"trials": trials}, as_json) if as_json else print_table(trials)
    elif built := document.tree(pose, state.pane).value:
        if output:
            built.save(output)
        print_report(built.stats(), as_json)

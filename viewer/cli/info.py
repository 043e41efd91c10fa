"""`sapwood info`."""

from pathlib import Path

import click

from viewer import api
from viewer.app.summary import summarize
from viewer.cli.options import view_options
from viewer.cli.shared import FILE, json_option, print_report
from viewer.scene.model import Choice


@click.command()
@click.argument("file", type=FILE)
@json_option
@view_options(["scene", "variant", "map"])
def info(file: Path, as_json: bool, scene: str | None, variant: str | None, map: str | None) -> None:
    """Count what is in FILE."""
    loaded = api.load(file, map)
    print_report(summarize(loaded, loaded.pose(Choice(scene, variant), None)), as_json)

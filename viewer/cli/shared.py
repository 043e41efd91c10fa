"""What the subcommands share: their file, and how they print."""

import json
from pathlib import Path
from typing import Any

import click

from viewer import api
from viewer.base.errors import printable
from viewer.scene.model import Scene

FILE = click.Path(path_type=Path, readable=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")


def load_with_notes(file: Path | None, level: str | None = None) -> Scene:
    scene = api.load(file, level)
    print_notes(scene)
    return scene


def print_notes(scene: Scene) -> None:
    """Say on standard error what the loader left out."""
    for note in scene.notes:
        click.echo(printable(f"sapwood: {scene.path}: {note}"), err=True)


def print_report(report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(report))
        return
    for name, value in report.items():
        items = value if isinstance(value, list) else [value]
        for number, item in enumerate(items):
            label = name if number == 0 else ""
            if item not in ("", None):
                click.echo(printable(f"{label:<22} {readable(item)}"))


def print_table(rows: list[dict[str, Any]]) -> None:
    """The rows have the same keys, which make the heading. A cell is None where a build was given up."""
    heading = list(rows[0])
    for cells in (heading, *(row.values() for row in rows)):
        texts = ["gave up" if cell is None else readable(cell, digits=3) for cell in cells]
        click.echo("".join(f"{text:>12}" for text in texts))


def readable(value: object, digits: int = 8) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {readable(each)}" for name, each in value.items() if each is not None)
    if isinstance(value, list):
        return ", ".join(map(readable, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    return str(value)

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


def load_aloud(file: Path | None, level: str | None = None) -> Scene:
    scene = api.load(file, level)
    print_notes(scene)
    return scene


def print_notes(scene: Scene) -> None:
    """Says what was left out."""
    for note in scene.notes:
        click.echo(printable(f"sapwood: {scene.path}: {note}"), err=True)


def print_report(report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(report))
        return
    for name, value in report.items():
        for number, item in enumerate(value if isinstance(value, list) else [value]):
            if item not in ("", None):
                click.echo(printable(f"{'' if number else name:<22} {readable(item)}"))


def print_table(rows: list[dict[str, Any]]) -> None:
    for cells in (list(rows[0]), *(list(row.values()) for row in rows)):
        click.echo("".join(f"{'gave up' if cell is None else readable(cell, digits=3):>12}" for cell in cells))


def readable(value: object, digits: int = 8) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {readable(each)}" for name, each in value.items() if each is not None)
    if isinstance(value, list):
        return ", ".join(map(readable, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int) else f"{value:.{digits}g}" if isinstance(value, float) else str(value)

"""`sapwood header`."""

import click

from viewer.formats.dump import C_HEADER


@click.command()
def header() -> None:
    """Print sapwood.h, with which a tracer in C or C++ saves its trees, meshes, instances and rays."""
    click.echo(C_HEADER.read_text("utf-8"), nl=False)

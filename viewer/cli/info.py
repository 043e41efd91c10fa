"""`sapwood info`."""

from pathlib import Path

import click

from viewer import api
from viewer.app.output.scene_info import summarize, summarize_topology
from viewer.cli.options import view_options
from viewer.cli.shared import FILE, json_option, print_report
from viewer.scene.model import Choice


@click.command()
@click.argument("file", type=FILE)
@click.option("--topology", is_flag=True, help="Also say what kind of surface each mesh is.")
@json_option
@view_options(["scene", "variant", "map"])
def info(file: Path, topology: bool, as_json: bool, scene: str | None, variant: str | None, map: str | None) -> None:
    """Count what is in FILE."""
    loaded = api.load(file, map)
    report = summarize(loaded, loaded.pose(Choice(scene, variant)))
    if topology:
        meshes = summarize_topology(loaded)
        report["topology"] = meshes if as_json else [_in_words(each) for each in meshes]
    print_report(report, as_json)


def _in_words(mesh: dict[str, object]) -> str:
    counts = (
        "components",
        "boundary_edges",
        "non_manifold_edges",
        "bow_tie_vertices",
        "flipped_faces",
        "degenerate_faces",
    )
    facts = [f"{mesh['kind']}", f"Euler {mesh['euler']:,}"]
    facts += [f"{name.replace('_', ' ')} {mesh[name]:,}" for name in counts if mesh[name]]
    if mesh["orientable"] is False:
        facts.append("not orientable")
    return f"{mesh['name'] or mesh['mesh']}: {', '.join(facts)}"

"""Prints the tables of docs/performance.md as Markdown. Run it on an otherwise idle Linux machine."""

import argparse
import compileall
import os
import pkgutil
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

#: The function that prints each section. They are imported on demand, so a section needs only its own peers.
DENSE = {
    "dense_default": "dense:default_driver",
    "dense_mac": "dense:mac_driver",
    "dense_gl33": "dense:oldest_driver",
    "dense_tenfold": "dense:ten_times_the_cards",
    "dense_poses": "dense:poses",
    "dense_materials": "dense:materials",
    "dense_f3d": "frames:blend20k_alone",
}
SECTIONS = {
    "frames": "frames:frames",
    "frames_msaa": "frames:anti_aliased",
    "frames_shadows": "frames:shadows",
    "render_loop": "frames:render_loop",
    **DENSE,
    "rays": "rays:rays",
    "trees": "trees:trees",
    "tree_scaling": "trees:tree_scaling",
    "starting": "starting:starting",
    "window": "window:window",
    "heatmaps": "window:heatmaps",
    "tenfold": "tenfold:tenfold",
    "imports": "imports:imports",
    "tours": "tours:tours",
    "ordering": "ordering:ordering",
    "vertex_cache": "meshes:vertex_cache",
    "surfaces": "meshes:surfaces",
    "tiles": "meshes:tiles",
    "doom": "doom:doom",
    "features": "features:features",
    "handouts": "features:handouts",
    "quake": "features:quake",
}
ON_REQUEST = {"imports_tenfold": "imports:ten_times", "abuse": "abuse:abuse"}


def existing_path(text):
    path = Path(text).resolve()
    if not path.exists():
        raise argparse.ArgumentTypeError(f"{path} does not exist")
    return path


def named_model(text):
    """A model's name in the tables, and its file. A folder stands for the one model in it, and gives it its name."""
    path = existing_path(text)
    if path.is_file():
        return path.stem, path
    models = [file for file in path.iterdir() if file.suffix in (".glb", ".gltf")]
    if len(models) != 1:
        raise argparse.ArgumentTypeError(f"{path} should hold one .glb or .gltf file, and it holds {len(models)}")
    return path.name, models[0]


def parse_arguments():
    known = ["dense", *SECTIONS, *ON_REQUEST]
    parser = argparse.ArgumentParser(prog="./run benchmark", description=__doc__)
    add = parser.add_argument
    section_help = f"any of {', '.join(known)}; by default all but {' and '.join(ON_REQUEST)}"
    add("sections", nargs="*", metavar="SECTION", help=section_help)
    add("--files", nargs="+", type=named_model, default=[], metavar="FILE", help="real models to measure as well")
    add("--against", type=existing_path, metavar="PATH", help="time this checkout beside the one at PATH")
    add("--embree", type=existing_path, default="/usr", metavar="PREFIX", help="where Embree 4 is installed")
    add("--only", nargs="+", default=[], metavar="WORD", help="measure only the scenes or cases with such a name")
    add("--samples", nargs="+", type=int, default=[1, 4], metavar="N", help="samples a pixel in the dense sections")
    add("--seed", type=int, default=0, help="the seed of the generated scenes and rays")
    add("--quick", action="store_true", help="check that the sections run, at sizes too small to mean anything")
    arguments = parser.parse_args()
    for name in arguments.sections:
        if name not in known:
            parser.error(f"there is no section {name}; choose from {', '.join(known)}")
    if arguments.against and not (arguments.against / "viewer/__init__.py").is_file():
        parser.error(f"{arguments.against} is not a checkout of Sapwood")
    return arguments


def chosen_sections(arguments):
    if not arguments.sections and not arguments.against:
        return SECTIONS
    chosen = {}
    for name in arguments.sections:
        chosen |= DENSE if name == "dense" else {name: (SECTIONS | ON_REQUEST)[name]}
    if arguments.against:
        chosen["against"] = "against:against"
    return chosen


def main():
    arguments = parse_arguments()
    sys.path += [str(ROOT / "tests"), str(ROOT / "assets")]  # for the `support` package and the glTF writer
    from options import Options

    os.environ["SAPWOOD_COMPILE_AHEAD"] = "0"  # or each window would take the cores from what is being timed
    compileall.compile_dir(ROOT / "viewer", quiet=1)  # as the peers were when pip installed them
    with tempfile.TemporaryDirectory() as folder:
        options = Options(
            folder=Path(folder),
            files=arguments.files,
            against=arguments.against,
            embree=arguments.embree,
            only=arguments.only,
            samples=arguments.samples,
            seed=arguments.seed,
            quick=arguments.quick,
        )
        for name, function in chosen_sections(arguments).items():
            print(f"\n## {name}", flush=True)
            started = time.perf_counter()
            pkgutil.resolve_name(function)(options)
            print(f"\n({name} took {time.perf_counter() - started:.0f} s)", file=sys.stderr)


if __name__ == "__main__":
    main()

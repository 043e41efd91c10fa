"""Prints the tables of docs/performance.md. Run it on an otherwise idle machine: ./run benchmark [SECTION...]

The scenes and the F3D probe come from the `shared` folder beside the checkout.
"""

import compileall
import json
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

SHARED = Path(__file__).resolve().parents[3] / "shared"
SIZE = (1280, 720)
#: Each is a function of that name in a module here.
SECTIONS = {
    "frames": "frames",
    "rays": "trees",
    "trees": "trees",
    "tree_scaling": "trees",
    "ordering": "ordering",
    "window": "window",
    "tenfold": "tenfold",
    "tours": "talks",
    "vertex_cache": "meshes",
    "surfaces": "meshes",
    "tiles": "meshes",
    "doom": "doom",
}
ON_REQUEST = {"abuse": "abuse"}


def real(name):
    return next(path for path in (SHARED / "corpus" / name).iterdir() if path.suffix in (".glb", ".gltf"))


def timed(work, repeats=5):
    """The median of some runs after one to warm up, and a result."""
    result, times = work(), []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times), result


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def output_of(*arguments):
    return json.loads(subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.PIPE).stdout)


if __name__ == "__main__":
    if not (SHARED / "tools").is_dir():
        sys.exit(f"The benchmarks need the scenes and tools in {SHARED}")
    if unknown := set(sys.argv[1:]) - {*SECTIONS, *ON_REQUEST}:
        sys.exit(f"There is no section {min(unknown)}; choose from {', '.join([*SECTIONS, *ON_REQUEST])}")
    sys.path.append(str(Path(__file__).parent.parent))
    compileall.compile_dir(Path(__file__).parents[2] / "viewer", quiet=1)  # as the peers were when pip installed them
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, SHARED / "tools/stress.py", folder], check=True, stdout=subprocess.DEVNULL)
        for name in sys.argv[1:] or SECTIONS:
            getattr(import_module((SECTIONS | ON_REQUEST)[name]), name)(Path(folder))

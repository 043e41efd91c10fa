"""Ten times the usual sizes, beside the usual ones. Each is opened in a process of its own, as the window does it."""

import json
import re
import sys
import time
from pathlib import Path

import numpy as np
from run import SHARED, SIZE, heading, output_of, row

ORBIT_FRAMES = 8


def tenfold(folder):
    sys.path.append(str(SHARED / "tools"))
    heading(
        "Scene", "First frame, s", "Ready, s", "Longest wait, s", "Orbiting, ms", "At rest, ms", "BVH, s", "Memory, MB"
    )
    for name, fill, size in (
        ("triangles", one_mesh, 1_000_000),
        ("nodes", many_nodes, 10_000),
        ("blended triangles", glass, 100_000),
    ):
        for count in (size, 10 * size):
            write(path := folder / "tenfold.glb", fill, count)
            row(f"{count:,} {name}", *output_of(__file__, path))


def write(path, fill, count):
    from glb import Glb

    glb = Glb()
    glb.doc["scenes"][0]["nodes"] = fill(glb, count)
    glb.save(path)


def one_mesh(glb, count, alpha=1.0, turn=0):
    from stress import add_mesh, torus

    side = round((count / 4) ** 0.5)
    points, faces = torus(1.0, 0.3, 2 * side, side)
    return [
        glb.add("nodes", {"mesh": add_mesh(glb, np.roll(points, turn, 1), faces, glb.material((0.8, 0.6, 0.3, alpha)))})
    ]


def glass(glb, count):
    return [node for turn in range(2) for node in one_mesh(glb, count // 2, 0.5, turn)]


def many_nodes(glb, count):
    from stress import add_mesh, sphere

    random, (points, faces) = np.random.default_rng(0), sphere(0.12, 3, 2)
    materials = [glb.material((*random.random(3), 1)) for _ in range(20)]
    for node in range(count):
        mesh = add_mesh(glb, points * random.uniform(0.6, 1.6, 3), faces, materials[node % 20])
        below = list(range(5 * node + 1, min(5 * node + 6, count)))
        glb.add(
            "nodes",
            {"mesh": mesh, "translation": random.uniform(-3, 3, 3).tolist()} | ({"children": below} if below else {}),
        )
    return [0]


def open_and_orbit(path):
    import viewer
    from viewer.app.document import Document
    from viewer.app.output.headless import ORBIT_STEP, headless_renderer
    from viewer.app.preferences import Preferences
    from viewer.app.session import Session
    from viewer.jobs.scheduler import Jobs
    from viewer.settings.view_state import ViewState

    def update():
        started = time.perf_counter()
        session.update(SIZE, 1.0, 0.0)
        waits.append(time.perf_counter() - started)
        time.sleep(0.005)

    with headless_renderer() as renderer:
        empty = Document(viewer.Scene.from_triangles(np.empty((0, 3, 3))), Jobs())
        session, waits, started = (
            Session(renderer, empty, ViewState(), Preferences(), lambda: None),
            [],
            time.perf_counter(),
        )
        session.open(path, first=True)
        while session.opening:
            update()
        first = time.perf_counter() - started
        while session.in_progress or session.outdated:
            update()
        ready = time.perf_counter() - started
        for _ in range(ORBIT_FRAMES):
            session.look_from(session.camera.orbited(ORBIT_STEP, 0))
            update()
        orbiting = np.median(waits[-ORBIT_FRAMES:])
        time.sleep(1)
        update()
    memory = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) >> 10
    build = viewer.build("bvh", session.document.scene).build_seconds
    return [
        f"{first:.1f}",
        f"{ready:.1f}",
        f"{max(waits):.2f}",
        f"{1000 * orbiting:.0f}",
        f"{1000 * waits[-1]:.0f}" if waits[-1] > 0.001 else "left out",
        f"{build:.2f}",
        f"{memory:,}",
    ]


if __name__ == "__main__":
    print(json.dumps(open_and_orbit(Path(sys.argv[1]))))

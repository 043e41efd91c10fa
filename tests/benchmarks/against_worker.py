"""Times calls of one checkout's public API. Usage: against_worker.py CHECKOUT

Each line of input is a JSON list: the name of a function here, and its arguments. That function prepares the inputs and
returns the work to time. The answer is a line with the seconds that the work took.
"""

import json
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np

import viewer


@cache
def triangles_of(path):
    return viewer.load(path).triangles()


@cache
def tree_of(path, kind):
    return viewer.build(kind, triangles_of(path))


def load(path):
    return lambda: viewer.load(path)


def build(path, kind, parameters):
    triangles = triangles_of(path)
    return lambda: viewer.build(kind, triangles, **parameters)


def camera_rays(path, kind, size):
    """A pinhole camera looks down at the origin, with the unit torus filling most of its view."""
    tree = tree_of(path, kind)
    width, height = size
    x, y = np.meshgrid(np.linspace(-1.6, 1.6, width), np.linspace(0.9, -0.9, height))
    right = np.array([1.0, 0.0, 0.0])
    up = np.array([0.0, 0.8, -0.6])
    eye = 4 * np.cross(right, up)
    directions = x[..., None] * right + y[..., None] * up - eye
    return lambda: tree.intersect(eye, directions)


def random_rays(path, kind, count, seed):
    tree = tree_of(path, kind)
    corners = triangles_of(path).reshape(-1, 3)
    rng = np.random.default_rng(seed)
    origins = rng.uniform(corners.min(axis=0), corners.max(axis=0), (count, 3))
    directions = rng.normal(size=(count, 3))
    return lambda: tree.intersect(origins, directions)


def vertex_cache(path):
    faces = np.load(path)
    return lambda: viewer.optimize_vertex_cache(faces)


def main(checkout):
    if Path(viewer.__file__).parents[1] != checkout:
        sys.exit(f"Python imported {viewer.__file__}, which is not in {checkout}")
    functions = {function.__name__: function for function in (load, build, camera_rays, random_rays, vertex_cache)}
    prepared_for = None
    for line in sys.stdin:
        if line != prepared_for:
            name, *arguments = json.loads(line)
            work = functions[name](*arguments)
            prepared_for = line
        started = time.perf_counter()
        work()
        print(time.perf_counter() - started, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

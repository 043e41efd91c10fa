"""Reads one mesh, tree or file of rays in a new process, and prints the seconds and the peak memory as JSON."""

import json
import resource
import sys
import time
from pathlib import Path

import viewer
from viewer.formats.ray_files import open_rays
from viewer.trees.captured.check import check_rays


def timed(work, *arguments):
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def mesh(path):
    return [timed(viewer.load, path)[0]]


def tree(path):
    reading, imported = timed(viewer.load_tree, path)
    checking, faults = timed(imported.validate)
    assert not faults
    return [reading, checking]


def rays(path, tree_path):
    traced = viewer.load_tree(tree_path)
    reading, captured = timed(open_rays, Path(path))
    return [reading, timed(check_rays, captured, traced)[0]]


if __name__ == "__main__":
    sort, small_path, path, *others = sys.argv[1:]
    read = {"mesh": mesh, "tree": tree, "rays": rays}[sort]
    read(small_path, *others)  # This imports the modules and loads the kernels.
    seconds = read(path, *others)
    # A parser's process runs while this one waits, so the sum of their peaks is an upper bound.
    peak_kb = sum(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(json.dumps({"seconds": seconds, "peak_rss_mb": peak_kb / 1024}))

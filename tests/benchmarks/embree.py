"""Native Embree 4, through embree_probe.cpp, which is compiled for this machine."""

import ctypes
import subprocess
import weakref
from pathlib import Path

import numpy as np

from viewer.base.threads import CORES

FLOATS = np.ctypeslib.ndpointer(np.float32, flags="C")
SCENE = ctypes.c_void_p
LONG = ctypes.c_long


def is_installed(prefix):
    return (prefix / "include/embree4/rtcore.h").is_file()


def compile_probe(prefix, folder):
    source = Path(__file__).with_name("embree_probe.cpp")
    output = folder / "embree_probe.so"
    flags = ["-O3", "-march=native", "-shared", "-fPIC", "-pthread"]
    paths = [f"-I{prefix}/include", f"-L{prefix}/lib"]
    subprocess.run(["c++", source, "-o", output, *flags, *paths, "-lembree4"], check=True)

    probe = ctypes.CDLL(output)
    probe.build.restype = SCENE
    probe.build.argtypes = [FLOATS, LONG]
    probe.release.argtypes = [SCENE]
    probe.trace_singly.argtypes = [SCENE, FLOATS, FLOATS, FLOATS, LONG, ctypes.c_int]
    probe.trace_packets.argtypes = [SCENE, FLOATS, FLOATS, FLOATS, LONG, LONG, ctypes.c_int]
    return probe


class EmbreeScene:
    def __init__(self, probe, triangles):
        self._probe = probe
        self._scene = probe.build(triangles, len(triangles))
        weakref.finalize(self, probe.release, self._scene)

    def intersect(self, origins, directions):
        """The t of each ray's nearest hit, or infinity. Rays in the shape of a picture are traced in packets."""
        t = np.empty(origins.shape[:-1], np.float32)
        if t.ndim == 2:
            height, width = t.shape
            self._probe.trace_packets(self._scene, origins, directions, t, width, height, CORES)
        else:
            self._probe.trace_singly(self._scene, origins, directions, t, len(t), CORES)
        return t

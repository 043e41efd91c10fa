"""How kernels are compiled. Importing this imports Numba, which the first frame must not wait for."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from viewer.base.kernel_cache import module_folder

Function = TypeVar("Function", bound=Callable[..., Any])

#: For indices in inner loops: an unsigned one needs no check for counting from the end.
unsigned = cast(Callable[[int], int], np.uint32)
#: An integer from a 32-bit array as an int64, so that it has the same type as the other integers in a kernel.
widen = cast(Callable[[int], int], np.int64)

_decorating = threading.Lock()
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    folder = module_folder(function.__module__)
    with _decorating:  # the folder is a global setting, and jobs import kernels on several threads
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)  # read once, on decoration
        try:
            return cast(Function, numba.njit(cache=folder is not None, **_OPTIONS)(function))
        finally:
            numba.config.CACHE_DIR = theirs


def helper(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A helper for inner loops: always inlined and free of reference counting. It must not make or return an array."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, _nrt=False, **_OPTIONS)(function))

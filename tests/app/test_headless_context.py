"""The shared context is current only while it is in use, so that any thread can draw."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from support.models import TRIANGLE

import viewer
from viewer.app.output import headless


class RestoringContext:
    """Behaves as glcontext's does on macOS and Windows: it starts out current, and leaving restores a saved one."""

    def __init__(self, unbind_name, argument_count):
        self.current, self.saved = self, "an unset pointer"
        prototype = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * argument_count)
        self._unbind = prototype(self._make_current)
        addresses = {unbind_name: ctypes.cast(self._unbind, ctypes.c_void_p).value}
        self.mglo = SimpleNamespace(_context=SimpleNamespace(load_opengl_function=addresses.__getitem__))

    def _make_current(self, *pointers):
        self.current = pointers[-1]
        return 0

    def __enter__(self):
        self.saved, self.current = self.current, self

    def __exit__(self, *_):
        self.current = self.saved


@pytest.mark.parametrize(
    ("platform", "unbind"), [("darwin", ("CGLSetCurrentContext", 1)), ("win32", ("wglMakeCurrent", 2))]
)
def test_no_context_is_left_current_on_macos_and_windows(monkeypatch, platform, unbind):
    context = RestoringContext(*unbind)

    def renderer(given):
        assert context.current is given
        return SimpleNamespace(device=SimpleNamespace(context=given))

    monkeypatch.setattr(headless, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(headless, "headless_context", lambda: context)
    monkeypatch.setattr(headless, "Renderer", renderer)
    monkeypatch.setattr(headless, "_shared_renderer", cache(headless._shared_renderer.__wrapped__))
    for _ in range(2):
        with headless.headless_renderer():
            assert context.current is context
        assert context.current is None


def test_another_thread_draws_the_same_picture():
    here = viewer.render([TRIANGLE], (32, 32))
    with ThreadPoolExecutor(1) as thread:
        there = thread.submit(viewer.render, [TRIANGLE], (32, 32)).result()
    assert here.std() > 0
    assert np.array_equal(here, there)

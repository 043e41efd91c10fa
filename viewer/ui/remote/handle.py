"""The handle that `show(..., block=False)` returns.

macOS lets only a process's main thread have a window, and the caller needs its own main thread. So the window runs in
a child process, on every system alike.
"""

import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, Self

from viewer.base.errors import SapwoodError
from viewer.ui.remote.messages import Reply, Request, Selection, send

#: A window that is asked to close is ended after this long.
SECONDS_TO_CLOSE = 10

#: Turns the arguments of `update` into a request. Any temporary files go on the stack, and last as long as the window.
Prepare = Callable[[Any, dict[str, Any], ExitStack], Request]


class Window:
    """An open window. It closes on `close`, at the end of a `with`, or when the program ends."""

    def __init__(self, opening: Request, prepare: Prepare, resources: ExitStack) -> None:
        self._prepare = prepare
        self._resources = resources
        self._one_at_a_time = threading.Lock()
        self._replies_owed = 0
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "viewer.ui.remote.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C is meant for the caller's own work.
        )
        # This is tied to the process and not to the handle, so a window stays open when its handle is dropped.
        self._end = weakref.finalize(self._process, _end, self._process, resources)
        try:
            self._ask(opening)
        except BaseException:
            self.close()
            raise

    def __repr__(self) -> str:
        return f"<Window: {'closed' if self.closed else 'open'}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def update(self, what: Any = None, **view: Any) -> None:
        """Show another path, scene, triangle array or tree, or change view settings. The camera stays where it is."""
        self._ask(self._prepare(what, view, self._resources))

    @property
    def view(self) -> dict[str, Any]:
        """The camera, and the other settings that are not at their defaults, as keywords for `render` or `update`."""
        view: dict[str, Any] = self._ask(Request("view"))
        return view

    @property
    def selection(self) -> Selection:
        selection: Selection = self._ask(Request("selection"))
        return selection

    @property
    def closed(self) -> bool:
        return self._process.poll() is not None

    def wait(self) -> None:
        """Return when the person has closed the window."""
        self._process.wait()
        self.close()

    def close(self) -> None:
        self._end()

    def _ask(self, request: Request) -> Any:
        assert self._process.stdin and self._process.stdout
        with self._one_at_a_time:
            if self.closed:
                raise SapwoodError("the window is closed")
            try:
                send(self._process.stdin, request)
                self._replies_owed += 1
                # A call that was interrupted has left its reply in the pipe, ahead of this one's.
                while self._replies_owed:
                    reply: Reply = pickle.load(self._process.stdout)
                    self._replies_owed -= 1
            except (EOFError, OSError):
                raise SapwoodError("the window is closed") from None
        if reply.error:
            raise reply.error
        return reply.value


def _end(process: "subprocess.Popen[bytes]", resources: ExitStack) -> None:
    """The child takes the end of its input as the request to close, and so also closes if this process is killed."""
    assert process.stdin and process.stdout
    with suppress(OSError):
        process.stdin.close()
    try:
        process.wait(SECONDS_TO_CLOSE)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    process.stdout.close()
    resources.close()

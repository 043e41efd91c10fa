"""The process that runs a window for a `handle.Window`, and answers its requests between frames."""

import os
import pickle
import queue
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from viewer.app.document import Document
from viewer.app.session import Session
from viewer.base.errors import SapwoodError
from viewer.formats.registry import open_scene
from viewer.jobs.scheduler import Jobs
from viewer.settings.tree import OWN_TREE
from viewer.settings.view_state import DEFAULTS, PER_FILE
from viewer.ui.context import UiContext
from viewer.ui.remote.messages import Reply, Request, Selection, send
from viewer.ui.window import run_window
from viewer.views.cameras import with_camera

#: Of the settings that point into the open file, these stay when another scene or tree is shown.
KEPT = ("eye", "target", "up", "fov", "depth", "ray", "reach", "ray_row")


class Server:
    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._requests = requests
        self._replies = replies
        self._waiting: queue.SimpleQueue[Request] = queue.SimpleQueue()
        self._started = False

    def take_turn(self, context: UiContext) -> None:
        """The window's loop calls this on its own thread, each time round."""
        session = context.session
        if session.opening:
            return
        if not self._started:
            self._started = True
            threading.Thread(target=self._listen, args=(context,), daemon=True).start()
            send(self._replies, Reply())
        while not self._waiting.empty():
            try:
                reply = Reply(_answer(session, self._waiting.get()))
            except SapwoodError as error:
                reply = Reply(error=error)
            send(self._replies, reply)

    def _listen(self, context: UiContext) -> None:
        try:
            with suppress(EOFError, pickle.UnpicklingError):  # the other process has closed the pipe, or has ended
                while True:
                    self._waiting.put(pickle.load(self._requests))
                    context.session.wake()
        finally:
            context.quitting = True
            context.session.wake()


def _answer(session: Session, request: Request) -> Any:
    state = session.state
    if request.verb == "view":
        return with_camera(state, session.camera).changes()
    if request.verb == "selection":
        return Selection(state.trees.node, state.trees.triangle, state.selection, state.tracing.ray_row)
    _update(session, request)
    return None


def _update(session: Session, request: Request) -> None:
    """Nothing changes unless the scene loads and the settings make sense for it."""
    document = session.document
    state = session.state
    if request.source is not None:
        scene = request.source
        if isinstance(scene, Path):
            scene = open_scene(scene, request.settings.get("map"))
        document = Document(scene, Jobs(wake=session.wake))
        defaults = dict(request.defaults)
        if state.shows_tree:
            defaults.pop("overlay", None)
        if state.trees.tree == OWN_TREE and not scene.own_tree:
            defaults["tree"] = DEFAULTS["tree"]
        cleared = {name: DEFAULTS[name] for name in PER_FILE if name not in KEPT}
        state = with_camera(state, session.camera).edit(**cleared | defaults)
    state = state.edit(**request.settings)
    document.view(state, session.view.frame.size)
    session.show(document, state)
    session.wake()


def main() -> None:
    # The pipes get descriptors of their own, so that nothing that is printed can get in among the replies.
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if not requests.peek():
        return  # the other process could not send what was to be shown, and reports that itself
    opening: Request = pickle.load(requests)
    assert opening.source is not None
    try:
        run_window(
            opening.source, opening.defaults | opening.settings, opening.size, Server(requests, replies).take_turn
        )
    except SapwoodError as error:
        send(replies, Reply(error=error))
    except BrokenPipeError:
        sys.exit(1)  # the other process has ended


if __name__ == "__main__":
    main()

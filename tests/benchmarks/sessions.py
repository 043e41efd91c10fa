"""What the sections that drive the application share."""

import numpy as np

from viewer.app.document import Document
from viewer.app.preferences import Preferences
from viewer.app.session import Session
from viewer.jobs.scheduler import Jobs
from viewer.scene.model import Scene
from viewer.settings.view_state import ViewState


def new_session(renderer, document=None, state=None):
    """A session as the window would make it, by default with nothing open."""
    document = document or Document(Scene.from_triangles(np.empty((0, 3, 3))), Jobs())
    return Session(renderer, document, state or ViewState(), Preferences(), wake=lambda: None)


def opening_camera(scene, aspect):
    """The camera with which a scene opens."""
    return Document(scene, Jobs(wait=True)).camera(ViewState(), aspect)

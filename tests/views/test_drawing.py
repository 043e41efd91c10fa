"""How the views' drawings become a frame."""

from dataclasses import FrozenInstanceError, fields
from typing import NamedTuple

import numpy as np
import pytest

from viewer.app import document
from viewer.jobs.scheduler import Jobs
from viewer.rendering.debug_draw import line_shapes
from viewer.scene.model import Scene
from viewer.settings.view_state import ViewState, choices
from viewer.views.drawing import Drawing
from viewer.views.mesh.topics import TOPICS


@pytest.mark.parametrize("field", fields(Drawing), ids=lambda field: field.name)
def test_a_sum_keeps_every_field_of_both_sides(field):
    if field.default == ():
        first, second, expected = ("a",), ("b",), ("a", "b")
    elif field.default is False:
        first, second, expected = True, False, True
    else:
        first, second, expected = "a", "b", "b"
    drawing = Drawing(**{field.name: first})
    assert getattr(drawing + Drawing(**{field.name: second}), field.name) == expected
    assert getattr(drawing + Drawing(), field.name) == first
    assert getattr(Drawing() + drawing, field.name) == first


def test_an_overlay_needs_only_its_row_in_the_table(monkeypatch):
    line = line_shapes(np.zeros((1, 3)), np.ones((1, 3)), (1, 0, 0, 1), 1.0, hidden=0.0)

    class LineView(NamedTuple):
        drawing: Drawing

    class LineOverlay:
        def __init__(self, scene, jobs):
            pass

        def update(self, inputs):
            return LineView(Drawing(shapes=(line,)))

    monkeypatch.setattr(document, "OVERLAYS", (*document.OVERLAYS, LineOverlay))
    view = document.Document(Scene.from_triangles(np.eye(3)[None]), Jobs(wait=True)).view(ViewState(), (8, 8))
    assert view.frame.shapes == view.overlay_view(LineView).drawing.shapes == (line,)
    with pytest.raises(FrozenInstanceError):
        view.frame.shapes = ()


def test_every_topic_has_a_lesson():
    assert set(TOPICS) == set(choices("explain"))

"""The Errors view names what an order gets wrong."""

import numpy as np
import pytest
from support.models import EXACT, HEAD_ON

from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.jobs.scheduler import Jobs
from viewer.rendering.misordered import AlphaUse
from viewer.settings.view_state import ViewState

WHITE = [255, 255, 255]


def culprits(model, transparency):
    state = ViewState().edit(transparency=transparency, difference=True, **EXACT | HEAD_ON)
    frame = Document(model.load(), Jobs(wait=True)).view(state, (64, 64)).frame
    with headless_renderer() as renderer:
        return renderer.draw(frame).culprits


def add_crossing_pair(model, **fields):
    red = model.paint(1, 0, 0, fields.pop("alpha", 0.5), name="Red", **fields)
    model.square(red, {"name": "Left", "rotation": [0, 0.3, 0, 1]})
    model.square(model.paint(0, 0, 1, 0.5, name="Blue"), {"name": "Right", "rotation": [0, -0.3, 0, 1]})


def test_only_the_objects_that_cross_are_named(model):
    model.square(model.paint(1, 1, 0, 0.5), {"name": "Behind", "translation": [0, 0, -2]})
    add_crossing_pair(model)
    model.square(model.paint(0, 1, 0, 0.2), {"name": "In front", "translation": [0, 0, 0.9]})
    assert {(each.title, each.share) for each in culprits(model, "object")} == {("Left (Red)", 1), ("Right (Blue)", 1)}
    assert culprits(model, "bsp") == []


@pytest.mark.parametrize(
    ("factor", "alphas", "expected"),
    [
        (1, None, AlphaUse.OPAQUE),
        (1, [255, 254, 255, 255], AlphaUse.OPAQUE),
        (1, [255, 255, 0, 255, 128, 255], AlphaUse.CUT_OUT),
        (1, [0, 60, 120, 180, 255], AlphaUse.TRANSLUCENT),
        (0.5, [255, 255, 0, 255], AlphaUse.TRANSLUCENT),
    ],
)
def test_a_blend_material_is_judged_by_its_alphas(model, factor, alphas, expected):
    texture = {"baseColorTexture": model.texture(np.array([[[*WHITE, alpha] for alpha in alphas]]))} if alphas else {}
    add_crossing_pair(model, alpha=factor, pbr=texture)
    uses = {each.material_name: each.alpha_use for each in culprits(model, "object")}
    assert uses == {"Red": expected, "Blue": AlphaUse.TRANSLUCENT}

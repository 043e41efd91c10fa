"""Scenes and trees display as a picture in a notebook.

Jupyter asks an object for its `_repr_png_`. The method is added from here, since scenes and trees know nothing of
rendering.
"""

import io

from viewer.api import render
from viewer.base.errors import SapwoodError
from viewer.scene.model import Scene
from viewer.trees.tree import Tree

PICTURE_SIZE = (640, 400)


def as_png(what: Scene | Tree) -> bytes | None:
    """None where nothing can be drawn, as on a machine without OpenGL. The notebook then shows the object's text."""
    from PIL import Image

    try:
        pixels = render(what, PICTURE_SIZE)
    except SapwoodError:
        return None
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def add_pictures() -> None:
    for kind in (Scene, Tree):
        kind._repr_png_ = as_png  # type: ignore[union-attr]

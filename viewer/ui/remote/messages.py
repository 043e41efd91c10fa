"""What passes between a `Window` and its process. Each request is pickled down one pipe, and its reply up another."""

import io
import pickle
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import IO, Any, Literal, NamedTuple

from viewer.scene.material import Image
from viewer.scene.model import Scene
from viewer.trees.tree import Tree


class Request(NamedTuple):
    verb: Literal["open", "update", "view", "selection"]
    source: Path | Scene | None = None
    settings: dict[str, Any] = {}  # noqa: RUF012  (it is never changed)
    size: tuple[int, int] | None = None
    defaults: dict[str, Any] = {}  # noqa: RUF012  (settings that hold unless the window shows a tree already)


class Reply(NamedTuple):
    value: Any = None
    error: Exception | None = None


class Selection(NamedTuple):
    """What is selected in a window. Each is a number, or None."""

    node: int | None  # of the tree
    triangle: int | None
    scene_node: int | None
    ray: int | None  # the row of a file of rays


def send(pipe: IO[bytes], message: Request | Reply) -> None:
    """The message is pickled whole before any is sent, so that a failure leaves nothing half written."""
    pickled = io.BytesIO()
    _Pickler(pickled, pickle.HIGHEST_PROTOCOL).dump(message)
    pipe.write(pickled.getbuffer())
    pipe.flush()


class _Pickler(pickle.Pickler):
    """Scenes and images hold functions that make their parts on first use. Those parts are sent in their place."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Image):
            return Image, (value.pixels,)
        if isinstance(value, Scene):
            own_tree = partial(_given, value.own_tree()) if value.own_tree else None
            plain = replace(value, own_tree=own_tree)
            return partial(Scene, **{field.name: getattr(plain, field.name) for field in fields(Scene)}), ()
        if isinstance(value, MappingProxyType):
            return _read_only, (dict(value),)
        return NotImplemented


def _given(tree: Tree) -> Tree:
    return tree


def _read_only(entries: dict[Any, Any]) -> MappingProxyType[Any, Any]:
    return MappingProxyType(entries)

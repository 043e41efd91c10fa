"""What clicks, keys and buttons do to select, hide, isolate and measure."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from imgui_bundle import imgui

from viewer.app.session import Session
from viewer.rendering.passes.pick import Picked
from viewer.scene.visibility import Subset
from viewer.settings.inspection import VISIBILITY_SETTINGS
from viewer.ui.context import UiContext
from viewer.ui.types import CTRL, Command
from viewer.views.inspection.measure import SNAP_RADIUS, snapped
from viewer.views.inspection.selection import selected_subset

#: Where to look for a surface when a click just misses a corner, in snapping radii from the click.
_SEARCH_OFFSETS = [(0.7 * np.cos(angle), 0.7 * np.sin(angle)) for angle in np.arange(8) * np.pi / 4]


@dataclass
class Ruler:
    """The measuring tool. The points themselves are a view setting."""

    active: bool = False
    snaps: bool = True


def commands(context: UiContext) -> list[Command]:
    session = context.session
    selected = selected_subset(session.state)
    measuring = context.memory(Ruler).active
    return [
        Command(
            "Hide the selection",
            imgui.Key.delete,
            "Delete",
            partial(hide, session, selected),
            about="Leave it out of the picture and the trees. The file is not changed.",
        ),
        Command(
            "Isolate the selection",
            CTRL + imgui.Key.i,
            "Ctrl+I",
            partial(isolate, session, selected),
            about="Hide everything else.",
        ),
        Command(
            "Show everything",
            CTRL + imgui.Key.u,
            "Ctrl+U",
            partial(show_everything, session),
            about="Undo all hiding and isolating.",
        ),
        Command(
            "Measure",
            CTRL + imgui.Key.m,
            "Ctrl+M",
            partial(toggle_measuring, context),
            measuring,
            about="Click two points to see the distance between them.",
        ),
    ]


def select_picked(session: Session, picked: Picked | None) -> None:
    if picked is None:
        session.edit(selection=None)
        return
    draw_list = session.view.frame.pose.draw_list
    mesh = draw_list.nodes[picked.node].mesh
    has_several = mesh is not None and len(draw_list.meshes[mesh].primitives) > 1
    primitive = int(draw_list.part_primitive[picked.part]) if has_several else None
    session.edit(selection=picked.node, selected_primitive=primitive)


def select_material(session: Session, material: int) -> None:
    session.edit(selection=None, selected_material=material)


def hide(session: Session, subset: Subset) -> None:
    if subset.is_empty:
        return
    hidden = session.state.inspection.visibility.hide
    _change_visibility(session, **_as_settings("hide", _union(hidden, subset)))


def isolate(session: Session, subset: Subset) -> None:
    if subset.is_empty:
        return
    if not subset.mask(session.document.pose(session.state).draw_list).any():
        show(session, subset)
    _change_visibility(session, **_as_settings("only", subset))


def show(session: Session, subset: Subset) -> None:
    """Undo whatever hides a subset, be it an entry for the subset itself, for a node above it or for its material."""
    state = session.state
    scene = session.document.scene
    visibility = state.inspection.visibility
    whole = session.document.pose(state).draw_list.whole
    wanted = subset.mask(whole)

    def with_ancestors(nodes: list[int]) -> set[int]:
        return {above for node in set(nodes) for above in (node, *scene.graph.ancestors(node))}

    named_nodes = with_ancestors([*subset.nodes, *(node for node, _ in subset.primitives)])
    nodes = named_nodes | with_ancestors(whole.part_node[wanted].tolist())
    primitives = set(zip(whole.part_node[wanted].tolist(), whole.part_primitive[wanted].tolist(), strict=True))
    materials = set(whole.part_material[wanted].tolist())
    still_hidden = Subset(
        tuple(each for each in visibility.hide.nodes if each not in nodes),
        tuple(each for each in visibility.hide.primitives if each not in primitives),
        tuple(each for each in visibility.hide.materials if each not in materials),
    )
    settings = _as_settings("hide", still_hidden)
    if not visibility.only.is_empty:
        settings |= _as_settings("only", _union(visibility.only, subset))
    hidden_by_file = named_nodes & scene.invisible_nodes(state.clip, state.time)
    _change_visibility(session, unhide=sorted(hidden_by_file.union(visibility.unhide)), **settings)


def show_everything(session: Session) -> None:
    """Go back to what the file itself shows."""
    _change_visibility(session, **dict.fromkeys(VISIBILITY_SETTINGS, ()))


def toggle_measuring(context: UiContext) -> None:
    ruler = context.memory(Ruler)
    ruler.active = not ruler.active
    context.session.edit(measure=())
    if ruler.active:
        context.session.notify("Click two points to measure the distance between them. Ctrl+M stops measuring.")


def click(context: UiContext, x: float, y: float) -> bool:
    """A click at a position from 0 to 1 from the picture's top left. Returns whether it was used."""
    session = context.session
    if session.state.inspection.texture is not None:
        session.edit(texture=None)
        return True
    ruler = context.memory(Ruler)
    if not ruler.active:
        return False
    picked = _pick_near(session, x, y, _SEARCH_OFFSETS if ruler.snaps else [])
    if picked:
        frame, _, _ = session.view.frame.innermost(x, y)
        point = snapped(frame, picked.part, picked.point) if ruler.snaps else picked.point
        points = session.state.inspection.measure
        session.edit(measure=[*points, point] if len(points) == 1 else [point])
    return True


def _pick_near(session: Session, x: float, y: float, offsets: list[tuple[float, float]]) -> Picked | None:
    frame = session.view.frame
    radius = SNAP_RADIUS * frame.scale
    for right, down in [(0.0, 0.0), *offsets]:
        across = x + right * radius / frame.size[0]
        below = y + down * radius / frame.size[1]
        if picked := session.renderer.pick(frame, 2 * across - 1, 1 - 2 * below):
            return picked
    return None


def _change_visibility(session: Session, **settings: Any) -> None:
    if session.state.camera is None:
        session.look_from(session.camera)  # or the camera would move to frame what is left
    session.edit(**settings)


def _as_settings(verb: str, subset: Subset) -> dict[str, Any]:
    return {verb: subset.nodes, f"{verb}_primitives": subset.primitives, f"{verb}_materials": subset.materials}


def _union(first: Subset, second: Subset) -> Subset:
    return Subset(
        tuple(sorted({*first.nodes, *second.nodes})),
        tuple(sorted({*first.primitives, *second.primitives})),
        tuple(sorted({*first.materials, *second.materials})),
    )

"""What is wrong with the tree. A click on a fault goes to it."""

from dataclasses import dataclass
from itertools import groupby

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.session import Session
from viewer.trees.analysis.faults import Fault
from viewer.trees.tree import Tree
from viewer.ui import theme, tree_actions
from viewer.ui.context import UiContext
from viewer.ui.panels.debug.common import in_background, tree_view_or_hint
from viewer.ui.widgets import controls
from viewer.views.tree.kernels import MEASURE

#: Of each kind, so that one kind does not bury the next.
SHOWN_AT_FIRST = 2


@dataclass
class _Chosen:
    fault: Fault | None = None


def draw(context: UiContext) -> None:
    session = context.session
    if not (tree_view := tree_view_or_hint(session)):
        return
    found = in_background(session, "faults", tree_view.tree, Tree.validate, MEASURE, "Validating the tree")
    if found.value is None:
        controls.note(
            str(found.error or ("Pause the animation to validate." if session.playback.playing else "Validating..."))
        )
    elif not found.value:
        controls.plain(f"{icons.ICON_FA_CHECK}  No faults", theme.GOOD)
        controls.note(
            "Links, indices and boxes are sound, every triangle is covered, and test rays agree with brute force."
        )
    for number, ((kind, count), group) in enumerate(
        groupby(found.value or (), lambda fault: (fault.kind, fault.alike))
    ):
        imgui.push_id(number)
        controls.plain(f"{kind.capitalize()} ({count:,})", theme.ERROR)
        alike = list(group)
        _draw_faults(session, context.memory(_Chosen), alike[:SHOWN_AT_FIRST], 0)
        if len(alike) > SHOWN_AT_FIRST and controls.folded("More"):
            _draw_faults(session, context.memory(_Chosen), alike[SHOWN_AT_FIRST:], SHOWN_AT_FIRST)
        imgui.pop_id()
    if remarks := tree_view.tree.remarks:
        first = remarks[0]
        others = f" (and {first.alike - 1:,} more like it)" if first.alike > 1 else ""
        controls.note(f"Remark: {first.message}{others}.")


def _draw_faults(session: Session, chosen: _Chosen, faults: list[Fault], first: int) -> None:
    for number, fault in enumerate(faults, first):
        start = imgui.get_cursor_pos()
        height = imgui.calc_text_size(fault.message, wrap_width=imgui.get_content_region_avail().x).y
        if imgui.selectable(f"##{number}", fault is chosen.fault, size=ImVec2(0, height))[0]:
            chosen.fault = fault
            tree_actions.show_fault(session, fault)
        imgui.set_cursor_pos(start)
        controls.note(fault.message, theme.TEXT)

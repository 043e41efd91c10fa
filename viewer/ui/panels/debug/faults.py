"""What is wrong with the tree: a diagnosis first, then what is wasteful, then each fault. A click goes to one."""

from dataclasses import dataclass
from itertools import groupby

from imgui_bundle import icons_fontawesome_6 as icons
from imgui_bundle import imgui

from viewer.app.session import Session
from viewer.trees.analysis.faults import WASTE_KINDS, Diagnosis, Fault
from viewer.ui import theme, tree_actions
from viewer.ui.context import UiContext
from viewer.ui.panels.debug.common import in_background, tree_view_or_hint, wrapped_row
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
    tree = tree_view.tree
    found = in_background(session, "faults", tree, type(tree).diagnose, MEASURE, "Validating the tree")
    if found.value is None:
        waiting = "Pause the animation to validate." if session.playback.playing else "Validating..."
        controls.note(str(found.error or waiting))
        return

    chosen = context.memory(_Chosen)
    _draw_verdict(session, chosen, found.value)
    _draw_remarks(session, chosen, found.value.remarks)
    for number, ((kind, count), group) in enumerate(groupby(found.value.faults, lambda each: (each.kind, each.alike))):
        imgui.push_id(number)
        controls.plain(f"{kind.capitalize()} ({count:,})", theme.ERROR)
        alike = list(group)
        _draw_faults(session, chosen, alike[:SHOWN_AT_FIRST], 0)
        if len(alike) > SHOWN_AT_FIRST and controls.folded("More"):
            _draw_faults(session, chosen, alike[SHOWN_AT_FIRST:], SHOWN_AT_FIRST)
        imgui.pop_id()


def _draw_verdict(session: Session, chosen: _Chosen, diagnosis: Diagnosis) -> None:
    """Green is kept for a tree that is neither wrong nor wasteful."""
    if diagnosis.findings:
        controls.plain("Diagnosis", theme.ERROR)
        imgui.push_id("diagnosis")
        _draw_faults(session, chosen, diagnosis.findings, 0)
        imgui.pop_id()
        imgui.separator()
    elif any(remark.kind in WASTE_KINDS for remark in diagnosis.remarks):
        controls.note(f"{icons.ICON_FA_TRIANGLE_EXCLAMATION}  Correct, but wasteful", theme.WARNING)
    else:
        controls.plain(f"{icons.ICON_FA_CHECK}  No faults", theme.GOOD)
        controls.note(
            "Links, indices and boxes are sound, every triangle is covered, and test rays agree with brute force."
        )


def _draw_remarks(session: Session, chosen: _Chosen, remarks: list[Fault]) -> None:
    for kind, group in groupby(remarks, lambda remark: remark.kind):
        first, *others = group
        imgui.push_id(kind)
        controls.plain(kind.capitalize(), theme.WARNING if kind in WASTE_KINDS else theme.DIM)
        _draw_faults(session, chosen, [first], 0)
        if others:
            controls.note(f"And {first.alike - 1:,} more like it.")
        imgui.pop_id()


def _draw_faults(session: Session, chosen: _Chosen, faults: list[Fault], first: int) -> None:
    for number, fault in enumerate(faults, first):
        if wrapped_row(number, fault.message, "", fault is chosen.fault, "Click to go to it."):
            chosen.fault = fault
            tree_actions.show_fault(session, fault)

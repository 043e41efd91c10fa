"""One ray, step by step."""

from dataclasses import dataclass

from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.trees.captured.steps import stack_use
from viewer.trees.records import Event
from viewer.ui import theme, tree_actions
from viewer.ui.context import UiContext
from viewer.ui.panels.debug import captured_rays
from viewer.ui.panels.debug.common import stepper
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em
from viewer.views.tree.result import RayStep

STACK_SHOWN = 24
_COLORS = {
    Event.TRIANGLE_HIT: theme.GOOD,
    Event.BOX_MISS: theme.DIM,
    Event.TRIANGLE_MISS: theme.DIM,
    Event.SKIP: theme.DIM,
}


@dataclass
class _Scroll:
    taken: int = -1  # as last seen


def draw(context: UiContext) -> None:
    session = context.session
    state = context.session.state
    if imgui.checkbox("Inspect a ray", state.tracing.inspects_ray)[0]:
        tree_actions.toggle_ray(session)
    controls.explain("Follow one ray through the tree, step by step. (I)")
    if not state.tracing.inspects_ray:
        controls.note("Then click a pixel, or type a ray, and step through every test that it makes. (I)")
        return
    imgui.same_line()
    if imgui.button("See it from the side", ImVec2(-1, 0)):
        tree_actions.look_at_ray(session)
    controls.explain("Move the camera to where the whole ray can be seen.")
    captured = session.view.captured
    if captured.check and captured.row is not None:
        captured_rays.draw_comparison(captured.check, captured.row)
        imgui.separator_text("Sapwood's traversal")
    if state.tracing.ray and controls.folded("Type a ray"):
        _draw_fields(session, state.tracing.ray)
    if (tree_view := session.view.tree_view) and (ray_step := tree_view.ray_step):
        stepper(session, "step", ray_step.taken, len(ray_step.log.steps), f"step %d of {len(ray_step.log.steps)}")
        _draw_state(session, ray_step)
        _draw_steps(session, ray_step, context.memory(_Scroll))


def _draw_fields(session: Session, ray: tuple[float, ...]) -> None:
    """As text, so that digits from a log can be pasted whole."""
    for name, start in (("Origin", 0), ("Direction", 3)):
        shown = ", ".join(f"{each:.9g}" for each in ray[start : start + 3])
        entered, text = imgui.input_text(
            controls.label(name),
            shown,
            imgui.InputTextFlags_.enter_returns_true | imgui.InputTextFlags_.auto_select_all,
        )
        controls.explain("Three numbers: x, y and z. Press Enter to use them.")
        if entered:
            try:
                x, y, z = map(float, text.strip("()[] ").replace(",", " ").split())
            except ValueError:
                session.notify(f"The {name.lower()} must be three numbers.", is_error=True)
            else:
                session.edit(ray=(*ray[:start], x, y, z, *ray[start + 3 :]), step=None)


def _draw_state(session: Session, ray_step: RayStep) -> None:
    log = ray_step.log
    taken = ray_step.taken
    verdict = ray_step.verdict
    triangle, t = log.hit(taken)
    counts = log.counts(taken)
    boxes = "1 box" if counts.boxes == 1 else f"{counts.boxes:,} boxes"
    triangles = "1 triangle" if counts.tests == 1 else f"{counts.tests:,} triangles"
    rows = {"Nodes visited": f"{counts.nodes:,}", "Tested": f"{boxes}, {triangles}"}
    hit = f"{log.triangle_name(triangle)}, t = {t:.5g}" if triangle >= 0 else "none"
    rows["Any hit" if log.any_hit else "Nearest hit"] = hit
    if not ray_step.finished:
        t_enter = log.steps[taken - 1]["enter"] if taken else 0
        t_exit = log.steps[taken - 1]["leave"] if taken else log.reach
        rows["Interval"] = f"{t_enter:.5g} to {t_exit:.5g}" if t_enter <= t_exit else "empty"
    rows["Stack depth"] = f"{len(log.stack(taken))} now, {stack_use(log).deepest} waiting at most"
    controls.figures(rows)
    if not ray_step.finished:
        _draw_stack(log.stack(taken)[::-1].tolist())
    elif verdict.right:
        controls.note("Brute force agrees.", theme.GOOD)
    if not verdict.right:
        controls.note(f"Wrong: {verdict.text}.", theme.ERROR)
        if imgui.button("Show where", ImVec2(em(7), 0)):
            at = (log.steps["node"] == verdict.faulty_node).nonzero()[0]
            session.edit(
                node=verdict.faulty_node, triangle=verdict.triangle, step=at[-1] + 1 if len(at) else None, heatmap=None
            )
            tree_actions.frame_node(session)
        controls.explain("Select the node at which the ray went wrong.")


def _draw_stack(nodes: list[int]) -> None:
    text = " ".join(map(str, nodes[:STACK_SHOWN])) or "empty"
    if len(nodes) > STACK_SHOWN:
        text += " ..."
    controls.plain("Stack, next first", theme.DIM)
    imgui.same_line()
    controls.note(text, theme.TEXT)


def _draw_steps(session: Session, ray_step: RayStep, scroll: _Scroll) -> None:
    log = ray_step.log
    current = ray_step.taken - 1
    moved = scroll.taken != ray_step.taken
    scroll.taken = ray_step.taken
    imgui.separator()
    imgui.begin_child("steps")
    for step in controls.visible_rows(len(log.steps), current if moved and current >= 0 else None):
        words = log.words(step)
        color = _COLORS.get(log.steps["event"][step], theme.TEXT)
        if controls.row_of_text(step, f"{step + 1}  {words}", step == current, color=color, about="Go to this step."):
            session.edit(step=step + 1)
        if moved and step == current:
            imgui.set_scroll_here_y()
    imgui.end_child()

"""The rays of the user's own tracer: which are wrong and why, and which cost most. A click steps through one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.session import Session
from viewer.base.arrays import Array
from viewer.formats.ray_files import READERS
from viewer.trees.captured.causes import DESCRIPTIONS, Cause
from viewer.trees.captured.check import RayCheck
from viewer.trees.captured.wording import cost_in_words, hits_in_words, reported_hit, true_hit
from viewer.ui import theme, tree_actions
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls

#: A list is this many rows high, and scrolls if it has more.
ROWS_SHOWN = 4
#: Of a longer list, only the first rays can be scrolled to.
ROWS_LISTED = 10_000
SAMPLE_SIZES = {0: "None", 100: "100", 400: "400", 2000: "2,000"}


def draw(context: UiContext) -> None:
    session = context.session
    ray_file = session.state.tracing.ray_file
    captured = session.view.captured
    if not ray_file:
        if imgui.button("Open rays...", ImVec2(-1, 0)):
            context.choose_file("Open a tracer's rays", tuple(READERS), lambda path: session.edit(rays=path))
        controls.explain("Load the rays that your tracer cast, with the hits that it found.")
        controls.note("Lists the rays on which your tracer disagrees with brute force, and those that cost it most.")
        return

    if imgui.button("Close"):
        session.edit(rays="camera", ray_row=None)
    controls.explain("Put these rays away.")
    imgui.same_line()
    controls.plain(Path(ray_file).name)
    if captured.error:
        controls.note(str(captured.error), theme.ERROR)
    elif not captured.check:
        controls.note("Checking...")
    else:
        _draw_check(session, captured.check)


def draw_comparison(check: RayCheck, row: int) -> None:
    """For the ray inspector: the tracer's hit beside the true one."""
    ray = check.describe(row)
    rows = {f"Your ray {row}": ray.get("label", ""), "Your hit": reported_hit(ray), "True hit": true_hit(ray)}
    if "cost" in ray:
        rows["Your cost"] = f"{ray['cost']:,.10g}"
    controls.figures(rows)
    if cause := Cause(check.cause[row]):
        controls.note(f"Yours is wrong: {DESCRIPTIONS[cause].title}.", theme.ERROR)
        controls.explain(DESCRIPTIONS[cause].advice)


def _draw_check(session: Session, check: RayCheck) -> None:
    count = len(check.rays)
    if check.rays.reported_hit is None:
        controls.note(f"{count:,} rays. The file has no triangle or t, so there are no hits to check.")
    elif len(check.wrong):
        controls.note(f"{len(check.wrong):,} of {count:,} rays are wrong.", theme.ERROR)
    else:
        controls.note(f"{icons.ICON_FA_CHECK}  Brute force agrees with all {count:,} rays.", theme.GOOD)

    if check.rays.pixel is not None:
        changed, shown = imgui.checkbox("Cost at each pixel", session.view.captured.covers_scene)
        controls.explain("Your cost beside Sapwood's, with wrong pixels in cyan. Click a pixel to follow its ray.")
        if changed:
            session.edit(heatmap="nodes" if shown else None, ray=None, ray_row=None)

    for group in check.groups:
        imgui.separator_text(f"{group.title.capitalize()} ({len(group.rows):,})")
        controls.note(group.advice)
        _draw_list(session, check, group.cause, group.rows, hits_in_words)
    imgui.separator_text("Costliest")
    _draw_list(session, check, "costliest", check.costliest, cost_in_words)
    if controls.folded("Rays drawn"):
        imgui.begin_group()
        controls.buttons(session, "ray_sample", SAMPLE_SIZES)
        imgui.end_group()
        controls.explain("How many of the rays are drawn in the scene.")


def _in_brief(ray: dict[str, Any], with_cost: bool) -> str:
    """What fits in a row. The rest is in its tooltip."""
    parts = [f"Ray {ray['ray']}"]
    if with_cost:
        parts.append(f"cost {ray.get('cost', ray['work']):,.10g}")
    if "label" in ray:
        parts.append(str(ray["label"]))
    if "pixel" in ray:
        parts.append("pixel ({}, {})".format(*ray["pixel"]))
    if len(parts) == 1:
        parts.append(reported_hit(ray))
    return ", ".join(parts)


def _draw_list(
    session: Session, check: RayCheck, name: str, rows: Array, in_words: Callable[[dict[str, Any]], str]
) -> None:
    height = min(len(rows), ROWS_SHOWN) * imgui.get_text_line_height_with_spacing()
    imgui.begin_child(name, ImVec2(0, height))
    for place in controls.visible_rows(min(len(rows), ROWS_LISTED)):
        row = int(rows[place])
        ray = check.describe(row)
        words = _in_brief(ray, in_words is cost_in_words)
        imgui.begin_group()
        clicked = controls.row_of_text(place, words, row == session.view.captured.row)
        imgui.end_group()
        controls.explain(f"{in_words(ray).capitalize()}. Click to step through it.")
        if clicked:
            tree_actions.inspect_captured_ray(session, row)
    imgui.end_child()

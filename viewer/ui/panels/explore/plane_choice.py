"""A table of the ways to choose a BSP's planes, each tried on the open scene. A row can be put to use."""

from dataclasses import dataclass

from imgui_bundle import ImVec2, imgui

from viewer.app.output.scene_info import compare_planes
from viewer.app.session import Session
from viewer.trees.bsp.comparison import Trial
from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls
from viewer.views.transparency.kernels import BSP_ORDER_KERNELS

METHODS = {"cost": "Cost heuristic", "axis": "Axis-aligned", "random": "Best of 5 random", "input": "Input order"}


@dataclass
class Table:
    shown: bool = False


def draw(context: UiContext) -> None:
    table = context.memory(Table)
    session = context.session
    if not table.shown:
        return
    pose = session.view.frame.pose
    transparent_only = bool(len(pose.draw_list.transparent_parts))
    trials = session.ui_jobs.request(
        "planes",
        pose.draw_list,
        lambda: compare_planes(pose, transparent_only),
        "Comparing planes",
        kernels=BSP_ORDER_KERNELS,
    )
    imgui.set_next_window_pos(imgui.get_main_viewport().get_center(), imgui.Cond_.appearing, ImVec2(0.5, 0.5))
    flags = imgui.WindowFlags_.always_auto_resize | imgui.WindowFlags_.no_docking | imgui.WindowFlags_.no_collapse
    table.shown = bool(imgui.begin("Choosing planes", True, flags | imgui.WindowFlags_.no_saved_settings)[1])
    count = (
        pose.draw_list.count_triangles(pose.draw_list.transparent_parts)
        if transparent_only
        else pose.draw_list.triangle_count
    )
    controls.plain(
        f"Over {count:,}{' transparent' if transparent_only else ''} triangles. Click a row to order by it.", theme.DIM
    )
    if trials.value:
        _draw_rows(session, trials.value)
    else:
        controls.plain(str(trials.error or "Building each tree in turn..."))
    imgui.end()


def _draw_rows(session: Session, trials: list[Trial]) -> None:
    headings = ("Planes", "Tolerance", "Nodes", "Cuts", "Depth", "Time")
    state = session.state
    if not imgui.begin_table("trials", len(headings), imgui.TableFlags_.pad_outer_x):
        return
    for heading in headings:
        imgui.table_setup_column(
            heading, imgui.TableColumnFlags_.width_fixed, controls.em(8.5 if heading == "Planes" else 4.5)
        )
    imgui.table_headers_row()
    for row, trial in enumerate(trials):
        imgui.table_next_row()
        imgui.table_next_column()
        in_use = (trial.method, trial.sliver) == (state.ordering.planes, state.ordering.sliver)
        if imgui.selectable(f"{METHODS[trial.method]}##{row}", in_use, imgui.SelectableFlags_.span_all_columns)[0]:
            session.edit(planes=trial.method, sliver=trial.sliver)
        controls.explain("Order transparent surfaces with a BSP that is built this way.")
        cells = ["gave up"]
        if trial.seconds is not None:
            cells = [f"{trial.nodes:,}", f"{trial.cuts:,}", f"{trial.depth:,}", f"{1000 * trial.seconds:,.0f} ms"]
        for cell in (f"{trial.sliver:.0e}", *cells):
            imgui.table_next_column()
            controls.plain(cell)
    imgui.end_table()

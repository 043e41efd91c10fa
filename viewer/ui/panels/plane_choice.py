"""A table of the ways to choose a BSP's planes, each tried on the open scene. A row can be put to use."""

from dataclasses import dataclass

from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.app.summary import compare_planes
from viewer.trees.bsp.comparison import Trial
from viewer.ui import theme, widgets
from viewer.ui.bench import Bench

METHODS = {"cost": "Cost heuristic", "axis": "Axis-aligned", "random": "Best of 5 random", "input": "Input order"}


@dataclass
class Table:
    shown: bool = False


def draw(bench: Bench) -> None:
    table, session = bench.memory(Table), bench.session
    if not table.shown:
        return
    pose = session.view.frame.pose
    glass_only = bool(len(pose.stage.glass_parts))
    trials = session.aside.request(
        "planes", pose.stage, lambda: compare_planes(pose, glass_only), "Comparing planes", kernels="order"
    )
    imgui.set_next_window_pos(imgui.get_main_viewport().get_center(), imgui.Cond_.appearing, ImVec2(0.5, 0.5))
    flags = imgui.WindowFlags_.always_auto_resize | imgui.WindowFlags_.no_docking | imgui.WindowFlags_.no_collapse
    table.shown = bool(imgui.begin("Choosing planes", True, flags | imgui.WindowFlags_.no_saved_settings)[1])
    count = pose.stage.count_triangles(pose.stage.glass_parts) if glass_only else pose.stage.triangle_count
    widgets.plain(f"Over {count:,}{' transparent' * glass_only} triangles. Click a row to order by it.", theme.DIM)
    if trials.value:
        _draw_rows(session, trials.value)
    else:
        widgets.plain(str(trials.error or "Building each tree in turn..."))
    imgui.end()


def _draw_rows(session: Session, trials: list[Trial]) -> None:
    headings, pane = ("Planes", "Slivers", "Nodes", "Cuts", "Depth", "Time"), session.state.pane
    if not imgui.begin_table("trials", len(headings), imgui.TableFlags_.pad_outer_x):
        return
    for heading in headings:
        imgui.table_setup_column(
            heading, imgui.TableColumnFlags_.width_fixed, widgets.em(8.5 if heading == "Planes" else 4.5)
        )
    imgui.table_headers_row()
    for row, trial in enumerate(trials):
        imgui.table_next_row()
        imgui.table_next_column()
        in_use = (trial.method, trial.sliver) == (pane.planes, pane.sliver)
        if imgui.selectable(f"{METHODS[trial.method]}##{row}", in_use, imgui.SelectableFlags_.span_all_columns)[0]:
            session.edit(planes=trial.method, sliver=trial.sliver)
        cells = ["gave up"]
        if trial.seconds is not None:
            cells = [f"{trial.nodes:,}", f"{trial.cuts:,}", f"{trial.depth:,}", f"{1000 * trial.seconds:,.0f} ms"]
        for cell in (f"{trial.sliver:.0e}", *cells):
            imgui.table_next_column()
            widgets.plain(cell)
    imgui.end_table()

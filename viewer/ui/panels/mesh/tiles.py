"""The size of a tile, and what tiling gains on this machine."""

from dataclasses import dataclass

from imgui_bundle import ImVec2, imgui

from viewer.ui import widgets
from viewer.ui.bench import Bench
from viewer.ui.panels.mesh import scrubber


@dataclass
class _Trial:
    attempt: object = None


def draw(bench: Bench) -> None:
    session, trial = bench.session, bench.memory(_Trial)
    tile, dimensions = session.state.mesh.tile, 3 if session.state.mesh.explain == "bricks" else 2
    scrubber.draw(session, "cell")
    widgets.label("Tile")
    widgets.buttons(session, "tile", {1: "Rows", 2: "2", 4: "4", 8: "8"})
    imgui.separator()
    if imgui.button("Measure against row-major", ImVec2(-1, 0)):
        trial.attempt = object()
    if not trial.attempt:
        return

    def measure() -> dict[str, tuple[float, float]]:
        from viewer.base.locality import compare_with_row_major

        return compare_with_row_major(dimensions, tile)

    if times := session.aside.request("tiles", (trial.attempt, dimensions, tile), measure, "Measuring").value:
        rows = [
            (walk, f"{plain:.1f}", f"{tiled:.1f}", f"{plain / tiled:.1f}×") for walk, (plain, tiled) in times.items()
        ]
        widgets.table("times", [("", "Rows", "Tiled", "Gain"), *rows])
        widgets.note(
            f"Nanoseconds a cell, along lines through 64 MB in {dimensions}D. Chained reads wait for each other."
        )
